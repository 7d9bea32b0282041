"""format_errno(), format_device(), format_field() and parse_ts(), and the notes of `tracedb query`."""
import errno
import re
import shutil
import subprocess

import pytest

from harness import TESTDATA
from writers import TraceDat, Tracepoint

START_TS = 7_087_998_232
FLAGS = '__print_flags(REC->a, "|", { 1, "READ" }, { 2, "WRITE" })'
PROBE = Tracepoint("test", "probe", "unsigned int a; int b")


@pytest.fixture(scope="module")
def db(module_tracedb):
    trace = TraceDat()
    for index in range(3):
        trace.add_event(START_TS + index * 1_000_000, PROBE(a=index))
    module_tracedb.import_recording(trace, name="baseline")
    return module_tracedb


def evaluate(db, *expressions):
    (row,) = db.run_json("query", "SELECT " + ", ".join(f"{each} AS c{index}" for index, each in enumerate(expressions)))
    return list(row.values())


def test_format_errno_agrees_with_the_c_library(db):
    numbers = sorted(set(errno.errorcode) - {58})  # EDEADLOCK, only on PowerPC
    names = evaluate(db, *(f"format_errno(-{number})" for number in numbers))
    assert [getattr(errno, name) for name in names] == numbers


def test_format_errno_outside_the_c_library(db):
    expected = {-512: "ERESTARTSYS", -514: "ERESTARTNOHAND", -516: "ERESTART_RESTARTBLOCK", -524: "ENOTSUPP", -41: "errno 41",
                -4095: "errno 4095", -4096: None, 0: None, 2: None, -2**63: None, "NULL": None}
    assert evaluate(db, *(f"format_errno({ret})" for ret in expected)) == list(expected.values())


def test_format_device(db):
    expected = {254 << 20: "254:0", 8 << 20 | 300: "8:300", 0: "0:0", 2**32 - 1: "4095:1048575", -2**31: "2048:0", 2**32: None,
                "NULL": None}
    assert evaluate(db, *(f"format_device({dev})" for dev in expected)) == list(expected.values())


def test_parse_ts(db):
    expected = {"7.087998232": START_TS, "'7.087998232'": START_TS, "' 7 '": 7 * 10**9, "7": 7 * 10**9, "'1.5 ms'": 1_500_000,
                "'12ns'": 12, "1e-9": 1, "-0.25": -250_000_000, "4194303.999999999": 4194303_999999999,
                "'1700000000.123456789'": 1700000000_123456789, "NULL": None}
    assert evaluate(db, *(f"parse_ts({time})" for time in expected)) == list(expected.values())


def test_parse_ts_of_a_real_is_exact(db):
    times = [index * 4_194_303_999_937 + 1 for index in range(1000)]
    assert evaluate(db, *(f"parse_ts({time // 10**9}.{time % 10**9:09})" for time in times)) == times


@pytest.mark.parametrize("expression, message", [
    ("parse_ts(1700000000.123456789)", "single quotes"),
    ("parse_ts('soon')", "'soon' is not a time"),
    ("parse_ts('1.0000000001')", "finer than a nanosecond"),
    ("parse_ts('99999999999')", "too large"),
    ("format_errno('ENOENT')", "takes an integer"),
    ("format_device('254:0')", "takes an integer"),
    ("format_field(1, 2)", "field's name"),
])
def test_invalid_argument(db, expression, message):
    assert message in db.run("query", f"SELECT {expression}", status=1).err


FIELD_CASES = [
    (f'"b=%d a=%s", REC->b, {FLAGS}', "A", "READ|WRITE"),
    ('"a=%s%s b=%d", REC->a & 1 ? "R" : "S", REC->a & 2 ? "+" : "", REC->b', "a", "R+"),
    ('"%d,%d %d", REC->a >> 1, REC->a & 1, REC->b', "a", "1,1"),
    ('"page=%lu a=0x%04x", REC->a * 64, REC->a', "a", "0x0003"),
    ('"next %u own %-8u|", REC->a + 1, REC->a', "a", "3"),
    (f'"a=%u [action=%s]", REC->a, {FLAGS}', "action", "READ|WRITE"),
    (f'"(a=%u (%s))", REC->a, {FLAGS}', "a", "3 (READ|WRITE)"),
    ('"%u%% b: %d", REC->a, REC->b', "b", "-4"),
    ('"a=%d other=%u", REC->b, REC->a', "a", "3"),
    ('"major %d minor %d", REC->a >> 1, REC->a & 1', "a", None),
    ('"a=%u", REC->a + kernel_variable', "a", None),
    ('"b=%d", REC->b', "a", None),
    ('"%d", REC->b', "", None),
    ('"a=%s", kernel_function(REC->a)', "a", None),
]


