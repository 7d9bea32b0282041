"""The user's tables, views, indexes and triggers in a database, and the ids that they refer to."""
import os
import subprocess

import pytest

from harness import TESTDATA
from writers import PerfData

SCHED_RECORDING = "sched-together.trace.dat"


def run_script(tracedb, sql):
    with tracedb.connect() as db:
        db.executescript(sql)


def get_definition(tracedb, name):
    return tracedb.query_value("SELECT sql FROM sqlite_schema WHERE name = ?", name)


@pytest.mark.parametrize("view", ["sched_waking", "sched__sched_waking", "events", "problems", "faults"])
def test_a_redefined_view_is_kept_and_reported(tracedb, view):
    tracedb.import_recording(SCHED_RECORDING)
    definition = f"CREATE VIEW {view} AS SELECT 1 AS user_column"
    run_script(tracedb, f"DROP VIEW {view}; {definition}")
    assert f"the view {view} was redefined" in tracedb.import_recording("twopage.trace.dat").err
    assert tracedb.run("sched", SCHED_RECORDING).out and tracedb.run("faults", "twopage.trace.dat").out
    tracedb.run("remove", SCHED_RECORDING)
    assert get_definition(tracedb, view) == definition


def test_a_built_in_view_gets_a_prefix_while_a_user_table_has_its_name(tracedb):
    tracedb.import_recording("twopage.perf.data")
    run_script(tracedb, "DROP VIEW samples; CREATE TABLE Samples (note); INSERT INTO samples VALUES ('kept')")
    assert "tracedb_samples" in tracedb.import_recording("twopage.trace.dat").err
    assert tracedb.query_column("SELECT * FROM samples") == ["kept"]
    assert tracedb.query_value("SELECT count(*) FROM tracedb_samples") == 4
    assert tracedb.query_rows("SELECT * FROM branches") == []  # it reads the built-in `samples`
    run_script(tracedb, "DROP TABLE samples")
    tracedb.run("remove", "twopage.trace.dat")
    assert tracedb.query_value("SELECT count(*) FROM samples") == 4


def test_a_user_table_with_the_next_private_name_is_skipped(tracedb):
    tracedb.import_recording("twopage.perf.data")
    name = f"_rows_{tracedb.query_value('SELECT max(id) + 1 FROM _tables')}"
    run_script(tracedb, f"CREATE TABLE {name} (note); INSERT INTO {name} VALUES ('kept')")
    tracedb.import_recording("twopage.trace.dat")
    assert tracedb.query_value("SELECT count(*) FROM events") == 4 + 3
    tracedb.run("remove", "twopage.trace.dat")
    assert tracedb.query_column(f"SELECT * FROM {name}") == ["kept"]


@pytest.mark.parametrize("table", ["_problems", "_thread_states"])
def test_a_private_table_replaced_by_a_view_is_named(tracedb, table):
    tracedb.import_recording("twopage.perf.data")
    run_script(tracedb, f"DROP TABLE {table}; CREATE VIEW {table} AS SELECT 1")
    assert table in tracedb.import_recording("twopage.trace.dat", status=1).err


def test_a_view_that_becomes_invalid_is_reported(tracedb):
    tracedb.run("import", TESTDATA / SCHED_RECORDING, TESTDATA / "twopage.trace.dat")
    run_script(tracedb, "CREATE VIEW my_switches AS SELECT * FROM sched_switch;"
                        "CREATE VIEW my_texts AS SELECT event_text(id) FROM events")
    messages = tracedb.run("remove", SCHED_RECORDING).err
    assert "my_switches" in messages and "my_texts" not in messages
    result = tracedb.run("query", ".schema")
    assert "my_switches" in result.err and "my_texts" in result.out and "page_fault_user" in result.out
    assert "my_switches" in tracedb.run("query", ".schema my_switches", status=1).err


def test_a_trigger_on_a_regenerated_view_is_kept(tracedb):
    tracedb.import_recording("twopage.perf.data")
    definition = "CREATE TRIGGER on_delete INSTEAD OF DELETE ON events BEGIN SELECT 1; END"
    run_script(tracedb, definition)
    tracedb.import_recording("twopage.trace.dat")
    assert get_definition(tracedb, "on_delete") == definition


def test_an_index_that_is_dropped_with_its_table_is_reported(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    definition = "CREATE INDEX by_tid ON _rows_1 (tid)"
    run_script(tracedb, definition)
    assert definition in tracedb.run("remove", "twopage.trace.dat").err


def test_a_unique_index_that_fails_an_import_is_named(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    run_script(tracedb, "CREATE UNIQUE INDEX one_per_tid ON _threads (tid)")
    assert "one_per_tid" in tracedb.import_recording("twopage.trace.dat", name="second", status=1).err


@pytest.mark.parametrize("replace", [False, True], ids=["remove", "replace"])
def test_ids_are_not_reused(tracedb, replace):
    def read_ids():
        return {view: set(tracedb.query_column(f"SELECT id FROM {view}")) for view in ("events", "stacks", "threads")}

    tracedb.import_recording("locks-fp.perf.data")
    old_ids = read_ids()
    if not replace:
        tracedb.run("remove", "locks-fp.perf.data")
    tracedb.import_recording("locks-fp.perf.data", "--replace")
    for view, ids in read_ids().items():
        assert len(ids) == len(old_ids[view]) > 0 and not ids & old_ids[view], view


@pytest.mark.parametrize("replace", [False, True], ids=["deleted", "replaced"])
@pytest.mark.parametrize("is_new", [False, True], ids=["existing", "new"])
def test_an_import_fails_if_its_database_is_unlinked(tracedb, is_new, replace):
    if not is_new:
        tracedb.import_recording("twopage.trace.dat")
    tracedb.import_recording("kprobe.trace.dat", "-d", "other.db")
    other_bytes = (tracedb.dir / "other.db").read_bytes()
    perf = PerfData("pipe")
    event = perf.add_event()
    for ts in range(1, 6000):  # more than the pipe's capacity, so the import has begun when write() returns
        perf.add_sample(event, ts)
    process = tracedb.start("import", "-", stdin=subprocess.PIPE)
    process.stdin.write(bytes(perf))
    process.stdin.flush()
    if replace:
        os.replace(tracedb.dir / "other.db", tracedb.db)
    else:
        tracedb.db.unlink()
    assert "deleted or replaced" in tracedb.finish(process, status=1).err
    assert tracedb.db.read_bytes() == other_bytes if replace else not tracedb.db.exists()
