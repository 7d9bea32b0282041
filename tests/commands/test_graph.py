"""`tracedb graph` on real recordings, against `trace-cmd report` and against SQL over `calls`."""
import re
from collections import defaultdict

import pytest

from harness import TESTDATA, read_reference_output

LINE_PREFIX = r"^ *.*?-(\d+) +\[(\d+)\](?: \S{5})? +(\d+\.\d+): "
TRACEDB_LINE = re.compile(LINE_PREFIX + r"[ +!#*@$] (?:(\d+\.\d+) us)? *\|  ( *)(?:(\S+)\(\)(;| \{)|\})", re.M)
TRACE_CMD_LINE = re.compile(LINE_PREFIX + r"funcgraph_\w+: +[+!#*@$]? ?(?:([\d.]+) +us)? *\|  ( *)(?:(\S+)\(\)(;| \{)|\})", re.M)


def parse_graph_steps(pattern, text):
    """Each thread's entries and exits, where a leaf is both. trace-cmd truncates durations to about 7 digits."""
    threads = defaultdict(list)
    for tid, cpu, ts, duration, indent, name, ending in pattern.findall(text):
        thread = threads[tid if tid != "0" else f"idle{cpu}"]
        if name:
            thread.append((len(indent), name, cpu, ts))
        if ending != " {":
            thread.append((len(indent), float(duration)))
    return threads


def check_tree(tracedb, recording):
    tracedb.import_recording(recording, name="graph")
    aliases = dict(tracedb.query_rows("SELECT k.name, c.symbol FROM (SELECT DISTINCT ip, symbol FROM calls) c "
                               "JOIN kallsyms k ON k.address = c.ip"))
    reference_side = {key: [(step[0], aliases.get(step[1], step[1]), *step[2:]) if step[2:] else step for step in thread]
              for key, thread in parse_graph_steps(TRACE_CMD_LINE, read_reference_output(recording)).items()}
    ours = parse_graph_steps(TRACEDB_LINE, tracedb.run("graph").out)
    assert reference_side and ours.keys() == reference_side.keys()
    for thread in reference_side:
        for actual, expected in zip(ours[thread], reference_side[thread], strict=True):
            assert actual == expected or (len(actual) == len(expected) == 2 and actual == pytest.approx(expected, rel=1e-6))


@pytest.mark.parametrize("name", ["graph-sleep", "overrun"])
def test_the_tree_is_that_of_trace_cmd(tracedb, name):
    check_tree(tracedb, TESTDATA / f"{name}.trace.dat")


@pytest.mark.parametrize("name", ["x86_64-6.1/graph", "x86_64-6.1/graph-df", "x86_64-6.12/graph", "arm64-6.1/graph", "s390x-6.1/graph"])
def test_the_trees_of_the_corpus(tracedb, corpus, name):
    check_tree(tracedb, corpus / f"{name}.trace.dat")


@pytest.fixture(scope="module")
def sleep_trace_db(module_tracedb):
    module_tracedb.import_recording("graph-sleep.trace.dat")
    return module_tracedb


def test_two_sleeps_are_nearly_all_asleep(sleep_trace_db):
    calls = sleep_trace_db.run_json("graph", "--slowest", 9, "--function", "do_nanosleep")
    assert [call["dur"] for call in calls] == [30_797_289, 21_129_742]
    for call in calls:
        out, back = sleep_trace_db.query_column("SELECT common_ts FROM sched_switch WHERE ?1 IN (prev_pid, next_pid) "
                                  "AND common_ts BETWEEN ?2 AND ?2 + ?3", call["tid"], call["ts"], call["dur"])
        assert call["asleep"] == back - out > 0.85 * call["dur"]
    (total,) = sleep_trace_db.run_json("graph", "--summary", "--function", "do_nanosleep", "--depth", 1)
    assert total["asleep"] == sum(call["asleep"] for call in calls) == total["total"] - total["on_cpu"]


def test_the_summary_is_what_sql_gives(sleep_trace_db):
    expected = sleep_trace_db.run_json("query", "SELECT symbol, count(*) calls, sum(self) self, round(avg(dur)) mean, round(median(dur)) p50, "
                                    "round(percentile(dur, 99)) p99, max(dur) max FROM calls WHERE dur NOT NULL GROUP BY 1")
    found = {row["symbol"]: row for row in sleep_trace_db.run_json("graph", "--summary")}
    assert len(found) == len(expected)
    for row in expected:
        assert {name: found[row["symbol"]][name] for name in row} == pytest.approx(row, abs=1)


@pytest.mark.parametrize("column", ["total", "self", "calls", "asleep"])
def test_the_summary_is_sorted(sleep_trace_db, column):
    figures = [row[column] or 0 for row in sleep_trace_db.run_json("graph", "--summary", *(("--sort", column) if column != "total" else ()))]
    assert figures == sorted(figures, reverse=True) and figures[0]


def test_rows_are_those_of_the_view(sleep_trace_db):
    rows = sleep_trace_db.run_json("graph")
    assert [tuple(row.values()) for row in rows] == sleep_trace_db.query_rows(f"SELECT {', '.join(rows[0])} FROM calls ORDER BY id")


def test_a_slow_call_can_be_opened(sleep_trace_db):
    result = sleep_trace_db.run("graph", "--slowest", 3)
    assert "tracedb graph 'graph-sleep.trace.dat' --call ID" in result.err
    ids = [int(line.split()[0]) for line in result.out.splitlines()[1:]]
    assert ids == sleep_trace_db.query_column("SELECT id FROM calls ORDER BY dur DESC LIMIT 3")
    assert [row["id"] for row in sleep_trace_db.run_json("graph", "--call", ids[1])] == sleep_trace_db.query_column(
        "WITH RECURSIVE tree(id) AS (SELECT ? UNION SELECT c.id FROM calls c JOIN tree t ON c.parent_id = t.id) "
        "SELECT id FROM tree ORDER BY id", ids[1])


def test_an_overrun_shows_its_loss(tracedb):
    tracedb.import_recording("overrun.trace.dat")
    result = tracedb.run("graph")
    assert re.findall(r"\[(\d+)\].*EVENTS LOST\]", result.out) == ["001", "000"]
    assert "incomplete" in result.err


@pytest.mark.parametrize("arguments, status, message", [
    (["--function", "nothing*"], 0, "no function that was called matches"),
    (["--min-duration", "10s"], 0, "no call passes"),
    (["--call", 999999], 1, "no call with the id 999999"),
    (["--summary", "--slowest", 1], 2, "exclude each other"),
    (["--sort", "self"], 2, "--sort is for --summary"),
    (["--depth", 0], 2, "--depth"),
    ([TESTDATA / "twopage.trace.dat"], 1, "trace-cmd record -p function_graph"),
])
def test_an_empty_result_reports_its_cause(sleep_trace_db, arguments, status, message):
    result = sleep_trace_db.run("graph", *arguments, status=status)
    assert message in result.err and not result.out
