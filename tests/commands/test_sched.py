"""tracedb sched and the sched_slices view."""
import re
from collections import Counter

import pytest

from harness import RECORDINGS, TESTDATA, read_reference_output
from schedules import PREEMPTED, D, I, R, S, Z, Schedule, build_perf_with_threads, make_switch_payload
from writers import Sample, Tracepoint
from writers.events import SCHED_PROCESS_FORK, SCHED_SWITCH, SCHED_WAKEUP, SCHED_WAKEUP_NEW, SCHED_WAKING


def get_sched_columns(tracedb, columns, *arguments, key="tid"):
    return {row[key]: tuple(row[column] for column in columns.split()) for row in tracedb.run_json("sched", *arguments)}


def query_slices(tracedb, columns="tid, ts, dur"):
    """The sched_slices rows that are complete, except the idle task's. Asserts that all sum to the run times of `tracedb sched`."""
    totals = dict(tracedb.query_rows("SELECT tid, sum(dur) FROM sched_slices WHERE tid GROUP BY tid"))
    runtimes = Counter()
    for row in tracedb.run_json("sched"):
        if row["runtime"] is not None:
            runtimes[row["tid"]] += row["runtime"]
    assert totals == runtimes
    return tracedb.query_rows(f"SELECT {columns} FROM sched_slices WHERE tid IS NOT 0 AND NOT truncated ORDER BY ts")


def build_two_thread_trace():
    """tid 7 is preempted once for 300 ns, and waits 50 ns for the other CPU after a wakeup. tid 8 waits 20 ns."""
    trace = Schedule()
    trace.add_switch(1000, 0, 7, R)
    trace.add_wakeup(1080, 8)
    trace.add_switch(1100, 7, 8, PREEMPTED)
    trace.add_switch(1400, 8, 7, D)
    trace.add_switch(1500, 7, 0)
    trace.add_wakeup(1900, 7, event=SCHED_WAKING)
    trace.add_wakeup(1950, 7)
    trace.add_switch(2000, 0, 7, R, cpu=1)
    trace.add_switch(2010, 7, 0, Z, cpu=1)
    return trace


def test_run_time_switches_and_latency(tracedb):
    tracedb.import_recording(build_two_thread_trace())
    assert get_sched_columns(tracedb, "runtime switches preempted waits mean_latency max_latency max_latency_ts") == {
        7: (210, 3, 1, 2, 175, 300, 1100), 8: (300, 1, 0, 1, 20, 20, 1080)}
    assert query_slices(tracedb, "tid, comm, cpu, ts, dur, state, priority") == [
        (7, "t7", 0, 1000, 100, "R+", 120), (8, "t8", 0, 1100, 300, "D", 120), (7, "t7", 0, 1400, 100, "S", 120),
        (7, "t7", 1, 2000, 10, "Z", 120)]


def test_wait_types_and_the_slowest(tracedb):
    tracedb.import_recording(build_two_thread_trace())
    assert get_sched_columns(tracedb, "max_latency", "--waits", "wakeup") == {7: (50,), 8: (20,)}
    assert get_sched_columns(tracedb, "max_latency", "--waits", "preemption") == {7: (300,), 8: (None,)}
    assert [(row["ts"], row["latency"], row["cpu"], row["after"]) for row in tracedb.run_json("sched", "--slowest", 2)] == [
        (1100, 300, 0, "preemption"), (1950, 50, 1, "wakeup")]
    tracedb.run("sched", "--slowest", 2, "--by", "cpu", status=2)


def test_keys_order_and_filters(tracedb):
    tracedb.import_recording(build_two_thread_trace())
    assert get_sched_columns(tracedb, "runtime waits", "--by", "cpu", key="cpu") == {0: (500, 2), 1: (10, 1)}
    assert list(get_sched_columns(tracedb, "runtime", "--by", "comm", key="comm")) == ["t7", "t8"]
    assert list(get_sched_columns(tracedb, "runtime", "--sort", "runtime", "--limit", 1)) == [8]
    assert get_sched_columns(tracedb, "runtime max_latency", "--cpu", 1) == {7: (10, 50)}
    assert list(get_sched_columns(tracedb, "runtime", "--comm", "t8")) == [8]
    assert "passes the filters" in tracedb.run("sched", "--tid", 99).err


