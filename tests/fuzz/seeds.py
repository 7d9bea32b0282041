"""Writes the fuzzers' first inputs into DIRECTORY/TARGET: the project's recordings, and small ones of every form."""
import itertools
import random
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Iterator

from binaries import cross_build_binary, build_jitdump
from harness import RECORDINGS, TESTDATA
from tools.shrink import TraceDat as SavedTraceDat
from writers import MACHINES, Branch, Context, Machine, Mode, Option, PerfData, Read, Record, Sample, TraceDat, Tracepoint, events

TRACEPOINTS = [each for each in vars(events).values() if isinstance(each, Tracepoint)]


def build_kallsyms(machine: Machine) -> str:
    lines = ("T _text", "T _stext", "t alpha", "A constant", "t $x", "T _etext", "D data", "t in_module\t[module]")
    return "".join(f"{machine.kernel_text + 0x100 * i:016x} {line}\n" for i, line in enumerate(lines))


def build_perf_data(form: str, machine: Machine, compression: int | None) -> bytes:
    perf, text = PerfData(form, machine, compression=compression), machine.kernel_text
    full = perf.add_event("cycles", sum(Sample) & ~Sample.WEIGHT, read_format=sum(Read), regs_mask=0xff0fff, stack_size=64)
    full.members.append(perf.add_event("page-faults", Sample.ADDR))
    irq = perf.add_event(events.IRQ_HANDLER_ENTRY, Sample.CALLCHAIN)
    perf.add_kernel_map()
    perf.add_module_map(text + 0x2000000, 0x1000, "[module]")
    perf.build_id("/bin/x", bytes(range(20)))
    perf.add_comm(1, 1, "x", exec=True)
    perf.add_mmap(2, 1, 0x1000, 0x1000, "/bin/x", build_id=bytes(range(20)))
    perf.add_fork(3, 2, parent=1)
    perf.add_ksymbol(4, text + 0x3000000, 64, "bpf_prog")
    perf.add_sample(full, 5, counts=[1, 2], callchain=[Context.USER, 0x1000], branches=[Branch(0x1000, text)], regs=range(20), stack=bytes(64))
    perf.finish_round()
    perf.add_sample(irq, 6, events.IRQ_HANDLER_ENTRY(name="eth0"), Mode.KERNEL, callchain=[Context.KERNEL, text, Context.USER_DEFERRED, 9])
    perf.add_deferred_chain(7, 9, [0x1010])
    perf.add_switch(8, out=True, other=2)
    perf.add_lost(9, 3)
    perf.add_throttle(10)
    perf.add_auxtrace(bytes(16))
    perf.add_exit(11, 2)
    return bytes(perf)


def build_trace_dat(version: int, compression: str, machine: Machine, tracepoints: list[Tracepoint]) -> bytes:
    trace = TraceDat(version, compression, machine, 512, kallsyms=build_kallsyms(machine), cmdlines={1: "x"})
    function = machine.kernel_text + 0x200
    trace.add_time_shift([(1, 1), (50, 2)], interpolate=True)
    trace.add_tsc2nsec(3, 1)
    trace.add_option(Option.CPUSTAT, "CPU: 0\nentries: 0\noverrun: 1\ndropped events: 2\nread events: 3\n")
    trace.add_proc_map(1, "/bin/x", [(0x1000, 0x2000, "/bin/x")])
    trace.add_graph_entry(1, function, 0)
    for ts, tracepoint in enumerate(tracepoints, 2):
        trace.add_event(ts, tracepoint())
    trace.add_kernel_stack(40, [function] * 3)
    trace.add_printk(41, "%d %s %pS", bytes(20))
    trace.cpu().add_lost_events(2)
    trace.add_graph_exit(1 << 30, function, 0, calltime=1)
    trace.add_instance("other").add_event(5, events.PRINT(buf="text"), cpu=1)
    return bytes(trace)


def read_programs() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in TESTDATA.rglob("opt/w/*") if path.stat().st_size < 70 << 10)
    for processor in ("i386", "arm64", "arm") if shutil.which("ld.lld") else ():
        with tempfile.TemporaryDirectory() as directory:
            yield cross_build_binary(processor, Path(directory, "program"), "snapshots.c", "-g", "-funwind-tables").path.read_bytes()


def generate_seeds() -> Iterator[tuple[str, bytes]]:
    yield from (("unwind", program + random.Random(len(program)).randbytes(256)) for program in read_programs())
    yield from (("jit_map", build_jitdump(machine)) for machine in MACHINES)
    yield "jit_map", b"1000 20 first\n0x1010 0x40 LazyCompile:*second a.js:1\r\n2000 0 empty\nnonsense\n1000 20 first"
    for path in RECORDINGS:
        if path.is_file() and path.stat().st_size < 64 << 10:
            yield "trace_dat" if path.suffix == ".dat" else "perf_data", path.read_bytes()
    for machine in MACHINES:
        yield "kallsyms_text", build_kallsyms(machine).encode()
        for form, compression in itertools.product(("file", "pipe"), (None, Record.COMPRESSED, Record.COMPRESSED2)):
            yield "perf_data", build_perf_data(form, machine, compression)
        for i, (version, name) in enumerate([(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")]):
            yield "trace_dat", build_trace_dat(version, name, machine, TRACEPOINTS[i % 2::2])
    for path in TESTDATA.rglob("kallsyms"):
        yield "kallsyms_text", path.read_bytes()[:8000]
    for _, texts in SavedTraceDat(TESTDATA / "all-events.trace.dat").systems:
        yield from (("format", text + b"\0" + bytes(range(128))) for text in texts)


def main(directory: Path) -> None:
    for number, (target, content) in enumerate(generate_seeds()):
        (directory / target).mkdir(parents=True, exist_ok=True)
        (directory / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
