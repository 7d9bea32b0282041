"""Names, inlined frames and lines for each layout of binary, and the search for its files."""
import ctypes
import functools
import http.server
import lzma
import os
import random
import re
import shutil
import threading
import time
from pathlib import Path

import pytest

from binaries import PID, PROCESSORS, PROGRAMS, Binary, Recording, build_binary, cross_build_binary, query_leaf_symbols, require_tools, run_tool, query_stacks
from writers import X86_64
from writers.perf_container import Feature

TOTAL = "_ZN4shop6BasketIlE5totalEl"
NAMES = {"main": "main", "local_step": "local_step", "exported_step": "exported_step", TOTAL: "shop::Basket<long>::total"}
DISCARDING = "-ffunction-sections", "-Wl,--gc-sections"


def sample_functions(binary, **options):
    """A sample on the first and on the last byte of each of NAMES."""
    perf = Recording()
    binary.map_into(perf, **options)
    for name in NAMES:
        perf.add_user_sample(binary.get_address(name))
        perf.add_user_sample(binary.get_address(name, len(binary.functions[name]) - 1))
    return perf


NAMED = [name for name in NAMES.values() for _ in range(2)]
UNNAMED = [None] * len(NAMED)


def sample_addresses(binary, addresses, machine=None):
    perf = Recording(*[machine] if machine else [])
    binary.map_into(perf)
    for address in addresses:
        perf.add_user_sample(binary.bias + address)
    return perf


@pytest.fixture
def shop(tracedb):
    return build_binary(tracedb.dir / "bin" / "shop", "shop.cc", "-g")


@pytest.mark.parametrize("kind", [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"], ["-fPIC", "-shared"], ["-static"]], ids=lambda kind: kind[-1])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_layouts(tracedb, linker, kind):
    shop = build_binary(tracedb.dir / "shop", "shop.cc", f"-fuse-ld={linker}", *kind)
    tracedb.import_recording(sample_functions(shop))
    assert query_leaf_symbols(tracedb) == NAMED
    assert query_stacks(tracedb, "ip, dso, build_id")[0] == [(shop.functions["main"].start, str(shop.path), shop.build_id.hex())]
    assert not tracedb.get_problem_counts()


def assert_sources_agree(tracedb, shop, reference=None):
    """Compares every byte of every function with llvm-symbolizer. `reference` should hold no discarded code."""
    reference = reference or shop
    functions = [name for name in shop.functions if name in NAMES or "main" in name]
    answers = run_tool("llvm-symbolizer", "--functions=short", f"--obj={reference.path}",
                  *(address for name in functions for address in reference.functions[name]))
    expected = [re.findall(r"(.*)\n(.*):(\d+):\d+", answer) for answer in answers.strip().split("\n\n")]
    tracedb.import_recording(sample_addresses(shop, [address for name in functions for address in shop.functions[name]]))
    for frames, expected_frames in zip(query_stacks(tracedb, "symbol, file, line, inlined"), expected, strict=True):
        assert [(os.path.normpath(file), line or 0) for _, file, line, _ in frames] == [
            (os.path.normpath(file), int(line)) for _, file, line in expected_frames]
        assert [inlined for *_, inlined in frames] == [1] * (len(frames) - 1) + [0]
        assert all(ours.endswith(reference_side) for (ours, *_), (reference_side, *_) in zip(frames[:-1], expected_frames))
    assert ["shop::ring", "shop::Basket<long>::weigh", "shop::Basket<long>::total"] in query_stacks(tracedb)


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-gdwarf-4"), ("g++", "-gdwarf-5"), ("g++", "-gdwarf-5 -gdwarf64"), ("g++", "-gdwarf-3"), ("g++", "-g -gz"),
    ("g++", "-gdwarf-4 -gsplit-dwarf"), ("g++", "-gdwarf-5 -gsplit-dwarf"),
    ("clang++", "-gdwarf-4"), ("clang++", "-gdwarf-5"), ("clang++", "-gdwarf-5 -gdwarf-aranges -fuse-ld=lld"),
    ("clang++", "-gline-tables-only -fdebug-info-for-profiling -fuse-ld=mold")])