def test_a_window_clips_slices_and_includes_the_waits_that_end_in_it(tracedb):
    tracedb.import_recording(build_two_thread_trace())
    assert get_sched_columns(tracedb, "runtime switches max_latency", "--time", "1200ns,1450ns") == {7: (50, 0, 300), 8: (200, 1, None)}


def test_sched_waking_is_the_fallback_unless_the_thread_is_still_running(tracedb):
    trace = Schedule()
    trace.add_switch(100, 0, 7)
    trace.add_wakeup(150, 7, cpu=1, event=SCHED_WAKING)
    trace.add_switch(200, 7, 0)
    trace.add_wakeup(900, 7, event=SCHED_WAKING)
    trace.add_switch(930, 0, 7)
    tracedb.import_recording(trace)
    assert get_sched_columns(tracedb, "waits max_latency") == {7: (1, 30)}


def test_a_reused_tid_is_another_thread(tracedb):
    trace = Schedule()
    trace.add_switch(100, 0, 7)
    trace.add_switch(200, 7, 1, Z)
    trace.add_event(300, SCHED_PROCESS_FORK(parent_comm="t1", parent_pid=1, child_comm="t7", child_pid=7))
    trace.add_wakeup(310, 7, event=SCHED_WAKEUP_NEW)
    trace.add_wakeup(320, 1)
    trace.add_switch(350, 1, 7)
    trace.add_switch(355, 7, 0)
    tracedb.import_recording(trace)
    assert [(row["runtime"], row["max_latency"]) for row in tracedb.run_json("sched", "--tid", 7)] == [(5, 40), (100, None)]


def test_a_gap_is_neither_a_run_nor_a_wait(tracedb):
    trace = Schedule()
    trace.add_switch(100, 0, 7)
    trace.add_switch(110, 0, 8, cpu=1)
    trace.add_wakeup(120, 9, cpu=1)
    trace.add_switch(5000, 8, 9, cpu=1)  # 9 may have run on CPU 0 meanwhile, but 8 has not
    trace.cpu(0).add_lost_events(40)
    trace.add_switch(9000, 7, 8)
    trace.add_switch(9010, 8, 0)
    tracedb.import_recording(trace)
    assert query_slices(tracedb) == [(8, 110, 4890), (8, 9000, 10)]
    assert get_sched_columns(tracedb, "runtime switches waits") == {7: (None, 1, 0), 8: (4900, 2, 0), 9: (4010, 0, 0)}
    assert "truncated by lost events" in tracedb.run("sched").err


def test_a_loss_that_an_old_kernel_stamped_after_the_next_sample(tracedb):
    perf, event = build_perf_with_threads(7)
    perf.add_sample(event, 100, make_switch_payload(0, 7), pid=0)
    perf.add_lost(9001, 4, pid=7)
    perf.add_sample(event, 9000, make_switch_payload(7, 0), pid=7)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT since_ts, ts FROM losses") == [(100, 9000)]
    assert query_slices(tracedb) == []


def test_inconsistent_switches_make_no_slice(tracedb):
    trace = Schedule()
    trace.add_switch(100, 7, 8)
    trace.add_switch(900, 9, 7)
    tracedb.import_recording(trace)
    assert query_slices(tracedb) == []
    assert "switches are missing" in tracedb.run("sched").err


