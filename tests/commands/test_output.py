"""The four row formats, and output destinations."""
import csv
import io
import json
import os
import random
import resource
import signal
import struct
import sys

import pytest

from harness import TESTDATA
from terminal import run_on_terminal

COUNT = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) SELECT {} FROM n"
ENDLESS = COUNT.format(1e18, "i")


@pytest.fixture(scope="module")
def db(module_tracedb):
    module_tracedb.import_recording("twopage.perf.data")
    return module_tracedb


def make_text_literal(value):
    data = value if isinstance(value, bytes) else value.encode()
    return f"CAST(x'{data.hex()}' AS TEXT)"


def query(db, sql, format="table", *arguments):
    return db.run("query", "--format", format, *arguments, input=sql).stdout.decode()


def make_typed_query(declared, *values):
    rows = ", ".join(f"({value})" for value in values)
    return f"CREATE TEMP TABLE t(v {declared} INTEGER); INSERT INTO t VALUES {rows}; SELECT v FROM t"


def test_each_format(db):
    sql = "SELECT 1 AS n, 'a,\"b' AS t, NULL AS z, x'00ff' AS b UNION ALL SELECT -200, '', 2.5, NULL"
    assert query(db, sql).splitlines() == ['   n  t       z  b', '   1  a,"b    -  00ff', '-200        2.5  -']
    assert query(db, sql, "csv") == 'n,t,z,b\n1,"a,""b",,00ff\n-200,"",2.5,\n'
    rows = [{"n": 1, "t": 'a,"b', "z": None, "b": "00ff"}, {"n": -200, "t": "", "z": 2.5, "b": None}]
    assert json.loads(query(db, sql, "json")) == rows
    assert list(map(json.loads, query(db, sql, "jsonl").splitlines())) == rows


def test_no_rows(db):
    printed = {format: query(db, "SELECT 1 AS a WHERE 0", format) for format in ("table", "csv", "json", "jsonl")}
    assert printed == {"table": "a\n", "csv": "a\n", "json": "[]\n", "jsonl": ""}


def test_csv_keeps_a_row_of_one_null(db):
    assert list(csv.reader(io.StringIO(query(db, "SELECT NULL AS a", "csv")))) == [["a"], [""]]


def test_json_keys_are_distinct(db):
    assert db.run_json("query", "SELECT 1 AS a, 2 AS a, 3 AS a") == [{"a": 1, "a:2": 2, "a:3": 3}]


def test_numbers_read_back_exactly(db):
    rng = random.Random(1)
    numbers = [0, -1, 2**63 - 1, -2**63, 0.1, -0.5, 1 / 3, 1e15, 1e22, 1e-7, 5e-324, sys.float_info.max, 100.0]
    numbers += [struct.unpack("d", struct.pack("Q", rng.getrandbits(62)))[0] for _ in range(50)]
    numbers += [round(rng.uniform(-1e6, 1e6), rng.randrange(9)) for _ in range(200)]
    sql = "SELECT " + ", ".join(f":p{i} AS c{i}" for i in range(len(numbers)))
    settings = [f"--param=p{i}={number!r}" for i, number in enumerate(numbers)]
    assert list(map(repr, db.run_json("query", sql, *settings)[0].values())) == list(map(repr, numbers))
    assert db.run_json("query", "SELECT -9e999 AS a") == [{"a": float("-inf")}]


def test_addresses_keep_every_bit(db):
    sql = make_typed_query("ADDRESS", 0, "0xffffffff81000001")
    assert query(db, sql, "csv").split() == query(db, sql).split() == ["v", "0x0", "0xffffffff81000001"]
    assert db.run_json("query", sql) == [{"v": "0x0"}, {"v": "0xffffffff81000001"}]


