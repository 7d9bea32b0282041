"""One database used by several processes or users."""
import os

from harness import TESTDATA


def test_a_waiting_import_does_not_block_readers(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    with tracedb.connect() as paused_reader:
        paused_reader.execute("BEGIN")
        paused_reader.execute("SELECT * FROM traces").fetchall()
        process = tracedb.start("import", TESTDATA / "kprobe.trace.dat", bufsize=0)
        assert b"waiting" in process.stderr.readline()
        assert tracedb.run_json("query", "SELECT name FROM traces", timeout=30) == [{"name": "twopage.trace.dat"}]
    tracedb.finish(process)
    assert tracedb.query_value("SELECT count(*) FROM traces") == 2


def test_a_waiting_query_does_not_block_readers(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    with tracedb.connect() as paused_reader:
        paused_reader.execute("BEGIN")
        paused_reader.execute("SELECT * FROM traces").fetchall()
        process = tracedb.start("query", "--write", "CREATE TABLE notes AS SELECT 1 AS a", bufsize=0)
        assert b"waiting" in process.stderr.readline()
        assert tracedb.run_json("query", "SELECT name FROM traces", timeout=30) == [{"name": "twopage.trace.dat"}]
    tracedb.finish(process)
    assert tracedb.query_column("SELECT a FROM notes") == [1]


def test_wal_mode_in_a_read_only_directory_is_explained(tracedb):
    if os.geteuid() == 0:
        tracedb.prefix = ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"]
    tracedb.import_recording("twopage.trace.dat")
    tracedb.query_rows("PRAGMA journal_mode = WAL")
    tracedb.dir.chmod(0o555)
    try:
        assert "WAL mode" in tracedb.run("info", status=1).err
    finally:
        tracedb.dir.chmod(0o755)