@pytest.mark.parametrize("event", [SCHED_WAKEUP, SCHED_WAKING], ids=["wakeup", "waking"])
def test_a_run_on_an_unrecorded_cpu_is_no_wait(tracedb, event):
    trace = Schedule()
    trace.add_switch(100, 7, 0)
    for ts in (200, 9_000_000, 9_000_010):  # the last is a second record of one wake-up
        trace.add_wakeup(ts, 7, event=event)
    trace.add_switch(9_000_030, 0, 7)
    tracedb.import_recording(trace)
    assert get_sched_columns(tracedb, "waits max_latency") == {7: (1, 30)}
    assert "switches are missing" in tracedb.run("sched").err


def test_instances_that_hold_the_same_switches_count_once(tracedb):
    trace = Schedule()
    for buffer, delay in ((trace, 0), (trace.add_instance("copy"), 1)):
        buffer.add_event(100 + delay, make_switch_payload(0, 7), tid=0)
        buffer.add_event(200 + delay, make_switch_payload(7, 0), tid=7)
    tracedb.import_recording(trace)
    assert query_slices(tracedb) == [(7, 100, 100)]


def test_states_are_named_by_the_kernel_that_recorded_them(tracedb):
    linux_4_4 = Tracepoint(
        "sched", "sched_switch",
        "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; char next_comm[16]; pid_t next_pid",
        '"%s", __print_flags(REC->prev_state & (2048-1), "|", { 1, "S"} , { 2, "D" }, { 128, "K" }, { 256, "W" })')
    for name, event, states in (("old", linux_4_4, (130, 256, 2048)), ("new", SCHED_SWITCH, (I, PREEMPTED, S))):
        trace = Schedule()
        for i, state in enumerate((R, *states)):
            trace.add_switch(100 + i, 7 + i, 8 + i, state, event=event)
        tracedb.import_recording(trace, name=name)
    assert tracedb.query_column("SELECT state FROM sched_slices ORDER BY id") == ["D|K", "W", "R+", "I", "R+", "S"]
    assert get_sched_columns(tracedb, "preempted", "old") == {7: (1,), 8: (0,), 9: (0,), 10: (1,)}


def test_the_last_switch_of_a_thread_that_has_lost_its_ids(tracedb):
    perf, event = build_perf_with_threads(7)
    perf.add_sample(event, 100, make_switch_payload(0, 7), pid=0)
    perf.add_sample(event, 150, make_switch_payload(7, 0, Z), pid=-1)
    tracedb.import_recording(perf)
    assert query_slices(tracedb, "pid, tid, comm, dur") == [(7, 7, "t7", 50)]


def test_perf_in_a_pid_namespace(tracedb):
    perf, event = build_perf_with_threads(2, 30)
    perf.add_sample(event, 100, make_switch_payload(0, 5002), pid=0)
    perf.add_sample(event, 150, make_switch_payload(5002, 30), pid=2)
    perf.add_sample(event, 170, make_switch_payload(30, 0), pid=0)  # outside, and not the namespace's own 30
    tracedb.import_recording(perf)
    assert query_slices(tracedb, "tid, comm, dur") == [(2, "t2", 50), (None, "t30", 20)]
    assert "PID namespace" in tracedb.run("sched").err


def test_another_sched_event_in_frequency_mode_does_not_affect_switches(tracedb):
    perf, event = build_perf_with_threads(7)
    perf.add_sample(perf.add_event(SCHED_WAKING, period=99, flags=["freq"]), 50, SCHED_WAKING(pid=8), pid=7)
    for ts, previous, following in [(100, 7, 0), (300, 0, 7), (900, 7, 0)]:
        perf.add_sample(event, ts, make_switch_payload(previous, following), pid=previous)
    tracedb.import_recording(perf)
    assert tracedb.query_value("SELECT sum(dur) FROM sched_slices WHERE tid = 7") == 600
    assert [row["runtime"] for row in tracedb.run_json("sched", "--tid", 7)] == [600]


