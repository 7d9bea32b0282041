"""Names and lines from .gopclntab, which is built here as Go's runtime/symtab.go defines it."""
import struct

import pytest

from binaries import Recording, cross_build_binary, query_stacks, run_tool
from writers import X86_64

GO_1_16, GO_1_18, GO_1_20 = 0xfffffffa, 0xfffffff0, 0xfffffff1
OFFSETS = 0, 3, 4, 31, 32
EXPECTED = [*[("main.work", "/src/a.go", 200)] * 2, *[("main.work", "/src/b.go", 7)] * 2, (None, None, None)]


def build_table(magic, start, has_text_start):
    """One function of 32 bytes: 4 from a.go:200, then 28 from b.go:7."""
    field, text_start = ("Q", []) if magic == GO_1_16 else ("I", [start - 16])
    entry = start - sum(text_start)
    file_table, line_table = bytes([2, 4, 2, 28, 0]), bytes([0x92, 3, 4, 0x81, 3, 28, 0])
    functab = struct.pack(f"<3{field}", entry, 3 * struct.calcsize(field), entry + 32)
    function = struct.pack(f"<{field}8I", entry, 6, 0, 0, 0, 1, 1 + len(file_table), 0, 1)
    parts = [b"other\0main.work\0", struct.pack("<3I", 0xffffffff, 10, 0), b"/src/b.go\0/src/a.go\0",
             b"\0" + file_table + line_table, functab + function]
    header_size = 64 + 8 * len(text_start)
    words = [1, 2, *(text_start if has_text_start else [0]), *(header_size + sum(map(len, parts[:index])) for index in range(len(parts)))]
    return struct.pack(f"<IHBB{len(words)}Q", magic, 0, 1, 8, *words) + b"".join(parts)


def import_frames(tracedb, magic, size=None, min_pc_offset=None):
    """With `min_pc_offset`, runtime.text is only in .go.module, whose minpc is that far above it."""
    binary = cross_build_binary("x86_64", tracedb.dir / "program", "roots.s", "-Wno-unused-command-line-argument")
    start = binary.get_address("work")
    table = tracedb.write_file("table", build_table(magic, start, min_pc_offset is None)[:size])
    run_tool("llvm-objcopy", "--strip-all", "-R", ".gopclntab", binary.path)
    run_tool("llvm-objcopy", f"--add-section=.gopclntab={table}", binary.path)
    if min_pc_offset is not None:
        module = tracedb.write_file("module", struct.pack("<160x3Q", start - 16 + min_pc_offset, start + 32, start - 16))
        run_tool("llvm-objcopy", f"--add-section=.go.module={module}", binary.path)
    perf = Recording(X86_64)
    binary.map_into(perf)
    for offset in OFFSETS:
        perf.add_user_sample(binary.get_address("work", offset))
    tracedb.import_recording(perf)
    return [frame for (frame,) in query_stacks(tracedb, "symbol, file, line")]


@pytest.mark.parametrize("magic", [GO_1_16, GO_1_18, GO_1_20], ids=hex)
def test_names_and_lines(tracedb, magic):
    assert import_frames(tracedb, magic) == EXPECTED


@pytest.mark.parametrize("min_pc_offset, expected", [(16, EXPECTED), (8, [(None, None, None)] * len(OFFSETS))], ids=["valid", "inconsistent"])
def test_the_text_address_of_go_1_26(tracedb, min_pc_offset, expected):
    assert import_frames(tracedb, GO_1_20, min_pc_offset=min_pc_offset) == expected


@pytest.mark.parametrize("magic, size", [(0xfffffff2, None), (GO_1_20, 20), (GO_1_20, 100), (GO_1_20, -1)])
def test_an_unknown_or_truncated_table_names_nothing(tracedb, magic, size):
    assert set(import_frames(tracedb, magic, size)) == {(None, None, None)}
