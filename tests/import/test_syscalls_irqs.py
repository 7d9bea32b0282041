"""The syscalls and irqs views, read with Python's stock SQLite."""
import re
from pathlib import Path

import pytest

from harness import TESTDATA, read_reference_output
from writers import ARM, ARM64, PPC, S390X, X86_64, Machine, PerfData, TraceDat, Tracepoint
from writers.events import IRQ_HANDLER_ENTRY, IRQ_HANDLER_EXIT, SOFTIRQ_ENTRY, SOFTIRQ_EXIT, SYS_ENTER, SYS_EXIT

ENTER_FSTAT = Tracepoint("syscalls", "sys_enter_newfstat", "int __syscall_nr; unsigned long fd")
EXIT_FSTAT = Tracepoint("syscalls", "sys_exit_newfstat", "int __syscall_nr; long ret")
TIMER_ENTRY, TIMER_EXIT = (Tracepoint("irq_vectors", f"local_timer_{end}", "int vector") for end in ("entry", "exit"))


def import_syscalls(tracedb, trace, columns="tid, name, ts, dur, ret"):
    tracedb.import_recording(trace)
    return tracedb.query_rows(f"SELECT {columns} FROM syscalls ORDER BY id")


def test_the_views_exist_without_their_events(tracedb):
    tracedb.import_recording("pages.perf.data")
    tracedb.run("remove", "pages.perf.data")
    assert [tracedb.query_rows(f"SELECT * FROM {view}") for view in ("sched_slices", "syscalls", "irqs")] == [[], [], []]


def test_calls_pair_by_thread_across_cpus(tracedb):
    trace = TraceDat()
    trace.add_event(5, SYS_EXIT(id=56), tid=8)  # a new thread returns from a call that it never made
    trace.add_event(10, SYS_ENTER(id=0), tid=7)
    trace.add_event(20, SYS_ENTER(id=257), tid=8)
    trace.add_event(25, SYS_EXIT(id=257, ret=-2), tid=8)
    trace.add_event(90, SYS_EXIT(id=0, ret=4), tid=7, cpu=1)
    trace.add_event(100, SYS_ENTER(id=15), tid=7)
    trace.add_event(101, SYS_EXIT(id=-1, ret=0), tid=7)
    trace.add_event(110, SYS_ENTER(id=231), tid=7)
    trace.add_event(900, SYS_EXIT(id=56), tid=7)
    assert import_syscalls(tracedb, trace) == [(7, "read", 10, 80, 4), (8, "openat", 20, 5, -2), (7, "rt_sigreturn", 100, 1, 0),
                                        (7, "exit_group", 110, None, None)]


def test_a_high_address_is_no_error_on_32_bits(tracedb):
    trace = TraceDat(machine=ARM)
    for ts, ret in (10, 0xb7fb1000), (20, -12):
        trace.add_event(ts, SYS_ENTER(id=192))
        trace.add_event(ts + 1, SYS_EXIT(id=192, ret=ret))
    assert import_syscalls(tracedb, trace, "ret") == [(0xb7fb1000,), (-12,)]


def test_calls_do_not_pair_across_traces(tracedb):
    for name, event in (("a", SYS_ENTER(id=0)), ("b", SYS_EXIT(id=0))):
        trace = TraceDat()
        trace.add_event(10, event)
        tracedb.import_recording(trace, name=name)
    assert tracedb.query_rows("SELECT trace, dur FROM syscalls") == [("a", None)]


@pytest.mark.parametrize("lossy_cpu", [0, 1])
def test_a_gap_on_any_cpu_is_no_long_call(tracedb, lossy_cpu):
    trace = TraceDat()
    trace.add_event(1, SYS_ENTER(id=1))
    trace.add_event(2, SYS_EXIT(id=1))
    trace.add_event(10, SYS_ENTER(id=0))
    trace.add_event(11, SYS_EXIT(id=3), tid=2, cpu=1)
    trace.cpu(lossy_cpu).add_lost_events(2)
    trace.add_event(5000, SYS_EXIT(id=0))
    trace.add_event(6000, SYS_EXIT(id=3), tid=2, cpu=1)  # the first event that reports CPU 1's lost events
    trace.add_event(7000, SYS_ENTER(id=0))
    trace.add_event(7003, SYS_EXIT(id=0))
    assert import_syscalls(tracedb, trace, "dur") == [(1,), (None,), (3,)]


