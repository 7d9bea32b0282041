"""The thread_states view: its states and wakers, and where its intervals are truncated."""
import re

import pytest

from harness import TESTDATA, read_reference_output
from schedules import PREEMPTED, D, I, R, S, Z, Schedule, build_perf_with_threads, make_switch_payload
from writers import Sample
from writers.events import SCHED_MIGRATE_TASK, SCHED_PROCESS_EXEC, SCHED_WAKEUP, SCHED_WAKEUP_NEW, SCHED_WAKING
from writers.tracedat import Option

HARDIRQ, SOFTIRQ, NMI = 0x08, 0x10, 0x40
STOPPED = 4


def query_states(tracedb, tid, columns="state, ts, dur, truncated"):
    return tracedb.query_rows(f"SELECT {columns} FROM thread_states WHERE tid = {tid} ORDER BY id")


def add_wakeup_from(trace, ts, tid, waker, event=SCHED_WAKEUP, target_cpu=0, cpu=0, flags=0):
    trace.add_event(ts, event(comm=f"t{tid}", pid=tid, target_cpu=target_cpu, common_flags=flags), cpu=cpu, tid=waker)


@pytest.mark.parametrize("bits, state", [(S, "sleeping"), (D, "uninterruptible"), (I, "idle"), (STOPPED, "stopped")])
def test_states_tile_the_life_of_a_thread(tracedb, bits, state):
    trace = Schedule()
    add_wakeup_from(trace, 100, 7, 8, event=SCHED_WAKEUP_NEW)
    trace.add_switch(110, 8, 7, R)
    trace.add_switch(150, 7, 8, bits)
    add_wakeup_from(trace, 300, 7, 8)
    trace.add_switch(320, 8, 7, R)
    trace.add_switch(400, 7, 8, PREEMPTED)
    trace.add_switch(450, 8, 7, R)
    trace.add_switch(460, 7, 8, Z)
    trace.add_switch(900, 8, 0)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7, "state, ts, dur, truncated, waker_tid") == [
        ("runnable", 100, 10, 0, 8), ("running", 110, 40, 0, None), (state, 150, 150, 0, 8), ("runnable", 300, 20, 0, 8),
        ("running", 320, 80, 0, None), ("preempted", 400, 50, 0, None), ("running", 450, 10, 0, None)]


@pytest.mark.parametrize("flags, expected", [(0, (8, "task")), (SOFTIRQ, (None, "softirq")), (HARDIRQ | SOFTIRQ, (None, "hardirq")),
                                             (NMI | HARDIRQ, (None, "nmi"))])
def test_the_waker_is_the_context_of_sched_waking(tracedb, flags, expected):
    trace = Schedule()
    trace.add_switch(100, 7, 0)
    add_wakeup_from(trace, 200, 7, 8, event=SCHED_WAKING, cpu=1, flags=flags)
    add_wakeup_from(trace, 210, 7, 0, flags=HARDIRQ)  # the IPI on the target CPU
    trace.add_switch(220, 0, 7, R)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7, "ts, waker_tid, waker_context") == [(100, *expected), (210, *expected)]


def test_intervals_that_are_open_at_an_end_are_lower_bounds(tracedb):
    trace = Schedule()
    trace.add_wakeup(100, 9)
    trace.add_switch(300, 7, 8, D)
    add_wakeup_from(trace, 1000, 10, 8)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7) == [("running", 100, 200, 1), ("uninterruptible", 300, 700, 1)]
    assert query_states(tracedb, 8) == [("running", 300, 700, 1)]
    assert query_states(tracedb, 9) == [("runnable", 100, 900, 1)]
    assert [(row["tid"], row["latency"], row["truncated"]) for row in tracedb.run_json("sched", "--slowest", 5)] == [(9, 900, 1)]
    assert "lower bounds" in tracedb.run("sched").err
    assert "lower bounds" in tracedb.run("report", "--off-cpu", "--by", "tid").err
    assert [(row["tid"], row["weight"]) for row in tracedb.run_json("report", "--off-cpu", "--by", "tid")] == [(7, 700)]