def test_switches_sampled_by_frequency_are_not_paired(tracedb):
    perf, event = build_perf_with_threads(7, period=99, flags=["freq"])
    perf.add_sample(event, 100, make_switch_payload(0, 7), pid=0)
    perf.add_sample(event, 900, make_switch_payload(7, 0), pid=7)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT * FROM sched_slices") == []
    assert "-F" in tracedb.run("sched", status=1).err


@pytest.mark.parametrize("base", [Sample.TID | Sample.TIME, Sample.TID | Sample.TIME | Sample.CPU], ids=["no-cpu", "cpu"])
def test_a_followed_command_runs_from_its_exec_to_its_exit(tracedb, base):
    perf, _ = build_perf_with_threads(what="cpu-clock", base=base)
    perf.add_comm(100, 7, "job", exec=True)
    perf.add_switch(300, out=True, preempted=True, pid=7)
    perf.add_switch(340, out=False, pid=7)
    perf.add_switch(350, out=True, pid=7)
    perf.add_lost(800, 5, pid=7)
    perf.add_switch(900, out=False, pid=7)
    perf.add_exit(905, 7)
    tracedb.import_recording(perf)
    assert (7, 900, 5, None) in query_slices(tracedb, "tid, ts, dur, state")


def test_an_import_of_one_cpu_invents_no_wait(tracedb):
    trace = Schedule()
    for ts, cpu in ((100, 0), (210, 1), (9000, 0)):
        trace.add_switch(ts, 0, 7, R, cpu=cpu)
        trace.add_switch(ts + 100, 7, 0, PREEMPTED, cpu=cpu)
    tracedb.import_recording(trace, "--cpu", 0)
    assert get_sched_columns(tracedb, "runtime max_latency", "--waits", "preemption") == {7: (200, None)}
    assert query_slices(tracedb) == [(7, 100, 100), (7, 9000, 100)] and not tracedb.run_json("sched", "--slowest", 1)
    assert "all threads and CPUs" in tracedb.run("report", "--off-cpu", status=1).err


def test_an_import_of_some_threads_pairs_no_tracepoints(tracedb):
    tracedb.import_recording(build_two_thread_trace(), "--tid", "7,8")
    assert "some threads" in tracedb.run("sched", status=1).err and not tracedb.query_rows("SELECT * FROM sched_slices")


def test_an_import_of_a_window_has_no_run_from_the_exec_or_to_the_exit(tracedb):
    perf, _ = build_perf_with_threads(what="cpu-clock")
    perf.add_comm(100, 7, "job", exec=True)
    for ts in range(200, 1000, 100):
        perf.add_switch(ts, out=ts % 200 == 0, pid=7)
    perf.add_exit(1000, 7)
    tracedb.import_recording(perf, "--time", "350ns,750ns")
    assert query_slices(tracedb) == [(7, 500, 100)]


@pytest.mark.parametrize("start, end, expected", [(0, 900, {7: (700, 1), 8: (100, 1)}), (600, 1400, {7: (100, 1), 8: (600, 1)})])
def test_a_run_at_an_end_of_the_trace_counts_as_a_lower_bound(tracedb, start, end, expected):
    trace = Schedule()
    trace.add_wakeup(1000 + start, 9)
    trace.add_switch(1700, 7, 0)
    trace.add_switch(1800, 0, 8, R)
    trace.add_wakeup(1000 + end, 9, cpu=1)
    tracedb.import_recording(trace)
    assert get_sched_columns(tracedb, "runtime truncated", "--tid", "7,8") == expected


def test_a_command_without_losses_keeps_every_run(tracedb):
    perf, event = build_perf_with_threads()
    perf.add_comm(100, 7, "job", exec=True)
    perf.add_switch(300, out=True, preempted=True, pid=7)
    perf.add_switch(340, out=False, pid=7)
    perf.add_sample(event, 349, make_switch_payload(7, 0, D), pid=7)
    perf.add_switch(350, out=True, pid=7)
    perf.add_switch(900, out=False, pid=7)
    perf.add_exit(905, 7)
    tracedb.import_recording(perf)
    assert query_slices(tracedb, "ts, dur, state") == [(100, 200, "R"), (340, 10, "D"), (900, 5, None)]
    assert get_sched_columns(tracedb, "switches preempted waits max_latency") == {7: (2, 1, None, None)}
    assert get_sched_columns(tracedb, "max_latency", "--waits", "preemption") == {7: (40,)}


