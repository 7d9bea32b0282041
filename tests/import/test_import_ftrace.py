"""trace.dat: buffers, time, loss, names, and the records of ftrace's own tracers."""
import pytest

from harness import to_signed
from writers import MACHINES, Option, TraceDat, Tracepoint
from writers.events import (BPUTS, FUNCTION, KERNEL_STACK, PRINT, SCHED_PROCESS_EXEC, SCHED_SWITCH, SYS_ENTER, SYS_EXIT,
                            TASK_NEWTASK, TASK_RENAME, USER_STACK)

TEXT = 0xffffffff81000000
A, B, C = TEXT + 0x100, TEXT + 0x200, TEXT + 0x300
KALLSYMS = f"{TEXT:x} T _text\n{A:x} T a\n{B:x} t b\n{C:x} T c\n{C + 0x100:x} T _etext\n"
CLONE_THREAD = 0x10000
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)
both_versions = pytest.mark.parametrize("version", [6, 7])


def import_timestamps(tracedb, trace):
    tracedb.import_recording(trace)
    return tracedb.query_column("SELECT ts FROM events ORDER BY id")


def import_calls(tracedb, trace):
    tracedb.import_recording(trace)
    return tracedb.query_rows("SELECT c.symbol, p.symbol, c.depth, c.ts, c.dur, c.self FROM calls c "
                       "LEFT JOIN calls p ON p.id = c.parent_id ORDER BY c.ts, c.depth")


@both_versions
def test_instances_merge_in_time_and_name_their_buffer(tracedb, version):
    trace = TraceDat(version)
    trace.add_event(20, SYS_EXIT())
    trace.add_instance("io").add_event(10, SYS_EXIT(), cpu=1)
    trace.add_instance("empty")
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, cpu, buffer FROM events ORDER BY id") == [(10, 1, "io"), (20, 0, None)]
    assert tracedb.query_column("SELECT common_buffer FROM sys_exit ORDER BY common_id") == ["io", None]


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_each_instance_has_its_own_sub_buffer_size_and_sparse_cpus(tracedb, compression):
    trace = TraceDat(compression=compression)
    large = trace.add_instance("large", page_size=65536)
    for ts in range(1, 6000):
        (trace if ts % 3 == 0 else large).add_event(ts, SYS_EXIT(), cpu=700)
    assert import_timestamps(tracedb, trace) == list(range(1, 6000))
    assert tracedb.query_column("SELECT DISTINCT cpu FROM events") == [700]


def test_a_32_bit_trace_cmd_on_a_64_bit_kernel(tracedb):
    trace = TraceDat()
    trace.user_word = 4
    trace.add_event(5, SYS_EXIT(ret=1 << 40))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT common_ts, ret FROM sys_exit") == [(5, 1 << 40)]


@every_machine
def test_extended_absolute_and_discarded_times(tracedb, machine):
    base = 3 << 59  # an absolute time has only the low 59 bits
    trace = TraceDat(machine=machine)
    trace.add_event(base, SYS_EXIT())
    trace.add_event(base + (1 << 40), SYS_EXIT())
    trace.add_event(base + (1 << 41), SYS_EXIT(), absolute=True)
    trace.add_event(base + (1 << 41) + 5, SYS_EXIT(), discarded=True)
    trace.add_event(base + (1 << 41) + 7, SYS_EXIT())
    assert import_timestamps(tracedb, trace) == [base, base + (1 << 40), base + (1 << 41), base + (1 << 41) + 7]


@both_versions
def test_time_options_apply_in_trace_cmds_order(tracedb, version):
    trace = TraceDat(version)
    trace.add_event(1500, SYS_EXIT())
    trace.add_option(Option.OFFSET, "-7")
    trace.add_option(Option.DATE, "0x10")
    trace.add_tsc2nsec(6, 1, offset=999)
    trace.add_time_shift([(1000, 100), (2000, 300)], interpolate=True)
    assert import_timestamps(tracedb, trace) == [(1500 + 200) * 3 + 16000 - 7]


def test_a_guests_corrections_are_for_each_cpu(tracedb):
    trace = TraceDat()
    trace.add_event(1500, SYS_EXIT(), cpu=0)
    trace.add_event(1600, SYS_EXIT(), cpu=1)
    trace.add_time_shift([(1000, 100), (2000, 300), (3000, 0)], [(1000, -500)])
    assert import_timestamps(tracedb, trace) == [1100, 1600]


def test_ticks_convert_without_overflow(tracedb):
    trace = TraceDat(clock="x86-tsc")
    trace.add_event(1 << 55, SYS_EXIT())
    trace.add_tsc2nsec(715827882, 31)
    assert import_timestamps(tracedb, trace) == [(715827882 << 55) >> 31]


@both_versions
def test_the_trace_describes_itself(tracedb, version):
    trace = TraceDat(version, clock="mono")
    trace.add_event(3, SYS_EXIT())
    trace.add_event(9, SYS_EXIT())
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT name, format, arch, kernel, clock, first_ts, last_ts FROM traces") == [
        ("trace.dat", "ftrace", "x86_64", "6.1.0-test", "mono", 3, 9)]
    assert not tracedb.get_problem_counts()