def test_a_thread_that_never_leaves_its_cpu(tracedb):
    trace = Schedule()
    trace.add_switch(100, 7, 0)
    add_wakeup_from(trace, 500, 7, 9, cpu=1)
    trace.add_switch(900, 0, 7, R)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 9, "state, cpu, ts, dur, truncated") == [("running", 1, 100, 800, 1)]


def test_a_followed_thread_without_switch_records_runs_throughout(tracedb):
    perf, event = build_perf_with_threads(7, 8, what="cpu-clock")
    perf.add_switch(100, out=True, pid=7)
    for ts in (300, 600):
        perf.add_sample(event, ts, pid=8)
    tracedb.import_recording(perf)
    assert query_states(tracedb, 7) == [("sleeping", 100, 500, 1)]
    assert query_states(tracedb, 8) == [("running", 100, 500, 1)]


def test_no_interval_reaches_across_a_loss(tracedb):
    trace = Schedule()
    trace.add_switch(100, 8, 7)
    add_wakeup_from(trace, 200, 9, 7)
    trace.cpu(0).add_lost_events(40)
    add_wakeup_from(trace, 700, 8, 7)
    trace.add_switch(750, 7, 8, Z)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7) == [("running", 100, 100, 1), ("running", 700, 50, 1)]
    assert query_states(tracedb, 8) == [("sleeping", 100, 100, 1), ("runnable", 700, 50, 0)]


def test_a_mismatched_switch_truncates_the_sleeps_of_every_cpu(tracedb):
    """As after a period with tracing_on off."""
    trace = Schedule()
    trace.add_switch(100, 7, 0, cpu=1)
    trace.add_switch(200, 0, 8, R)
    trace.add_switch(5000, 9, 0)
    trace.add_switch(5100, 0, 7, R, cpu=1)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7) == [("sleeping", 100, 100, 1)]
    assert query_states(tracedb, 8) == []


def test_a_pid_filter_leaves_only_the_states_of_the_traced_thread(tracedb):
    trace = Schedule()
    for ts, previous, following in ((100, 8, 7), (200, 7, 0), (500, 9, 7), (600, 7, 8), (900, 0, 7)):
        trace.add_switch(ts, previous, following)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT tid, state, dur, truncated FROM thread_states ORDER BY ts") == [
        (7, "running", 100, 0), (7, "sleeping", 300, 0), (7, "running", 100, 0), (7, "sleeping", 300, 0)]


def test_switch_outs_without_switch_ins_leave_no_open_interval(tracedb):
    """perf without -a records sched_switch only in the context of the threads that it follows."""
    perf, event = build_perf_with_threads(7, 8)
    for ts, tid in ((100, 7), (200, 8), (900, 8)):
        perf.add_sample(event, ts, make_switch_payload(tid, 0), pid=tid)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT * FROM thread_states") == []


@pytest.mark.parametrize("migrates", [False, True])
def test_a_wait_for_an_unrecorded_cpu_is_unknown(tracedb, migrates):
    trace = Schedule()
    trace.add_switch(100, 7, 8)
    add_wakeup_from(trace, 200, 7, 8, target_cpu=0 if migrates else 1)
    if migrates:
        trace.add_event(250, SCHED_MIGRATE_TASK(comm="t7", pid=7, dest_cpu=1), tid=8)
    trace.add_switch(9000, 8, 0)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7) == [("sleeping", 100, 100, 0)]


def test_dropped_events_end_each_cpu_at_its_last_switch(tracedb):
    trace = Schedule()
    trace.add_option(Option.CPUSTAT, "CPU: 0\nentries: 2\noverrun: 0\ndropped events: 50\n")
    trace.add_switch(100, 7, 8)
    trace.add_switch(200, 8, 9)
    trace.add_switch(9000, 0, 7, R, cpu=1)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 7) == [("sleeping", 100, 100, 1)]
    assert query_states(tracedb, 9) == []


