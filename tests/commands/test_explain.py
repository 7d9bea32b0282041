"""tracedb explain: the time in each state, and the causes of the longest intervals."""
import json

import pytest

from schedules import PREEMPTED, R, Schedule
from writers.events import IRQ_HANDLER_ENTRY, IRQ_HANDLER_EXIT, PRINT, SCHED_WAKING, SYS_ENTER, SYS_EXIT

FUTEX, HARDIRQ_FLAG = 202, 0x08


def run_explain(tracedb, *arguments):
    result = tracedb.run("explain", "--tid", 7, "--format", "json", *arguments)
    states, end = json.JSONDecoder().raw_decode(result.out)
    return states, json.loads(result.out[end:]), result.err


def select_columns(rows, columns, rank=None):
    return [tuple(row[name] for name in columns.split()) for row in rows if row.get("rank") == rank]


@pytest.fixture
def stall(tracedb):
    """Thread 7 sleeps until 8 wakes it, which an interrupt woke. Thread 9 then preempts 7."""
    trace = Schedule()
    trace.add_switch(1000, 0, 8, R)
    trace.add_switch(1100, 8, 7)
    trace.add_event(1150, SYS_ENTER(id=FUTEX, args=[1 << 40, 0, 0, 0, 0, 0]), tid=7)
    trace.add_switch(1200, 7, 0)
    trace.add_event(1990, IRQ_HANDLER_ENTRY(irq=1, name="timer"), tid=0)
    trace.add_event(2000, SCHED_WAKING(comm="t8", pid=8, common_flags=HARDIRQ_FLAG), tid=0)
    trace.add_event(2010, IRQ_HANDLER_EXIT(irq=1), tid=0)
    trace.add_switch(2050, 0, 8, R)
    trace.add_event(2200, SCHED_WAKING(comm="t7", pid=7), tid=8)
    trace.add_switch(2300, 8, 7)
    trace.add_event(2310, SYS_EXIT(id=FUTEX), tid=7)
    trace.add_event(2350, PRINT(buf="B|7|request"), tid=7)
    trace.add_event(2400, IRQ_HANDLER_ENTRY(irq=2, name="disk"), tid=7)
    trace.add_event(2430, IRQ_HANDLER_EXIT(irq=2), tid=7)
    trace.add_switch(2500, 7, 9, PREEMPTED)
    trace.add_switch(3000, 9, 7)
    trace.add_event(3050, PRINT(buf="E"), tid=7)
    trace.add_switch(3100, 7, 0)
    tracedb.import_recording(trace)


def test_time_in_each_state(tracedb, stall):
    assert select_columns(run_explain(tracedb)[0], "state dur percent count") == [
        ("running", 400, 20, 3), ("runnable", 100, 5, 1), ("preempted", 500, 25, 1), ("sleeping", 1000, 50, 1)]


def test_causes_of_a_sleep_a_wait_and_a_run(tracedb, stall):
    _, rows, notes = run_explain(tracedb)
    assert select_columns(rows, "kind dur tid name", rank=1) == [
        ("sleeping", 1000, 7, "futex"), ("woken_by", None, 8, None), ("sleeping", 900, 8, None), ("woken_by_hardirq", None, None, "timer")]
    assert select_columns(rows, "kind dur tid", rank=2) == [("preempted", 500, 7), ("cpu_used_by", 500, 9)]
    assert select_columns(rows, "kind dur name", rank=3) == [("running", 200, None), ("hardirq", 30, "disk")]
    assert "no stack" in notes and "raw_syscalls" not in notes and "chain" not in notes


def test_time_window_clips_intervals_and_causes(tracedb, stall):
    states, rows, _ = run_explain(tracedb, "--time", "+1420ns,+1600ns")
    assert select_columns(states, "state dur") == [("running", 80), ("preempted", 100)]
    assert select_columns(rows, "kind dur", rank=1) == [("preempted", 100), ("cpu_used_by", 100)]
    assert select_columns(rows, "kind dur", rank=2) == [("running", 80), ("hardirq", 10)]


def test_during_clips_intervals(tracedb, stall):
    assert select_columns(run_explain(tracedb, "--during", "marker:request")[0], "state dur") == [("running", 200), ("preempted", 500)]


def test_chain_ends_at_an_active_waker_and_open_sleep_is_truncated(tracedb):
    trace = Schedule()
    trace.add_switch(1000, 0, 7, R)
    trace.add_switch(1100, 7, 8)
    trace.add_event(1900, SCHED_WAKING(comm="t7", pid=7), tid=8)
    trace.add_switch(2000, 8, 7)
    trace.add_switch(2100, 7, 0)
    trace.add_switch(2600, 0, 9, R)
    tracedb.import_recording(trace)
    _, rows, notes = run_explain(tracedb)
    assert select_columns(rows, "kind dur tid", rank=1) == [("sleeping", 800, 7), ("woken_by_active", None, 8)]
    assert select_columns(rows, "kind dur truncated", rank=2) == [("sleeping", 500, 1), ("woken_by_unknown", None, None)]
    assert "lower bounds" in notes and "raw_syscalls" in notes


def test_interrupt_is_the_handler_on_the_cpu_of_the_wakeup(tracedb):
    trace = Schedule()
    trace.add_switch(1000, 0, 7, R)
    trace.add_switch(1100, 7, 0)
    trace.add_event(1880, IRQ_HANDLER_ENTRY(irq=2, name="disk"), tid=0, cpu=1)
    trace.add_event(1890, IRQ_HANDLER_ENTRY(irq=1, name="timer"), tid=0)
    trace.add_event(1900, SCHED_WAKING(comm="t7", pid=7, common_flags=HARDIRQ_FLAG), tid=0, cpu=1)
    trace.add_event(1910, IRQ_HANDLER_EXIT(irq=2), tid=0, cpu=1)
    trace.add_event(1920, IRQ_HANDLER_EXIT(irq=1), tid=0)
    trace.add_switch(2000, 0, 7, R)
    trace.add_switch(2100, 7, 0)
    tracedb.import_recording(trace)
    assert select_columns(run_explain(tracedb)[1], "kind name", rank=1) == [("sleeping", None), ("woken_by_hardirq", "disk")]


def test_thread_selection_is_required(tracedb, stall):
    assert "--tid" in tracedb.run("explain", status=2).err
    assert "no thread state" in tracedb.run("explain", "--tid", 99).err
