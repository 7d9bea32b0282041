"""The choice among copies of a binary, and the diagnostics for a binary that gives no names."""
import shutil

import pytest

from binaries import CODE, PID, Binary, Recording, build_binary, query_leaf_symbols, run_tool

BUILD_ID = "ab" * 20
CACHE_ENTRY = f".build-id/ab/{BUILD_ID[2:]}/elf"


def build_library(tracedb, path, *names, function_size=16, optimized=False):
    """A library with BUILD_ID whose functions are in the order of `names`. `optimized` adds the note section of BOLT."""
    text = "".join(f".type {name}, %function\n.size {name}, {function_size}\n{name}: .fill {function_size}, 1, {ord(name[0])}\n" for name in names)
    source = tracedb.write_file("library.s", f".text\n{text}" + '.section .note.bolt_info, "", %note\n.long 0, 0, 0\n' * optimized)
    return build_binary(tracedb.dir / path, source, "-shared", "-nostdlib", f"-Wl,--build-id=0x{BUILD_ID}", compiler="gcc")


def import_sample(tracedb, library, *arguments, **map_options):
    """Imports one sample in the function `first`, and returns its symbol."""
    perf = Recording()
    if map_options.get("inode"):
        perf.build_id(str(library.path), library.build_id)
    library.map_into(perf, **map_options)
    perf.add_user_sample(library.get_address("first"))
    tracedb.import_recording(perf, "--replace", *arguments)
    return query_leaf_symbols(tracedb)[0]


def query_problem_detail(tracedb, kind):
    return tracedb.query_value(f"SELECT detail FROM problems WHERE kind = '{kind}'")


@pytest.mark.parametrize("stripped_index", [0, 1], ids=["cache", "recorded-path"])
def test_the_unstripped_copy_is_used(tracedb, stripped_index):
    copies = [build_library(tracedb, path, "first") for path in (tracedb.home / ".debug" / CACHE_ENTRY, "library.so")]
    run_tool("strip", copies[stripped_index].path)
    assert (import_sample(tracedb, copies[1]), tracedb.get_problem_counts()) == ("first", {})


@pytest.mark.parametrize("config", ["[buildid]\n\tdir = {}\n", '; comment\n[BuildId]\nDir="{}" # comment\n[other]\ndir = /none\n'])
def test_the_cache_directory_in_perfconfig(tracedb, config):
    library = build_library(tracedb, f"my cache/{CACHE_ENTRY}", "first")
    (tracedb.home / ".perfconfig").write_text(config.format(tracedb.dir / "my cache"))
    assert import_sample(tracedb, library, path="/none/library.so") == "first"


def test_the_deleted_mark_is_not_part_of_the_path(tracedb):
    library = build_library(tracedb, "library.so", "first")
    assert import_sample(tracedb, library, path=f"{library.path} (deleted)") == "first"
    assert tracedb.query_column("SELECT dso FROM samples") == [str(library.path)]


def test_a_deleted_file_without_a_build_id_is_not_its_successor(tracedb):
    library = build_library(tracedb, "library.so", "first")
    options = {"path": f"{library.path} (deleted)", "with_id": False}
    assert import_sample(tracedb, library, **options) is None
    assert import_sample(tracedb, library, "--symfs", "/", **options) is None
    shutil.copy(library.path, options["path"])
    assert import_sample(tracedb, library, "--symfs", "/", **options) == "first"


def test_the_maps_select_among_files_with_one_build_id(tracedb):
    build_library(tracedb, tracedb.home / ".debug" / CACHE_ENTRY, "second", "first", function_size=0x20000)
    assert import_sample(tracedb, build_library(tracedb, "library.so", "first", "second")) == "first"


def test_reordered_code_needs_the_inode_or_symfs(tracedb):
    build_library(tracedb, tracedb.home / ".debug" / CACHE_ENTRY, "second", "first", optimized=True)
    library = build_library(tracedb, "root/library.so", "first", "second", optimized=True)
    assert import_sample(tracedb, library) is None
    assert "post-link optimizer" in query_problem_detail(tracedb, "stale-binary")
    assert import_sample(tracedb, library, with_id=False, inode=library.path.stat().st_ino) == "first"
    assert import_sample(tracedb, library, "--symfs", "root") == "first"


def test_an_optimized_file_that_contradicts_the_maps_is_not_used(tracedb):
    library = build_library(tracedb, "library.so", "first", "second")
    build_library(tracedb, "library.so", "second", "first", function_size=0x20000, optimized=True)
    assert import_sample(tracedb, library) is None


def test_the_debug_file_of_other_code_is_not_used(tracedb):
    library = build_library(tracedb, "library.so", "first", "second")
    run_tool("strip", library.path)
    run_tool("objcopy", "--only-keep-debug", build_library(tracedb, "other.so", "second", "first", "third").path, f"{library.path}.debug")
    assert import_sample(tracedb, library) is None


def test_a_stripped_binary_with_samples_is_a_problem(tracedb):
    library = build_library(tracedb, "library.so", "first")
    run_tool("strip", library.path)
    assert (import_sample(tracedb, library), tracedb.get_problem_counts()) == (None, {"stripped-binary": 1})
    assert str(library.path) in query_problem_detail(tracedb, "stripped-binary")


def test_a_missing_binary_lists_the_paths_tried(tracedb):
    assert import_sample(tracedb, build_library(tracedb, "library.so", "first"), "--symfs", tracedb.home, path="/none/x.so") is None
    for path in f"{tracedb.home}/none/x.so", f"{tracedb.home}/.debug/{CACHE_ENTRY}", ", /none/x.so":
        assert path in query_problem_detail(tracedb, "missing-binary")


def test_a_file_that_is_not_elf_is_not_missing(tracedb):
    perf = Recording()
    perf.add_mmap(0, PID, CODE, 0x1000, str(tracedb.write_file("module.dll", b"MZ" + bytes(100))))
    perf.add_user_sample(CODE)
    tracedb.import_recording(perf)
    assert tracedb.get_problem_counts() == {"unsupported-binary": 1}


@pytest.mark.parametrize("has_program_headers", [True, False])
def test_the_output_of_perf_inject(tracedb, has_program_headers):
    """perf inject --jit maps the .text of each file, and records the inode generation 1."""
    path = build_library(tracedb, f"jitted-{PID}-1.so", "first").path
    text_offset = next(offset for offset, _, _, executable in Binary(path).segments if executable)
    if not has_program_headers:
        image = bytearray(path.read_bytes())
        image[32:40], image[56:58] = bytes(8), bytes(2)  # e_phoff and e_phnum
        path.write_bytes(image)
    perf = Recording()
    perf.add_mmap(0, PID, CODE, 16, str(path), text_offset, inode=path.stat().st_ino, generation=1)
    perf.add_user_sample(CODE + 4)
    tracedb.import_recording(perf)
    assert (query_leaf_symbols(tracedb), tracedb.get_problem_counts()) == (["first"], {})