def test_inlined_frames_and_lines(tracedb, compiler, flags):
    assert_sources_agree(tracedb, build_binary(tracedb.dir / "shop", "shop.cc", *flags.split(), compiler=compiler))


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_discarded_code_provides_no_lines(tracedb, linker, version):
    flags = f"-gdwarf-{version}", f"-fuse-ld={linker}", *DISCARDING
    shop = build_binary(tracedb.dir / "shop", "shop.cc", *flags)
    assert "_Z6unusedv" not in shop.functions
    assert_sources_agree(tracedb, shop, build_binary(tracedb.dir / "whole", "shop.cc", *flags[:-1]))


@pytest.mark.parametrize("change", [["-R", ".debug_aranges"], ["--compress-debug-sections=zstd"], ["--compress-debug-sections=zlib-gnu"]],
                         ids=["no-aranges", "zstd", "zdebug"])
def test_changed_debug_sections(tracedb, shop, change):
    reference = Binary(shutil.copy(shop.path, tracedb.dir / "reference"))
    run_tool("objcopy", *change, shop.path)
    assert_sources_agree(tracedb, shop, reference)


@pytest.mark.parametrize("replacement", ["missing", "fifo", "other-build"])
def test_an_unusable_dwo_file_leaves_names_and_lines(tracedb, replacement):
    shop = build_binary(tracedb.dir / "shop", "shop.cc", "-g", "-gsplit-dwarf")
    (dwo_path,) = tracedb.dir.glob("*.dwo")
    dwo_path.unlink()
    if replacement == "fifo":
        os.mkfifo(dwo_path)
    elif replacement == "other-build":
        run_tool("g++", "-O1", "-g", "-gsplit-dwarf", "-c", PROGRAMS / "scopes.cc", "-o", dwo_path.with_suffix(".o"))
    tracedb.import_recording(sample_addresses(shop, shop.functions[TOTAL]), timeout=20)
    assert set(tracedb.query_rows("SELECT symbol, line > 0 FROM stack_frames")) == {(NAMES[TOTAL], 1)}


@pytest.mark.parametrize("compiler, flags", [("g++", "-g"), ("g++", "-g -flto"), ("g++", "-g -gsplit-dwarf"),
                                             ("g++", "-gdwarf-4 -fdebug-types-section"), ("clang++", "-g")])
def test_inlined_functions_have_their_scope(tracedb, compiler, flags):
    program = build_binary(tracedb.dir / "scopes", "scopes.cc", *flags.split(), compiler=compiler)
    tracedb.import_recording(sample_addresses(program, program.functions["main"]))
    assert set(tracedb.query_column("SELECT symbol FROM stack_frames WHERE inlined")) == {
        "parse", "text::parse", "main::Local::parse", *(f"(anonymous namespace)::{name}::parse" for name in ("Json", "Xml", "Xml::Node"))}


def test_ocaml_and_java_symbols(tracedb):
    expected = {
        "camlShop__Cart__sum_271": "Shop.Cart.sum_271", "camlStdlib__$3e$3e$3d_9": "Stdlib.>>=_9", "caml_alloc": "caml_alloc",
        "Ljava/lang/Object;<init>()V": "java.lang.Object.<init>()",
        "Lshop/Cart;add([[BLjava/lang/String;ZJ)I": "shop.Cart.add(byte[][], java.lang.String, boolean, long)",
        "Lookup": "Lookup", "La;b([": "La;b([", "La;b(Lc": "La;b(Lc"}
    source = tracedb.write_file("names.s", ".text\n.type first, %function\nfirst:\n" + "".join(
        f'.type "{name}", %function\n.size "{name}", 1\n"{name}": .byte 0\n' for name in expected))
    library = build_binary(tracedb.dir / "names.so", source, "-shared", "-nostdlib", compiler="clang")
    tracedb.import_recording(sample_addresses(library, [library.functions[name].start for name in expected]))
    assert query_leaf_symbols(tracedb) == list(expected.values())


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]], ids=["debugaltlink", "debug_sup"])
def test_debug_info_that_dwz_shares(tracedb, shop, flags):
    reference = Binary(shutil.copy(shop.path, tracedb.dir / "reference"))
    run_tool("dwz", *flags, "-m", tracedb.dir / "common.debug", shop.path, shutil.copy(shop.path, tracedb.dir / "copy"))
    assert_sources_agree(tracedb, shop, reference)

    (tracedb.dir / "common.debug").unlink()
    os.mkfifo(tracedb.dir / "common.debug")
    tracedb.import_recording(sample_functions(shop), "--replace", timeout=20)
    assert query_leaf_symbols(tracedb) == NAMED