def test_an_exec_from_a_non_leader_thread_continues_under_the_leaders_tid(tracedb):
    trace = Schedule()
    trace.add_switch(100, 0, 7, R)
    trace.add_switch(200, 7, 12, Z)
    trace.add_event(300, SCHED_PROCESS_EXEC(filename="/bin/t7", pid=7, old_pid=12), tid=7)
    trace.add_switch(450, 7, 0)
    trace.add_switch(500, 0, 7, R)
    tracedb.import_recording(trace)
    assert query_states(tracedb, 12) == [("running", 200, 100, 0)]
    assert query_states(tracedb, 7) == [("running", 100, 100, 0), ("running", 300, 150, 0), ("sleeping", 450, 50, 0)]


def test_an_exec_from_a_non_leader_thread_in_switch_records(tracedb):
    perf, _ = build_perf_with_threads(7, what="cpu-clock", base=Sample.TID | Sample.TIME)
    perf.add_fork(50, 7, 7, tid=12)
    perf.add_switch(200, out=False, pid=7, tid=12)
    perf.add_exit(250, 7)
    perf.add_comm(300, 7, "job", exec=True)
    perf.add_switch(450, out=True, pid=7)
    tracedb.import_recording(perf)
    assert query_states(tracedb, 12) == [("running", 200, 100, 0)]
    assert query_states(tracedb, 7) == [("running", 300, 150, 0)]


def test_two_boots_share_no_interval(tracedb):
    trace = Schedule()
    trace.add_option(Option.LAST_BOOT_INFO, "boot_map:ffffffff81000000\t[kernel]\n")
    previous_boot = trace.add_instance("boot_map")
    for buffer, start in ((trace, 100), (previous_boot, 150)):
        for offset, previous, following in ((0, 0, 7), (100, 7, 0), (300, 0, 7)):
            buffer.add_event(start + offset, make_switch_payload(previous, following), tid=previous)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT state, ts, dur FROM thread_states ORDER BY ts") == [
        ("running", 100, 100), ("running", 150, 100), ("sleeping", 200, 200), ("sleeping", 250, 200)]


def test_a_time_window_includes_an_interval_that_began_long_before_it(tracedb):
    trace = Schedule()
    trace.add_switch(100, 7, 8)
    for index in range(1000):
        trace.add_switch(200 + 10 * index, 8 + index % 2, 9 - index % 2, PREEMPTED)
    trace.add_switch(20000, 8, 7)
    tracedb.import_recording(trace)
    window = ("--time", "5000ns,5100ns")
    assert [(row["tid"], row["weight"]) for row in tracedb.run_json("report", "--off-cpu", "--by", "tid", *window)] == [(7, 100)]
    assert {row["tid"]: row["runtime"] for row in tracedb.run_json("sched", *window)} == {8: 50, 9: 50}


@pytest.mark.parametrize("name", ["sched-together.perf.data", "sched-together.trace.dat", "switches.perf.data"])
def test_the_states_of_a_real_recording_have_no_gap(tracedb, name):
    tracedb.import_recording(name)
    # perf moves itself to CPU 1 before that CPU's first recorded switch.
    assert tracedb.query_column(
        "SELECT DISTINCT max(ts + dur) - min(ts) - sum(dur) FROM thread_states WHERE comm != 'perf' GROUP BY tid") == [0]
    assert "missing" not in tracedb.run("sched").err


def test_a_real_pid_filter_gives_no_wait_to_the_threads_that_it_excludes(tracedb):
    tracedb.import_recording("all-events.trace.dat")  # trace-cmd record -F -c, of the tids 636 and 637
    assert tracedb.query_column("SELECT DISTINCT tid FROM thread_states WHERE truncated OR state != 'running' ORDER BY 1") == [636, 637]


def test_the_wakers_are_those_that_trace_cmd_reports(tracedb):
    tracedb.import_recording("sched-together.trace.dat")
    text = read_reference_output(TESTDATA / "sched-together.trace.dat")
    expected = {(int(tid), int(waker)) for waker, tid in re.findall(r"-(\d+) +\[.*sched_waking: .* pid=(\d+)", text)}
    wakers = set(tracedb.query_rows(
        "SELECT tid, waker_tid FROM thread_states WHERE waker_tid AND state = 'sleeping'"))
    assert len(wakers) >= 3 and wakers <= expected
