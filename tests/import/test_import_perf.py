"""perf.data: samples, and the records around them."""
import pytest

from harness import TESTDATA, to_signed
from writers import MACHINES, Branch, Context, Mode, PerfData, Read, Record, Sample
from writers.events import IRQ_HANDLER_ENTRY, SYS_EXIT
from writers.perf_abi import BRANCH_ANY, BRANCH_COUNTERS, BRANCH_HW_INDEX
from writers.perf_container import Feature

KERNEL = 0xffffffff81000000
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)


def query_frames(tracedb):
    return [(ts, context, ip % (1 << 64)) for ts, context, ip in tracedb.query_rows(
        "SELECT ts, f.context, f.ip FROM samples JOIN stack_frames f USING (stack_id) ORDER BY id, depth")]


@every_machine
@pytest.mark.parametrize("size", [64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 256])
def test_attrs_of_any_size(tracedb, size, machine):
    perf = PerfData(machine=machine, attr_size=size)
    perf.add_sample(perf.add_event("cpu-clock"), 10, period=3)
    perf.add_sample(perf.add_event("page-faults:u", Sample.ADDR), 20, address=0x5000)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, event, period, address FROM samples ORDER BY id") == [
        (10, "cpu-clock", 3, None), (20, "page-faults:u", 1, 0x5000)]


def test_standard_input(tracedb):
    tracedb.run("import", "-", input=(TESTDATA / "pipe.perf.data").read_bytes())
    assert tracedb.query_rows("SELECT event, count(*) FROM events GROUP BY 1") == [("cpu-clock", 163)]


@every_machine
@pytest.mark.parametrize("branch_type", [0, BRANCH_HW_INDEX, BRANCH_HW_INDEX | BRANCH_COUNTERS])
def test_every_sample_field_at_once(tracedb, machine, branch_type):
    perf = PerfData(machine=machine)
    event = perf.add_event(SYS_EXIT, sum(Sample) & ~Sample.WEIGHT, read_format=sum(Read) & ~Read.GROUP,
                       branch_type=BRANCH_ANY | branch_type, regs_mask=0b101, intr_regs_mask=0b111, stack_size=32)
    perf.add_sample(event, 5, SYS_EXIT(id=1, ret=-2), pid=6, tid=7, cpu=3, ip=0x80, address=0x90, period=4, counts=[4],
                callchain=[Context.USER, 0x80], branches=[Branch(0x10, 0x20, True, 9), Branch(0x30, 0x40)], regs=[1, 2],
                stack=bytes(16), weight=(11, 12, 13), data_source=14, transaction=15, intr_regs=[1, 2, 3],
                physical_address=16, cgroup=17, data_page_size=18, code_page_size=19, aux=b"trace")
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, pid, tid, cpu, ip, address, period, weight, weight2, weight3, data_source, "
                       "physical_address, cgroup, data_page_size, code_page_size FROM samples") == [
        (5, 6, 7, 3, 0x80, 0x90, 4, 11, 12, 13, 14, 16, 17, 18, 19)]
    assert tracedb.query_rows("SELECT id, ret FROM sys_exit") == [(1, -2)]
    assert tracedb.query_rows("SELECT from_ip, to_ip, mispredicted, nullif(cycles, 0) FROM branches ORDER BY from_ip") == [
        (0x10, 0x20, 1, 9), (0x30, 0x40, 0, None)]


def test_a_kernel_thread_has_no_user_registers_or_stack(tracedb):
    perf = PerfData()
    event = perf.add_event("cycles", Sample.REGS_USER | Sample.STACK_USER | Sample.WEIGHT, regs_mask=0xff0fff, stack_size=64)
    perf.add_sample(event, 1, mode=Mode.KERNEL, ip=KERNEL, weight=1 << 40)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT context, weight FROM samples") == [("kernel", 1 << 40)]


