"""The view `spans`: the lower bounds of truncated spans, read with Python's stock SQLite."""
import pytest

from writers import PerfData, TraceDat, Tracepoint
from writers.events import IRQ_HANDLER_ENTRY, SOFTIRQ_ENTRY, SOFTIRQ_EXIT, SYS_ENTER, SYS_EXIT

UNRELATED = Tracepoint("test", "unrelated", "int value")
PROCESS_EXIT = Tracepoint("sched", "sched_process_exit", "char comm[16]; int pid")
ADDRESS_ARGUMENTS = [0, 0x7ffd12345678, 0, 0, 0, 0]
READ, CLONE, EXIT_GROUP = 0, 56, 231


def create_entry(nr):
    return SYS_ENTER(id=nr, args=ADDRESS_ARGUMENTS)


def build_trace(*events):
    """Returns a trace from 100 to 1000 ns with `events`, each (ts, event), in thread 7."""
    trace = TraceDat()
    for ts, event in ((100, UNRELATED()), *events, (1000, UNRELATED())):
        if event == "loss":
            trace.cpu(0).add_lost_events(5)
        else:
            trace.add_event(ts, event, tid=7 if 100 < ts < 1000 else 1)
    return trace


def import_spans(tracedb, trace, *options):
    tracedb.import_recording(trace, *options)
    return tracedb.query_rows("SELECT kind, name, ts, dur, truncated FROM spans ORDER BY ts, id")


def test_spans_extend_to_the_start_and_end_of_the_trace(tracedb):
    trace = build_trace((150, SOFTIRQ_EXIT(vec=1)), (200, SYS_EXIT(id=READ)), (300, create_entry(1)), (340, SYS_EXIT(id=1)),
                        (400, create_entry(READ)), (900, SOFTIRQ_ENTRY(vec=3)))
    assert import_spans(tracedb, trace) == [
        ("softirq", "TIMER", 100, 50, 1), ("syscall", "read", 100, 100, 1), ("syscall", "write", 300, 40, 0),
        ("syscall", "read", 400, 600, 1), ("softirq", "NET_RX", 900, 100, 1)]
    assert tracedb.query_rows("SELECT ts, dur FROM syscalls") == [(300, 40), (400, None)]
    assert tracedb.query_rows("SELECT ts, dur FROM irqs") == [(900, None)]
    assert tracedb.query_column("SELECT e.ts FROM spans s JOIN events e USING (id) ORDER BY id") == [150, 200, 300, 400, 900]


@pytest.mark.parametrize("begin, end, kind, name", [(create_entry(READ), SYS_EXIT(id=READ), "syscall", "read"),
                                                    (SOFTIRQ_ENTRY(vec=1), SOFTIRQ_EXIT(vec=1), "softirq", "TIMER")])
def test_a_loss_splits_a_span(tracedb, begin, end, kind, name):
    trace = build_trace((200, begin), (250, UNRELATED()), (0, "loss"), (600, UNRELATED()), (700, end))
    assert import_spans(tracedb, trace) == [(kind, name, 200, 50, 1), (kind, name, 600, 100, 1)]


def test_filtered_exits_give_no_lower_bound(tracedb):
    trace = build_trace((200, create_entry(READ)), (300, create_entry(READ)), (310, SYS_EXIT(id=READ, ret=-4)),
                        (400, create_entry(READ)))
    assert [row[2:] for row in import_spans(tracedb, trace)] == [(200, 0, 1), (300, 10, 0), (400, 0, 1)]


def test_filtered_entries_give_no_lower_bound(tracedb):
    trace = build_trace((200, SYS_EXIT(id=1)), (300, create_entry(READ)), (310, SYS_EXIT(id=READ)), (400, SYS_EXIT(id=1)))
    assert import_spans(tracedb, trace) == [("syscall", "read", 300, 10, 0)]


def test_an_entry_whose_exit_event_was_not_enabled_has_no_lower_bound(tracedb):
    enter_read, enter_write = (Tracepoint("syscalls", f"sys_enter_{name}", "int __syscall_nr") for name in ("read", "write"))
    exit_write, exit_close = (Tracepoint("syscalls", f"sys_exit_{name}", "int __syscall_nr; long ret") for name in ("write", "close"))
    trace = build_trace((150, exit_close(__syscall_nr=3)), (200, enter_write(__syscall_nr=1)), (210, exit_write(__syscall_nr=1)),
                        (300, enter_read(__syscall_nr=READ)))
    assert import_spans(tracedb, trace) == [("syscall", "write", 200, 10, 0), ("syscall", "read", 300, 0, 1)]


@pytest.mark.parametrize("later_events, duration", [([], 0), ([(330, PROCESS_EXIT(comm="a", pid=7))], 30)])
def test_a_span_stays_within_the_life_of_its_thread(tracedb, later_events, duration):
    trace = build_trace((200, SYS_EXIT(id=CLONE, ret=0)), (300, create_entry(EXIT_GROUP)), *later_events)
    assert import_spans(tracedb, trace) == [("syscall", "exit_group", 300, duration, 1)]


def test_a_time_filter_truncates_a_span(tracedb):
    trace = build_trace((200, create_entry(1)), (210, SYS_EXIT(id=1)), (300, create_entry(READ)), (450, UNRELATED()),
                        (900, SYS_EXIT(id=READ)))
    assert import_spans(tracedb, trace, "--time", ",0.000000500")[1:] == [("syscall", "read", 300, 150, 1)]


def test_subsampled_events_are_not_paired(tracedb):
    perf = PerfData()
    entry, leave = (perf.add_event(event, period=99, flags=["freq"]) for event in (SOFTIRQ_ENTRY, SOFTIRQ_EXIT))
    perf.add_sample(entry, 10, SOFTIRQ_ENTRY(vec=1))
    perf.add_sample(leave, 9000, SOFTIRQ_EXIT(vec=1))
    assert import_spans(tracedb, perf) == [("softirq", "TIMER", 10, 0, 1)]


def test_a_call_is_completed_after_its_row_was_inserted(tracedb):
    trace = TraceDat()
    trace.add_event(1, create_entry(READ), tid=7)
    entry, leave = create_entry(1), SYS_EXIT(id=1)
    for ts in range(10, 120010, 2):  # more rows than a batch holds
        trace.add_event(ts, entry, tid=8)
        trace.add_event(ts + 1, leave, tid=8)
    trace.add_event(500001, SYS_EXIT(id=READ, ret=9), tid=7)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT name, count(*), sum(dur), sum(ret) FROM syscalls GROUP BY 1") == [
        ("read", 1, 500000, 9), ("write", 60000, 60000, 0)]


def test_remove_deletes_only_the_spans_of_its_trace(tracedb):
    for name in "ab":
        tracedb.import_recording(build_trace((200, SYS_EXIT(id=READ)), (300, create_entry(1))), name=name)
    tracedb.run("remove", "a")
    assert tracedb.query_rows("SELECT trace, name FROM spans ORDER BY ts") == [("b", "read"), ("b", "write")]


def test_consecutive_spans_of_a_later_kind_keep_the_ids_of_their_events(tracedb):
    tracedb.import_recording(build_trace((200, SOFTIRQ_ENTRY(vec=1)), (300, SOFTIRQ_ENTRY(vec=1)),
                                         (400, IRQ_HANDLER_ENTRY(irq=3, name="eth0"))))
    assert tracedb.query_rows("SELECT s.ts, e.ts FROM spans s JOIN events e USING (id) ORDER BY id") == [
        (200, 200), (300, 300), (400, 400)]
