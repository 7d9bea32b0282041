"""Tracepoints: their format files, their records, and the metadata that both tools save about them."""
from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from typing import Any

from .machine import Machine, Text, encode_c_string, encode_text, pad_bytes

COMMON = "unsigned short common_type; unsigned char common_flags; unsigned char common_preempt_count; int common_pid"
DECLARATION = re.compile(r"(?:(__data_loc|__rel_loc) )?(.+?)(?:\[\])? ([^ \[]+)(?:\[(\d*)\])?", re.S)
SIZES = {"char": 1, "bool": 1, "u8": 1, "s8": 1, "short": 2, "u16": 2, "s16": 2, "int": 4, "pid_t": 4, "u32": 4,
         "s32": 4, "long long": 8, "u64": 8, "s64": 8}
HEADER_EVENT = """# compressed entry header
\ttype_len    :    5 bits
\ttime_delta  :   27 bits
\tarray       :   32 bits

\tpadding     : type == 29
\ttime_extend : type == 30
\ttime_stamp : type == 31
\tdata max type_len  == 28
"""


class Field:
    def __init__(self, declaration: str, end_of_previous: int, machine: Machine):
        match = DECLARATION.fullmatch(declaration)
        assert match, declaration
        self.declaration, self.machine = declaration, machine
        self.location, self.type, self.name, self.length = match.groups()
        pointer = "*" in self.type
        self.item_size = machine.word if pointer else SIZES.get(self.type.removeprefix("unsigned "), machine.word)
        self.signed = not pointer and not self.type.startswith(("u", "bool"))
        self.offset = end_of_previous + -end_of_previous % (4 if self.location else self.item_size)
        self.size = 4 if self.location else self.item_size * (1 if self.length is None else int(self.length or 0))

    def line(self) -> str:
        return f"\tfield:{self.declaration};\toffset:{self.offset};\tsize:{self.size};\tsigned:{self.signed:d};\n"

    def encode(self, value: Any) -> bytes:
        """A str gets a NUL if it fits; bytes stay as they are."""
        if isinstance(value, (str, bytes)):
            data = encode_c_string(value) if isinstance(value, str) else value
            return data[:self.size] if self.length else data
        return b"".join(self.machine.pack_uint(item, self.item_size) for item in ([value] if isinstance(value, int) else value))


@dataclass(frozen=True)
class Tracepoint:
    """`fields` are C declarations, separated by semicolons. Calling a tracepoint gives the content of one record."""
    system: str
    name: str
    fields: str
    print_format: str = '""'

    def __call__(self, **values: Any) -> Payload:
        return Payload(self, values)

    @functools.cache
    def get_layout(self, machine: Machine) -> list[Field]:
        fields: list[Field] = []
        for declaration in filter(None, f"{COMMON}; {self.fields}".split("; ")):
            fields.append(Field(declaration, fields[-1].offset + fields[-1].size if fields else 0, machine))
        return fields

    def text(self, machine: Machine, id: int) -> str:
        lines = [each.line() for each in self.get_layout(machine)]
        return (f"name: {self.name}\nID: {id}\nformat:\n{''.join(lines[:4])}\n{''.join(lines[4:])}\n"
                f"print fmt: {self.print_format}\n")


@dataclass
class Payload:
    """Fields that are left out are zero. An array at the end may be longer than declared, as a stack is."""
    tracepoint: Tracepoint
    values: dict[str, Any]

    def encode(self, machine: Machine, id: int, tid: int) -> bytes:
        values = {"common_type": id, "common_pid": tid} | self.values
        fields = {each.name: each for each in self.tracepoint.get_layout(machine)}
        record = bytearray(max(each.offset + each.size for each in fields.values()))
        for name, value in values.items():
            position, data = fields[name], fields[name].encode(value)
            if position.location:
                start = len(record) - (position.offset + 4 if position.location == "__rel_loc" else 0)
                record += data
                data = machine.pack("I", len(data) << 16 | start)
            record[position.offset:position.offset + len(data)] = data
        return pad_bytes(bytes(record), 4)


@dataclass
class TracingData:
    """The sections that a trace.dat and a perf.data with tracepoints have in common."""
    machine: Machine
    page_size: int = 4096
    ids: dict[Tracepoint, int] = field(default_factory=dict)
    texts: dict[Tracepoint, Text] = field(default_factory=dict)  # saved in place of a tracepoint's true format
    kallsyms: Text = ""
    printk_formats: dict[int, str] = field(default_factory=dict)
    cmdlines: dict[int, Text] = field(default_factory=dict)

    def get_id(self, tracepoint: Tracepoint) -> int:
        """Saves the tracepoint's format, whether or not it has records."""
        return self.ids.setdefault(tracepoint, len(self.ids) + 1)

    def encode(self, payload: Payload, tid: int) -> bytes:
        return payload.encode(self.machine, self.get_id(payload.tracepoint), tid)

    def encode_preamble(self, version: str, user_word: int | None = None) -> bytes:
        machine = self.machine
        return b"\x17\x08Dtracing" + encode_c_string(version) + machine.pack(
            "BBI", machine.big_endian, user_word or machine.word, self.page_size)

    def encode_sections(self) -> list[bytes]:
        """Headers, ftrace's formats, other formats, kallsyms, printk formats and command names."""
        machine = self.machine
        systems = dict.fromkeys(each.system for each in self.ids if each.system != "ftrace")
        printk = "".join(f'{address:#x} : "{text}"\n' for address, text in self.printk_formats.items())
        return [self._encode_headers(),
                self._encode_formats("ftrace"),
                machine.pack("I", len(systems)) + b"".join(encode_c_string(each) + self._encode_formats(each) for each in systems),
                machine.encode_sized("I", self.kallsyms),
                machine.encode_sized("I", printk),
                machine.encode_sized("Q", b"".join(b"%d %s\n" % (tid, encode_text(name)) for tid, name in self.cmdlines.items()))]

    def _encode_headers(self) -> bytes:
        word = self.machine.word
        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{word};\tsigned:1;\n"
                "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                f"\tfield: char data;\toffset:{8 + word};\tsize:{self.page_size - 8 - word};\tsigned:1;\n")
        return b"header_page\0" + self.machine.encode_sized("Q", page) + b"header_event\0" + self.machine.encode_sized("Q", HEADER_EVENT)

    def _encode_formats(self, system: str) -> bytes:
        texts = [self.texts.get(each) or each.text(self.machine, id) for each, id in self.ids.items() if each.system == system]
        return self.machine.pack("I", len(texts)) + b"".join(self.machine.encode_sized("Q", text) for text in texts)
