"""Synthetic runs with known page faults, and their perf.data and trace.dat recordings."""
from dataclasses import dataclass, replace

from writers import X86_64, Context, Mode, PerfData, Sample, TraceDat
from writers.events import PAGE_FAULT_KERNEL, PAGE_FAULT_USER, SCHED_PROCESS_EXEC
from writers.perf import BASIC

KERNEL = X86_64.kernel_text
READ, WRITE = 0, 2
START, STEP = 5_000_000_000, 1_000_000
TEXT_SIZE = 0x20000
FAULT_OFFSETS = [0x1234, 0x2468, 0x5abc, 0x7001, 0x9f13, 0xc3d5, 0x10777, 0x1a9e2]
BASE, OTHER_BASE = 0x555555400000, 0x5611c0de0000


@dataclass(frozen=True)
class Fault:
    ts: int
    ip: int
    address: int
    tid: int = 100
    access: int = WRITE
    preempt_count: int = 0

    @property
    def kernel(self):
        return self.ip >= KERNEL


def make_faults(base=BASE, tid=100, offsets=FAULT_OFFSETS, start=START):
    """One fault at each of `offsets` in a binary, a millisecond apart."""
    return [Fault(start + STEP * i, base + offset, base + 0x100000 + 0x1000 * i, tid) for i, offset in enumerate(offsets)]


def make_second_run_faults(**overrides):
    """The same program later, as another process at another address."""
    return make_faults(**{"base": OTHER_BASE, "tid": 200, "start": 2 * START} | overrides)


def make_next_fault(fault, **changes):
    """Another fault, 5 microseconds after this one."""
    return replace(fault, **{"ts": fault.ts + 5000} | changes)


def build_perf_data(faults, events=("page-faults",), comm="app", pid=100, base=BASE, path="/bin/app", stacks=False, flags=("enable_on_exec", "inherit"),
            period=1, skew=0, exits=True, build_id=None, more=None):
    """`more` may add records. Samples go to the first event."""
    perf = PerfData()
    extra = Sample.ADDR | (Sample.CALLCHAIN if stacks else 0)
    first, *_ = [perf.add_event(name, extra, BASIC & ~Sample.PERIOD, period=period, flags=flags) for name in events]
    start_ts = min(fault.ts for fault in faults) + skew - STEP // 2
    perf.add_comm(start_ts, pid, comm, exec="enable_on_exec" in flags)
    perf.add_mmap(start_ts, pid, base, TEXT_SIZE, path, build_id=build_id)
    for fault in faults:
        perf.add_sample(first, fault.ts + skew + 200, mode=Mode.KERNEL if fault.kernel else Mode.USER, pid=fault.tid, ip=fault.ip,
                    address=fault.address, callchain=[Context.KERNEL if fault.kernel else Context.USER, fault.ip])
    if more:
        more(perf)
    if exits:
        perf.add_exit(max(fault.ts for fault in faults) + skew + STEP // 2, pid)
    return perf


def build_trace_dat(faults, comms=None, others=(), execs=(), **options):
    """`others` are (ts, tid, payload), and `execs` are (ts, tid, path)."""
    trace = TraceDat(cmdlines=comms or {fault.tid: "app" for fault in faults}, **options)
    records = [(fault.ts, fault.tid, make_fault_payload(fault)) for fault in faults] + list(others)
    records += [(ts, tid, SCHED_PROCESS_EXEC(filename=path, pid=tid, old_pid=tid)) for ts, tid, path in execs]
    for ts, tid, payload in sorted(records, key=lambda record: record[0]):
        if isinstance(payload, int):
            trace.cpu(0).add_lost_events(payload)
        else:
            trace.add_event(ts, payload, tid=tid)
    return trace


def make_fault_payload(fault):
    tracepoint = PAGE_FAULT_KERNEL if fault.kernel else PAGE_FAULT_USER
    return tracepoint(address=fault.address, ip=fault.ip, error_code=fault.access | (0 if fault.kernel else 4),
                      common_preempt_count=fault.preempt_count)


def count_causes(tracedb, a, b, *options):
    """Maps each nonzero diff cause to (count in A, count in B). Asserts that the counts sum to the totals and are symmetric."""
    if not isinstance(a, str):
        tracedb.import_recording(a, name="a")
        tracedb.import_recording(b, name="b")
        a, b = "a", "b"
    rows = {row["cause"]: (row["a"], row["b"]) for row in tracedb.run_json("diff", a, b, *options) if row["a"] or row["b"]}
    swapped = {row["cause"]: (row["b"], row["a"]) for row in tracedb.run_json("diff", b, a, *options) if row["a"] or row["b"]}
    assert rows == swapped
    for side, name in enumerate(() if options else (a, b)):
        total = tracedb.query_value(f"SELECT sum(coalesce(period, 1)) FROM faults WHERE trace = '{name}'")
        assert sum(counts[side] for counts in rows.values()) == total
    return rows
