"""`tracedb query`: SQL sources, error messages, units and write permissions."""
import os
import shutil
import sqlite3
import statistics

import pytest

from harness import SYMBOLS, TESTDATA


@pytest.fixture(scope="module")
def db(module_tracedb):
    for recording in ("twopage.perf.data", "graph-sleep.trace.dat"):
        module_tracedb.import_recording(recording)
    return module_tracedb


@pytest.fixture
def db_copy(db, tracedb):
    shutil.copy(db.db, tracedb.db)
    return tracedb


def query_single_row(db, sql, *arguments):
    (only,) = db.run_json("query", sql, *arguments)
    return list(only.values())


def test_statements_run_in_order_until_one_fails(db):
    result = db.run("query", "--format=csv", "SELECT 1 AS a;; SELECT ';' AS b; SELECT c; SELECT 4", status=1)
    assert result.out == 'a\n1\n\nb\n";"\n'


def test_sources_of_sql(db):
    db.write_file("view.sql", "CREATE TEMP VIEW v AS SELECT 1 AS a")
    assert query_single_row(db, "SELECT a FROM v", "-f", "view.sql") == [1]
    assert query_single_row(db, "-- a = comment\nSELECT 1") == [1]
    assert db.run_json("query", input="SELECT 1 AS a") == db.run_json("query", "-", input="SELECT 1 AS a") == [{"a": 1}]
    assert "no SQL" in db.run("query", status=2).err
    assert "with -f" in db.run("query", "view.sql", status=2).err
    assert "absent.sql: No such file" in db.run("query", "-f", "absent.sql", status=1).err
    assert "not SQL text" in db.run("query", "-f", TESTDATA / "twopage.perf.data", status=1).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_file_as_editors_save_it(db, encoding, newline):
    sql = "-- why\n\n.timer off\n/* what */ SELECT 'é\nb' AS a; -- done\n\n".replace("\n", newline)
    assert db.run_json("query", "-f", db.write_file("saved.sql", sql.encode(encoding))) == [{"a": "é\nb"}]


def test_parameters(db):
    values = {"12": 12, "-1.5": -1.5, "0xffffffffffffffff": -1, "007": "007", "'12'": "12", "": "", "a'=b": "a'=b"}
    for given, expected in values.items():
        assert query_single_row(db, "SELECT :v AS a, @v AS b, $v AS c", "--param", f"v={given}") == [expected] * 3
    assert query_single_row(db, "SELECT ? AS a, ? AS b", "-p1=5", "-p", "2=6") == [5, 6]
    assert "--param comm=VALUE; did you mean 'com'?" in db.run("query", "SELECT :comm", "-pcom=1", status=1).err
    assert "NAME=VALUE" in db.run("query", "SELECT 1", "-p", "comm", status=2).err


@pytest.mark.parametrize("sql, position, advice", [
    ("SELECT * FROM smaples", "smaples", "did you mean 'samples'?"),
    ("SELECT s.symbl FROM samples s", "s.symbl", "did you mean 'symbol'?"),
    ("SELECT ts FROM sched_switch", "ts", "did you mean 'common_ts'?"),
    ("SELECT 'é',\tmeidan(dur) FROM calls", "meidan", "did you mean 'median'?"),
    ('SELECT 1 FROM calls WHERE comm = "sh"', '"sh"', "single quotes"),
    ("SELECT 1 FROM calls WHERE comm = ‘sh’", "‘sh’", "curly quotes"),
    ("SELECT 1;\nSELECT * FORM calls", "FORM", "line 2: "),
    ("SELECT " + "1, " * 200 + "oops" + ", 1" * 200, "oops", "no such column"),
    (".tabels", ".tabels", "did you mean '.tables'?"),
])
def test_error_points_and_suggests(db, sql, position, advice):
    if sqlite3.sqlite_version_info < (3, 38):
        pytest.skip("SQLite reports no positions")
    message, line, mark = db.run("query", sql, status=1).err.splitlines()
    assert advice in message and line[mark.index("^"):].startswith(position) and len(line) < 140


def test_error_is_safe_for_a_terminal(db):
    error = db.run("query", "SELECT [\x1b[2J]", status=1).err
    assert "\x1b" not in error and r"\x1b[2J" in error


