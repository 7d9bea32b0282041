"""The spans of the kinds lock, workqueue, marker, probe and idle."""
import pytest

from harness import TESTDATA
from writers import PerfData, TraceDat
from writers.events import PRINT
from writers.tracepoint import Tracepoint

CONTENTION_BEGIN = Tracepoint("lock", "contention_begin", "void * lock_addr; unsigned int flags")
CONTENTION_END = Tracepoint("lock", "contention_end", "void * lock_addr; int ret")
WORK_START = Tracepoint("workqueue", "workqueue_execute_start", "void * work; void * function",
                        '"work struct %p: function %ps", REC->work, REC->function')
WORK_END = Tracepoint("workqueue", "workqueue_execute_end", "void * work")
CPU_IDLE = Tracepoint("power", "cpu_idle", "u32 state; u32 cpu_id")
ENTRY_A, ENTRY_B = (Tracepoint("probes", name, "unsigned long __probe_ip") for name in ("a", "b"))
RETURN_A, RETURN_B = (Tracepoint("probes", name, "unsigned long __probe_func; unsigned long __probe_ret_ip")
                      for name in ("a_return", "b_return"))
SPIN, READ, WRITE, RT, PERCPU, MUTEX = (1 << bit for bit in range(6))
IDLE_EXIT = 2 ** 32 - 1


def query_spans(tracedb, kind, *events, columns="name, ts, dur, truncated"):
    """Imports one event every 10 ns from 10 on. An event is a payload, or a tuple (payload, tid, cpu)."""
    trace = TraceDat()
    for index, event in enumerate(events, 1):
        payload, tid, cpu = event if isinstance(event, tuple) else (event, 7, 0)
        trace.add_event(10 * index, payload, tid=tid, cpu=cpu)
    tracedb.import_recording(trace)
    return tracedb.query_rows(f"SELECT {columns} FROM spans WHERE kind = '{kind}' ORDER BY ts, id")


def test_locks_match_perf_lock_contention(tracedb):
    tracedb.import_recording("spans/lock.perf.data")
    rows = tracedb.query_rows("SELECT name, count(stack_id), sum(dur) / 1e6, round(max(dur) / 1e6, 2), max(truncated) "
                              "FROM spans WHERE kind = 'lock' GROUP BY 1")
    assert rows == [("rwsem:R", 3, pytest.approx(9.82, abs=0.005), 5.20, 0),
                    ("rwsem:W", 26 + 11 + 2, pytest.approx(78.07 + 37.76 + 2.54, abs=0.015), 7.32, 0)]


def test_lock_types(tracedb):
    names = {0: "semaphore", SPIN: "spinlock", SPIN | READ: "rwlock:R", WRITE: "rwsem:W", RT: "rt-mutex",
             RT | WRITE: "rwlock-rt:W", PERCPU | READ: "pcpu-sem:R", MUTEX: "mutex", 1 << 20: None}
    events = [event for flags in names for event in (CONTENTION_BEGIN(flags=flags), CONTENTION_END())]
    assert query_spans(tracedb, "lock", *events, columns="name") == [(name,) for name in names.values()]


def test_mutex_that_spins_and_sleeps_with_a_nested_lock(tracedb):
    assert query_spans(tracedb, "lock", CONTENTION_BEGIN(lock_addr=8, flags=MUTEX | SPIN), CONTENTION_BEGIN(lock_addr=16, flags=SPIN),
                       CONTENTION_END(lock_addr=16), CONTENTION_BEGIN(lock_addr=8, flags=MUTEX), CONTENTION_END(lock_addr=8)) == [
        ("mutex", 10, 40, 0), ("spinlock", 20, 10, 0)]


def test_idle_tasks_wait_for_one_lock(tracedb):
    begin, end = CONTENTION_BEGIN(lock_addr=8, flags=SPIN), CONTENTION_END(lock_addr=8)
    assert query_spans(tracedb, "lock", (begin, 0, 0), (begin, 0, 1), (end, 0, 1), (end, 0, 0), columns="cpu, dur") == [(0, 30), (1, 10)]


def test_work_items_match_perf_kwork_report(tracedb):
    tracedb.import_recording("spans/kwork.perf.data", "--kallsyms", TESTDATA / "spans/kallsyms")
    assert tracedb.query_rows("SELECT name, cpu, count(*), round(sum(dur) / 1e6, 3) FROM spans WHERE kind = 'workqueue' "
                              "GROUP BY 1, 2") == [
        ("blk_mq_requeue_work", 0, 16, 0.685), ("blk_mq_requeue_work", 1, 12, 0.865), ("vmstat_shepherd", 0, 1, 0.032),
        ("vmstat_update", 0, 1, 0.056)]


