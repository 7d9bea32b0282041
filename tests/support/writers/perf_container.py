"""The forms of perf.data, as tools/perf/util/header.c writes them."""
from __future__ import annotations

import enum
import itertools
from pathlib import Path

import zstandard

from .machine import X86_64, Machine, Text, encode_c_string, pad_bytes
from .perf_abi import Event, Mode, Record
from .tracepoint import TracingData

MAGIC = 0x32454c4946524550
HEADER_SIZE, PIPE_HEADER_SIZE = 104, 16
FIRST_USER_RECORD = 64
MISC_BUILD_ID_SIZE = 1 << 15


class Feature(enum.IntEnum):
    TRACING_DATA = 1
    BUILD_ID = 2
    HOSTNAME = 3
    OSRELEASE = 4
    ARCH = 6
    NRCPUS = 7
    CMDLINE = 11
    EVENT_DESC = 12
    DIR_FORMAT = 24
    COMPRESSED = 27
    CLOCK_DATA = 29


class PerfContainer:
    """`form` is file, pipe or directory. `compression` is None, Record.COMPRESSED or Record.COMPRESSED2."""
    file_name = "perf.data"

    def __init__(self, form: str = "file", machine: Machine = X86_64, attr_size: int = 128,
                 compression: int | None = None, release: str = "6.1.0-test"):
        self.form, self.machine, self.attr_size, self.compression = form, machine, attr_size, compression
        self.meta = TracingData(machine)
        self.events: list[Event] = []
        self.part: int | None = None  # the data.N of a directory that new records go to
        self.parts: dict[int | None, list[tuple[int, bytes]]] = {None: []}
        self.piece_size = 1000  # uncompressed bytes per compressed record; inner records may be split
        self.killed = False  # perf was killed before it finalized the header
        self.build_ids: list[bytes] = []
        self.features: dict[int, bytes | None] = {  # None leaves one out
            Feature.HOSTNAME: self.string("test"), Feature.OSRELEASE: self.string(release),
            Feature.ARCH: self.string(machine.arch), Feature.NRCPUS: machine.pack("II", 64, 64)}

    def string(self, text: Text) -> bytes:
        return self.machine.encode_sized("I", encode_c_string(text, 64))

    def record(self, type: int, body: bytes, misc: int = 0, after: bytes = b"") -> None:
        self.parts.setdefault(self.part, []).append((type, self._encode_record(type, body, misc) + after))

    def build_id(self, path: Text, id: bytes, mode: int = Mode.USER) -> None:
        """An entry in the table of build ids."""
        body = self.machine.pack("I", -1) + id.ljust(20, b"\0") + bytes([len(id), 0, 0, 0]) + encode_c_string(path, 64)
        self.build_ids.append(self._encode_record(Record.HEADER_BUILD_ID, body, mode | MISC_BUILD_ID_SIZE))

    def write(self, path: Path) -> Path:
        if self.form != "directory":
            path.write_bytes(bytes(self))
            return path
        path.mkdir(exist_ok=True)
        (path / "data").write_bytes(bytes(self))
        for part in range(1 + max(part or 0 for part in self.parts)):
            (path / f"data.{part}").write_bytes(self._encode_data(part))
        return path

    def __bytes__(self) -> bytes:
        return self._encode_pipe() if self.form == "pipe" else self._encode_file()

    def _encode_record(self, type: int, body: bytes, misc: int = 0) -> bytes:
        assert 8 + len(body) <= 0xffff
        return self.machine.pack("IHH", type, misc, 8 + len(body)) + body

    def _encode_data(self, part: int | None) -> bytes:
        """The kernel's records form one zstd stream that is flushed but never ended; perf's own records stay uncompressed."""
        stream, out = zstandard.ZstdCompressor().compressobj(), bytearray()
        for is_user_record, run in itertools.groupby(self.parts.get(part, []), lambda record: record[0] >= FIRST_USER_RECORD):
            uncompressed = b"".join(data for _, data in run)
            if is_user_record or not self.compression:
                out += uncompressed
                continue
            for start in range(0, len(uncompressed), self.piece_size):
                compressed = stream.compress(uncompressed[start:start + self.piece_size]) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
                body = compressed if self.compression == Record.COMPRESSED else pad_bytes(self.machine.encode_sized("Q", compressed), 8)
                out += self._encode_record(self.compression, body)
        return bytes(out)

    def _collect_features(self) -> dict[int, bytes]:
        machine = self.machine
        features: dict[int, bytes | None] = {Feature.EVENT_DESC: machine.pack("II", len(self.events), self.attr_size) + b"".join(
            each.attr(self.attr_size) + machine.pack("I", 1) + self.string(each.name) + machine.pack_u64s(each.id)
            for each in self.events)}
        if self.meta.ids:
            features[Feature.TRACING_DATA] = self.meta.encode_preamble("0.6") + b"".join(self.meta.encode_sections())
        if self.build_ids:
            features[Feature.BUILD_ID] = b"".join(self.build_ids)
        if self.compression:
            features[Feature.COMPRESSED] = machine.pack("IIIII", 0, 1, 1, 1, 528384)
        if self.form == "directory":
            features[Feature.DIR_FORMAT] = machine.pack_u64s(1)
        return {id: content for id, content in sorted((features | self.features).items()) if content is not None}

    def _encode_pipe(self) -> bytes:
        machine, features = self.machine, self._collect_features()
        tracing, build_ids = pad_bytes(features.pop(Feature.TRACING_DATA, b""), 8), features.pop(Feature.BUILD_ID, b"")
        out = machine.pack_u64s(MAGIC, PIPE_HEADER_SIZE)
        out += b"".join(self._encode_record(Record.HEADER_ATTR, each.attr(self.attr_size) + machine.pack_u64s(each.id)) for each in self.events)
        out += b"".join(self._encode_record(Record.HEADER_FEATURE, machine.pack_u64s(id) + content) for id, content in features.items())
        if tracing:
            out += self._encode_record(Record.HEADER_TRACING_DATA, machine.pack("II", len(tracing), 0)) + tracing
        return out + build_ids + self._encode_data(None)

    def _encode_file(self) -> bytes:
        machine, features, data = self.machine, self._collect_features(), self._encode_data(None)
        ids = machine.pack_u64s(*(each.id for each in self.events))
        attrs = b"".join(each.attr(self.attr_size) + machine.pack_u64s(HEADER_SIZE + 8 * i, 8) for i, each in enumerate(self.events))
        data_start = HEADER_SIZE + len(ids) + len(attrs)
        header = machine.pack_u64s(MAGIC, HEADER_SIZE, self.attr_size + 16, HEADER_SIZE + len(ids), len(attrs),
                              data_start, 0 if self.killed else len(data), 0, 0)
        bitmap = sum(1 << id for id in features)
        header += b"".join(machine.pack("L", bitmap >> shift) for shift in range(0, 256, 8 * machine.word))
        if self.killed:
            return header + ids + attrs + data
        starts = itertools.accumulate(map(len, features.values()), initial=data_start + len(data) + 16 * len(features))
        table = b"".join(machine.pack_u64s(start, len(content)) for start, content in zip(starts, features.values()))
        return header + ids + attrs + data + table + b"".join(features.values())