@pytest.mark.parametrize("sql, shown", [
    ("SELECT max(dur) FROM calls", "duration"),
    ("SELECT sum(c.self) total FROM calls AS c", "duration"),
    ("SELECT sum(dur) AS dur FROM calls", "duration"),
    ("SELECT percentile(dur, 99) AS \"p 99\" FROM calls", "duration"),
    ("SELECT max(ts) - min(ts) AS span FROM events", "duration"),
    ("WITH g AS (SELECT ts - lag(ts) OVER (ORDER BY id) AS gap FROM calls) SELECT max(gap) FROM g", "duration"),
    ("SELECT ts FROM events LIMIT 1", "timestamp"),
    ("SELECT max(ts + dur) FROM calls", "timestamp"),
    ("SELECT min(common_ts) FROM sched_switch", "timestamp"),
    ("SELECT ip FROM samples LIMIT 1", "address"),
    ("SELECT max(address) AS top FROM samples", "address"),
    ("SELECT ip & ~0xfff AS page FROM samples LIMIT 1", "address"),
    ("SELECT addr_page(4097)", "address"),
    ("SELECT count(dur) FROM calls", "plain"),
    ("SELECT count(*) AS dur FROM calls", "plain"),
    ("SELECT max(dur) / 1000 AS dur FROM calls", "plain"),
    ("SELECT max(dur) > min(dur) FROM calls", "plain"),
    ("SELECT max(dur) FROM (SELECT dur / 1000 dur FROM calls)", "plain"),
    ("WITH c(dur) AS (SELECT dur / 1000 FROM calls) SELECT max(dur) FROM c", "plain"),
    ("CREATE TEMP VIEW v AS SELECT dur / 1000 AS dur FROM calls; SELECT max(dur) FROM v", "plain"),
    ("SELECT max(dur) FROM calls UNION ALL SELECT count(*) FROM calls", "plain"),
    ("SELECT max(address) - min(address) FROM samples", "plain"),
    ("SELECT 5 AS ts", "plain"),
])
def test_units_follow_expressions(db, sql, shown):
    cell = db.run("query", sql).out.splitlines()[-1].strip()
    kinds = {"duration": cell.endswith("s"), "address": cell.startswith("0x"), "plain": cell.lstrip("-").isdigit(),
             "timestamp": cell[-10:-9] == "."}
    assert kinds[shown], cell


def test_ticks_are_not_shown_as_seconds(tracedb):
    tracedb.import_recording("counter-clock.trace.dat")
    assert tracedb.run("query", "SELECT min(ts) FROM events").out.split()[1].isdigit()


def test_tables_and_schema_explain(db):
    views = {view["view"]: view["meaning"] for view in db.run_json("query", ".tables")}
    assert views["samples"] and "sched_switch" in views
    assert set(views) == set(db.query_column("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'"))
    columns = db.run_json("query", ".schema calls")
    assert [column["column"] for column in columns] == db.query_column("SELECT name FROM pragma_table_info('calls')")
    assert all(column["meaning"] for column in columns)
    assert "did you mean 'calls'" in db.run("query", ".schema cals", status=1).err


def test_recordings_in_place_of_a_database(tracedb):
    inputs = ("-i", TESTDATA / "sched-together.perf.data", "-i", TESTDATA / "sched-together.trace.dat", *SYMBOLS)
    counts = tracedb.run_json("query", *inputs, "SELECT count(*) AS n FROM sched_switch GROUP BY common_trace ORDER BY 1")
    assert counts == [{"n": 165}, {"n": 761}]
    assert not os.listdir(tracedb.dir) and not os.listdir(tracedb.tmp)


@pytest.mark.parametrize("sql", [
    "DELETE FROM {table}", "DROP TABLE {table}", "ALTER TABLE {table} ADD x", "DROP VIEW events", "CREATE TABLE mine(a)",
    "CREATE VIEW mine AS SELECT 1", "PRAGMA user_version = 9", "PRAGMA journal_mode = wal", "ANALYZE", "VACUUM",
    "VACUUM INTO 'other.db'", "PRAGMA writable_schema = 1", "ATTACH 'trace.db' AS again; DELETE FROM again.{table}",
    "CREATE TEMP TABLE t(a); CREATE TEMP TRIGGER r AFTER INSERT ON t BEGIN DELETE FROM {table}; END; INSERT INTO t VALUES (1)",
])
def test_changes_need_write(db_copy, sql):
    table = db_copy.query_column("SELECT name FROM sqlite_schema WHERE type = 'table'")[0]
    before = db_copy.db.read_bytes()
    assert "--write" in db_copy.run("query", sql.format(table=table), status=1).err
    assert db_copy.db.read_bytes() == before and os.listdir(db_copy.dir) == ["trace.db"]


def test_write(db_copy):
    db_copy.run("query", "--write", "CREATE TABLE notes(a); INSERT INTO notes VALUES (1)")
    assert "COMMIT" in db_copy.run("query", "--write", "BEGIN; INSERT INTO notes VALUES (2)", status=1).err
    assert db_copy.query_column("SELECT a FROM notes") == [1]


