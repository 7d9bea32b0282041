"""The answers of the queries in doc/recipes.md, on recordings whose contents are known."""
import re

from harness import TOP
from writers import TraceDat
from writers.events import SCHED_WAKING, SYS_ENTER, SYS_EXIT

RECIPES = (TOP / "doc/recipes.md").read_text()


def run_recipe(tracedb, title, recording):
    """Imports `recording` under the trace name that the recipe's query uses, and returns the sorted rows."""
    query = re.search(rf"\*\*{re.escape(title)}\*\*.*?```sql\n(.*?)```", RECIPES, re.S)[1]
    tracedb.import_recording(recording, "--name", re.search(r"trace = '(.*?)'", query)[1])
    return sorted(tuple(row.values()) for row in tracedb.run_json("query", query))


def test_an_interrupted_thread_is_not_the_waker(tracedb):
    trace = TraceDat(cmdlines={7: "running"})
    for ts, flags in enumerate([0x01, 0x09, 0x19, 0x11, 0x49], 1):
        trace.add_event(ts, SCHED_WAKING(comm="sleeper", pid=8, common_flags=flags), tid=7)
    assert run_recipe(tracedb, "Who wakes whom?", trace) == [
        ("[hardirq]", "sleeper", 2), ("[nmi]", "sleeper", 1), ("[softirq]", "sleeper", 1), ("running", "sleeper", 1)]


def test_restart_codes_are_not_failures(tracedb):
    trace = TraceDat()
    for index, result in enumerate([0, -2, -512, -514, -516, -524], 1):
        trace.add_event(10 * index, SYS_ENTER(id=0))
        trace.add_event(10 * index + 1, SYS_EXIT(id=0, ret=result))
    assert [row[1:] for row in run_recipe(tracedb, "Which fail, and with what error?", trace)] == [("ENOENT", 1), ("ENOTSUPP", 1)]