@every_machine
def test_lost_events_are_counted(tracedb, machine):
    trace = TraceDat(machine=machine)
    for ts, lost in ((1, 30), (2, 12)):
        trace.cpu().add_lost_events(lost)
        trace.add_event(ts, SYS_EXIT())
    assert import_timestamps(tracedb, trace) == [1, 2]
    assert tracedb.get_problem_counts() == {"lost-events": 42}


def test_a_loss_of_unknown_size_is_reported(tracedb):
    trace = TraceDat()
    trace.cpu().add_lost_events()
    trace.add_event(1, SYS_EXIT())
    assert "missing" in tracedb.import_recording(trace).err
    assert tracedb.get_problem_counts() == {"gaps": 1}


def test_the_statistics_count_what_the_pages_could_not(tracedb):
    trace = TraceDat()
    for ts, lost in ((1, 30), (2, 0)):
        trace.cpu().add_lost_events(lost)
        trace.add_event(ts, SYS_EXIT())
    trace.add_event(3, SYS_EXIT(), cpu=1)
    for cpu in (0, 1):  # CPU 1 has no gap, so its overwritten events predate this recording
        trace.add_option(Option.CPUSTAT, f"CPU: {cpu}\nentries: 0\noverrun: 100\ncommit overrun: 0\nread events: 2\n")
    tracedb.import_recording(trace)
    assert tracedb.get_problem_counts() == {"gaps": 1, "lost-events": 100}


def test_events_that_a_full_buffer_dropped_are_reported(tracedb):
    trace = TraceDat()
    trace.add_event(1, SYS_EXIT())
    trace.add_option(Option.CPUSTAT, "CPU: 0\nentries: 0\noverrun: 0\ncommit overrun: 0\nbytes: 0\ndropped events: 17\nread events: 1\n")
    tracedb.import_recording(trace)
    assert tracedb.get_problem_counts() == {"lost-events": 17}


def test_sched_events_correct_the_saved_names(tracedb):
    trace = TraceDat(cmdlines={5: "last", 6: "two words"})
    trace.add_event(1, SCHED_SWITCH(prev_comm="swapper/0", next_comm="first", next_pid=5), tid=0)
    trace.add_event(2, SYS_EXIT(), tid=5)
    trace.add_event(3, TASK_RENAME(pid=5, oldcomm="first", newcomm="last"), tid=5)
    for tid in (5, 6, 7):
        trace.add_event(tid, SYS_EXIT(), tid=tid)
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT common_comm FROM sys_exit ORDER BY common_id") == ["first", "last", "two words", None]


def test_a_pid_comes_only_from_task_events(tracedb):
    trace = TraceDat()
    trace.add_event(1, SCHED_PROCESS_EXEC(filename="/bin/x", pid=5, old_pid=5), tid=5)
    trace.add_event(2, TASK_NEWTASK(pid=6, comm="x", clone_flags=CLONE_THREAD), tid=5)
    trace.add_event(3, TASK_NEWTASK(pid=7, comm="x", clone_flags=17), tid=5)
    for tid in (5, 6, 7, 8):
        trace.add_event(tid, SYS_EXIT(), tid=tid)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT common_pid, common_tgid FROM sys_exit ORDER BY 1") == [(5, 5), (6, 5), (7, 7), (8, None)]


@every_machine
def test_trace_printk_is_expanded(tracedb, machine):
    trace = TraceDat(machine=machine, kallsyms=f"{machine.kernel_text:x} T start\n{machine.kernel_text + 64:x} T _etext\n")
    trace.add_printk(1, r"%d%% %s %llx\n", machine.pack("I", -5) + b"hello\0\0\0" + machine.pack("Q", 1 << 40))
    trace.add_printk(2, "%c%c %hd [%*lu] %ps", b"ok" + machine.pack("HILL", -2, 4, 7, machine.kernel_text + 4))
    trace.meta.printk_formats[machine.kernel_text + 0x900000] = r"say \"hi\""
    trace.add_event(3, BPUTS(str=machine.kernel_text + 0x900000))
    tracedb.import_recording(trace)
    assert [text.rstrip("\n") for text in tracedb.query_column("SELECT buf FROM bprint ORDER BY common_id")] == [
        "-5% hello 10000000000", "ok -2 [   7] start"]
    assert tracedb.query_value("SELECT str_text FROM bputs") == 'say "hi"'


def test_a_marker_may_fill_a_page(tracedb):
    trace = TraceDat()
    trace.add_event(1, PRINT(buf="x" * 4000))
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT buf FROM ftrace__print") == "x" * 4000