def test_temporary_objects_work_in_a_read_only_database(db_copy):
    db_copy.db.chmod(0o444)
    db_copy.dir.chmod(0o555)
    sql = """CREATE TEMP TABLE t AS SELECT value FROM json_each('[1, 2]'); CREATE INDEX i ON t(value);
             ALTER TABLE t ADD b; UPDATE t SET b = 3; DELETE FROM t WHERE value = 1; ANALYZE temp;
             CREATE TEMP VIEW v AS SELECT * FROM t; SELECT *, (SELECT count(*) FROM traces) FROM v; DROP VIEW v"""
    assert query_single_row(db_copy, sql) == [2, 3, 2]


@pytest.mark.parametrize("call", ["load_extension('./evil')", "writefile('made', 'x')", "fts3_tokenizer('simple')"])
def test_view_in_an_untrusted_database_cannot_act(db_copy, call):
    db_copy.query_rows(f"CREATE VIEW trap AS SELECT {call}")
    error = db_copy.run("query", "--write", "SELECT * FROM trap", status=1).err
    assert ("unsafe use" in error or "no such function" in error) and os.listdir(db_copy.dir) == ["trace.db"]


def test_statistics_agree_with_python(db):
    values = db.query_column("SELECT dur FROM calls WHERE dur NOTNULL")
    cuts = statistics.quantiles(values, n=100, method="inclusive")
    sql = "SELECT percentile(dur, 0), percentile(dur, 37), percentile(dur, 100), median(dur), stddev(dur) FROM calls"
    assert query_single_row(db, sql) == pytest.approx([min(values), cuts[36], max(values), cuts[49], statistics.stdev(values)])
    assert query_single_row(db, "SELECT median(NULL), stddev(1), percentile(7, 99.9)") == [None, None, 7]


def test_statistics_keep_the_nanoseconds_of_a_wall_clock(db):
    values = [1_700_000_000_000_000_000 + n for n in (1, 3, 7, 9)]
    sql = f"SELECT percentile(value, 0), median(value), stddev(value) FROM json_each('{values}')"
    assert query_single_row(db, sql) == [values[0], values[0] + 4, pytest.approx(statistics.stdev([1, 3, 7, 9]))]


@pytest.mark.parametrize("expression, expected", [
    ("log2_bucket(0)", 0), ("log2_bucket(1023)", 512), ("log2_bucket(1024)", 1024), ("log2_bucket(-1)", None),
    ("addr_hex(-1)", "0xffffffffffffffff"), ("addr_hex(NULL)", None), ("addr('ffffffff81000000')", "0xffffffff81000000"),
    ("addr('0x1F')", "0x1f"), ("addr('main')", None), ("addr('0x')", None), ("addr('10000000000000000')", None),
    ("addr_cmp(0xffffffff81000000, 0x400000)", 1), ("addr_in(-2, 1, -1)", 1), ("addr_in(-1, 1, -1)", 0),
    ("addr_order(-1) > addr_order(1)", 1), ("addr_page(-1)", "0xfffffffffffff000"), ("addr_page(0x3fffff, 1 << 21)", "0x200000"),
])
def test_scalar_functions(db, expression, expected):
    assert query_single_row(db, f"SELECT {expression}") == [expected]


@pytest.mark.parametrize("expression", ["percentile(1, 101)", "percentile(1, NULL)", "median('a')", "addr_page(1, 3)",
                                        "addr_cmp('0x10', 1)"])
def test_functions_refuse_what_they_would_misread(db, expression):
    assert not db.run("query", f"SELECT {expression}", status=1).out


def test_every_view_can_be_read_and_every_column_is_explained(tracedb):
    tracedb.import_recording("switches.perf.data")
    tracedb.import_recording("graph-sleep.trace.dat")
    tracedb.import_recording("twopage.trace.dat")
    views = tracedb.run_json("query", ".tables")
    tracedb.run("query", "".join(f"SELECT * FROM {view['view']} LIMIT 1;" for view in views))
    columns = tracedb.run_json("query", ".schema")
    assert [entry for entry in views + columns if not entry["meaning"]] == []
    assert {"view": "sched_switch", "column": "prev_comm", "unit": None,
            "meaning": "the kernel's field: char prev_comm[16]"} in columns


def test_one_line_names_the_incomplete_traces(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    assert not tracedb.run("query", "SELECT count(*) FROM events").err
    tracedb.import_recording("overrun.trace.dat")
    (line,) = tracedb.run("query", "SELECT count(*) FROM events; SELECT 1").err.splitlines()
    assert "overrun.trace.dat is incomplete: lost-events (303,017), gaps (2)" in line  # trace-cmd report --stat
    tracedb.import_recording((TESTDATA / "pages.perf.data").read_bytes()[:-9000], name="cut")
    (line,) = tracedb.run("query", "SELECT count(*) FROM events").err.splitlines()
    assert "overrun.trace.dat" in line and "cut" in line and "twopage" not in line
