"""diff on real recordings. The counts follow from testdata/workloads/pages.c and the tools' own reports."""
import collections
import re

import pytest

from fault_scenarios import START, STEP, count_causes
from harness import SYMBOLS, TESTDATA, read_reference_output
from writers import PerfData, TraceDat
from writers.events import SCHED_WAKING, SYS_EXIT

PAGES = {"write_fresh": 200, "read_fresh": 70, "write_after_fork": 40, "read_cold_file": 11}


def import_recordings(tracedb, *names):
    for name in names:
        tracedb.import_recording(name, *SYMBOLS)
    return names


def test_one_run_under_both_tools(tracedb):
    pair = import_recordings(tracedb, "together.perf.data", "together.trace.dat")
    assert count_causes(tracedb, *pair) == {"matched": (429, 429), "other-process": (0, 3063), "tracer": (0, 421), "before-start": (0, 35)}
    walks = tracedb.run_json("diff", *pair, "--cause", "tracer")
    assert collections.Counter(row["symbol"] for row in walks) == {"__get_user_nocheck_8": 421}
    assert {row["delta"] for row in tracedb.run_json("diff", *pair, "--by", "symbol,region,comm,access")} == {0}


def test_a_filter_keeps_whole_pairs(tracedb):
    """ftrace records the previous comm until the exec completes."""
    rows = count_causes(tracedb, *import_recordings(tracedb, "together.perf.data", "together.trace.dat"), "--comm", "pages")
    assert rows["matched"] == (429, 429) and set(rows) == {"matched", "tracer"}


def test_the_pairing_in_sql(tracedb):
    import_recordings(tracedb, "together.perf.data", "together.trace.dat")
    rows = tracedb.run_json("query", """
        SELECT count(*) AS pairs, sum(d.address = f.address AND d.ip = f.ip AND d.tid = f.tid AND f.ts <= d.ts) AS alike
        FROM fault_diff('together.perf.data', 'together.trace.dat') d JOIN faults f ON f.id = d.partner_id WHERE side = 'a'""")
    assert rows == [{"pairs": 429, "alike": 429}]
    last = tracedb.query_value("SELECT max(id) FROM faults")
    assert tracedb.run_json("query", f"SELECT side, cause FROM fault_diff('together.perf.data', 'together.trace.dat') WHERE id = {last}") == [
        {"side": "b", "cause": "other-process"}]
    assert "two traces" in tracedb.run("query", "SELECT * FROM fault_diff('x')", status=1).err
    assert "nope" in tracedb.run("query", "SELECT * FROM fault_diff('together.perf.data', 'nope')", status=1).err


@pytest.mark.parametrize("other", ["pages.trace.dat", "pages-systemwide.trace.dat", "together.trace.dat"])
def test_separate_runs_by_symbol(tracedb, other):
    rows = tracedb.run_json("diff", *import_recordings(tracedb, "pages.perf.data", other), "--by", "symbol")
    assert {row["symbol"]: (row["a"], row["b"], row["inferred"]) for row in rows if row["symbol"] in PAGES} == {
        symbol: (count, count, 1) for symbol, count in PAGES.items()}
    assert {row["dso"].split("/")[-1] for row in rows if row["b"]} == {"pages", "libc.so.6", "ld-linux-x86-64.so.2", "[kernel.kallsyms]"}
    assert [abs(row["delta"]) for row in rows] == sorted((abs(row["b"] - row["a"]) for row in rows), reverse=True)


def test_a_bare_address_is_found_in_the_dynamic_linker(tracedb):
    rows = tracedb.run_json("diff", *import_recordings(tracedb, "pages.perf.data", "pages.trace.dat"), "--list")
    assert {(row["dso"], row["inferred"]) for row in rows if row["ip"] == "0x7f11009b67ad"} == {("/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", 1)}


@pytest.mark.parametrize("other", ["pages.perf.data", "pages.trace.dat"])
def test_a_regression_is_the_top_row(tracedb, other):
    pair = import_recordings(tracedb, other, "pages-extra.perf.data")
    top = tracedb.run_json("diff", *pair, "--by", "symbol")[0]
    assert (top["symbol"], top["a"], top["b"], top["delta"]) == ("write_extra", 0, 25, 25)
    tracedb.run("diff", *pair, "--fail-above", "3", status=3)
    tracedb.run("diff", *pair, "--fail-above", "10")


