"""No output replaces an input or another output, under any name."""
import os

import pytest

from harness import TESTDATA
from writers import PerfData

FAULT_PAIR = TESTDATA / "twopage.perf.data", TESTDATA / "twopage.trace.dat"


@pytest.mark.parametrize("output", ["input", "./subdirectory/../input", "symlink", "hard-link"])
@pytest.mark.parametrize("command, content", [
    (("report", FAULT_PAIR[0], "--kallsyms", "input"), "ffffffff81000000 T _text\n"),
    (("query", "-i", FAULT_PAIR[1], "-f", "input"), "SELECT 1;"),
    (("query", "-i", FAULT_PAIR[1]), "SELECT 1;")], ids=["kallsyms", "file", "stdin"])
def test_an_output_never_replaces_a_named_input(tracedb, command, content, output):
    path = tracedb.write_file("input", content)
    (tracedb.dir / "subdirectory").mkdir()
    (tracedb.dir / "symlink").symlink_to("input")
    os.link(path, tracedb.dir / "hard-link")
    with open(path if "input" not in command else os.devnull) as stdin:
        assert "not overwritten" in tracedb.run(*command, "-o", output, stdin=stdin, status=1).err
    assert path.read_text() == content


def test_an_output_never_replaces_a_file_read_under_symfs(tracedb):
    perf = PerfData()
    event = perf.add_event("cpu-clock")
    perf.add_mmap(1, 7, 0x10000, 0x1000, "//anon")
    perf.add_sample(event, 1000, ip=0x10010, pid=7, tid=7)
    tracedb.write_file("jit.data", perf)
    jit_map = tracedb.write_file("root/tmp/perf-7.map", "10000 100 compiled\n")
    unread = tracedb.write_file("root/tmp/report.txt", "old")
    assert "not overwritten" in tracedb.run("report", "jit.data", "--symfs", "root", "-o", jit_map, status=1).err
    assert jit_map.read_text() == "10000 100 compiled\n"
    tracedb.run("report", "jit.data", "--symfs", "root", "-o", unread)
    assert "compiled" in unread.read_text()


@pytest.mark.parametrize("suffix", ["-journal", "-wal", "-shm"])
def test_an_output_never_becomes_a_side_file(tracedb, suffix):
    tracedb.import_recording("twopage.trace.dat")
    (tracedb.dir / "link.db").symlink_to("trace.db")
    assert "side file" in tracedb.run("info", "-d", "link.db", "-o", f"./trace.db{suffix}", status=1).err
    assert sorted(os.listdir(tracedb.dir)) == ["link.db", "trace.db"]


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("alias", ["page", "./page", "symlink"])
def test_two_outputs_never_share_a_file(tracedb, alias, exists):
    (tracedb.dir / "symlink").symlink_to("page")
    if exists:
        tracedb.write_file("page", "old")
    assert "same file" in tracedb.run("diff", *FAULT_PAIR, "--html", "page", "-o", alias, status=1).err
    assert [path.read_text() for path in tracedb.dir.glob("page")] == ["old"] * exists


def test_two_outputs_may_share_a_device(tracedb):
    assert tracedb.run("diff", *FAULT_PAIR, "--html", os.devnull, "-o", os.devnull).out == ""
