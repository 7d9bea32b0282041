"""Code outside ELF files: the choice of a JIT file, lines, unwinding records, containers and text in huge pages."""
import os
import subprocess
import sys

import pytest

from binaries import CODE, PID, Recording, build_binary, build_jitdump, query_leaf_symbols, query_stacks, require_tools
from writers import X86_64, Sample
from writers.perf_container import Feature

HUGE_PAGE = 2 << 20
V8_PADDING = 0xDEADBEEF


def pack_record(record_type, body):
    return X86_64.pack("IIQ", record_type, 16 + len(body), 1) + body


def pack_load(address, name, size=16):
    return pack_record(0, X86_64.pack("IIQQQQ", PID, PID, address, address, size, 0) + name + b"\0" + bytes(size))


def write_jitdump(tracedb, *records, padding=0):
    tracedb.write_file(f"root/jit-{PID}.dump", X86_64.pack("IIIIIIQQ", 0x4A695444, 1, 40, 62, padding, PID, 1, 0) + b"".join(records))


def build_recording(*sample_offsets, path="//anon", jitdump=f"/jit-{PID}.dump", **attr):
    perf = Recording(X86_64, **attr)
    perf.add_mmap(0, PID, CODE, 0x10000, path)
    if jitdump:
        perf.add_mmap(0, PID, 0x9000000, 0x1000, jitdump)
    for offset in sample_offsets:
        perf.add_user_sample(CODE + offset)
    return perf


def test_the_perf_map_completes_a_truncated_jitdump(tracedb):
    tracedb.write_file(f"root/jit-{PID}.dump", build_jitdump(X86_64)[:150])
    tracedb.write_file(f"root/tmp/perf-{PID}.map", f"{CODE:x} 10 first\n{CODE + 0x100:x} 10 steady\n{CODE + 8:x} 8 reused\n")
    tracedb.import_recording(build_recording(0, 0x100, 8), "--symfs", "root")
    assert query_leaf_symbols(tracedb) == ["first", "steady", None]


@pytest.mark.parametrize("path", ["/module.dll", "/code-cache (deleted)"])
def test_a_perf_map_names_a_file_that_is_not_elf(tracedb, path):
    tracedb.write_file("root/module.dll", b"MZ" + bytes(100))
    tracedb.write_file(f"root/tmp/perf-{PID}.map", f"{CODE:x} 10 compiled\n")
    tracedb.import_recording(build_recording(4, path=path, jitdump=None), "--symfs", "root")
    assert (query_leaf_symbols(tracedb), tracedb.get_problem_counts()) == (["compiled"], {})


def test_the_jitdump_name_gives_the_namespace_pid(tracedb):
    tracedb.write_file("root/tmp/perf-1.map", f"{CODE:x} 10 contained\n")
    tracedb.import_recording(build_recording(0, jitdump="/jit-1.dump"), "--symfs", "root")
    assert query_leaf_symbols(tracedb) == ["contained"]


@pytest.mark.parametrize("padding, bias", [(0, 0), (V8_PADDING, 64)], ids=["specification", "v8"])
def test_jitdump_lines(tracedb, padding, bias):
    entries = [(2, 10, b"a.js"), (6, 11, b"\xff"), (9, 5, b"b.js")]
    debug_info = pack_record(2, X86_64.pack("QQ", CODE, len(entries)) + b"".join(
        X86_64.pack("QII", CODE + offset + bias, line, 0) + file + b"\0" for offset, line, file in entries))
    write_jitdump(tracedb, debug_info, pack_load(CODE, b"with_lines"), pack_load(CODE + 16, b"without_lines"), padding=padding)
    tracedb.import_recording(build_recording(0, 2, 5, 6, 15, 20), "--symfs", "root")
    assert query_stacks(tracedb, "file, line") == [[(None, None)], [("a.js", 10)], [("a.js", 10)], [("a.js", 11)], [("b.js", 5)], [(None, None)]]


@pytest.mark.parametrize("file_name", [b"\xc6\xfc1.js", b"^\0\0\0\0a.js"], ids=["not-utf-8", "embedded-nul"])
def test_a_corrupt_line_record_gives_no_lines(tracedb, file_name):
    entries = b"".join(X86_64.pack("QII", CODE + offset, 7, 0) + file_name + b"\0" for offset in (0, 4))
    write_jitdump(tracedb, pack_record(2, X86_64.pack("QQ", CODE, 2) + entries), pack_load(CODE, b"compiled"))
    tracedb.import_recording(build_recording(0), "--symfs", "root")
    assert (query_stacks(tracedb, "symbol, file, line"), tracedb.get_problem_counts()) == ([[("compiled", None, None)]], {"damaged-jit-file": 1})


