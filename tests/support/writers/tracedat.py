"""Writes trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe it."""
from __future__ import annotations

import enum
import zlib
from pathlib import Path
from typing import Callable, Iterable, Sequence

import zstandard

from .events import BPRINT, FUNCGRAPH_ENTRY, FUNCGRAPH_EXIT, KERNEL_STACK
from .machine import X86_64, Machine, Text, encode_c_string, encode_text
from .ringbuffer import RingBuffer
from .tracepoint import Payload, TracingData

COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {"zstd": zstandard.compress, "zlib": zlib.compress}
SECTION_HEADER_SIZE = 16
STRINGS_SECTION = 15


class Option(enum.IntEnum):
    DONE = 0
    DATE = 1
    CPUSTAT = 2
    BUFFER = 3
    TRACECLOCK = 4
    UNAME = 5
    OFFSET = 7
    CPUCOUNT = 8
    PROCMAPS = 10
    TIME_SHIFT = 12
    TSC2NSEC = 14
    HEADER_INFO = 16
    FTRACE_EVENTS = 17
    EVENT_FORMATS = 18
    KALLSYMS = 19
    PRINTK = 20
    CMDLINES = 21
    BUFFER_TEXT = 22
    LAST_BOOT_INFO = 24
    MODULES_FILE = 25


class Instance:
    """A named trace buffer. Each CPU's events are added in time order."""

    def __init__(self, meta: TracingData, name: Text, page_size: int, clock: str):
        self.meta, self.name, self.page_size, self.clock = meta, name, page_size, clock
        self.cpus: dict[int, RingBuffer] = {}

    def cpu(self, cpu: int = 0) -> RingBuffer:
        return self.cpus.setdefault(cpu, RingBuffer(self.meta.machine, self.page_size))

    def add_event(self, ts: int, payload: Payload | bytes, cpu: int = 0, tid: int = 1, **overrides: bool) -> None:
        self.cpu(cpu).add(ts, payload if isinstance(payload, bytes) else self.meta.encode(payload, tid), **overrides)

    def add_graph_entry(self, ts: int, func: int, depth: int, cpu: int = 0, tid: int = 1) -> None:
        self.add_event(ts, FUNCGRAPH_ENTRY(func=func, depth=depth), cpu, tid)

    def add_graph_exit(self, ts: int, func: int, depth: int, calltime: int, cpu: int = 0, tid: int = 1) -> None:
        self.add_event(ts, FUNCGRAPH_EXIT(func=func, depth=depth, calltime=calltime, rettime=ts), cpu, tid)

    def add_kernel_stack(self, ts: int, callers: Sequence[int], cpu: int = 0, tid: int = 1) -> None:
        self.add_event(ts, KERNEL_STACK(size=len(callers), caller=callers), cpu, tid)

    def add_printk(self, ts: int, format: str, arguments: bytes, ip: int = 0, cpu: int = 0, tid: int = 1) -> None:
        """A trace_printk(). `format` is escaped as in C, and `arguments` are packed as vbin_printf() does."""
        address = self.meta.machine.kernel_text + 0x800000 + 0x100 * len(self.meta.printk_formats)
        self.meta.printk_formats[address] = format
        self.add_event(ts, BPRINT(ip=ip, fmt=address, buf=arguments), cpu, tid)