def test_no_inline(tracedb, shop):
    tracedb.import_recording(sample_addresses(shop, shop.functions[TOTAL]), "--no-inline")
    assert set(tracedb.query_rows("SELECT symbol, inlined, file, line FROM stack_frames")) == {(NAMES[TOTAL], 0, None, None)}


def test_a_stripped_binary_names_only_what_it_exports(tracedb):
    shop = build_binary(tracedb.dir / "shop", "shop.cc", "-rdynamic")
    run_tool("strip", shop.path)
    tracedb.import_recording(sample_functions(shop))
    assert query_leaf_symbols(tracedb) == [None if name == "local_step" else name for name in NAMED]


def test_mini_debug_info(tracedb, shop):
    run_tool("objcopy", "--only-keep-debug", shop.path, tracedb.dir / "mini")
    run_tool("objcopy", "-S", *(f"--keep-symbol={name}" for name in NAMES), tracedb.dir / "mini")
    compressed = tracedb.write_file("mini.xz", lzma.compress((tracedb.dir / "mini").read_bytes()))
    run_tool("objcopy", "-S", f"--add-section=.gnu_debugdata={compressed}", shop.path)
    tracedb.import_recording(sample_functions(shop))
    assert query_leaf_symbols(tracedb) == NAMED


def split_debug_info(binary, debug_path, *flags):
    debug_path.parent.mkdir(parents=True, exist_ok=True)
    run_tool("objcopy", "--only-keep-debug", binary.path, debug_path)
    run_tool("objcopy", "-S", *flags, binary.path)


def get_build_id_path(binary):
    return f".build-id/{binary.build_id.hex()[:2]}/{binary.build_id.hex()[2:]}"


def assert_has_debug_info(tracedb):
    assert query_leaf_symbols(tracedb) == NAMED
    assert all(stack[-1].endswith("programs/shop.cc") for stack in query_stacks(tracedb, "file"))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("directory", ["bin", "bin/.debug"])
def test_debuglink(tracedb, directory, build_id):
    shop, debug = build_binary(tracedb.dir / "bin/shop", "shop.cc", "-g", f"-Wl,--build-id={build_id}"), tracedb.dir / directory / "shop.dbg"
    split_debug_info(shop, debug, f"--add-gnu-debuglink={debug}")
    tracedb.import_recording(sample_functions(shop))
    assert_has_debug_info(tracedb)

    split_debug_info(build_binary(tracedb.dir / "other", "shop.cc", "-g", "-O1", f"-Wl,--build-id={build_id}"), debug)
    tracedb.import_recording(sample_functions(shop), "--replace")
    assert query_leaf_symbols(tracedb) == UNNAMED


@pytest.mark.parametrize("keep_binary", [True, False])
@pytest.mark.parametrize("path_pattern", ["work/root/usr/lib/debug/{}.debug", "home/.debug/{}/debug"])
def test_debug_file_by_build_id(tracedb, shop, path_pattern, keep_binary):
    split_debug_info(shop, tracedb.dir.parent / path_pattern.format(get_build_id_path(shop)))
    (tracedb.dir / "root").mkdir(exist_ok=True)
    if not keep_binary:
        shop.path.unlink()
    tracedb.import_recording(sample_functions(shop), "--symfs", "root")
    assert_has_debug_info(tracedb)


@pytest.mark.parametrize("path_pattern", ["work/root/opt/shop", "work/root/shop", "work/root/{}/elf", "home/.debug/{}/elf", "home/.debug/{}"])
def test_binary_by_build_id(tracedb, shop, path_pattern):
    tracedb.write_file(str(tracedb.dir.parent / path_pattern.format(get_build_id_path(shop))), shop.path.read_bytes())
    (tracedb.dir / "root").mkdir(exist_ok=True)
    tracedb.import_recording(sample_functions(shop, path="/opt/shop"), "--symfs", "root")
    assert query_leaf_symbols(tracedb) == NAMED