def test_format_field_selects_the_text_of_the_field(tracedb):
    trace = TraceDat()
    for index, (print_format, _, _) in enumerate(FIELD_CASES):
        trace.add_event(1000 + index, Tracepoint("test", f"e{index}", PROBE.fields, print_format)(a=3, b=-4))
    tracedb.import_recording(trace)
    queries = [f"(SELECT format_field(common_id, '{name}') FROM e{index})" for index, (_, name, _) in enumerate(FIELD_CASES)]
    assert evaluate(tracedb, *queries) == [expected for _, _, expected in FIELD_CASES]
    assert evaluate(tracedb, "format_field(999, 'a')", "format_field(NULL, 'a')", "format_field(1, NULL)") == [None] * 3


@pytest.mark.parametrize("condition", [
    "ts = 7.087998232", "ts >= 7.087998232", "7.087998232 < e.ts", "ts BETWEEN 7.087998232 AND 8", "ts IN (1, 7.087998232)",
    "ts NOT BETWEEN 0 AND 7.087998232", "(ts <> '7.087998232')", "ts = :time", "id IN (SELECT common_id FROM probe WHERE common_ts<7.087998232)",
])
def test_timestamp_compared_with_seconds(db, condition):
    result = db.run("query", "--format=csv", "-ptime=7.087998232", f"SELECT id FROM events e WHERE {condition}")
    assert result.err.count("parse_ts('7.087998232')") == 1


def test_other_forms_of_seconds(db):
    assert "parse_ts('7')" in db.run("query", "SELECT id FROM events WHERE ts BETWEEN 7 AND 8").err
    assert "parse_ts('7088ms')" in db.run("query", "SELECT id FROM events WHERE ts > '7088ms'").err
    assert "parse_ts('7.1')" in db.run("query", "SELECT max(ts) AS last FROM events GROUP BY id HAVING last > 7.1").err


@pytest.mark.parametrize("condition", [
    "ts = parse_ts(7.087998232)", f"ts = {START_TS}", f"ts > {START_TS}.5", "ts > 0", "ts > 7.08e9", "ts / 1e9 > 7.08",
    "ts > 7.08 * 1000000000", "ts >> 7", "cpu < 7.5", "trace = 'baseline'", "trace != 'baselin'", "trace NOT IN ('baselin')",
    "comm = 'baselin'", "trace LIKE 'base%'",
])
def test_intended_comparison_has_no_note(db, condition):
    assert db.run("query", "--format=csv", f"SELECT id FROM events WHERE {condition}").err == ""


@pytest.mark.parametrize("sql", [
    "SELECT * FROM events WHERE trace = 'Baselin'",
    "SELECT count(*) FROM probe p WHERE 'Baselin' == p.common_trace",
    "SELECT * FROM threads WHERE trace IN ('baseline', :name)",
    "SELECT * FROM traces WHERE name = 'Baselin'",
])
def test_mistyped_trace_name(db, sql):
    assert "no trace named 'Baselin'; did you mean 'baseline'?" in db.run("query", "-pname=Baselin", sql).err


def test_unknown_trace_name_without_a_similar_one(db):
    assert "no trace named 'zzz'" in db.run("query", "SELECT * FROM events WHERE trace = 'zzz'").err
    assert "no trace" not in db.run("query", "SELECT * FROM (SELECT 'zzz' AS trace) WHERE trace = 'zzz'").err
    assert "no trace" not in db.run("query", "SELECT * FROM event_types WHERE name = 'baselin'").err


@pytest.mark.parametrize("recording, event, field, pattern", [
    ("all-events.trace.dat", "mm_page_alloc", "gfp_flags", r"gfp_flags=(\S*)"),
    ("all-events.trace.dat", "kmem_cache_alloc", "gfp_flags", r"gfp_flags=(\S*)"),
    ("all-events.trace.dat", "softirq_entry", "action", r"\[action=(\w+)\]"),
    ("sched-together.trace.dat", "sched_switch", "prev_state", r"prev_state=(\S+)"),
])
@pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is not installed")
def test_format_field_agrees_with_trace_cmd(tracedb, recording, event, field, pattern):
    report = subprocess.run(["trace-cmd", "report", "-N", TESTDATA / recording], capture_output=True, text=True,
                            errors="replace", check=True).stdout
    expected = re.findall(rf" {event}: .*{pattern}", report)
    tracedb.import_recording(recording)
    rows = tracedb.run_json("query", f"SELECT format_field(common_id, '{field}') AS text FROM {event} ORDER BY common_id")
    assert expected and [row["text"] for row in rows] == expected