def test_what_was_not_recorded_is_null(tracedb):
    perf = PerfData()
    event = perf.add_event(base=Sample.IP, period=250, sample_id_all=False)
    perf.add_comm(0, 1, "init")
    for ip in (3, 1, 2):
        perf.add_sample(event, 0, ip=ip)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ip, period, cpu, pid, tid, comm, address, stack_id FROM samples ORDER BY id") == [
        (ip, 250, None, None, None, None, None, None) for ip in (3, 1, 2)]


def test_a_frequency_is_no_period(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(base=Sample.IP | Sample.TID | Sample.TIME, period=4000, flags=["freq"]), 1)
    tracedb.import_recording(perf)
    assert tracedb.query_value("SELECT period FROM samples") is None


def test_events_are_distinguished_by_id_without_an_identifier(tracedb):
    perf = PerfData()
    layout = Sample.IP | Sample.TID | Sample.TIME | Sample.ID
    first, second = perf.add_event("cycles", base=layout), perf.add_event("instructions", base=layout)
    perf.add_comm(1, 1, "init", event=second)
    perf.add_sample(second, 2)
    perf.add_sample(first, 3)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT event, comm FROM samples ORDER BY id") == [("instructions", "init"), ("cycles", "init")]


@every_machine
@pytest.mark.parametrize("read_format", [Read.GROUP | Read.ID, sum(Read)])
def test_a_group_read_gives_a_sample_for_each_count_that_moved(tracedb, machine, read_format):
    perf = PerfData(machine=machine)
    leader = perf.add_event("cycles", Sample.READ, read_format=read_format)
    leader.members.append(perf.add_event("instructions", Sample.READ, read_format=read_format))
    for ts, counts in ((1, [100, 0]), (3, [300, 70]), (2, [150, 70])):  # differences follow time, not the file
        perf.add_sample(leader, ts, counts=counts)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, event, period FROM samples ORDER BY 1, 2") == [
        (1, "cycles", 100), (2, "cycles", 50), (2, "instructions", 70), (3, "cycles", 150)]


@pytest.mark.parametrize("read_format, flags, lost_count, expected_period",
                         [(0, [], 0, None), (Read.LOST, ["inherit"], 0, None), (Read.LOST, [], 8, None), (Read.LOST, [], 0, 900)],
                         ids=["no-lost-count", "inherited", "leader-lost", "another-event-lost"])
def test_a_group_reads_period_is_unknown_after_a_loss(tracedb, read_format, flags, lost_count, expected_period):
    perf = PerfData()
    leader = perf.add_event("cycles", Sample.READ, read_format=Read.GROUP | Read.ID | read_format, flags=flags)
    leader.members.append(perf.add_event("instructions", Sample.READ, read_format=leader.read_format, flags=flags))
    perf.add_sample(leader, 1, counts=[100, 100])
    perf.add_lost(2, 8)
    perf.add_sample(leader, 3, counts=[1000, 1000], lost_count=lost_count)
    perf.add_sample(leader, 4, counts=[1100, 1100], lost_count=lost_count)
    tracedb.import_recording(perf)
    for event in "cycles", "instructions":
        assert tracedb.query_column("SELECT period FROM samples WHERE event = ? ORDER BY ts", event) == [100, expected_period, 100]


def test_a_member_of_a_group_has_its_leaders_values(tracedb):
    perf = PerfData()
    leader = perf.add_event("cycles", Sample.IDENTIFIER | Sample.READ | Sample.ADDR, read_format=Read.GROUP | Read.ID)
    leader.members.append(perf.add_event("instructions", Sample.IDENTIFIER))
    perf.add_sample(leader, 1, counts=[100, 70], address=0x1000)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT event, address FROM samples ORDER BY 1") == [("cycles", 0x1000), ("instructions", 0x1000)]


def test_a_samples_mode_is_its_context(tracedb):
    perf = PerfData()
    event = perf.add_event()
    for mode in Mode:
        perf.add_sample(event, 1 + mode, mode=mode)
    tracedb.import_recording(perf)
    assert tracedb.query_column("SELECT context FROM samples ORDER BY id") == [
        None, "kernel", "user", "hypervisor", "guest-kernel", "guest-user"]