def test_times_are_readable_only_in_tables(db):
    durations = {0: "0 ns", 999: "999 ns", 1000: "1.000 us", -1500: "-1.500 us", 999_999: "999.999 us",
                 1_234_500: "1.235 ms", 999_999_499: "999.999 ms", 999_999_500: "1.000 s", -2**63: "-9223372036.855 s"}
    sql = make_typed_query("DURATION", *durations)
    assert [line.strip() for line in query(db, sql).splitlines()[1:]] == list(durations.values())
    assert query(db, sql, "csv").split()[1:] == list(map(str, durations))
    assert query(db, make_typed_query("TIMESTAMP", 5, -5, 1798912345000000001)).split()[1:] == [
        "0.000000005", "-0.000000005", "1798912345.000000001"]


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", " =1", "\n=1", '="a"'])
def test_csv_text_is_never_a_formula(db, cell):
    printed = query(db, f"SELECT {make_text_literal(cell)} AS \"=h\", -1 AS n", "csv")
    assert list(csv.reader(io.StringIO(printed))) == [["'=h", "n"], ["'" + cell, "-1"]]


def test_csv_cell_stays_whole_where_semicolons_separate(db):
    assert query(db, "SELECT 'a;=1' AS a", "csv") == 'a\n"a;=1"\n'


@pytest.mark.parametrize("raw, shown", [
    (b"\x1b[2J", r"\x1b[2J"), (b"a\rb\x00\x7f", r"a\rb\x00\x7f"), ("\x9b\u202e\u2066".encode(), r"\u009b\u202e\u2066"),
    (b"\xff\xc3", r"\xff\xc3"), (b"\xed\xa0\x80", r"\xed\xa0\x80"), (b"\xc0\x9b", r"\xc0\x9b"), ("é日本".encode(), "é日本"),
])
def test_text_cannot_drive_a_terminal(db, raw, shown):
    sql = f"SELECT {make_text_literal(raw)} AS a"
    assert query(db, sql) == query(db, sql, "csv") == f"a\n{shown}\n"
    assert query(db, sql, "jsonl").rstrip("\n").isprintable()


def test_json_text_is_exact(db):
    value = "\x00\x1b\"\\\n\x9b\u202e日本😀"
    assert db.run_json("query", f"SELECT {make_text_literal(value)} AS a, {make_text_literal(bytes([97, 255]))} AS b") == [{"a": value, "b": "a\ufffd"}]


def test_wide_characters_and_points_line_up(db):
    assert query(db, "SELECT '日本' AS a, 1.5 AS b UNION ALL SELECT 'x\ny', 10.25").splitlines() == [
        "a         b", "日本   1.5", r"x\ny  10.25"]


def test_late_wide_cells_are_whole_off_a_terminal(db):
    lines = query(db, COUNT.format(3000, "iif(i = 3000, 1 << 60, i), iif(i = 3000, hex(zeroblob(200)), 'a')")).splitlines()
    assert len(lines) == 3001 and lines[-1].split() == [str(1 << 60), "0" * 400]


def test_table_fits_the_terminal(db):
    sql = f"SELECT '{'s' * 90}' AS symbol, '/{'d' * 90}/libc.so' AS dso, 1234567890123456789 AS n"
    _, row = run_on_terminal(db, "query", "--no-pager", sql, width=61, NO_COLOR="1").splitlines()
    assert row == f"{'s' * 18}…  …{'d' * 10}/libc.so  1234567890123456789"
    assert "s" * 90 in run_on_terminal(db, "query", "--no-pager", "--wide", sql, width=61)


def test_table_too_wide_for_the_terminal_has_a_line_a_value(db):
    sql = COUNT.format(2, "i << 60 AS first, i << 61 AS b")
    assert run_on_terminal(db, "query", "--no-pager", sql, width=30).splitlines() == [
        f"first  {1 << 60}", f"b      {1 << 61}", "", f"first  {2 << 60}", f"b      {2 << 61}"]


@pytest.mark.parametrize("arguments, lesser", [(("sched", TESTDATA / "sched-together.perf.data"), "max_latency_ts"),
                                               (("graph", TESTDATA / "graph-sleep.trace.dat", "--summary"), "p99")])