@pytest.mark.parametrize("other", ["pages.perf.data", "pages.trace.dat"])
def test_the_summary_and_the_page_name_a_regression(tracedb, other):
    pair = import_recordings(tracedb, other, "pages-extra.perf.data")
    text = tracedb.run("diff", *pair, "--html", "diff.html").out
    for output in text.split("\n\n")[0], (tracedb.dir / "diff.html").read_text():
        assert "Unmatched in write_extra (pages), region [anon]: 0 in A and 25 in B." in output
    assert "A few faults differ" not in text


def test_the_summary_names_no_function_for_noise(tracedb):
    text = tracedb.run("diff", *import_recordings(tracedb, "pages.perf.data", "pages.trace.dat")).out
    assert "A few faults differ" in text and "Unmatched in" not in text


def test_user_mode_only(tracedb):
    assert count_causes(tracedb, *import_recordings(tracedb, "pages-user-only.perf.data", "pages.trace.dat"))["mode-excluded"] == (0, 36)


@pytest.mark.parametrize("other", ["pages.perf.data", "pages.trace.dat", "pages-tracepoints.perf.data"])
def test_the_one_sigsegv_does_not_complete(tracedb, other):
    rows = tracedb.run_json("diff", *import_recordings(tracedb, "pages-minor-major.perf.data", other), "--cause", "not-completed")
    assert [(row["side"], row["ip"][-3:]) for row in rows] == [("b", "500")]  # write_forbidden is at 0x1500


def test_two_code_pages(tracedb):
    pair = import_recordings(tracedb, "twopage.perf.data", "twopage-stacks.trace.dat")
    assert count_causes(tracedb, *pair) == {"matched": (2, 2), "tracer": (0, 4), "unmatched": (2, 0)}
    assert [row["symbol"] for row in tracedb.run_json("diff", *pair, "--cause", "matched")] == ["_start", "second_page"] * 2


def test_unrelated_programs(tracedb):
    pair = import_recordings(tracedb, "twopage.perf.data", "pages.trace.dat")
    assert "unrelated" in tracedb.run("diff", *pair).out.splitlines()[0]
    assert count_causes(tracedb, *pair) == {"other-process": (4, 432)}
    assert not any(row["inferred"] for row in tracedb.run_json("diff", *pair, "--by", "symbol"))


def test_sampled_recordings(tracedb):
    assert count_causes(tracedb, *import_recordings(tracedb, "pages-sampled.perf.data", "pages.trace.dat")) == {"sampled": (3480, 432)}
    text = tracedb.run("diff", *import_recordings(tracedb, "twopage-defaults.perf.data", "twopage.trace.dat")).out
    assert "estimate" in text and "data addresses are missing" in text and "perf record -e page-faults -c 1 -d -g -- /opt/w/twopage" in text


def test_recordings_by_path(tracedb):
    result = tracedb.run("diff", TESTDATA / "together.perf.data", TESTDATA / "together.trace.dat", "--format", "csv")
    assert result.out.splitlines()[1].startswith("matched,429,429,") and "One run" in result.err


def test_events_of_one_run(tracedb):
    pair = import_recordings(tracedb, "sched-together.perf.data", "sched-together.trace.dat")
    perf, ftrace = (collections.Counter(re.findall(r"[ :](sched_\w+): ", read_reference_output(TESTDATA / name))) for name in pair)
    assert {row["event"]: (row["a"], row["b"], row["matched"], row["b_window"]) for row in tracedb.run_json("diff", *pair)} == {
        event: (count, ftrace[event], count, count) for event, count in perf.items()}
    assert {row["cause"] for row in tracedb.run_json("diff", *pair, "--by", "cause")} == {"matched", "before-start", "after-end"}
    assert len(tracedb.run_json("diff", *pair, "--list")) == perf.total() + ftrace.total()