def test_the_function_tracer_names_both_ends(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_event(1, FUNCTION(ip=A, parent_ip=B + 5))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ip_symbol, parent_ip_symbol FROM ftrace__function") == [("a", "b")]


def test_calls_nest_and_follow_a_thread_across_cpus(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_graph_entry(100, A, 0)
    trace.add_graph_entry(110, B, 1)
    trace.add_graph_entry(120, C, 0, tid=2)
    trace.add_graph_exit(130, B, 1, calltime=110, cpu=1)
    trace.add_graph_exit(140, C, 0, calltime=120, tid=2)
    trace.add_graph_exit(200, A, 0, calltime=100, cpu=1)
    assert import_calls(tracedb, trace) == [("a", None, 0, 100, 100, 80), ("b", "a", 1, 110, 20, 20), ("c", None, 0, 120, 20, 20)]
    assert tracedb.query_value("SELECT count(*) FROM events") == 0


def test_each_cpu_has_its_own_idle_task(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_graph_entry(10, A, 0, cpu=0, tid=0)
    trace.add_graph_entry(11, B, 0, cpu=1, tid=0)
    trace.add_graph_entry(12, C, 1, cpu=0, tid=0)
    assert [row[:2] for row in import_calls(tracedb, trace)] == [("a", None), ("b", None), ("c", "a")]


def test_an_unpaired_exit_has_a_duration_and_an_unpaired_entry_has_none(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_graph_exit(100, A, 3, calltime=40)
    trace.add_graph_entry(110, B, 3)
    trace.cpu().add_lost_events(5)
    trace.add_graph_exit(300, B, 3, calltime=250)  # of a later call to the same function
    assert [(row[0], row[4]) for row in import_calls(tracedb, trace)] == [("a", 60), ("b", None), ("b", 50)]


def test_newer_kernels_graph_records(tracedb):
    entry = Tracepoint("ftrace", "fgraph_retaddr_entry", "unsigned long func; unsigned int depth; unsigned long retaddr")
    leave = Tracepoint("ftrace", "funcgraph_exit", "unsigned long func; unsigned long retval; unsigned int depth; "
                       "unsigned int overrun; unsigned long long calltime; unsigned long long rettime")
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_event(10, entry(func=A, retaddr=B))
    trace.add_event(30, leave(func=A, retval=1, calltime=10, rettime=30))
    assert import_calls(tracedb, trace) == [("a", None, 0, 10, 20, 20)]


def test_stacks_join_their_event_on_the_same_cpu(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_event(10, SYS_ENTER(), tid=6)
    trace.add_event(11, SYS_EXIT(), cpu=1, tid=7)
    trace.add_kernel_stack(12, [A + 1] + [B + 1] * 19, tid=6)
    trace.add_event(13, USER_STACK(tgid=5, caller=[0x1000, 0x2000]), tid=6)
    trace.add_event(14, SYS_EXIT(), tid=6)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, pid, stack_id NOT NULL FROM events ORDER BY id") == [(10, 5, 1), (11, None, 0), (14, 5, 0)]
    assert tracedb.query_rows("SELECT context, ip, symbol FROM stack_frames ORDER BY depth") == [
        ("kernel", to_signed(A + 1), "a"), *[("kernel", to_signed(B + 1), "b")] * 19, ("user", 0x1000, None), ("user", 0x2000, None)]


def test_an_interrupt_may_come_between_an_event_and_its_stack(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_event(10, SYS_ENTER())
    trace.add_event(11, SYS_EXIT(common_flags=0x09))
    trace.add_event(12, KERNEL_STACK(common_flags=0x09, size=1, caller=[B + 1]))
    trace.add_kernel_stack(13, [A + 1])
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, symbol FROM events JOIN stack_frames USING (stack_id) ORDER BY ts") == [(10, "a"), (11, "b")]


def test_a_stack_after_a_loss_joins_no_earlier_event(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_event(10, SYS_ENTER())
    trace.cpu().add_lost_events(3)
    trace.add_kernel_stack(20, [A + 1])
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT stack_id FROM events") == [None]


def test_saved_process_maps_name_a_user_frames_binary(tracedb):
    trace = TraceDat()
    trace.add_proc_map(5, "/bin/x", [(0x1000, 0x2000, "/no/such dir/x")])
    trace.add_event(1, SYS_ENTER(), tid=5)
    trace.add_event(2, USER_STACK(tgid=5, caller=[0x1800]), tid=5)
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT dso FROM stack_frames") == ["/no/such dir/x"]


@pytest.mark.parametrize("option, expected", [("--comm=worker", [1, 3]), ("--comm=saved", [2]), ("--pid=5", [1, 3, 4])])
def test_import_filters_use_task_data_from_later_events(tracedb, option, expected):
    trace = TraceDat(cmdlines={7: "saved", 8: "saved"})
    trace.add_event(1, SYS_EXIT(), tid=7)
    trace.add_event(2, SYS_EXIT(), tid=8)
    trace.add_event(3, SYS_EXIT(), tid=7)
    trace.add_event(4, TASK_RENAME(pid=7, oldcomm="worker", newcomm="renamed"), tid=7)
    trace.add_event(4, USER_STACK(tgid=5), tid=7)
    tracedb.run("import", "-", option, input=bytes(trace))
    assert tracedb.query_column("SELECT ts FROM events ORDER BY id") == expected