def test_optional_columns_are_hidden_on_a_narrow_terminal(db, arguments, lesser):
    def get_table_lines(width):
        lines = run_on_terminal(db, *arguments, "-n", 3, "--no-pager", width=width, NO_COLOR="1").splitlines()
        return [line for line in lines if not line.startswith("warning:")]

    header, *rows, last = get_table_lines(80)[:5]
    assert max(map(len, [header, *rows])) <= 80 and last.startswith("--wide adds ")
    assert lesser in last and lesser not in header and lesser in get_table_lines(200)[0]


def test_colour(db):
    assert "\x1b[1m" in run_on_terminal(db, "query", "--no-pager", "SELECT 1")
    assert "\x1b" not in run_on_terminal(db, "query", "--no-pager", "SELECT 1", NO_COLOR="1")
    assert "\x1b" not in run_on_terminal(db, "query", "SELECT 1", TERM="dumb")


def test_pager(db):
    arguments = ("query", "--format=csv", "SELECT 1 AS a")
    assert run_on_terminal(db, *arguments, PAGER="sed s/^/paged:/") == "paged:a\npaged:1\n"
    assert run_on_terminal(db, *arguments, PAGER="false", TRACEDB_PAGER="") == "a\n1\n"
    assert run_on_terminal(db, *arguments, PAGER="no-such-pager") == "a\n1\n"
    assert db.run(*arguments, env={"PAGER": "false", "TERM": "xterm"}).out == "a\n1\n"
    assert run_on_terminal(db, "query", "--format=csv", ENDLESS, PAGER="head -2") == "i\n1\n"


@pytest.mark.parametrize("format", ["table", "csv", "json", "jsonl"])
def test_rows_stream_and_a_closed_pipe_is_quiet(db, format):
    process = db.start("query", "--format", format, ENDLESS)
    assert len(process.stdout.read(1 << 20)) == 1 << 20
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("arguments", [("query", "SELECT 1"), ("--help",), ("--version",)])
def test_failed_write_fails(db, arguments):
    with open("/dev/full", "wb") as full:
        assert "No space left" in db.run(*arguments, stdout=full, status=1).err


def test_closed_output_fails(db):
    assert "standard output" in db.run("query", "SELECT 1", preexec_fn=lambda: os.close(1), status=1).err


def test_output_file_replaces_text_and_keeps_its_mode_and_links(db):
    target = db.write_file("out/a.csv", "old")
    target.chmod(0o600)
    (db.dir / "out/link").symlink_to("a.csv")
    assert query(db, "SELECT 1 AS a", "csv", "-o", "out/link") == ""
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a\n1\n", 0o600)
    assert sorted(os.listdir(target.parent)) == ["a.csv", "link"]
    assert query(db, "SELECT 1 AS a", "csv", "-o", "/dev/stdout") == "a\n1\n"


@pytest.mark.parametrize("source", ["twopage.perf.data", "twopage.trace.dat", "threads.perf.data/data.0", None])
def test_output_never_replaces_a_recording_or_a_database(db, source):
    target = db.write_file("precious", (TESTDATA / source).read_bytes()) if source else db.db
    before = target.read_bytes()
    assert "not overwritten" in db.run("query", "SELECT 1", "-o", target, status=1).err
    assert target.read_bytes() == before


def test_failure_leaves_no_partial_file(db):
    target = db.write_file("kept/a", "old")
    db.run("query", COUNT.format(99999, "i") + "; SELECT nothing", "-o", target, status=1)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    assert "too large" in db.run("query", ENDLESS, "-o", "kept/b", preexec_fn=limit, status=1).err
    process = db.start("query", "SELECT 1 WHERE 0;" + ENDLESS, "-o", target)
    assert process.stderr.readline() == b"No rows.\n"
    process.terminate()
    assert process.wait(60) == -signal.SIGTERM
    assert (os.listdir(target.parent), target.read_text()) == (["a"], "old")