def test_a_trace_without_switches_says_how_to_record_them(tracedb):
    tracedb.import_recording("pages.perf.data")
    assert "perf sched record" in tracedb.run("sched", status=1).err
    assert tracedb.query_rows("SELECT * FROM sched_slices") == []


@pytest.mark.parametrize("recording", [path for path in RECORDINGS if re.search("sched|switches|all-ev|instances", path.name)],
                         ids=lambda path: str(path.relative_to(TESTDATA)))
def test_the_view_and_the_command_agree_on_real_recordings(tracedb, recording):
    tracedb.import_recording(recording)
    assert query_slices(tracedb)


def read_perf_sched_latency():
    """Maps each tid in `perf sched latency` to its wait count, mean and maximum latency, and the maximum's start."""
    lines = re.findall(r":(\d+) +\|.*?\| +(\d+) \| avg: +(\S+) ms \| max: +(\S+) ms \| max start: +(\S+) s",
                       (TESTDATA / "sched-together.latency.txt").read_text())
    return {int(tid): (int(waits), float(mean) * 1e6, float(worst) * 1e6, float(start) * 1e9) for tid, waits, mean, worst, start in lines}


def test_latency_is_that_of_perf_sched_latency(tracedb):
    """perf treats state R+ as a sleep and omits the following wait, so such threads are compared separately."""
    tracedb.import_recording("sched-together.perf.data")
    ours = get_sched_columns(tracedb, "waits mean_latency max_latency max_latency_ts")
    text = read_reference_output(TESTDATA / "sched-together.perf.data")
    dropped = {(int(tid), int(ts.replace(".", ""))) for ts, tid in re.findall(r"([\d.]+): .*prev_pid=(\d+) \S+ prev_state=R\+", text)}
    compared = {tid: reference_side for tid, reference_side in read_perf_sched_latency().items() if tid not in dict(dropped)}
    assert len(compared) >= 7
    for tid, reference_side in compared.items():
        assert ours[tid][0] == reference_side[0] and ours[tid][1:] == pytest.approx(reference_side[1:], abs=1000)
    waits = [row for row in tracedb.run_json("sched", "--slowest", 1000, "--comm", "locks-fp") if (row["tid"], row["ts"]) not in dropped]
    assert (waits[0]["latency"], waits[0]["ts"]) == pytest.approx((13.270e6, 26.724677e9), abs=1000)


def test_run_time_is_that_of_perf_sched_timehist(tracedb):
    summary = {15: (43, 6.766), 148: (6, 38.190), 150: (9, 71.432), 151: (9, 68.465), 152: (25, 166.729), 153: (10, 72.343)}
    tracedb.import_recording("sched-together.perf.data")
    ours = get_sched_columns(tracedb, "switches runtime")
    assert {tid: (ours[tid][0], ours[tid][1] // 1000 / 1000) for tid in summary} == summary


def test_both_tools_give_the_same_results_of_one_run(tracedb):
    tracedb.import_recording("sched-together.perf.data")
    tracedb.import_recording("sched-together.trace.dat")
    perf, ftrace = (get_sched_columns(tracedb, "switches preempted max_latency max_latency_ts", f"sched-together.{ending}", "--time", "26.57,26.84")
                    for ending in ("perf.data", "trace.dat"))
    assert len(perf) >= 8 and perf.keys() == ftrace.keys()
    for tid in perf:
        assert perf[tid][:2] == ftrace[tid][:2]
        assert perf[tid][2] == pytest.approx(ftrace[tid][2], abs=150_000)  # the emulated machine's probes are slow