def test_work_item_is_named_after_its_function(tracedb):
    trace = TraceDat(kallsyms="ffffffff81000000 T _stext\nffffffff81000100 t flush_work_fn\nffffffff81000200 T _etext\n")
    trace.add_event(10, WORK_START(work=64, function=0xffffffff81000100), tid=7)
    trace.add_event(20, WORK_START(work=64, function=0xffffffff81000100), tid=8)
    trace.add_event(30, WORK_END(work=64), tid=7, cpu=1)
    trace.add_event(70, WORK_END(work=64), tid=8)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT name, tid, dur FROM spans ORDER BY ts") == [("flush_work_fn", 7, 20), ("flush_work_fn", 8, 50)]


def test_probes_and_markers_of_a_recording(tracedb):
    """The times are those of trace-cmd report."""
    tracedb.import_recording("spans/probes.trace.dat")
    assert tracedb.query_rows("SELECT name, dur FROM spans WHERE kind = 'probe' ORDER BY ts") == [
        ("handle_request", dur) for dur in (885905996 - 878875581, 944743671 - 891611486, 953023201 - 949875660)]
    assert tracedb.query_rows("SELECT name, dur FROM spans WHERE kind = 'marker' ORDER BY ts LIMIT 2") == [
        ("request", 883426144 - 880170641), ("parse", 883379636 - 880230393)]


def test_recursive_probes(tracedb):
    entry, exit = ENTRY_A(__probe_ip=0x100), RETURN_A(__probe_func=0x100)
    assert query_spans(tracedb, "probe", entry, ENTRY_B(__probe_ip=0x200), entry, (entry, 8, 1), exit, RETURN_B(__probe_func=0x200),
                       exit, (exit, 8, 1)) == [("a", 10, 60, 0), ("b", 20, 40, 0), ("a", 30, 20, 0), ("a", 40, 40, 0)]


def test_missed_kretprobe_is_not_an_open_call(tracedb):
    entry, exit = ENTRY_A(__probe_ip=0xffffffff81000100), RETURN_A(__probe_func=0xffffffff81000100)
    assert query_spans(tracedb, "probe", entry, entry, exit, entry, PRINT(buf="last")) == [("a", 20, 10, 0), ("a", 40, 10, 1)]


def test_uprobe_that_never_returns_in_another_process(tracedb):
    assert query_spans(tracedb, "probe", (ENTRY_A(__probe_ip=0x5100), 8, 1), ENTRY_A(__probe_ip=0x100),
                       RETURN_A(__probe_func=0x100)) == [("a", 10, 20, 1), ("a", 20, 10, 0)]


def test_probe_without_a_return_probe_has_no_spans(tracedb):
    assert query_spans(tracedb, "probe", ENTRY_B(__probe_ip=0x200), ENTRY_A(__probe_ip=0x100), RETURN_A(__probe_func=0x100),
                       RETURN_B(__probe_func=0x300)) == [("a", 20, 10, 0)]


def test_two_entry_probes_on_one_function(tracedb):
    call = ENTRY_A(__probe_ip=0x100), ENTRY_B(__probe_ip=0x100), RETURN_A(__probe_func=0x100)
    assert query_spans(tracedb, "probe", *call, *call) == [("a", 10, 20, 0), ("a", 40, 20, 0)]


def test_probes_in_a_perf_recording(tracedb):
    perf = PerfData()
    entry, exit = perf.add_event(ENTRY_A), perf.add_event(RETURN_A)
    perf.add_sample(entry, 100, ENTRY_A(__probe_ip=0x100), pid=7)
    perf.add_sample(exit, 350, RETURN_A(__probe_func=0x100), pid=7)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT kind, name, ts, dur FROM spans") == [("probe", "a", 100, 250)]


def test_markers_nest_per_thread(tracedb):
    assert query_spans(tracedb, "marker", PRINT(buf="B|7|outer"), PRINT(buf="B|7|a|b\n"), (PRINT(buf="B|7|other"), 8, 1),
                       PRINT(buf="B|x"), PRINT(buf="E"), PRINT(buf="Exit"), PRINT(buf="E|7|outer")) == [
        ("outer", 10, 60, 0), ("a|b", 20, 30, 0), ("other", 30, 40, 1)]


def test_asynchronous_markers_pair_by_pid_name_and_cookie(tracedb):
    texts = "S|7|read|1", "S|7|write|1", "S|7|read|2", "S|9|read|1", "F|7|read|2", "F|9|read|1", "F|7|read|1", "F|7|write|1"
    events = [(PRINT(buf=text), 7 if text[0] == "S" else 8, 0) for text in texts]
    assert query_spans(tracedb, "marker", *events, columns="name, tid, ts, ts + dur") == [
        ("read", 7, 10, 70), ("write", 7, 20, 80), ("read", 7, 30, 50), ("read", 7, 40, 60)]


def test_idle_states(tracedb):
    events = [(CPU_IDLE(state=state, cpu_id=cpu), 0, cpu) for cpu, state in ((0, 1), (1, 0), (0, IDLE_EXIT), (0, 3), (1, IDLE_EXIT))]
    assert query_spans(tracedb, "idle", *events, columns="cpu, name, ts, dur, truncated") == [
        (0, "1", 10, 20, 0), (1, "0", 20, 30, 0), (0, "3", 40, 10, 1)]
