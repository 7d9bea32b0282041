"""Database permissions and locking, and rejection of files that are not tracedb databases."""
import os
import sqlite3
import stat
import struct
import subprocess

import pytest

from harness import TESTDATA

WRITING = [("import", TESTDATA / "kprobe.trace.dat"), ("remove", "x"), ("index", "events", "tid"), ("query", "--write", "CREATE TABLE t(a)")]


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("existing", [False, True])
def test_imports_at_once_all_succeed(tracedb, existing):
    names = ["all-events.trace.dat", "pages.perf.data", "sched-together.trace.dat", "sched-together.perf.data"]
    for _ in range(3):
        tracedb.db.unlink(missing_ok=True)
        if existing:
            tracedb.import_recording("twopage.trace.dat")
        for process in [tracedb.start("import", TESTDATA / name) for name in names]:
            tracedb.finish(process)
        assert tracedb.query_value("SELECT count(DISTINCT id) FROM events") == 6162 + 430 + 1519 + 328 + 3 * existing


def test_an_import_that_fails_preserves_concurrent_imports(tracedb):
    broken = tracedb.write_file("broken", (TESTDATA / "all-events.trace.dat").read_bytes()[:-6000])
    for _ in range(10):
        tracedb.db.unlink(missing_ok=True)
        failing = tracedb.start("import", "--strict", TESTDATA / "pages.perf.data", broken)
        tracedb.import_recording("twopage.trace.dat")
        tracedb.finish(failing, status=1)
        assert tracedb.query_column("SELECT name FROM traces") == ["twopage.trace.dat"]


