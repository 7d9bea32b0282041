"""Upgrading a database of an older format version."""
import os
import shutil
import subprocess
from collections import Counter

import pytest
import zstandard

from harness import PROGRAM, TESTDATA, is_sanitized

FIXTURE_RECORDINGS = ["pages.perf.data", "pages.trace.dat", "sched-together.trace.dat", "graph-sleep.trace.dat"]
# For a view that has gained rows, the condition that CHANGELOG.md gives for the rows of version 1.
RELEASED_ROW_CONDITIONS = {"sched_slices": "NOT truncated"}


@pytest.fixture
def version_1(tracedb):
    with zstandard.open(TESTDATA / "version-1.db.zst") as stream:
        tracedb.db.write_bytes(stream.read())
    assert tracedb.query_value("PRAGMA user_version") == 1
    return tracedb


def read_schema(tracedb):
    """The columns of each table, index and view. The _rows_N tables depend on the recordings, and are excluded."""
    objects = tracedb.query_rows("SELECT type, name FROM sqlite_schema WHERE tbl_name NOT GLOB '_rows_*'")
    queries = {"table": "SELECT * FROM pragma_table_xinfo(?)", "index": "SELECT * FROM pragma_index_xinfo(?)",
               "view": "SELECT name FROM pragma_table_info(?)"}
    return {name: tracedb.query_rows(queries[object_type], name) for object_type, name in objects}


def test_an_upgraded_database_has_the_schema_of_a_new_one(version_1):
    version_1.run("info")
    upgraded_schema, upgraded_version = read_schema(version_1), version_1.query_value("PRAGMA user_version")
    version_1.db.unlink()
    version_1.run("import", *(TESTDATA / name for name in FIXTURE_RECORDINGS))
    assert upgraded_version == version_1.query_value("PRAGMA user_version") > 1
    assert upgraded_schema == read_schema(version_1)


def read_views(tracedb):
    """The column names and the rows of each public view."""
    with tracedb.connect() as db:
        views = {}
        for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'").fetchall():
            cursor = db.execute(f'SELECT * FROM "{name}"')
            views[name] = [column[0] for column in cursor.description], Counter(cursor)
        return views


def test_an_upgrade_keeps_every_row_of_every_view(version_1):
    released_views = read_views(version_1)
    assert all(released_views[name][1] for name in ("events", "samples", "calls", "faults", "sched_slices", "stack_frames"))
    messages = version_1.run("query", "SELECT 1").err
    assert "upgraded from format version 1" in messages and "view" not in messages
    for name, (columns, expected_rows) in released_views.items():
        column_list = ", ".join(f'v."{column}"' for column in columns)
        condition = RELEASED_ROW_CONDITIONS.get(name, "true")
        assert Counter(version_1.query_rows(f'SELECT {column_list} FROM "{name}" v WHERE {condition}')) == expected_rows, name
    assert "upgraded" not in version_1.run("info").err


def test_an_upgrade_derives_the_thread_states_of_an_import(version_1):
    query = "SELECT trace, ts, dur, cpu, tid, comm, state, truncated, waker_tid, waker_context FROM thread_states"
    version_1.run("info")
    upgraded_rows = Counter(version_1.query_rows(query))
    version_1.db.unlink()
    version_1.run("import", *(TESTDATA / name for name in FIXTURE_RECORDINGS))
    assert upgraded_rows and upgraded_rows == Counter(version_1.query_rows(query))


@pytest.mark.parametrize("command", [("report", "pages.perf.data"), ("import", TESTDATA / "twopage.trace.dat"),
                                     ("remove", "pages.perf.data"), ("index", "events", "tid")], ids=lambda command: command[0])
def test_each_command_upgrades_the_database(version_1, command):
    assert "upgraded from format version 1" in version_1.run(*command).err
    assert version_1.query_value("PRAGMA user_version") > 1


def test_concurrent_commands_upgrade_once(version_1):
    results = [version_1.finish(process) for process in [version_1.start("info") for _ in range(4)]]
    assert sum("upgraded" in result.err for result in results) == 1


@pytest.mark.parametrize("file_mode, directory_mode", [(0o444, 0o755), (0o644, 0o555)])
def test_a_read_only_database_is_upgraded_in_a_temporary_copy(version_1, file_mode, directory_mode):
    if os.geteuid() == 0:
        version_1.prefix = ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"]
    original_bytes, event_count = version_1.db.read_bytes(), version_1.query_value("SELECT count(*) FROM events")
    version_1.db.chmod(file_mode)
    version_1.dir.chmod(directory_mode)
    try:
        result = version_1.run("query", "--format", "csv", "SELECT count(*), user_version > 1 FROM events, pragma_user_version()")
        assert result.out.splitlines()[1] == f"{event_count},1" and "temporary copy" in result.err
        assert version_1.run("report", "pages.perf.data").out
        assert "read-only" in version_1.run("query", "--write", "CREATE TABLE notes (text)", status=1).err
    finally:
        version_1.dir.chmod(0o755)
    assert version_1.db.read_bytes() == original_bytes
    assert os.listdir(version_1.dir) == ["trace.db"] and not os.listdir(version_1.tmp)


def test_an_upgrade_keeps_user_objects(version_1):
    with version_1.connect() as db:
        db.executescript("""
            CREATE TABLE spans (note); INSERT INTO spans VALUES ('kept');
            CREATE VIEW thread_states AS SELECT note FROM spans;
            CREATE VIEW invalid_view AS SELECT * FROM missing_table;
            CREATE INDEX by_comm ON _threads (comm);
            CREATE TRIGGER on_insert INSTEAD OF INSERT ON threads BEGIN INSERT INTO spans VALUES (new.comm); END""")
    query = "SELECT sql FROM sqlite_schema WHERE name IN ('spans', 'thread_states', 'invalid_view', 'by_comm', 'on_insert') ORDER BY name"
    definitions = version_1.query_column(query)
    version_1.run("info")
    assert version_1.query_column(query) == definitions
    assert version_1.query_column("SELECT * FROM thread_states") == ["kept"]


@pytest.mark.parametrize("view", ["stacks", "events", "faults", "syscalls", "sched__sched_waking", "sched_waking"])
def test_an_upgrade_keeps_a_redefined_view(version_1, view):
    definition = version_1.query_value("SELECT sql FROM sqlite_schema WHERE name = ?", view) + " LIMIT 1"
    with version_1.connect() as db:
        db.executescript(f"DROP VIEW {view}; {definition}")
    assert f"the view {view} was redefined" in version_1.run("info").err
    assert version_1.query_value("SELECT sql FROM sqlite_schema WHERE name = ?", view) == definition


def test_a_user_table_with_a_new_private_name_is_renamed(version_1):
    with version_1.connect() as db:
        db.executescript("CREATE TABLE _removed_ranges (note); INSERT INTO _removed_ranges VALUES ('kept')")
    assert "user_removed_ranges" in version_1.run("info").err
    assert version_1.query_column("SELECT * FROM user_removed_ranges") == ["kept"]


def test_the_extension_asks_for_an_upgrade(version_1):
    extension = PROGRAM.with_name("tracedb.so")
    if not extension.exists() or is_sanitized() or not shutil.which("sqlite3"):
        pytest.skip("needs sqlite3, and the extension built without a sanitizer")
    command = ["sqlite3", "-bail", version_1.db, f".load {extension}", "SELECT addr_hex(255)"]
    assert "run 'tracedb info'" in subprocess.run(command, capture_output=True, text=True).stderr
    version_1.run("info")
    assert subprocess.run(command, capture_output=True, text=True).stdout == "0xff\n"
