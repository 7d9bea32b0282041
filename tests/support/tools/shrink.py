#!/usr/bin/env python3
"""Copy recordings of one kernel into a directory, without the metadata that none of them needs.

Each trace.dat keeps its events byte for byte, and loses the formats of tracepoints that never fired. Its kallsyms,
and the one written beside the recordings, keep the symbols that any of the recordings may point into, the symbols
that bound those, and the markers of sections. Needs trace-cmd.
"""
import argparse
import bisect
import re
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Iterator

import zstandard

MARKER = re.compile(rb"_[se]?(init)?text|_[se]data|_end|__(start|end)_rodata|__per_cpu_\w+|__(init|bss)_\w{3,5}"
                    rb"|vmemmap_base|jiffies")  # trace-cmd looks these two up to print some events
OPTIONS, BUFFER, EVENT_FORMATS, KALLSYMS = 0, 3, 18, 19
SECTION_OPTIONS = range(16, 22)
PERF_COMPRESSED = 81
PER_CPU_END = 0x40000


class Reader:
    def __init__(self, data: bytes | bytearray, order: str, position: int = 0):
        self.data, self.order, self.position = data, order, position

    def read_bytes(self, size: int) -> bytes:
        self.position += size
        return bytes(self.data[self.position - size:self.position])

    def read_number(self, letter: str) -> int:
        return struct.unpack(self.order + letter, self.read_bytes(struct.calcsize(letter)))[0]

    def read_sized(self, letter: str) -> bytes:
        return self.read_bytes(self.read_number(letter))

    def read_string(self) -> bytes:
        return self.read_bytes(self.data.index(0, self.position) + 1 - self.position)

    def read_chunk(self) -> bytes:
        compressed, uncompressed_size = self.read_number("I"), self.read_number("I")
        return zstandard.decompress(self.read_bytes(compressed), uncompressed_size)

    def read_formats(self) -> list[bytes]:
        return [self.read_sized("Q") for _ in range(self.read_number("I"))]

    def read_systems(self) -> list[tuple[bytes, list[bytes]]]:
        return [(self.read_string(), self.read_formats()) for _ in range(self.read_number("I"))]


class TraceDat:
    """Version 6 without instances, or version 7 with zstd. The formats lie just before the kallsyms in both."""

    def __init__(self, path: Path):
        self.path, self.data = path, path.read_bytes()
        self.order = ">" if self.data[12] else "<"
        self.compressed = self.data[10:11] == b"7"
        self.offsets: list[int] = []  # the positions of all stored file offsets
        self.data_start = len(self.data)
        self.events = b""
        (self._read_v7 if self.compressed else self._read_v6)(Reader(self.data, self.order, 18))

    def _record_offset(self, reader: Reader) -> int:
        self.offsets.append(reader.position)
        return reader.read_number("Q")

    def _read_v6(self, reader: Reader) -> None:
        for _ in ("header_page", "header_event"):
            reader.read_string(), reader.read_sized("Q")
        reader.read_formats()
        self.start = reader.position
        self.systems, self.kallsyms = reader.read_systems(), reader.read_sized("I")
        self.end = reader.position
        reader.read_sized("I"), reader.read_sized("Q")
        cpus = reader.read_number("I")
        reader.position = self.data.index(b"flyrecord\0", reader.position) + 10
        for _ in range(cpus):
            start = self._record_offset(reader)
            self.data_start = min(self.data_start, start)
            self.events += self.data[start:start + reader.read_number("Q")]

    def _read_v7(self, reader: Reader) -> None:
        if (reader.read_string(), reader.read_string())[0] != b"zstd\0":
            raise SystemExit(f"{self.path}: not compressed with zstd")
        sections = {}
        while start := self._record_offset(reader):
            reader.position = start + 16
            while (id := reader.read_number("H"), size := reader.read_number("I"))[0] != OPTIONS:
                option, reader.position = Reader(self.data, self.order, reader.position), reader.position + size
                if id in SECTION_OPTIONS:
                    sections[id] = self._record_offset(option)
                elif id == BUFFER:
                    self._read_buffer(option)
        self.start, reader.position = sections[EVENT_FORMATS], sections[EVENT_FORMATS] + 16
        self.systems = Reader(reader.read_chunk(), self.order).read_systems()
        self.kallsyms_header = reader.read_bytes(16)
        self.kallsyms, self.end = reader.read_chunk()[4:], reader.position

    def _read_buffer(self, option: Reader) -> None:
        self.data_start = min(self.data_start, self._record_offset(option) + 16)
        option.read_string(), option.read_string(), option.read_number("I")
        for _ in range(option.read_number("I")):
            option.read_number("I")
            chunks = Reader(self.data, self.order, self._record_offset(option))
            if option.read_number("Q"):
                self.events += b"".join(chunks.read_chunk() for _ in range(chunks.read_number("I")))

    def _encode_sized(self, letter: str, data: bytes) -> bytes:
        return struct.pack(self.order + letter, len(data)) + data

    def _encode_counted(self, items: list[bytes]) -> bytes:
        return struct.pack(self.order + "I", len(items)) + b"".join(items)

    def _encode_section(self, header: bytes, content: bytes) -> bytes:
        compressed = zstandard.compress(content, 19)
        return header[:8] + self._encode_sized("Q", struct.pack(self.order + "II", len(compressed), len(content)) + compressed)

    def _select_used_formats(self) -> bytes:
        text = subprocess.run(["trace-cmd", "report", "-R", "-i", self.path], capture_output=True, check=True).stdout
        used = set(re.findall(rb"\d: (\w+):", text))
        systems = ((name, [self._encode_sized("Q", each) for each in formats if each.split()[1] in used]) for name, formats in self.systems)
        return self._encode_counted([name + self._encode_counted(formats) for name, formats in systems if formats])

    def shrink_metadata(self, kallsyms: bytes) -> bytes:
        formats, symbols = self._select_used_formats(), self._encode_sized("I", kallsyms)
        if self.compressed:
            formats, symbols = self._encode_section(self.data[self.start:], formats), self._encode_section(self.kallsyms_header, symbols)
        saved = self.end - self.start - len(formats + symbols)
        padding = saved % 4096  # trace-cmd needs each CPU's data to start on a page
        out = bytearray(self.data)

        def adjust_offset(position: int, amount: int) -> None:
            struct.pack_into(self.order + "Q", out, position, Reader(out, self.order, position).read_number("Q") + amount)

        for position in self.offsets:
            offset = Reader(out, self.order, position).read_number("Q")
            if self.start < offset < self.end:
                adjust_offset(position, self.start + len(formats) - offset)  # of the kallsyms section
            adjust_offset(position, padding * (offset >= self.data_start) - saved * (offset >= self.end))
        if self.compressed:
            adjust_offset(self.data_start - 8, padding)  # the size of the first buffer's section
        out[self.data_start:self.data_start] = bytes(padding)
        out[self.start:self.end] = formats + symbols
        return bytes(out)


