"""import, info, index and remove."""
import os
import pty

import pytest

from harness import SYMBOLS, TESTDATA, read_reference_output
from writers import TraceDat
from writers.events import SYS_EXIT

PERF = (TESTDATA / "twopage.perf.data").read_bytes()


def build_syscall_trace(*values, **options):
    trace = TraceDat(**options)
    for ts, value in enumerate(values, 1):
        trace.add_event(ts, SYS_EXIT(ret=value))
    return trace


def build_latency_trace(version):
    trace = TraceDat(version)
    trace.latency_text = b"# tracer: irqsoff\n"
    return bytes(trace)


def test_the_summary_goes_to_standard_error(tracedb):
    result = tracedb.import_recording("pages.trace.dat")
    assert result.out == ""
    assert "pages.trace.dat" in result.err and "436" in result.err and "\r" not in result.err


def test_a_terminal_sees_progress(tracedb):
    screen, terminal = pty.openpty()
    process = tracedb.start("import", "-", stdin=-1, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    tracedb.finish(process, input=(TESTDATA / "pipe.perf.data").read_bytes())
    assert b"163" in os.read(screen, 1 << 16)
    os.close(screen)


def test_the_same_file_again_changes_nothing(tracedb):
    tracedb.import_recording(build_syscall_trace(1, 2))
    before = tracedb.db.read_bytes()
    tracedb.import_recording(build_syscall_trace(1, 2))
    assert tracedb.db.read_bytes() == before


def test_another_file_under_a_taken_name_is_refused(tracedb):
    tracedb.import_recording(build_syscall_trace(1, 2))
    stat = os.stat(tracedb.dir / "trace.dat")
    os.utime(tracedb.write_file("trace.dat", build_syscall_trace(1, 3)), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    message = tracedb.run("import", "trace.dat", status=1).err
    assert "--replace" in message and "--name" in message
    assert tracedb.query_column("SELECT ret FROM sys_exit") == [1, 2]
    tracedb.run("import", "--name", "second", "trace.dat")
    tracedb.import_recording(build_syscall_trace(4), "--replace")
    assert sorted(tracedb.query_rows("SELECT common_trace, ret FROM sys_exit")) == [("second", 1), ("second", 3), ("trace.dat", 4)]


def test_two_files_with_one_base_name_do_not_replace_each_other(tracedb):
    paths = tracedb.write_file("a/trace.dat", build_syscall_trace(1)), tracedb.write_file("b/trace.dat", build_syscall_trace(2))
    result = tracedb.run("import", "--replace", *paths, status=None)
    assert "--name" in result.err if result.status else sorted(tracedb.query_column("SELECT ret FROM sys_exit")) == [1, 2]


def test_several_files_are_one_transaction(tracedb):
    tracedb.import_recording(build_syscall_trace(1))
    tracedb.run("import", TESTDATA / "pages.perf.data", tracedb.write_file("junk", "junk" * 99), status=1)
    assert tracedb.query_column("SELECT name FROM traces") == ["trace.dat"]


@pytest.mark.parametrize("arguments", [(), ("--name", "one", "a", "b"), ("--no-such-option", "a")])
def test_wrong_usage(tracedb, arguments):
    tracedb.run("import", *arguments, status=2)
    assert not tracedb.db.exists()


@pytest.mark.parametrize("content, words", [
    (b"", ["empty"]),
    (read_reference_output(TESTDATA / "pages.perf.data").encode(), ["perf script", "perf.data"]),
    (read_reference_output(TESTDATA / "pages.trace.dat").encode(), ["trace-cmd report", "trace.dat"]),
    (build_latency_trace(6), ["latency"]), (build_latency_trace(7), ["latency"]), (bytes(TraceDat(version=8)), ["version"]),
    ((TESTDATA / "symfs/opt/w/pages").read_bytes(), ["ELF"]), (b"SQLite format 3\0" + bytes(4080), ["database"])],
    ids=["empty", "script", "report", "latency6", "latency7", "future", "elf", "database"])
def test_an_unsupported_format_is_identified(tracedb, content, words):
    message = tracedb.import_recording(content, name="input", status=1).err
    assert all(word in message for word in ["input", *words])
    assert os.listdir(tracedb.dir) == ["input"]


@pytest.mark.parametrize("path", ["missing", "."])
def test_a_path_without_a_recording(tracedb, path):
    assert path in tracedb.run("import", path, status=1).err
    assert not os.listdir(tracedb.dir)


def test_a_recording_without_events_is_a_trace(tracedb):
    tracedb.import_recording(TraceDat())
    assert tracedb.query_rows("SELECT name, first_ts FROM traces") == [("trace.dat", None)]
    tracedb.run("info")


def test_info_lists_contents_and_problems(tracedb):
    tracedb.import_recording("lost.perf.data")
    result = tracedb.run("info")
    assert all(word in result.out for word in ("lost.perf.data", "sys_enter", "621", "x86_64", "lost-events"))
    assert "lost.perf.data" in tracedb.run("info", "lost.perf.dat", status=1).err


def test_an_index_serves_the_views_column(tracedb):
    tracedb.import_recording("sched-together.trace.dat")
    query = "SELECT * FROM sched_switch WHERE next_pid = 15 ORDER BY common_id"
    before = tracedb.query_rows(query)
    for _ in range(2):
        tracedb.run("index", "sched_switch", "next_pid")
    assert any("INDEX" in step and "=?" in step for *_, step in tracedb.query_rows("EXPLAIN QUERY PLAN " + query))
    assert before and tracedb.query_rows(query) == before
    assert "next_pid" in tracedb.run("index", "sched_switch", "next_pdi", status=1).err
    assert "sched_switch" in tracedb.run("index", "sched_swich", "next_pid", status=1).err


def test_remove_takes_one_trace_and_leaves_the_others_as_they_were(tracedb):
    names = "pages.perf.data", "graph-sleep.trace.dat", "twopage-stacks.trace.dat"
    views = "traces event_types events samples calls stacks stack_frames kallsyms threads mappings problems".split()
    tracedb.import_recording(names[0], *SYMBOLS)
    before = {view: tracedb.query_rows(f"SELECT * FROM {view}") for view in views}
    for name in names[1:]:
        tracedb.import_recording(name)
    for name in names[1:]:
        tracedb.run("remove", name)
    assert {view: tracedb.query_rows(f"SELECT * FROM {view}") for view in views} == before
    tracedb.run("remove", names[1], status=1)
    tracedb.run("remove", names[0])
    assert not any(tracedb.query_rows(f"SELECT * FROM {view}") for view in views)


def test_a_users_own_tables_and_views_survive(tracedb):
    tracedb.import_recording("markers.trace.dat")
    with tracedb.connect() as db:
        db.executescript("CREATE TABLE sys_exit(mine); INSERT INTO sys_exit VALUES (7); CREATE VIEW n AS SELECT count(*) FROM events")
    tracedb.import_recording(build_syscall_trace(1))
    tracedb.run("remove", "markers.trace.dat")
    assert tracedb.query_rows("SELECT * FROM sys_exit, n") == [(7, 1)]
    assert tracedb.query_column("SELECT view FROM event_types") == ["raw_syscalls__sys_exit"]


@pytest.mark.parametrize("first, second", [(("--cpu", 0), ()), ((), ("--cpu", 0)), (("--cpu", 0), ("--cpu", 1))])
def test_another_slice_is_not_the_same_import(tracedb, first, second):
    tracedb.import_recording("pages.trace.dat", *first)
    assert "--replace" in tracedb.import_recording("pages.trace.dat", *second, status=1).err


@pytest.mark.parametrize("command", [("report",), ("info",), ("query", "SELECT 1")], ids=lambda command: command[0])
def test_a_recording_that_was_overwritten_is_reported(tracedb, command):
    tracedb.write_file("perf.data", (TESTDATA / "locks-fp.perf.data").read_bytes())
    assert "tracedb import perf.data" in tracedb.run(*command, status=1).err
    tracedb.run("import", "perf.data")
    tracedb.run("import", "-d", "named.db", "--name", "before", "perf.data")
    assert "changed" not in tracedb.run(*command).err
    tracedb.write_file("perf.data", (TESTDATA / "locks-nofp.perf.data").read_bytes())
    assert "perf.data has changed" in tracedb.run(*command).err
    assert "changed" not in tracedb.run(*command, "-d", "named.db").err