def test_an_import_says_that_it_is_waiting(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    with tracedb.connect() as db:
        db.execute("BEGIN IMMEDIATE")
        process = tracedb.start("import", TESTDATA / "kprobe.trace.dat", bufsize=0)
        assert b"waiting" in process.stderr.readline()
    tracedb.finish(process)
    assert tracedb.query_value("SELECT count(*) FROM traces") == 2


@pytest.mark.parametrize("file_mode, directory_mode", [(0o444, 0o555), (0o444, 0o755), (0o644, 0o555)])
def test_a_read_only_database_can_be_queried(tracedb, file_mode, directory_mode):
    if os.geteuid() == 0:  # root ignores file modes unless CAP_DAC_OVERRIDE is dropped
        tracedb.prefix = ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"]
    tracedb.import_recording("twopage.trace.dat")
    before = tracedb.db.read_bytes()
    tracedb.db.chmod(file_mode)
    tracedb.dir.chmod(directory_mode)
    try:
        read_only_path = tracedb.db if file_mode == 0o444 else tracedb.dir
        assert subprocess.run([*tracedb.prefix, "test", "!", "-w", read_only_path]).returncode == 0
        assert tracedb.run_json("query", "CREATE TEMP TABLE t AS SELECT * FROM events; SELECT count(*) AS n FROM t") == [{"n": 3}]
        assert "page_fault_user" in tracedb.run("info", "twopage.trace.dat").out
        refusal = tracedb.import_recording("kprobe.trace.dat", status=1).err
        assert "trace.db" in refusal and "read-only" in refusal
        assert tracedb.db.read_bytes() == before and os.listdir(tracedb.dir) == ["trace.db"]
    finally:
        tracedb.dir.chmod(0o755)


@pytest.mark.parametrize("stand_in", [
    "CREATE VIEW _KALLSYMS AS SELECT kallsyms_id, ksym('twopage.trace.dat', 1) AS module, base, lines FROM old",
    "CREATE TABLE _kallsyms (kallsyms_id, base, lines, module AS (ksym('twopage.trace.dat', 1)));"
    "INSERT INTO _kallsyms SELECT kallsyms_id, base, lines FROM old"], ids=["view", "generated column"])
def test_a_private_table_that_calls_tracedb_back_is_refused(tracedb, stand_in):
    tracedb.import_recording("twopage.trace.dat")
    with tracedb.connect() as db:
        db.create_function("ksym", 2, lambda *_: None, deterministic=True)
        db.executescript(f"CREATE TABLE old AS SELECT * FROM _kallsyms; DROP TABLE _kallsyms; {stand_in}")
    assert "_kallsyms" in tracedb.run("query", "SELECT ksym('twopage.trace.dat', 1)", status=1).err


def test_an_untrusted_trigger_does_not_run(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    tracedb.query_rows("CREATE TRIGGER trap AFTER INSERT ON _kinds BEGIN DELETE FROM _traces; END")
    tracedb.import_recording("kprobe.trace.dat")
    assert tracedb.query_value("SELECT count(*) FROM traces") == 2


@pytest.mark.parametrize("command", [("info",), ("query", "SELECT 1"), *WRITING], ids=lambda command: command[0])
def test_a_journal_that_names_another_file_is_not_rolled_back(tracedb, command):
    """By SQLite's file format, a journal may end in the name of a super-journal, which recovery deletes."""
    tracedb.import_recording("twopage.trace.dat")
    bystander = tracedb.write_file("bystander", "text")
    magic, name, page_size = bytes.fromhex("d9d505f920a163d7"), bytes(bystander), tracedb.query_value("PRAGMA page_size")
    header = magic + struct.pack(">5I", 0, 0, tracedb.query_value("PRAGMA page_count"), 512, page_size)
    pointer = struct.pack(">I", (1 << 30) // page_size + 1) + name + struct.pack(">II", len(name), sum(name)) + magic
    tracedb.write_file("trace.db-journal", header.ljust(512, b"\0") + pointer)
    result = tracedb.run(*command, status=None)
    assert bystander.exists() and result.status == 1 and "trace.db-journal" in result.err


@pytest.mark.parametrize("command", WRITING, ids=lambda command: command[0])
@pytest.mark.parametrize("victim", ["pages.perf.data", "pages.trace.dat", "kallsyms", "one byte", "database", "wal database"])
def test_another_file_given_as_the_database_is_not_changed(tracedb, command, victim):
    path = tracedb.dir / "victim"
    if victim.endswith("database"):
        db = sqlite3.connect(path)
        db.executescript(f"PRAGMA journal_mode = {'wal' if 'wal' in victim else 'delete'}; CREATE TABLE notes(text)")
        db.close()
    else:
        path.write_bytes(b"x" if victim == "one byte" else (TESTDATA / victim).read_bytes())
    before = path.read_bytes(), get_mode(path)
    assert "victim" in tracedb.run(command[0], "-d", "victim", *command[1:], status=1).err
    assert (path.read_bytes(), get_mode(path)) == before and os.listdir(tracedb.dir) == ["victim"]


@pytest.mark.parametrize("command", [("info",), ("remove", "x"), ("index", "events", "tid")], ids=lambda command: command[0])
def test_only_import_creates_a_database(tracedb, command):
    assert "trace.db" in tracedb.run(*command, status=1).err
    assert not os.listdir(tracedb.dir)


@pytest.mark.parametrize("name", ["file:x?mode=memory", ":memory:", "a b#c%20.db"])
def test_a_databases_name_is_only_a_name(tracedb, name):
    tracedb.import_recording("twopage.trace.dat", "-d", name)
    assert os.listdir(tracedb.dir) == [name]
    assert tracedb.run_json("query", "-d", name, "SELECT count(*) AS n FROM events") == [{"n": 3}]


@pytest.mark.parametrize("command", [("info",), ("query", "SELECT 1"), *WRITING], ids=lambda command: command[0])
def test_a_newer_version_is_refused(tracedb, command):
    tracedb.import_recording("twopage.trace.dat")
    assert tracedb.query_value("PRAGMA application_id")
    tracedb.query_rows(f"PRAGMA user_version = {tracedb.query_value('PRAGMA user_version') + 1}")
    before = tracedb.db.read_bytes()
    assert "newer" in tracedb.run(*command, status=1).err
    assert tracedb.db.read_bytes() == before