def read_perf_records(path: Path) -> tuple[bytes, str]:
    """All the bytes of a perf recording, with its compressed records decompressed, and their byte order."""
    data = b"".join(each.read_bytes() for each in (sorted(path.iterdir()) if path.is_dir() else [path]))
    order = "<" if data.startswith(b"PERFILE2") else ">"
    if Reader(data, order, 8).read_number("Q") == 16:
        return data, order
    reader, stream, unpacked = Reader(data, order, 40), zstandard.ZstdDecompressor().decompressobj(), b""
    start, size = reader.read_number("Q"), reader.read_number("Q")
    reader.position = start
    while reader.position < start + size:
        type, _, body = reader.read_number("I"), reader.read_number("H"), reader.read_bytes(reader.read_number("H") - 8)
        unpacked += stream.decompress(body) if type == PERF_COMPRESSED else b""
    return unpacked + data, order


def iterate_words(data: bytes, order: str) -> Iterator[int]:
    for start in (0, 4):
        yield from (word for (word,) in struct.iter_unpack(order + "Q", data[start:len(data) - (len(data) - start) % 8]))


def find_needed_lines(kallsyms: bytes, addresses: set[int]) -> set[int]:
    """kallsyms line numbers, which are the same in every boot of a kernel."""
    lines = [line.split() for line in kallsyms.splitlines()]
    starts = sorted({int(line[0], 16) for line in lines})
    positions = {bisect.bisect_right(starts, address) for address in addresses if PER_CPU_END < address < starts[-1] + 4096}
    kept = {start for position in positions for start in starts[max(position - 1, 0):position + 1]}
    return {number for number, line in enumerate(lines) if int(line[0], 16) in kept or MARKER.fullmatch(line[2])}


def filter_kallsyms(kallsyms: bytes, numbers: set[int]) -> bytes:
    return b"".join(line for number, line in enumerate(kallsyms.splitlines(True)) if number in numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("recordings", nargs="+", type=Path,
                        help="each with its boot's `kallsyms` beside it; the first one's is written to the directory")
    arguments = parser.parse_args()
    traces = {path: TraceDat(path) for path in arguments.recordings if path.suffix == ".dat"}
    addresses: dict[Path, set[int]] = {}
    for path in arguments.recordings:
        content = (traces[path].events, traces[path].order) if path in traces else read_perf_records(path)
        addresses.setdefault(path.with_name("kallsyms"), set()).update(iterate_words(*content))
    numbers = set().union(*(find_needed_lines(path.read_bytes(), used) for path, used in addresses.items()))
    (arguments.directory / "kallsyms").write_bytes(filter_kallsyms(next(iter(addresses)).read_bytes(), numbers))
    for path in arguments.recordings:
        if trace := traces.get(path):
            trace_lines = find_needed_lines(trace.kallsyms, set(iterate_words(trace.events, trace.order)))  # a tracer adds its trampolines
            (arguments.directory / path.name).write_bytes(trace.shrink_metadata(filter_kallsyms(trace.kallsyms, numbers | trace_lines)))
        elif path.is_dir():
            shutil.copytree(path, arguments.directory / path.name, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, arguments.directory / path.name)


if __name__ == "__main__":
    main()