@every_machine
def test_context_markers_are_not_frames(tracedb, machine):
    perf = PerfData(machine=machine)
    chain = [Context.HYPERVISOR, 0x10, Context.GUEST, Context.GUEST_KERNEL, 0x20, Context.GUEST_USER, 0x30,
             Context.KERNEL, machine.kernel_text, machine.kernel_text + 9, Context.USER, 0x60]
    perf.add_sample(perf.add_event(extra=Sample.CALLCHAIN), 1, mode=Mode.HYPERVISOR, ip=0x10, callchain=chain)
    tracedb.import_recording(perf)
    assert [row[1:] for row in query_frames(tracedb)] == [
        ("hypervisor", 0x10), ("guest-kernel", 0x20), ("guest-user", 0x30), ("kernel", machine.kernel_text),
        ("kernel", machine.kernel_text + 9), ("user", 0x60)]


def test_a_deferred_chain_completes_its_own_threads_samples(tracedb):
    perf = PerfData()
    event = perf.add_event(extra=Sample.CALLCHAIN)
    for ts, pid, cookie in ((1, 5, 77), (2, 6, 77), (3, 5, 77), (4, 7, 99)):
        perf.add_sample(event, ts, mode=Mode.KERNEL, pid=pid, ip=KERNEL, callchain=[Context.KERNEL, KERNEL, Context.USER_DEFERRED, cookie])
        perf.finish_round()
    perf.add_deferred_chain(5, 77, [0x60], pid=6)
    perf.add_deferred_chain(6, 77, [0x50], pid=5)
    tracedb.import_recording(perf)
    assert query_frames(tracedb) == [(1, "kernel", KERNEL), (1, "user", 0x50), (2, "kernel", KERNEL), (2, "user", 0x60),
                               (3, "kernel", KERNEL), (3, "user", 0x50), (4, "kernel", KERNEL)]


def test_records_apply_in_time_order_across_a_round(tracedb):
    perf = PerfData()
    event = perf.add_event()
    perf.add_comm(0, 1, "before")
    perf.add_sample(event, 10)
    perf.add_sample(event, 30)
    perf.finish_round()
    perf.add_comm(20, 1, "after", cpu=1)
    perf.add_sample(event, 15, cpu=1)
    perf.finish_round()
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, comm FROM samples ORDER BY id") == [(10, "before"), (15, "before"), (30, "after")]


def test_a_child_inherits_its_name_and_a_reused_id_forgets_it(tracedb):
    perf = PerfData()
    event = perf.add_event()
    perf.add_comm(0, 1, "sh")
    perf.add_comm(0, 2, "make")
    perf.add_fork(10, 9, parent=1)
    perf.add_sample(event, 11, pid=9)
    perf.add_comm(20, 9, "ls", exec=True)
    perf.add_exit(30, 9)
    perf.add_sample(event, 31, pid=9)
    perf.add_fork(40, 9, parent=2)
    perf.add_sample(event, 41, pid=9)
    perf.add_sample(event, 50, pid=-1)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT tid, comm FROM samples ORDER BY id") == [(9, "sh"), (9, "ls"), (9, "make"), (-1, None)]


@pytest.mark.parametrize("version", [1, 2])
def test_maps_follow_fork_overlap_and_exec(tracedb, version):
    perf = PerfData()
    event = perf.add_event()
    perf.add_mmap(0, 1, 0x1000, 0x3000, "/old", version=version)
    perf.add_fork(10, 2, parent=1)
    perf.add_mmap(20, 1, 0x2000, 0x1000, "/new", version=version)
    perf.add_comm(40, 2, "other", exec=True)
    for ts, pid, ip in ((30, 1, 0x1fff), (31, 1, 0x2000), (32, 1, 0x3000), (33, 2, 0x2000), (41, 2, 0x2000)):
        perf.add_sample(event, ts, pid=pid, ip=ip)
    tracedb.import_recording(perf)
    assert tracedb.query_column("SELECT dso FROM samples ORDER BY id") == ["/old", "/new", "/old", "/old", None]


