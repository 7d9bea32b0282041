"""--during and --spans-from."""
import json

import pytest

from schedules import Schedule
from writers import X86_64, PerfData, TraceDat
from writers.events import PAGE_FAULT_USER, PRINT, SCHED_PROCESS_FORK, SOFTIRQ_ENTRY, SOFTIRQ_EXIT, SYS_EXIT

KERNEL = X86_64.kernel_text
OFFSET = 30_000_000  # from ftrace's clock to perf's


def add_marker(trace, ts, name=None, tid=1, cpu=0):
    """Begins the span `name`, or without a name, ends the innermost span."""
    trace.add_event(ts, PRINT(buf=f"B|{tid}|{name}\n" if name else f"E|{tid}\n"), tid=tid, cpu=cpu)


def build_marked_trace(tid=1):
    """The thread is in parse from 100 to 200, twice nested, and from 500 to 600; in write from 300 to 400."""
    trace = Schedule(kallsyms=f"{KERNEL:x} T _stext\n{KERNEL + 16:x} T work\n{KERNEL + 32:x} T _etext\n")
    for ts, name in (100, "parse"), (120, "parse"), (130, None), (200, None), (300, "write"), (400, None), (500, "parse"), (600, None):
        add_marker(trace, ts, name, tid, cpu=3)
    return trace


def import_faults(tracedb, name="trace"):
    trace = build_marked_trace()
    for ts, tid in (99, 1), (100, 1), (150, 1), (160, 2), (200, 1), (201, 1), (350, 1), (550, 1):
        trace.add_event(ts, PAGE_FAULT_USER(address=ts << 12, ip=0x1000, error_code=4), tid=tid)
    tracedb.import_recording(trace, name=name)


@pytest.mark.parametrize("options, expected", [
    (["marker:parse"], [100, 150, 200, 550]), (["marker:w*"], [350]), (["marker"], [100, 150, 200, 350, 550]),
    (["marker:write", "--during", "marker:parse", "--time", "200ns,"], [200, 350, 550])])
def test_events_in_the_spans_of_their_thread_are_kept(tracedb, options, expected):
    import_faults(tracedb)
    assert [row["ts"] for row in tracedb.run_json("events", "--event", "page_fault_user", "--during", *options)] == expected
    assert sum(row["faults"] for row in tracedb.run_json("faults", "--during", *options)) == len(expected)


@pytest.mark.parametrize("subject", ["faults", "events"])
def test_diff_filters_both_sides(tracedb, subject):
    import_faults(tracedb, "a")
    import_faults(tracedb, "b")
    rows = tracedb.run_json("diff", "a", "b", "--what", subject, "--event", "page_fault_user", "--during", "marker:parse")
    assert [sum(row[side] for row in rows) for side in "ab"] == [4, 4]


def test_spans_of_the_idle_task_apply_to_their_cpu(tracedb):
    trace = TraceDat()
    trace.add_event(100, SOFTIRQ_ENTRY(vec=1), tid=0)
    for cpu in 0, 1:
        trace.add_event(150, SYS_EXIT(), tid=0, cpu=cpu)
    trace.add_event(200, SOFTIRQ_EXIT(vec=1), tid=0)
    tracedb.import_recording(trace)
    assert [row["cpu"] for row in tracedb.run_json("events", "--event", "sys_exit", "--during", "softirq:TIMER")] == [0]


def test_thread_states_are_clipped_to_the_spans(tracedb):
    trace = build_marked_trace()
    trace.add_switch(50, 0, 1, cpu=0)
    trace.add_switch(150, 1, 0, cpu=0)
    trace.add_wakeup(170, 1, cpu=0)
    trace.add_switch(180, 0, 1, cpu=0)
    trace.add_switch(700, 1, 0, cpu=0)
    for ts in 50, 700:
        trace.add_event(ts, SYS_EXIT(), tid=2, cpu=1)
    tracedb.import_recording(trace)
    during = "--during", "marker:parse"
    assert [(row["runtime"], row["switches"], row["max_latency"]) for row in tracedb.run_json("sched", *during)] == [(50 + 20 + 100, 1, 10)]
    assert [row["weight"] for row in tracedb.run_json("report", "--off-cpu", *during)] == [30]
    events = json.loads(tracedb.run("export", "--to", "chrome", *during).stdout)["traceEvents"]
    assert sorted((round(event["ts"] * 1000), round(event["dur"] * 1000)) for event in events if event.get("cat") == "state") == [
        (100, 50), (150, 20), (170, 10), (180, 20), (500, 100)]
    assert "write" not in {event["name"] for event in events}


def test_graph_lists_the_calls_in_the_spans(tracedb):
    trace = build_marked_trace()
    for ts in 50, 150, 350:
        trace.add_graph_entry(ts, KERNEL + 16, 0)
        trace.add_graph_exit(ts + 10, KERNEL + 16, 0, ts)
    tracedb.import_recording(trace)
    assert [row["ts"] for row in tracedb.run_json("graph", "--during", "marker:parse")] == [150]
    assert tracedb.run("graph", "--during", "marker:parse").out.count("work") == 1


def build_pair(has_forks=True):
    """perf has samples of weight 1, 2, 4 and 8, of which the second and the last are in parse."""
    trace, perf = build_marked_trace(), PerfData()
    event = perf.add_event()
    for index in range(2 * has_forks):
        trace.add_event(10 + index, SCHED_PROCESS_FORK(parent_pid=1, child_pid=5 + index))
        perf.add_fork(10 + index + OFFSET, 5 + index, 1)
    for index, ts in enumerate((50, 150, 350, 550)):
        perf.add_sample(event, ts + OFFSET, pid=1, period=1 << index)
    return perf, trace


@pytest.mark.parametrize("is_stored", [False, True])
def test_spans_from_another_trace_are_aligned(tracedb, is_stored):
    for recording in build_pair():
        if is_stored:
            tracedb.import_recording(recording)
        else:
            tracedb.write_file(recording.file_name, recording)
    rows = tracedb.run_json("report", "perf.data", "--during", "marker:parse", "--spans-from", "trace.dat")
    assert [row["weight"] for row in rows] == [2 + 8]


def test_a_renamed_builtin_view_is_used(tracedb):
    import_faults(tracedb, "a")
    with tracedb.connect() as connection:
        connection.executescript("DROP VIEW spans; CREATE TABLE spans (x)")
    import_faults(tracedb, "b")
    assert len(tracedb.run_json("events", "a", "--event", "page_fault_user", "--during", "marker:write")) == 1


@pytest.mark.parametrize("arguments, status, message", [
    (["perf.data", "--during", "marker"], 1, "has no spans; name a trace of the same run with --spans-from"),
    (["perf.data", "--during", "marker", "--spans-from", "trace.dat"], 1, "no common events"),
    (["trace.dat", "--during", "marker:other"], 1, "matches 'marker:other'; it has the kinds marker"),
    (["trace.dat", "--during", "o'ther"], 1, "it has the kinds marker"),
    (["perf.data", "--spans-from", "trace.dat"], 2, "--spans-from needs --during")])
def test_errors_name_the_cause(tracedb, arguments, status, message):
    for recording in build_pair(has_forks=False):
        tracedb.import_recording(recording)
    assert message in tracedb.run("events", *arguments, status=status).err
