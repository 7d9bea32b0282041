"""perf.data: cgroups, payloads that are not stored, and valid files without samples."""
import pytest

from writers import MACHINES, Branch, Context, Mode, PerfData, Read, Record, Sample
from writers.perf_abi import BRANCH_ANY, BRANCH_COUNTERS

MISC_PROC_MAP_PARSE_TIMEOUT = 1 << 12
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)


def query_dropped_payloads(tracedb):
    return tracedb.query_rows("SELECT count, detail FROM problems WHERE kind = 'dropped-payload'")


@every_machine
@pytest.mark.parametrize("registers", [Sample.REGS_USER, Sample.REGS_INTR], ids=["user", "interrupt"])
def test_simd_registers_do_not_shift_later_fields(tracedb, machine, registers):
    perf = PerfData(machine=machine)
    event = perf.add_event("cycles", registers | Sample.PHYS_ADDR | Sample.CGROUP, regs_mask=3, intr_regs_mask=3)
    perf.add_sample(event, 10, regs=[1, 2], intr_regs=[1, 2], simd_shape=(2, 4, 3, 1), physical_address=0x7000, cgroup=42)
    perf.add_sample(event, 20, regs=[1, 2], intr_regs=[1, 2], simd_shape=(0, 0, 0, 0), physical_address=0x8000, cgroup=43)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT physical_address, cgroup FROM samples ORDER BY id") == [(0x7000, 42), (0x8000, 43)]
    assert [count for count, detail in query_dropped_payloads(tracedb) if "SIMD" in detail] == [1]


@every_machine
def test_cgroup_paths_are_per_trace(tracedb, machine):
    for name in "nginx", "redis":
        perf = PerfData(machine=machine)
        event = perf.add_event("cycles", Sample.CGROUP)
        perf.add_cgroup(0, 42, f"/system.slice/{name}.service")
        perf.add_sample(event, 10, cgroup=42)
        perf.add_sample(event, 20, cgroup=43)
        tracedb.import_recording(perf, name=name)
    assert tracedb.query_rows("SELECT trace, cgroup, cgroup_path FROM samples ORDER BY id") == [
        ("nginx", 42, "/system.slice/nginx.service"), ("nginx", 43, None),
        ("redis", 42, "/system.slice/redis.service"), ("redis", 43, None)]


@pytest.mark.parametrize("symbol_type, expected_dso", [(1, "[bpf]"), (2, "[kernel.kallsyms]")])
def test_ksymbol_type_selects_the_dso(tracedb, symbol_type, expected_dso):
    perf = PerfData()
    event = perf.add_event()
    perf.add_ksymbol(5, 0xffffffffc0100000, 0x100, "generated_code", symbol_type=symbol_type)
    perf.add_sample(event, 10, mode=Mode.KERNEL, ip=0xffffffffc0100010)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT symbol, dso FROM samples") == [("generated_code", expected_dso)]


@pytest.mark.parametrize("version", [1, 2])
def test_truncated_proc_maps_is_a_problem(tracedb, version):
    perf = PerfData()
    event = perf.add_event()
    perf.add_mmap(0, 77, 0x400000, 0x1000, "//anon", version=version, mode=Mode.USER | MISC_PROC_MAP_PARSE_TIMEOUT)
    perf.add_mmap(0, 78, 0x400000, 0x1000, "//anon", version=version)
    perf.add_sample(event, 10)
    tracedb.import_recording(perf)
    assert "/proc/77/maps" in tracedb.query_value("SELECT detail FROM problems WHERE kind = 'truncated-maps'")
    assert tracedb.query_column("SELECT pid FROM mappings ORDER BY pid") == [77, 78]


@pytest.mark.parametrize("sample_type, attr, values, expected_text", [
    (Sample.AUX, {}, {"aux": b"x" * 64}, "AUX data"),
    (Sample.REGS_INTR, {"intr_regs_mask": 1}, {"intr_regs": [7]}, "interrupt registers"),
    (Sample.REGS_USER, {"regs_mask": 1}, {"regs": [7]}, "user registers"),
    (Sample.RAW, {}, {"raw": b"from a BPF program"}, "raw data"),
    (Sample.RAW, {}, {"raw": b"\1\0\0\0"}, "raw data"),
    (Sample.READ, {"read_format": Read.TIME_ENABLED}, {"counts": [5]}, "counter values"),
    (Sample.BRANCH_STACK, {"branch_type": BRANCH_ANY | BRANCH_COUNTERS}, {"branches": [Branch(1, 2)]}, "branch counters"),
])
def test_dropped_sample_payloads_are_counted(tracedb, sample_type, attr, values, expected_text):
    perf = PerfData()
    event = perf.add_event("bpf-output", sample_type, **attr)
    for ts in 10, 20:
        perf.add_sample(event, ts, **values)
    tracedb.import_recording(perf)
    ((count, detail),) = query_dropped_payloads(tracedb)
    assert count == 2 and expected_text in detail
    assert tracedb.query_column("SELECT ts FROM samples ORDER BY id") == [10, 20]


@pytest.mark.parametrize("record_type", [Record.READ, Record.NAMESPACES, Record.TEXT_POKE], ids=lambda value: value.name)
def test_dropped_records_are_counted(tracedb, record_type):
    perf = PerfData()
    perf.add_sample(perf.add_event(), 10)
    perf.add_side_band(record_type, bytes(16), 0, 20)
    tracedb.import_recording(perf)
    ((count, detail),) = query_dropped_payloads(tracedb)
    assert count == 1 and record_type.name in detail


def test_empty_and_used_payloads_are_no_problem(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event("cycles", Sample.RAW | Sample.AUX | Sample.REGS_INTR), 10)
    perf.add_sample(perf.add_event("cpu-clock", Sample.CALLCHAIN | Sample.REGS_USER, regs_mask=1 << 30), 20,
                callchain=[Context.USER, 0x1000], regs=[0x2000])
    perf.add_side_band(Record.BPF_EVENT, bytes(16), 0, 30)
    tracedb.import_recording(perf)
    assert tracedb.get_problem_counts() == {}


@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("record_type, event_names, command", [
    (Record.STAT, ["task-clock"], "perf stat record"), (Record.SCHEDSTAT_CPU, [], "perf sched stats record")])
def test_file_of_counts_is_identified(tracedb, form, record_type, event_names, command):
    perf = PerfData(form)
    for name in event_names:
        perf.add_event(name, period=0)
    perf.record(record_type, bytes(40))
    assert f"a file from '{command}'" in tracedb.import_recording(perf, status=1).err