def test_a_short_build_id_padded_with_zeros(tracedb):
    shop = build_binary(tracedb.dir / "shop", "shop.cc", "-Wl,--build-id=md5")
    tracedb.write_file(str(tracedb.home / ".debug" / get_build_id_path(shop) / "elf"), shop.path.read_bytes())
    shop.path.unlink()
    shop.build_id += bytes(4)
    tracedb.import_recording(sample_functions(shop))
    assert query_leaf_symbols(tracedb) == NAMED


@pytest.mark.parametrize("with_id", [True, False])
def test_a_binary_rebuilt_after_the_recording(tracedb, shop, with_id):
    recording = tracedb.write_file("perf.data", sample_functions(shop, with_id=with_id))
    os.utime(recording, (shop.path.stat().st_mtime - 5,) * 2)
    build_binary(shop.path, "shop.cc", "-O1")
    tracedb.import_recording(recording)
    assert query_leaf_symbols(tracedb) == UNNAMED
    assert query_stacks(tracedb, "ip, dso")[0] == [(shop.get_address("main"), str(shop.path))]
    assert str(shop.path) in tracedb.query_value("SELECT detail FROM problems WHERE kind = 'stale-binary'")


def test_the_cache_is_preferred_to_a_rebuilt_binary(tracedb, shop):
    tracedb.write_file(str(tracedb.home / ".debug" / get_build_id_path(shop) / "elf"), shop.path.read_bytes())
    build_binary(shop.path, "shop.cc", "-O1")
    tracedb.import_recording(sample_functions(shop))
    assert (query_leaf_symbols(tracedb), tracedb.get_problem_counts()) == (NAMED, {})


def build_local_recording(perf):
    perf.features |= {Feature.HOSTNAME: perf.string(os.uname().nodename), Feature.OSRELEASE: perf.string(os.uname().release)}
    return perf


@pytest.mark.parametrize("when", ["during", "after"])
def test_the_listed_id_is_of_the_last_file_at_a_path(tracedb, shop, when):
    """Process 1 ran a binary that was replaced. This is detectable only if the replacement precedes perf's build-id table."""
    perf, recording, copy = build_local_recording(Recording()), tracedb.write_file("perf.data", b""), shop.path.with_name("copy")
    if run_tool("stat", "-c", "%W", recording).strip() == "0":
        pytest.skip("needs times of birth")
    shutil.copy(shop.path, copy)
    perf.build_id(str(copy), shop.build_id)
    for pid, file in (1, shop.path), (2, copy):
        shop.map_into(perf, pid=pid, path=copy, with_id=False, inode=file.stat().st_ino)
        perf.add_user_sample(shop.get_address("main"), pid=pid)
    time.sleep(0.05)
    perf.write(recording)
    if when == "after":
        os.replace(shutil.copy(shop.path, tracedb.dir / "again"), copy)
    tracedb.import_recording(recording)
    assert query_leaf_symbols(tracedb) == [None if when == "during" else "main", "main"]
    assert ("stale-binary" in tracedb.get_problem_counts()) == (when == "during")


@pytest.mark.parametrize("lists_build_id", [True, False])
def test_a_binary_overwritten_in_place_names_only_later_maps(tracedb, shop, lists_build_id):
    time.sleep(0.02)
    perf, recording = build_local_recording(Recording()), tracedb.write_file("perf.data", b"")
    if run_tool("stat", "-c", "%W", recording).strip() == "0":
        pytest.skip("needs times of birth")
    if lists_build_id:
        perf.build_id(str(shop.path), shop.build_id)
    for pid in 1, 2:
        shop.map_into(perf, ts=perf.next_timestamp(), pid=pid, with_id=False, inode=shop.path.stat().st_ino)
        perf.add_user_sample(shop.get_address("main"), pid=pid)
        perf.now += 3600 * 10**9
    time.sleep(0.02)
    shop.path.write_bytes(shop.path.read_bytes())
    time.sleep(0.02)
    perf.write(recording)
    tracedb.import_recording(recording)
    assert query_leaf_symbols(tracedb) == [None, "main"]
    assert "was overwritten" in tracedb.query_value("SELECT detail FROM problems WHERE kind = 'stale-binary'")