def test_a_kernel_address_keeps_its_bits(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(), 1, mode=Mode.KERNEL, ip=KERNEL)
    tracedb.import_recording(perf)
    assert tracedb.query_column("SELECT ip FROM samples WHERE ip = 0xffffffff81000000") == [to_signed(KERNEL)]


def test_context_switches_are_kept_but_are_not_events(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(flags=["context_switch"]), 1)
    perf.add_switch(2, out=True, preempted=True, pid=5, other=6)
    perf.add_switch(3, out=False, pid=6)
    tracedb.import_recording(perf)
    assert tracedb.query_value("SELECT count(*) FROM events") == 1
    assert tracedb.query_rows("SELECT ts, tid, preempted, other_tid FROM switches ORDER BY ts") == [(2, 5, 1, 6), (3, 6, 0, None)]


def test_loss_and_throttling_are_counted(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(), 1)
    perf.add_lost(2, 40)
    perf.add_lost(3, 2, cpu=1)
    perf.add_throttle(4)
    perf.add_throttle(5, on=False)
    assert "42" in tracedb.import_recording(perf).err
    assert tracedb.get_problem_counts() == {"lost-events": 42, "throttled": 1}


def test_perfs_closing_total_of_lost_samples_is_not_counted_twice(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(read_format=Read.ID | Read.LOST), 1)
    perf.add_lost(2, 40)
    perf.add_lost_samples(0, 40)
    tracedb.import_recording(perf)
    assert tracedb.get_problem_counts() == {"lost-events": 40}


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_hardware_traces_and_unknown_records_are_skipped_and_counted(tracedb, form):
    perf = PerfData(form)
    event = perf.add_event()
    decoy = PerfData("pipe")
    decoy.add_sample(decoy.add_event(), 99)
    perf.add_auxtrace(bytes(decoy)[-56:] * 5000)
    perf.record(50, bytes(64))
    perf.record(999, bytes(8))
    perf.features[200] = bytes(8)
    perf.add_sample(event, 1)
    tracedb.import_recording(perf)
    assert tracedb.query_column("SELECT ts FROM events") == [1]
    assert tracedb.get_problem_counts().keys() == {"hardware-trace", "unknown-records"}
    assert tracedb.get_problem_counts()["unknown-records"] >= 2


@pytest.mark.parametrize("compression", [None, Record.COMPRESSED])
def test_a_killed_recorders_samples_are_all_there(tracedb, compression):
    perf = PerfData(compression=compression)
    perf.killed = True
    event = perf.add_event("page-faults")
    for ts in range(1, 101):
        perf.add_sample(event, ts)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT event, count(*) FROM events") == [("page-faults", 100)]
    assert "unfinished" in tracedb.get_problem_counts()


@pytest.mark.parametrize("directory", ["tracing/events", "tracing"])
def test_formats_from_a_directory(tracedb, directory):
    perf = PerfData()
    perf.add_sample(perf.add_event(IRQ_HANDLER_ENTRY), 1, IRQ_HANDLER_ENTRY(irq=4, name="eth0"))
    perf.features[Feature.TRACING_DATA] = None
    assert "--formats" in tracedb.import_recording(perf, name="bare").err
    assert tracedb.query_rows("SELECT ts FROM events") == [(1,)]
    text = IRQ_HANDLER_ENTRY.text(perf.machine, perf.meta.get_id(IRQ_HANDLER_ENTRY))
    tracedb.write_file("tracing/events/irq/irq_handler_entry/format", "\ufeff" + text.replace("\n", "\r\n"))
    tracedb.write_file("tracing/events/irq/enable", "0\n")
    tracedb.import_recording(perf, "--replace", "--formats", directory, name="bare")
    assert tracedb.query_rows("SELECT irq, name FROM irq_handler_entry") == [(4, "eth0")]


def test_a_buffer_that_overwrites_is_reported(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(flags=["write_backward"]), 1)
    tracedb.import_recording(perf)
    assert tracedb.get_problem_counts()["overwritten"] == 1
