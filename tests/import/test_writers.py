"""The writers are the oracle of most tests, so perf and trace-cmd must read what they write."""
import re
import shutil
import subprocess

import pytest

from writers import MACHINES, X86_64, Branch, Context, Option, PerfData, Read, Record, Sample, TraceDat
from writers.events import IRQ_HANDLER_ENTRY, PRINT, SYS_EXIT
from writers.perf_abi import BRANCH_ANY, BRANCH_HW_INDEX


def get_normalized_lines(tool, *arguments, **options):
    """The lines that a tool prints, with single spaces."""
    if not shutil.which(tool) or subprocess.run([tool, "--version"], capture_output=True).returncode == 2:
        pytest.skip(f"needs {tool}")  # status 2 is from Ubuntu's wrapper, where no perf fits the running kernel
    text = subprocess.run([tool, *arguments], stdout=subprocess.PIPE, check=True, text=True, **options).stdout
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def run_trace_cmd_report(trace, tmp_path):
    lines = get_normalized_lines("trace-cmd", "report", "-N", "-t", "-i", trace.write(tmp_path / "trace.dat"))
    return [re.sub(r"(?<=\]) [.\w]{4,5} ", " ", line) for line in lines if not line.startswith("cpus=")]


def run_perf_script(perf, tmp_path, fields):
    path = perf.write(tmp_path / "perf.data")
    if perf.form == "pipe":
        with open(path) as stream:
            return get_normalized_lines("perf", "script", "--ns", "-F", fields, "-i", "-", stdin=stream)
    return get_normalized_lines("perf", "script", "--ns", "-F", fields, "-i", path)


@pytest.mark.parametrize("machine", MACHINES, ids=str)
@pytest.mark.parametrize("version, compression", [(6, "none"), (7, "none"), (7, "zstd")])
def test_trace_cmd_reads_every_form(tmp_path, version, compression, machine):
    trace = TraceDat(version, compression, machine, cmdlines={7: "seven"}, kallsyms=f"{machine.kernel_text:x} T here\n")
    for i in range(3000):
        trace.add_event(1000 + i, SYS_EXIT(id=i, ret=3), cpu=i % 2, tid=7)
    trace.cpu(1).add_lost_events(12)
    trace.add_event(2_000_000_000, IRQ_HANDLER_ENTRY(irq=-3, name="x" * 200), cpu=1, tid=7)
    trace.add_event(3_000_000_000, SYS_EXIT(id=1), cpu=1, tid=7, discarded=True)
    trace.add_event(4_000_000_000, PRINT(ip=machine.kernel_text, buf="hi\n"), cpu=1, tid=7, absolute=True)
    trace.add_printk(5_000_000_000, "%d and %s", machine.pack("I", 5) + b"six\0", ip=machine.kernel_text, tid=7)
    trace.add_instance("io").add_event(6_000_000_000, SYS_EXIT(id=9), tid=7)
    assert run_trace_cmd_report(trace, tmp_path) == [
        *(f"seven-7 [00{i % 2}] 0.{1000 + i:09}: sys_exit: NR {i} = 3" for i in range(3000)),
        "CPU:1 [12 EVENTS DROPPED]",
        "seven-7 [001] 2.000000000: irq_handler_entry: irq=-3 name=" + "x" * 200,
        "seven-7 [001] 4.000000000: print: here: hi",
        "seven-7 [000] 5.000000000: bprint: here: 5 and six",
        "io: seven-7 [000] 6.000000000: sys_exit: NR 9 = 0"]


def test_trace_cmd_applies_the_time_options(tmp_path):
    trace = TraceDat(cmdlines={1: "init"})
    trace.add_event(1500, SYS_EXIT())
    trace.add_time_shift([(1000, 100), (2000, 300)], interpolate=True)
    trace.add_tsc2nsec(6, 1)
    trace.add_option(Option.DATE, "0x10")
    trace.add_option(Option.OFFSET, "7")
    assert run_trace_cmd_report(trace, tmp_path) == [f"init-1 [000] 0.{(1500 + 200) * 3 + 16000 + 7:09}: sys_exit: NR 0 = 0"]


# perf swaps neither the records inside compressed ones nor a pipe's features.
@pytest.mark.parametrize("form, compression, machine", [
    *(("file", None, machine) for machine in MACHINES), ("file", Record.COMPRESSED, X86_64), ("pipe", None, X86_64),
    ("directory", None, X86_64)], ids=str)
def test_perf_reads_every_form(tmp_path, form, compression, machine):
    perf = PerfData(form, machine, compression=compression)
    clock, irq = perf.add_event("cpu-clock", Sample.ADDR), perf.add_event(IRQ_HANDLER_ENTRY)
    perf.add_comm(0, 5, "five")
    perf.add_fork(10, 5, 5, tid=6)
    for i in range(100):
        perf.part = i % 2 if form == "directory" else None
        perf.add_sample(clock, 1000 + i, pid=5, tid=6, cpu=1, period=i + 1)
    perf.add_sample(irq, 2000, IRQ_HANDLER_ENTRY(irq=4, name="eth0"), pid=5)
    assert run_perf_script(perf, tmp_path, "comm,pid,tid,cpu,time,period,event,trace") == [
        *(f"five 5/6 [001] 0.{1000 + i:09}: {i + 1} cpu-clock:" for i in range(100)),
        "five 5/5 [000] 0.000002000: 1 irq:irq_handler_entry: irq=4 name=eth0"]


def test_perf_reads_every_sample_field(tmp_path):
    perf = PerfData()
    everything = sum(Sample) & ~Sample.WEIGHT & ~Sample.READ
    event = perf.add_event("cycles", everything, branch_type=BRANCH_ANY | BRANCH_HW_INDEX, regs_mask=3, intr_regs_mask=1,
                       stack_size=16)
    perf.add_sample(event, 1, address=0xa0, callchain=[Context.USER, 0x10], raw=b"abcd", branches=[Branch(0x1, 0x2, True, 9)],
                regs=[0x11, 0x12], stack=bytes(8), weight=(21, 22, 23), intr_regs=[0x31], physical_address=0xb0,
                data_page_size=4096, code_page_size=2 << 20, aux=b"aux")
    (line,) = run_perf_script(perf, tmp_path, "addr,weight,ins_lat,iregs,uregs,brstack,phys_addr,data_page_size,code_page_size")
    assert re.fullmatch(r"a0 21 22 ABI:2 AX:0x31 ABI:2 AX:0x11 BX:0x12 0x1/0x2/M/-/-/9\S* b0 4K 2M", line)


def test_perf_reads_groups_and_maps(tmp_path):
    perf = PerfData()
    leader = perf.add_event("cpu-clock", Sample.READ, read_format=sum(Read))
    leader.members.append(perf.add_event("page-faults", Sample.READ, read_format=sum(Read)))
    perf.add_mmap(0, 1, 0x1000, 0x1000, "/no/such/file", build_id=bytes(range(20)))
    perf.add_sample(leader, 1, counts=[10, 2])
    perf.add_sample(leader, 2, counts=[15, 2])
    assert run_perf_script(perf, tmp_path, "period,event,ip,dso") == [
        "10 cpu-clock: 1000 (/no/such/file)", "2 page-faults: 1000 (/no/such/file)", "5 cpu-clock: 1000 (/no/such/file)"]