class TraceDat(Instance):
    """A whole file, and also its top instance. `meta` holds the formats, kallsyms and command names."""
    file_name = "trace.dat"

    def __init__(self, version: int = 7, compression: str = "none", machine: Machine = X86_64, page_size: int = 4096,
                 clock: str = "local", kallsyms: Text = "", cmdlines: dict[int, Text] | None = None,
                 release: str | None = "6.1.0-test"):
        super().__init__(TracingData(machine, page_size, kallsyms=kallsyms, cmdlines=cmdlines or {}), "", page_size, clock)
        self.version, self.compression, self.machine = version, compression, machine
        self.instances: list[Instance] = [self]
        self.options: list[tuple[int, bytes]] = []
        self.user_word = machine.word  # of trace-cmd itself, which may be narrower than the kernel's
        self.chunk_pages = 10
        self.size_omits_count = False  # as trace-cmd before 3.2 wrote compressed data
        self.proc_modules: str | None = None
        self.latency_text: bytes | None = None
        self.offsets: dict[tuple[Text, int], int] = {}  # of each instance's and CPU's data, once encoded
        self.add_option(Option.TRACECLOCK, f"[{clock}] global")
        if release:
            self.add_option(Option.UNAME, f"Linux test {release} {machine.arch}")

    def add_instance(self, name: Text, page_size: int | None = None, clock: str | None = None) -> Instance:
        self.instances.append(Instance(self.meta, name, page_size or self.page_size, clock or self.clock))
        return self.instances[-1]

    def add_option(self, id: int, content: Text) -> None:
        self.options.append((id, encode_c_string(content) if isinstance(content, str) else content))

    def add_tsc2nsec(self, multiplier: int, shift: int, offset: int = 0) -> None:
        self.add_option(Option.TSC2NSEC, self.machine.pack("IIQ", multiplier, shift, offset))

    def add_time_shift(self, *cpus: Sequence[tuple[int, int]], interpolate: bool = False) -> None:
        """For each CPU, a guest's (time, offset) corrections."""
        machine = self.machine
        content = machine.pack("QII", 1, interpolate, len(cpus))
        for points in cpus:
            times, offsets = zip(*points)
            content += machine.pack("I", len(points)) + machine.pack_u64s(*times, *offsets, *[1] * len(points))
        self.add_option(Option.TIME_SHIFT, content + b"".join(bytes(8 * len(points)) for points in cpus))

    def add_proc_map(self, pid: int, path: str, maps: Sequence[tuple[int, int, str]]) -> None:
        """Adds the --proc-map option: the (start, end, path) of each file that a process maps."""
        lines = "".join(f"{start:x} {end:x} {name}\n" for start, end, name in maps)
        self.add_option(Option.PROCMAPS, f"{pid:x} {len(maps):x} {path}\n{lines}")

    def save_statistics(self) -> None:
        """Adds the CPUSTAT options for the events added so far."""
        for each in self.instances:
            if each.name:
                self.add_option(Option.CPUSTAT, encode_c_string(b"\nBuffer: %s\n\n" % encode_text(each.name)))
            for cpu in range(self._count_cpus()):
                events = each.cpus[cpu].events if cpu in each.cpus else 0
                self.add_option(Option.CPUSTAT, f"CPU: {cpu}\nentries: 0\noverrun: 0\nread events: {events}\n")

    def write(self, path: Path) -> Path:
        path.write_bytes(bytes(self))
        return path

    def __bytes__(self) -> bytes:
        out = bytearray(self.meta.encode_preamble(str(self.version), self.user_word))
        (self._append_v6 if self.version == 6 else self._append_v7)(out)
        return bytes(out)

    def _count_cpus(self) -> int:
        return 1 + max((cpu for each in self.instances for cpu in each.cpus), default=0)

    def _encode_options(self, options: Iterable[tuple[int, bytes]]) -> bytes:
        return b"".join(self.machine.pack("H", id) + self.machine.encode_sized("I", content) for id, content in options)

    def _append_v6(self, out: bytearray) -> None:
        out += b"".join(self.meta.encode_sections()) + self.machine.pack("I", self._count_cpus())
        out += b"options  \0" + self._encode_options(self.options)
        positions = {}
        for each in self.instances[1:]:
            positions[each] = len(out) + 6
            out += self._encode_options([(Option.BUFFER, bytes(8) + encode_c_string(each.name))])
        out += self.machine.pack("H", Option.DONE)
        if self.latency_text is not None:
            out += b"latency  \0" + self.latency_text
            return
        for each in self.instances:
            if each in positions:
                out[positions[each]:positions[each] + 8] = self.machine.pack_u64s(len(out))
            self._append_flyrecord(out, each)

    def _append_flyrecord(self, out: bytearray, instance: Instance) -> None:
        out += b"flyrecord\0"
        table = len(out)
        out += bytes(16 * self._count_cpus()) + self.machine.encode_sized("Q", f"[{instance.clock}]")
        for cpu in range(self._count_cpus()):
            out[table + 16 * cpu:table + 16 * cpu + 16] = self.machine.pack_u64s(*self._append_cpu(out, instance, cpu))

    def _append_cpu(self, out: bytearray, instance: Instance, cpu: int) -> tuple[int, int]:
        out += bytes(-len(out) % instance.page_size)
        start = self.offsets[instance.name, cpu] = len(out)
        pages = instance.cpus[cpu].encode() if cpu in instance.cpus else []
        if self.compression == "none" or not pages:
            out += b"".join(pages)
            return start, len(out) - start
        chunks = [b"".join(pages[i:i + self.chunk_pages]) for i in range(0, len(pages), self.chunk_pages)]
        out += self.machine.pack("I", len(chunks)) + b"".join(map(self._compress, chunks))
        return start, len(out) - start - 4 * self.size_omits_count

    def _compress(self, data: bytes) -> bytes:
        compressed = COMPRESSORS[self.compression](data)
        return self.machine.pack("II", len(compressed), len(data)) + compressed

    def _encode_section(self, id: int, content: bytes, compressible: bool = True) -> bytes:
        compressed = compressible and self.compression != "none"
        return self.machine.pack("HHI", id, compressed, 0) + self.machine.encode_sized("Q", self._compress(content) if compressed else content)

    def _append_v7(self, out: bytearray) -> None:
        """As trace-cmd does: metadata, its options, and then each instance's data and options."""
        out += encode_c_string(self.compression) + encode_c_string("" if self.compression == "none" else "1.0") + bytes(8)
        link = len(out) - 8
        options = [*self.options, (Option.CPUCOUNT, self.machine.pack("I", self._count_cpus()))]
        for id, content in enumerate(self.meta.encode_sections(), Option.HEADER_INFO):
            options.append((id, self.machine.pack_u64s(len(out))))
            out += self._encode_section(id, content)
        if self.proc_modules is not None:
            options.append((Option.MODULES_FILE, self.machine.pack_u64s(len(out))))
            out += self._encode_section(Option.MODULES_FILE, encode_text(self.proc_modules))
        link = self._append_options(out, link, options)
        for each in self.instances:
            link = self._append_options(out, link, [self._append_buffer(out, each)])
        out += self._encode_section(STRINGS_SECTION, encode_c_string("section"))

    def _append_options(self, out: bytearray, link: int, options: list[tuple[int, bytes]]) -> int:
        """Chains a section of options to the offset at `link`, and returns where its own link is."""
        out[link:link + 8] = self.machine.pack_u64s(len(out))
        out += self._encode_section(Option.DONE, self._encode_options([*options, (Option.DONE, bytes(8))]), False)
        return len(out) - 8

    def _append_buffer(self, out: bytearray, instance: Instance) -> tuple[int, bytes]:
        machine, start = self.machine, len(out)
        option = machine.pack_u64s(start) + encode_c_string(instance.name) + encode_c_string(instance.clock)
        if self.latency_text is not None:
            out += self._encode_section(Option.BUFFER_TEXT, self.latency_text, False)
            return Option.BUFFER_TEXT, option
        out += bytes(SECTION_HEADER_SIZE)
        option += machine.pack("II", instance.page_size, len(instance.cpus))
        for cpu in sorted(instance.cpus):
            option += machine.pack("IQQ", cpu, *self._append_cpu(out, instance, cpu))
        out[start:start + SECTION_HEADER_SIZE] = machine.pack(
            "HHIQ", Option.BUFFER, self.compression != "none", 0, len(out) - start - SECTION_HEADER_SIZE)
        return Option.BUFFER, option