@pytest.mark.parametrize("order", [1, -1])
def test_a_path_with_two_ids_is_resolved_by_inode(tracedb, shop, order):
    perf = Recording()
    for build_id in [shop.build_id, b"\1" * 20][::order]:
        perf.build_id(str(shop.path), build_id)
    for pid in 1, 2:
        shop.map_into(perf, pid=pid, with_id=False, inode=shop.path.stat().st_ino + pid - 1)
        perf.add_user_sample(shop.get_address("main"), pid=pid)
    tracedb.import_recording(perf)
    assert query_leaf_symbols(tracedb) == ["main", None]


def test_without_a_build_id_symfs_is_the_only_search_path(tracedb, shop):
    (tracedb.dir / "root").mkdir()
    tracedb.import_recording(sample_functions(shop, with_id=False), "--symfs", "root")
    assert query_leaf_symbols(tracedb) == UNNAMED
    assert "missing-binary" in tracedb.get_problem_counts()


def test_a_fifo_is_not_opened(tracedb, shop):
    shop.path.unlink()
    os.mkfifo(shop.path)
    tracedb.import_recording(sample_functions(shop), timeout=20)
    assert query_leaf_symbols(tracedb) == UNNAMED


def test_damaged_binaries(tracedb, shop):
    rng, image, perf = random.Random(1), shop.path.read_bytes(), Recording()
    for pid in range(1, 301):
        damaged = bytearray(image[:rng.randrange(len(image))] if pid % 10 == 0 else image)
        for _ in range(100 * bool(damaged)):
            damaged[rng.randrange(len(damaged))] = rng.choice([0, 0xff, rng.randrange(256)])
        shop.map_into(perf, pid=pid, path=tracedb.write_file(f"damaged-{pid}", bytes(damaged)), with_id=False)
        perf.add_user_sample(*(shop.get_address(name, offset) for name in NAMES for offset in (1, 9)), pid=pid)
    tracedb.import_recording(perf)
    assert len(query_leaf_symbols(tracedb)) == 300


def test_debuginfod_is_asked_only_on_request(tracedb, shop):
    try:
        ctypes.CDLL("libdebuginfod.so.1")
    except OSError:
        pytest.skip("needs libdebuginfod")
    served, asked = tracedb.dir / "server/buildid" / shop.build_id.hex(), []
    split_debug_info(shop, served / "debuginfo")
    shop.path.rename(served / "executable")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tracedb.dir / "server")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}
        tracedb.import_recording(sample_functions(shop), env=env)
        assert (query_leaf_symbols(tracedb), asked) == (UNNAMED, [])
        tracedb.import_recording(sample_functions(shop), "--replace", "--debuginfod", env=env)
        server.shutdown()
    assert_has_debug_info(tracedb)


def list_call_targets(binary, function, objdump):
    """The targets of a function's calls, in order."""
    listing = run_tool(objdump, "-d", "--no-show-raw-insn", binary.path).split(f"<{function}>:\n")[1].split("\n\n")[0]
    return [int(target, 16) for target in re.findall(r"\s(?:call[lq]?|blx?|brasl)\s+(?:%r14, ?)?(?:0x)?([0-9a-f]+) <", listing)]


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt", "-fuse-ld=bfd -Wl,-z,now",
                                   "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", *PROCESSORS])
def test_plt(tracedb, flags):
    path = tracedb.dir / "caller.so"
    if flags in PROCESSORS:
        library, machine = cross_build_binary(flags, path, "caller.c", "-fPIC", link=["-shared"]), PROCESSORS[flags][0]
    else:
        library, machine = build_binary(path, "caller.c", "-fPIC", "-shared", *flags.split(), compiler="gcc"), None
    objdump = ["llvm-objdump", "s390x-linux-gnu-objdump"][flags == "s390x"]
    stubs = list_call_targets(library, "caller", objdump)[-3:]
    tracedb.import_recording(sample_addresses(library, [stub + offset for stub in stubs for offset in (0, 4)], machine))
    assert query_leaf_symbols(tracedb) == [f"{name}@plt" for name in ("first", "second", "shop::third") for _ in range(2)]