def test_events_of_separate_runs_have_no_window(tracedb):
    pair = import_recordings(tracedb, "pages.trace.dat", "pages-systemwide.trace.dat")
    rows = {row["event"]: row for row in tracedb.run_json("diff", *pair, "--what", "events")}
    assert [rows["sched_process_exit"][column] for column in ("a", "b", "a_window", "matched")] == [2, 2, None, None]
    assert "one run" in tracedb.run("diff", *pair, "--what", "events", "--list", status=1).err


def test_each_cause_of_an_event(tracedb):
    perf, trace = PerfData(), TraceDat()
    event = perf.add_event(SYS_EXIT)
    for i in range(-1, 12):
        ts = START + i * STEP
        trace.add_event(ts, SYS_EXIT(id=i), tid=9 if i == 3 else 5)
        if i == 4:
            trace.add_event(ts, SCHED_WAKING(pid=1), tid=5)
        if i == 7:
            perf.add_lost(ts + 100, 1, pid=5)
        if i not in (-1, 3, 5, 7, 11):
            perf.add_sample(event, ts + 50, SYS_EXIT(id=i), pid=5)
    tracedb.import_recording(perf, name="a")
    tracedb.import_recording(trace, name="b")
    assert {row["cause"]: (row["a"], row["b"]) for row in tracedb.run_json("diff", "a", "b", "--by", "cause")} == {"matched": (8, 8)} | {
        cause: (0, 1) for cause in ("before-start", "other-process", "not-recorded", "unmatched", "lost", "after-end")}


def test_profiles_by_their_shares(tracedb):
    for name, in_first in (("a", 3), ("b", 1)):
        perf = PerfData()
        event = perf.add_event("cpu-clock")
        perf.add_mmap(1, 1, 0x1000, 0x1000, "/first")
        perf.add_mmap(1, 1, 0x2000, 0x1000, "/second")
        for i in range(4 if name == "a" else 5):
            perf.add_sample(event, 10 + i, ip=0x1000 if i < in_first else 0x2000, period=1000)
        tracedb.import_recording(perf, name=name)
    rows = tracedb.run_json("diff", "a", "b", "--by", "dso")
    assert {row["dso"]: (row["a"], row["b"], row["delta"], row["b_weight"]) for row in rows} == {
        "/first": (75, 20, -55, 1000), "/second": (25, 80, 55, 4000)}
    tracedb.run("diff", "a", "b", "--fail-above", "24", status=3)
    tracedb.run("diff", "a", "b", "--fail-above", "25")


def test_samples_against_function_graph(tracedb):
    pair = import_recordings(tracedb, "locks-fp.perf.data", "graph-sleep.trace.dat")
    rows = tracedb.run_json("diff", *pair)
    assert [sum(row[side] for row in rows) for side in "ab"] == pytest.approx([100, 100])
    assert sum(row["a_weight"] for row in rows) == 377 * 1_000_000
    assert "cannot compare" in tracedb.run("diff", *pair, "--fail-above", "1", status=1).err


@pytest.mark.parametrize("options, status, words", [
    ([], 1, "in common"), (["--what", "faults"], 1, "no page faults"), (["--what", "faults", "--by", "symbl"], 2, "did you mean 'symbol'"),
    (["--list", "--by", "dso"], 2, "exclude"), (["--what", "faults", "--cause", "lots"], 2, "causes")])
def test_refusals(tracedb, options, status, words):
    assert words in tracedb.run("diff", *import_recordings(tracedb, "locks-fp.perf.data", "pages.trace.dat"), *options, status=status).err


def test_inferred_names_are_those_that_perf_gave_the_same_faults(tracedb):
    import_recordings(tracedb, "pages.perf.data", "together.perf.data", "together.trace.dat")
    expected_stack = {row["partner_id"]: row for row in tracedb.run_json("diff", "together.perf.data", "together.trace.dat", "--cause", "matched")}
    inferred = [row for row in tracedb.run_json("diff", "pages.perf.data", "together.trace.dat", "--list") if row["inferred"]]
    assert len(inferred) > 392  # at least those in user mode
    for row in inferred:
        assert row["dso"] == expected_stack[row["id"]]["dso"] and row["symbol"] in (None, expected_stack[row["id"]]["symbol"])
