"""perf's records, in the order in which they are added. perf_container.py puts them in a file."""
from __future__ import annotations

from typing import Any, Sequence

from .machine import Text, encode_c_string
from .perf_abi import Context, Event, Mode, Record, Sample, Values
from .perf_container import PerfContainer
from .tracepoint import Payload, Tracepoint

BASIC = Sample.IDENTIFIER | Sample.IP | Sample.TID | Sample.TIME | Sample.CPU | Sample.PERIOD
HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
COUNTERS = {"cycles": (HARDWARE, 0), "instructions": (HARDWARE, 1), "cpu-clock": (SOFTWARE, 0),
            "task-clock": (SOFTWARE, 1), "page-faults": (SOFTWARE, 2), "context-switches": (SOFTWARE, 3),
            "minor-faults": (SOFTWARE, 5), "major-faults": (SOFTWARE, 6), "dummy": (SOFTWARE, 9),
            "bpf-output": (SOFTWARE, 10), "offcpu-time": (SOFTWARE, 10)}
MISC_13, MISC_14 = 1 << 13, 1 << 14  # their meaning depends on the record
PROT_READ, PROT_EXEC, MAP_PRIVATE = 1, 4, 2


class PerfData(PerfContainer):
    """Declare the events first: other records end in the first event's trailer, whose Values members come from `sample_id`."""

    def add_event(self, what: str | Tracepoint = "cpu-clock", extra: int = 0, base: int = BASIC, **attr: Any) -> Event:
        """An event whose sample type is `base | extra`. `attr` sets other members of Event."""
        if isinstance(what, Tracepoint):
            name, type_and_config, extra = f"{what.system}:{what.name}", (TRACEPOINT, self.meta.get_id(what)), extra | Sample.RAW
        else:
            name, type_and_config = what, COUNTERS.get(what.split(":")[0], COUNTERS["cycles"])
        self.events.append(Event(self.machine, name, 100 + len(self.events), *type_and_config, base | extra, **attr))
        return self.events[-1]

    def add_sample(self, event: Event, ts: int, payload: Payload | None = None, mode: int = Mode.USER, **values: Any) -> None:
        """`values` are members of Values."""
        sample = Values(ts, **values)
        if payload:
            sample.raw = self.meta.encode(payload, sample.pid if sample.tid is None else sample.tid)
        self.record(Record.SAMPLE, event.encode_sample(sample), mode)

    def add_side_band(self, type: int, body: bytes, misc: int, ts: int, event: Event | None = None, **sample_id: Any) -> None:
        self.record(type, body + (event or self.events[0]).encode_trailer(Values(ts, **sample_id)), misc)

    def add_comm(self, ts: int, pid: int, name: Text, tid: int | None = None, exec: bool = False, **sample_id: Any) -> None:
        body = self.machine.pack("II", pid, pid if tid is None else tid) + encode_c_string(name, 8)
        self.add_side_band(Record.COMM, body, MISC_13 * exec, ts, pid=pid, tid=tid, **sample_id)

    def add_fork(self, ts: int, pid: int, parent: int, tid: int | None = None, parent_tid: int | None = None,
             synthesized: bool = False) -> None:
        body = self.machine.pack("IIIIQ", pid, parent, tid or pid, parent_tid or parent, ts)
        self.add_side_band(Record.FORK, body, MISC_13 * synthesized, ts, pid=parent, tid=parent_tid)

    def add_exit(self, ts: int, pid: int, tid: int | None = None) -> None:
        self.add_side_band(Record.EXIT, self.machine.pack("IIIIQ", pid, 1, tid or pid, 1, ts), 0, ts, pid=pid, tid=tid)

    def add_mmap(self, ts: int, pid: int, start: int, size: int, path: Text, offset: int = 0, executable: bool = True,
             build_id: bytes | None = None, mode: int = Mode.USER, version: int = 2, inode: int = 0, generation: int = 0) -> None:
        machine = self.machine
        body = machine.pack("IIQQQ", pid, max(pid, 0), start, size, offset)
        if version == 2:
            body += (machine.pack("BBH", len(build_id), 0, 0) + build_id if build_id else machine.pack("IIQQ", 0, 0, inode, generation)).ljust(24, b"\0")
            body += machine.pack("II", PROT_READ | PROT_EXEC * executable, MAP_PRIVATE)
        misc = mode | MISC_13 * (not executable) | MISC_14 * bool(build_id)
        self.add_side_band(Record.MMAP2 if version == 2 else Record.MMAP, body + encode_c_string(path, 8), misc, ts, pid=pid)

    def add_kernel_map(self, start: int | None = None, size: int = 0x1000000, symbol: str = "_text") -> None:
        """The kernel, with its reference symbol at `start`."""
        start = self.machine.kernel_text if start is None else start
        self.add_mmap(0, -1, start, size, f"[kernel.kallsyms]{symbol}", start, mode=Mode.KERNEL, version=1)

    def add_module_map(self, start: int, size: int, path: str) -> None:
        self.add_mmap(0, -1, start, size, path, mode=Mode.KERNEL, version=1)

    def add_ksymbol(self, ts: int, address: int, size: int, name: Text, removed: bool = False, symbol_type: int = 1) -> None:
        """Registers or unregisters a BPF program (`symbol_type` 1) or out-of-line kernel code (2)."""
        self.add_side_band(Record.KSYMBOL, self.machine.pack("QIHH", address, size, symbol_type, removed) + encode_c_string(name, 8), 0, ts)

    def add_cgroup(self, ts: int, id: int, path: Text) -> None:
        self.add_side_band(Record.CGROUP, self.machine.pack_u64s(id) + encode_c_string(path, 8), 0, ts)

    def add_switch(self, ts: int, out: bool, preempted: bool = False, other: int | None = None, **sample_id: Any) -> None:
        """With `other`, the next or previous thread, it is the CPU-wide form."""
        type, body = (Record.SWITCH, b"") if other is None else (Record.SWITCH_CPU_WIDE, self.machine.pack("II", other, other))
        self.add_side_band(type, body, MISC_13 * out | MISC_14 * preempted, ts, **sample_id)

    def add_lost(self, ts: int, count: int, **sample_id: Any) -> None:
        self.add_side_band(Record.LOST, self.machine.pack_u64s(self.events[0].id, count), 0, ts, **sample_id)

    def add_lost_samples(self, ts: int, count: int, **sample_id: Any) -> None:
        self.add_side_band(Record.LOST_SAMPLES, self.machine.pack_u64s(count), 0, ts, **sample_id)

    def add_thread_map(self, pid: int) -> None:
        self.record(Record.THREAD_MAP, self.machine.pack_u64s(1, pid) + bytes(16))

    def add_throttle(self, ts: int, on: bool = True, **sample_id: Any) -> None:
        id = self.events[0].id
        self.add_side_band(Record.THROTTLE if on else Record.UNTHROTTLE, self.machine.pack_u64s(ts, id, id), 0, ts, **sample_id)

    def add_deferred_chain(self, ts: int, cookie: int, addresses: Sequence[int], **sample_id: Any) -> None:
        body = self.machine.pack_u64s(cookie, len(addresses) + 1, Context.USER, *addresses)
        self.add_side_band(Record.CALLCHAIN_DEFERRED, body, Mode.USER, ts, **sample_id)

    def add_auxtrace(self, payload: bytes) -> None:
        """A piece of hardware trace, which follows its record and is not part of the record's size."""
        self.record(Record.AUXTRACE, self.machine.pack("QQQIIII", len(payload), 0, 0, 0, 0, 0, 0), after=payload)

    def finish_round(self) -> None:
        self.record(Record.FINISHED_ROUND, b"")