def test_assembly(tracedb):
    library = build_binary(tracedb.dir / "assembly.so", "assembly.s", "-shared", "-nostdlib", compiler="gcc")
    start = library.functions["sized"].start
    tracedb.import_recording(sample_addresses(library, range(start + 4, start + 128, 16)))
    assert query_leaf_symbols(tracedb) == ["sized", "sized", None, "unsized", "unsized", "label", "core::fmt::write", "mycrate::example"]


def test_aliases_are_compared_when_demangled(tracedb):
    """As perf does. The shorter symbol has the longer name, since it abbreviates std::allocator."""
    source = tracedb.write_file("aliases.s", ".text\n" + "".join(
        f".type {name}, %function\n.size {name}, 16\n{name}:\n" for name in ("_ZN4shop3addEllllllll", "_ZNSaIcE3addEv")) + ".skip 16\n")
    library = build_binary(tracedb.dir / "aliases.so", source, "-shared", "-nostdlib", compiler="gcc")
    tracedb.import_recording(sample_addresses(library, [library.functions["_ZNSaIcE3addEv"].start]))
    assert query_leaf_symbols(tracedb) == ["std::allocator<char>::add"]


@pytest.fixture
def host_vdso(tracedb):
    """The vDSO's start address, size and bytes, and the offset of clock_getres."""
    require_tools("readelf")
    start, end = (int(text, 16) for text in re.search(r"(\w+)-(\w+) .*\[vdso]", Path("/proc/self/maps").read_text()).groups())
    vdso = Binary(tracedb.write_file("image", ctypes.string_at(start, end - start)))
    return start, end - start, vdso, next(span.start for name, span in vdso.functions.items() if "clock_getres" in name)


def test_the_vdso_of_this_machine(tracedb, host_vdso):
    start, size, vdso, offset = host_vdso
    perf = Recording()
    for pid, build_id in (1, vdso.build_id), (2, b"\1" * 20):
        perf.add_mmap(0, pid, start, size, "[vdso]", build_id=build_id)
        perf.add_user_sample(start + offset, pid=pid)
    tracedb.import_recording(perf)
    assert query_leaf_symbols(tracedb)[0].endswith("clock_getres") and query_leaf_symbols(tracedb)[1] is None


@pytest.mark.parametrize("here", [True, False])
def test_a_vdso_without_a_build_id(tracedb, host_vdso, here):
    """As in a pipe, or with -z. Process 2 is a 32-bit program, with a different vDSO."""
    _, size, _, offset = host_vdso
    perf = build_local_recording(Recording()) if here else Recording()
    for pid, start in (1, 0x7ffd00000000), (2, 0xf7f00000):
        perf.add_mmap(0, pid, start, size, "[vdso]")
        perf.add_user_sample(start + offset, pid=pid)
    tracedb.import_recording(perf)
    assert [name and name[-12:] for name in query_leaf_symbols(tracedb)] == ["clock_getres" if here else None, None]


def test_a_32_bit_program_has_its_own_vdso(tracedb):
    perf = Recording(X86_64)
    for pid, start, listed in (1, 0x7ffd00000000, "[vdso]"), (2, 0xf7f00000, "[vdso32]"):
        perf.build_id(listed, bytes([pid]) * 20)
        perf.add_mmap(0, pid, start, 0x2000, "[vdso]")
        perf.add_user_sample(start, pid=pid)
    tracedb.import_recording(perf)
    assert query_stacks(tracedb, "build_id") == [["01" * 20], ["02" * 20]]


def test_one_frame_serves_every_process(tracedb, shop):
    perf = Recording()
    for pid in PID, PID + 1:
        shop.bias += 0x100000
        shop.map_into(perf, pid=pid)
        perf.add_user_sample(shop.get_address("main"), pid=pid)
    tracedb.import_recording(perf)
    assert tracedb.query_value("SELECT count(*) FROM stacks") == 1
