"""Generators of worst-case inputs. `divisor` scales an input down, to measure growth."""
import random
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

from writers import Context, PerfData, Sample, TraceDat, Tracepoint
from writers.events import SCHED_SWITCH

CODE = 0x400000
Shape = Callable[[int], PerfData | TraceDat]


def build_many_cpus(divisor: int) -> TraceDat:
    trace = TraceDat(compression="zstd")
    switches = [trace.meta.encode(SCHED_SWITCH(prev_comm="task", prev_pid=1 + i, next_comm="task", next_pid=1 + (i ^ 256)), 1 + i)
                for i in range(512)]
    for i in range(2_000_000 // divisor):
        trace.add_event(1000 + 50 * i, switches[i % 512], cpu=i % 256)
    return trace


def build_many_event_types(divisor: int) -> TraceDat:
    trace, rng = TraceDat(), random.Random(1)
    records = [trace.meta.encode(Tracepoint(f"system{i % 40}", f"event{i}", "long a; int b; char c[8]")(a=i, c="text"), 1)
             for i in range(2000 // divisor)]
    for i in range(2_000_000 // divisor):
        trace.add_event(1000 + 50 * i, rng.choice(records), cpu=i % 2)
    return trace


def build_short_processes(divisor: int) -> PerfData:
    perf = PerfData()
    event = perf.add_event("cpu-clock", Sample.CALLCHAIN)
    for i in range(50_000 // divisor):
        ts, pid, start = 1000 + 100 * i, 2 + i, CODE + (i << 20)
        perf.add_fork(ts, pid, 1)
        perf.add_comm(ts + 1, pid, "short", exec=True)
        for library in range(4):
            perf.add_mmap(ts + 2, pid, start + (library << 16), 1 << 16, f"/nowhere/lib{library}.so")
        for j in range(4):
            perf.add_sample(event, ts + 3 + j, pid=pid, ip=start + j, callchain=[Context.USER, start + j, start + (j << 16) + 8])
        perf.add_exit(ts + 9, pid)
        perf.finish_round()
    return perf


def build_many_maps(divisor: int) -> PerfData:
    perf, rng = PerfData(), random.Random(1)
    event = perf.add_event("cpu-clock", Sample.CALLCHAIN)
    starts = [CODE + (i << 13) for i in range(60_000 // divisor)]
    rng.shuffle(starts)
    for i, start in enumerate(starts):
        perf.add_mmap(1000 + 10 * i, 1, start, 4096, f"/nowhere/lib{i % 500}.so")
        for j in range(3):
            perf.add_sample(event, 1001 + 10 * i + j, ip=start, callchain=[Context.USER, start, starts[rng.randrange(i + 1)] + 8])
        perf.finish_round()
    return perf


def build_distinct_stacks(divisor: int) -> PerfData:
    perf, rng = PerfData(), random.Random(1)
    event = perf.add_event("cpu-clock", Sample.CALLCHAIN)
    perf.add_mmap(1, 1, CODE, 1 << 20, "/nowhere/program")
    offsets = range(CODE, CODE + 16 * 5000, 16)
    for i in range(500_000 // divisor):
        chain = rng.choices(offsets, k=24)
        perf.add_sample(event, 1000 + 10 * i, ip=chain[0], callchain=[Context.USER, *chain])
        if i % 1000 == 0:
            perf.finish_round()
    return perf


def build_without_rounds(divisor: int) -> PerfData:
    perf, count = PerfData(), 500_000 // divisor
    event = perf.add_event("cpu-clock")
    for cpu in range(16):
        for i in range(cpu, count, 16):
            perf.add_sample(event, 1000 + 10 * i, pid=1 + cpu, cpu=cpu, ip=CODE + i % 1000)
    return perf


SHAPES: dict[str, Shape] = {
    "256 CPUs": build_many_cpus,
    "2,000 kinds of event": build_many_event_types,
    "50,000 short processes": build_short_processes,
    "60,000 maps in a process": build_many_maps,
    "all stacks distinct": build_distinct_stacks,
    "no FINISHED_ROUND": build_without_rounds,
}


def get_generated_input(directory: Path, shape: Shape, divisor: int) -> Path:
    path = directory / f"{shape.__name__}-{divisor}"
    return path if path.exists() else shape(divisor).write(path)


def repeat_trace_dat(source: Path, path: Path, times: int) -> Path:
    """A little-endian trace.dat with each CPU's pages repeated `times` times at increasing timestamps."""
    if path.exists():
        return path
    subprocess.run(["trace-cmd", "convert", "-i", source, "-o", path, "--file-version", "6", "--compression", "none"],
                   check=True, capture_output=True)
    data = path.read_bytes()
    page_size, = struct.unpack_from("<I", data, 14)
    table = data.index(b"flyrecord\0") + 10
    cpus, = struct.unpack_from("<I", data, data.index(b"options  \0") - 4)
    positions = [struct.unpack_from("<QQ", data, table + 16 * cpu) for cpu in range(cpus)]
    timestamps = [{position: struct.unpack_from("<Q", data, position)[0] for position in range(start, start + size, page_size)}
              for start, size in positions]
    period = max(max(each.values(), default=0) for each in timestamps) + 10**9
    with path.open("r+b") as out:
        end = out.seek(positions[0][0])
        for cpu, pages in enumerate(timestamps):
            out.seek(table + 16 * cpu)
            out.write(struct.pack("<QQ", end, times * page_size * len(pages)))
            out.seek(end)
            for repetition in range(times):
                out.writelines(struct.pack("<Q", ts + repetition * period) + data[position + 8:position + page_size] for position, ts in pages.items())
            end = out.tell()
    return path
