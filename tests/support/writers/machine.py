"""The recording machine: its byte order and word size."""
import struct
from dataclasses import dataclass

Text = str | bytes


def encode_text(text: Text) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def pad_bytes(data: bytes, alignment: int) -> bytes:
    return data + bytes(-len(data) % alignment)


def encode_c_string(text: Text, alignment: int = 1) -> bytes:
    return pad_bytes(encode_text(text) + b"\0", alignment)


@dataclass(frozen=True)
class Machine:
    arch: str
    big_endian: bool
    word: int
    kernel_text: int  # where its kernel usually starts

    def __str__(self) -> str:
        return self.arch

    def pack_uint(self, value: int, size: int) -> bytes:
        """Negative values wrap, as in C."""
        return (value % (1 << 8 * size)).to_bytes(size, "big" if self.big_endian else "little")

    def pack(self, layout: str, *values: int) -> bytes:
        """A letter a value, without padding: B, H, I and Q as in `struct`, and L for the kernel's long."""
        try:
            return struct.pack("<>"[self.big_endian] + layout.replace("L", "IQ"[self.word // 8]), *values)
        except struct.error:  # a negative or oversized value, which must wrap
            pass
        sizes = (self.word if letter == "L" else struct.calcsize(letter) for letter in layout)
        return b"".join(self.pack_uint(value, size) for value, size in zip(values, sizes, strict=True))

    def pack_u64s(self, *values: int) -> bytes:
        return struct.pack(f"{'<>'[self.big_endian]}{len(values)}Q", *[value & 0xffffffffffffffff for value in values])

    def encode_sized(self, letter: str, data: Text) -> bytes:
        return self.pack(letter, len(encode_text(data))) + encode_text(data)

    def pack_bit_fields(self, size: int, *fields: tuple[int, int]) -> bytes:
        """(value, width) pairs. C fills a word from its low end, or on big-endian from its high end."""
        word = used = 0
        for value, width in fields:
            word |= value << (8 * size - used - width if self.big_endian else used)
            used += width
        return self.pack_uint(word, size)


X86_64 = Machine("x86_64", False, 8, 0xffffffff81000000)
ARM64 = Machine("aarch64", False, 8, 0xffff800008000000)
S390X = Machine("s390x", True, 8, 0x100000)
ARM = Machine("armv7l", False, 4, 0xc0008000)
PPC = Machine("ppc", True, 4, 0xc0000000)
MACHINES = (X86_64, S390X, ARM, PPC)  # one for each byte order and word size
