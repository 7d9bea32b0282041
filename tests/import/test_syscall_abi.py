"""The names of system calls where a kernel has several ABIs, and execve across ABIs and threads."""
import pytest

from writers import S390X, X86_64, Machine, PerfData, TraceDat, Tracepoint
from writers.events import SYS_ENTER, SYS_EXIT

PROCESS_EXEC = Tracepoint("sched", "sched_process_exec", "__data_loc char[] filename; int pid; int old_pid")
ENTER_CLOSE = Tracepoint("syscalls", "sys_enter_close", "int __syscall_nr; unsigned long fd")
RISCV64 = Machine("riscv64", False, 8, 0xffffffff80000000)
WIDE, COMPAT_STACK, NARROW, SMALL = ([3, value, 0, 0, 0, 0] for value in (0x3ffd12345678, 0xffd01234, 0x804a000, 0))
EXECVE, EXECVEAT, I386_EXECVE, X32_BIT = 59, 322, 11, 0x40000000


def create_call(args, nr=3, ret=0, exit_nr=None):
    """3 is close on x86-64, and read on i386 and s390."""
    return [SYS_ENTER(id=nr, args=args), SYS_EXIT(id=nr if exit_nr is None else exit_nr, ret=ret)]


def import_names(tracedb, events, machine=X86_64):
    trace = TraceDat(machine=machine)
    for ts, event in enumerate(events, 1):
        if event == "loss":
            trace.cpu(0).add_lost_events(5)
        else:
            trace.add_event(ts, event, tid=7)
    tracedb.import_recording(trace)
    return tracedb.query_column("SELECT name FROM syscalls ORDER BY id")


@pytest.mark.parametrize("machine, args", [(X86_64, NARROW), (S390X, [3, 0x7ffd1234, 0, 0, 0, 0]),
                                           (RISCV64, [0xffffffffffffff9c, 0x7ffd1234, 0, 0, 0, 0])], ids=str)
def test_a_thread_with_only_32_bit_addresses_has_no_names(tracedb, machine, args):
    assert import_names(tracedb, create_call(args) + create_call(SMALL), machine) == [None, None]


@pytest.mark.parametrize("evidence", [create_call(WIDE), create_call(SMALL, ret=0x7f0012345000),
                                      [SYS_ENTER(id=3, args=SMALL), ENTER_CLOSE(__syscall_nr=3), SYS_EXIT(id=3)]],
                         ids=["argument", "result", "named event"])
def test_one_native_call_names_the_others(tracedb, evidence):
    assert import_names(tracedb, create_call(NARROW) + evidence + create_call(NARROW)) == ["close"] * 3


def test_an_exec_on_x86_exits_with_the_number_of_the_new_abi(tracedb):
    events = [*create_call(WIDE, EXECVE, exit_nr=I386_EXECVE), *create_call(NARROW),
              *create_call(NARROW, I386_EXECVE, exit_nr=EXECVE), *create_call(NARROW),
              *create_call(WIDE, EXECVEAT, exit_nr=EXECVE)]
    assert import_names(tracedb, events) == ["execve", "read", "execve", "close", "execveat"]
    assert tracedb.query_column("SELECT dur FROM syscalls") == [1] * 5


@pytest.mark.parametrize("ret, name", [(0, None), (-2, "read")])
def test_only_a_successful_exec_can_change_the_abi(tracedb, ret, name):
    events = create_call(WIDE, nr=11, ret=ret) + create_call(NARROW)
    assert import_names(tracedb, events, S390X) == ["execve", name]


def test_munmap_is_not_the_execve_of_i386(tracedb):
    assert import_names(tracedb, create_call(WIDE, nr=11) + create_call(NARROW)) == ["munmap", "close"]


@pytest.mark.parametrize("boundary", ["loss", PROCESS_EXEC(filename="/bin/a", pid=7, old_pid=7)], ids=["loss", "exec"])
def test_evidence_does_not_extend_across_a_possible_exec(tracedb, boundary):
    assert import_names(tracedb, [*create_call(WIDE), boundary, *create_call(NARROW)]) == ["close", None]


def test_x32_numbers_have_their_own_names(tracedb):
    events = create_call(COMPAT_STACK, X32_BIT | 3) + create_call(COMPAT_STACK, X32_BIT | 514)
    assert import_names(tracedb, events) == ["close", "ioctl"]


@pytest.mark.parametrize("args, name", [(WIDE, "close"), (COMPAT_STACK, "read")])
def test_the_threads_of_a_process_share_an_abi(tracedb, args, name):
    perf = PerfData()
    entry = perf.add_event(SYS_ENTER)
    for ts, (pid, tid, arguments) in enumerate([(7, 8, NARROW), (7, 7, args), (9, 9, NARROW)], 1):
        perf.add_sample(entry, ts, SYS_ENTER(id=3, args=arguments), pid=pid, tid=tid)
    tracedb.import_recording(perf)
    assert tracedb.query_column("SELECT name FROM syscalls ORDER BY id") == [name, name, None]


@pytest.mark.parametrize("has_exec_event", [False, True])
def test_an_exec_from_a_thread_returns_under_the_leaders_tid(tracedb, has_exec_event):
    trace = TraceDat()
    trace.add_event(10, SYS_ENTER(id=202, args=WIDE), tid=7)
    trace.add_event(20, SYS_ENTER(id=EXECVE, args=WIDE), tid=8)
    trace.add_event(30, SYS_EXIT(id=202, ret=-512), tid=7)
    if has_exec_event:
        trace.add_event(35, SYS_ENTER(id=EXECVE, args=WIDE), tid=9)  # of another process
        trace.add_event(40, PROCESS_EXEC(filename="/bin/a", pid=7, old_pid=8), tid=7)
    trace.add_event(50, SYS_EXIT(id=EXECVE), tid=7)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT tid, name, dur, ret FROM syscalls WHERE tid != 9") == [(7, "futex", 20, -512), (8, "execve", 30, 0)]