def test_an_import_of_one_cpu_makes_no_long_call(tracedb):
    trace = TraceDat()
    for ts, cpu, event in ((10, 0, SYS_ENTER), (20, 1, SYS_EXIT), (900, 1, SYS_ENTER), (910, 0, SYS_EXIT)):
        trace.add_event(ts, event(id=0), cpu=cpu)
    tracedb.import_recording(trace, "--cpu", 0)
    assert tracedb.query_rows("SELECT ts, dur FROM syscalls") == [(10, None)]


def test_a_replaced_trace_leaves_no_gap_behind(tracedb):
    for lost in (True, False):
        trace = TraceDat()
        trace.add_event(10, SYS_ENTER(id=0))
        if lost:
            trace.cpu(0).add_lost_events(2)
        trace.add_event(50, SYS_EXIT(id=0))
        tracedb.import_recording(trace, "--replace")
        assert tracedb.query_column("SELECT dur FROM syscalls") == [None if lost else 40]


def test_calls_sampled_by_frequency_have_no_duration(tracedb):
    perf = PerfData()
    enter, leave = (perf.add_event(event, period=99, flags=["freq"]) for event in (SYS_ENTER, SYS_EXIT))
    perf.add_sample(enter, 10, SYS_ENTER(id=0))
    perf.add_sample(leave, 9000, SYS_EXIT(id=0))
    assert import_syscalls(tracedb, perf, "name, dur") == [("read", None)]


@pytest.mark.parametrize("raw", [False, True])
def test_the_tracepoints_of_single_calls_count_once(tracedb, raw):
    trace = TraceDat()
    events = [SYS_ENTER(id=5), ENTER_FSTAT(__syscall_nr=5), SYS_EXIT(id=5, ret=-9), EXIT_FSTAT(__syscall_nr=5, ret=-9)]
    for ts, event in list(enumerate(events))[0 if raw else 1::1 if raw else 2]:
        trace.add_event(10 + ts, event)
    assert import_syscalls(tracedb, trace, "name, nr, dur, ret") == [("fstat", 5, 2, -9)]


@pytest.mark.parametrize("machine, name", [(X86_64, "close"), (S390X, "read"), (ARM, "read"), (ARM64, "io_cancel"),
                                           (Machine("vax", False, 4, 0x80000000), None)], ids=str)
def test_names_are_those_of_the_recording_machine(tracedb, machine, name):
    trace = TraceDat(machine=machine)
    trace.add_event(10, SYS_ENTER(id=3))
    trace.add_event(20, SYS_ENTER(id=9999))
    assert import_syscalls(tracedb, trace, "nr, name") == [(3, name), (9999, None)]


@pytest.mark.parametrize("machine, header", [
    (X86_64, "/usr/include/x86_64-linux-gnu/asm/unistd_64.h"),
    (Machine("i686", False, 4, 0xc1000000), "/usr/include/x86_64-linux-gnu/asm/unistd_32.h"),
    (S390X, "/usr/s390x-linux-gnu/include/asm/unistd_64.h"),
    (PPC, "/usr/powerpc64le-linux-gnu/include/asm/unistd_32.h"),
    (Machine("ppc64le", False, 8, 0xc000000000000000), "/usr/powerpc64le-linux-gnu/include/asm/unistd_64.h"),
], ids=str)
def test_names_are_those_of_the_kernels_headers(tracedb, machine, header):
    if not Path(header).exists():
        pytest.skip(f"needs {header}")
    # Later numbers depend on how new libseccomp is.
    names = {int(number): name for name, number in re.findall(r"#define __NR_(\w+) (\d+)", Path(header).read_text()) if int(number) < 440}
    trace = TraceDat(machine=machine)
    for number in sorted(names):
        trace.add_event(1 + number, SYS_ENTER(id=number))
    assert dict(import_syscalls(tracedb, trace, "nr, name")) == names