def test_jitdump_unwinding_records(tracedb):
    """The 11-byte function `inner` has a 16-byte frame from offset 4 on, and no frame pointer."""
    cie = X86_64.pack("II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b" + b"\x0c\7\x08\x90\1\0\0"  # CFA = rsp + 8; rip at CFA - 8
    fde = X86_64.pack("IIiI", 20, 28, -48, 11) + b"\0\x44\x0e\x10\0\0\0\0"
    unwinding_info = pack_record(4, X86_64.pack("QQQ", 68, 20, 0) + cie + fde + bytes(20))
    write_jitdump(tracedb, unwinding_info, pack_load(CODE, b"inner", 11), pack_load(CODE + 0x100, b"outer"), pack_load(CODE + 0x200, b"other"))
    perf = build_recording(extra=Sample.REGS_USER | Sample.STACK_USER, regs_mask=0x1c0, stack_size=16, flags=["exclude_callchain_user"])
    for offset in 0, 4:
        perf.add_sample(perf.clock, perf.next_timestamp(), pid=PID, ip=CODE + offset, regs=[0, 0x7ff000, CODE + offset],
                        stack=X86_64.pack("QQ", CODE + 0x205, CODE + 0x105))
    tracedb.import_recording(perf, "--symfs", "root")
    assert query_stacks(tracedb) == [["inner", "other"], ["inner", "outer"]]


@pytest.mark.parametrize("runtime, map_option, stack_option", [
    ("/none/libjvm.so", "DumpPerfMapAtExit", "PreserveFramePointer"), ("/none/libpython3.13.so.1.0", "-X perf", "-X perf_jit")])
def test_advice_names_the_options_of_the_runtime(tracedb, runtime, map_option, stack_option):
    perf = build_recording(jitdump=None)
    perf.add_mmap(0, PID, 0x400000, 0x1000, runtime)
    perf.add_user_sample(0x400000, CODE + 1)
    tracedb.import_recording(perf, "--symfs", tracedb.home)
    detail = tracedb.query_value("SELECT detail FROM problems WHERE detail LIKE '/tmp/perf-%'")
    assert map_option in detail and "--symfs" not in detail
    assert stack_option in tracedb.run_json("stacks", "--health")[0]["remedy"]


@pytest.mark.parametrize("attached", [False, True])
def test_text_remapped_to_huge_pages(tracedb, attached):
    """After an attach, the recording has only the parts of the file's map that remain."""
    source = tracedb.write_file("large.s", f".text\n.skip {HUGE_PAGE}\n.type remapped, %function\n.size remapped, 16\nremapped: .skip {HUGE_PAGE}\n")
    program = build_binary(tracedb.dir / "large", source, "-shared", "-nostdlib", compiler="gcc")
    offset, address, size, _ = next(segment for segment in program.segments if segment[3])
    perf, bias = Recording(), 0x40001000
    perf.add_mmap(0, PID, bias + address, 0x40200000 - bias - address if attached else size, str(program.path), offset, build_id=program.build_id)
    perf.add_mmap(0, PID, 0x40200000, HUGE_PAGE, "//anon")
    perf.add_user_sample(bias + program.functions["remapped"].start)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT symbol, dso FROM samples") == [("remapped", str(program.path))]
    assert "//anon" in tracedb.query_column("SELECT path FROM mappings")


def test_the_files_of_a_running_container(tracedb):
    require_tools("unshare")
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "/tmp"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("needs user namespaces")
    shop = build_binary(tracedb.dir / "shop", "shop.cc")
    script = (f"import os; os.system('mount -t tmpfs none /tmp && cp shop /tmp/contained && echo {CODE:x} 10 compiled > /tmp/perf-1.map');"
              "print(os.readlink('/proc/self'), flush=True); os.read(0, 1)")
    with subprocess.Popen([*unshare, sys.executable, "-c", script], cwd=tracedb.dir, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        pid, perf = int(container.stdout.readline()), Recording()
        perf.features |= {Feature.HOSTNAME: perf.string(os.uname().nodename), Feature.OSRELEASE: perf.string(os.uname().release)}
        shop.map_into(perf, pid=pid, path="/tmp/contained")
        perf.add_mmap(0, pid, CODE, 0x1000, "//anon")
        perf.add_user_sample(CODE, shop.get_address("main", 1), pid=pid)
        tracedb.import_recording(perf)
    assert query_stacks(tracedb) == [["compiled", "main"]]