WIDE, NARROW, PLAIN = ([3, address, 0, 0, 0, 0] for address in (0x7ffd12345678, 0xffd01234, 0))


@pytest.mark.parametrize("machine, native, compat", [(X86_64, "close", "read"), (ARM64, "io_cancel", "read"),
                                                     (Machine("ppc64le", False, 8, 0xc000000000000000), "read", None)], ids=str)
def test_a_32_bit_program_has_its_own_numbers(tracedb, machine, native, compat):
    threads = {
        7: [(WIDE, native), (PLAIN, compat), (NARROW, compat), (PLAIN, compat)],  # it runs a 32-bit program
        8: [(PLAIN, native), ([0xffffff9c, 0x402000, 0xffffffff, 0, 0, 0], native), ([*NARROW[:5], 1 << 63], native)],
        9: [(NARROW, None), (PLAIN, None), (WIDE, native)],
    }
    calls = [(tid, *call) for tid in threads for call in threads[tid]]
    trace = TraceDat(machine=machine)
    for ts, (tid, args, _) in enumerate(calls, 1):
        trace.add_event(ts, SYS_ENTER(id=3, args=args), tid=tid)
    assert import_syscalls(tracedb, trace, "tid, name") == [(tid, name) for tid, _, name in calls]


def test_real_calls_last_as_trace_cmd_shows_them(tracedb):
    tracedb.import_recording("instances.trace.dat")
    entered, expected = {}, []
    for tid, ts, end in re.findall(r"-(\d+) +\[\d+\].*? ([\d.]+): sys_(enter|exit)_", read_reference_output(TESTDATA / "instances.trace.dat")):
        if end == "enter":
            entered[tid] = int(ts.replace(".", ""))
        elif tid in entered:
            expected.append((entered[tid], int(ts.replace(".", "")) - entered.pop(tid)))
    assert len(expected) > 100
    assert tracedb.query_rows("SELECT ts, dur FROM syscalls WHERE dur NOT NULL ORDER BY ts") == sorted(expected)


def test_interrupts_pair_by_cpu_and_type(tracedb):
    trace = TraceDat()
    trace.add_event(10, SOFTIRQ_ENTRY(vec=3), tid=7)
    trace.add_event(12, IRQ_HANDLER_ENTRY(irq=3, name="eth0"), tid=7)
    trace.add_event(13, IRQ_HANDLER_ENTRY(irq=3, name="eth0"), tid=8, cpu=1)
    trace.add_event(15, IRQ_HANDLER_EXIT(irq=3, ret=1), tid=7)
    trace.add_event(19, IRQ_HANDLER_EXIT(irq=3, ret=0), tid=8, cpu=1)
    trace.add_event(20, TIMER_ENTRY(vector=236), tid=7)
    trace.add_event(22, TIMER_EXIT(vector=236), tid=7)
    trace.add_event(30, SOFTIRQ_EXIT(vec=3), tid=7)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT cpu, tid, kind, nr, name, dur, handled FROM irqs ORDER BY ts") == [
        (0, 7, "softirq", 3, "NET_RX", 20, None), (0, 7, "hardirq", 3, "eth0", 3, 1), (1, 8, "hardirq", 3, "eth0", 6, 0),
        (0, 7, "vector", 236, "local_timer", 2, None)]


def test_a_gap_invalidates_only_the_interrupts_of_its_cpu(tracedb):
    trace = TraceDat()
    for cpu in (0, 1):
        trace.add_event(10, SOFTIRQ_ENTRY(vec=1), cpu=cpu)
        if cpu:
            trace.cpu(cpu).add_lost_events(2)
        trace.add_event(90, SOFTIRQ_EXIT(vec=1), cpu=cpu)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT cpu, dur FROM irqs ORDER BY cpu") == [(0, 80), (1, None)]
