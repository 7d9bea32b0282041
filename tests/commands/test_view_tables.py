"""Queries by time give the rows that stock SQLite gives on the plain views, in query and through the extension."""
import json
import random
import sqlite3
from contextlib import closing

import pytest

from harness import PROGRAM, is_sanitized, to_signed
from writers import PerfData, Sample, TraceDat
from writers.events import PAGE_FAULT_USER, SCHED_SWITCH, SYS_ENTER, SYS_EXIT

EXTENSION = PROGRAM.with_name("tracedb.so")
START, END = 1_000_000, 1_300_000
# The prefix of the common columns, the thread's column, and further columns.
EVENT_VIEWS = {
    "events": ("", "tid", "comm event period"),
    "faults": ("", "tid", "address mode major"),
    "samples": ("", "tid", "symbol period"),
    "calls": ("", "tid", "dur depth"),
    "sys_enter": ("common_", "common_pid", "id args"),
}
INTERVAL_VIEWS = ["syscalls", "sched_slices", "calls", "spans"]
CONTAINMENTS = ["{ts} >= s.ts AND {ts} < s.ts + s.dur", "{ts} BETWEEN s.ts AND s.ts + s.dur",
                "s.ts < {ts} AND (s.dur + s.ts) >= {ts}", "{ts} > s.ts AND {ts} < s.ts + s.dur / 2",
                "{ts} >= s.ts AND {ts} <= s.ts + s.dur - 50", "{ts} = s.ts"]


def build_ftrace(seed, step_count):
    """Three threads on each of two CPUs make system calls, faults and nested calls, some without an entry."""
    generator, trace = random.Random(seed), TraceDat()
    for cpu in range(2):
        tid = 10 + 3 * cpu
        for ts in range(START, END, (END - START) // step_count):
            context = {"cpu": cpu, "tid": tid}
            has_entry = generator.random() < 0.9
            trace.add_event(ts, SYS_ENTER(id=generator.randrange(3), args=[0] * 6), **context)
            if has_entry:
                trace.add_graph_entry(ts, 0xffffffff81000000, 0, **context)
            trace.add_event(ts + generator.randrange(100), PAGE_FAULT_USER(address=ts, ip=1, error_code=4), **context)
            trace.add_graph_exit(ts + 100, 0xffffffff81000000, 0, ts if has_entry else ts - generator.randrange(150_000), **context)
            trace.add_event(ts + 150, SYS_EXIT(id=-1, ret=0), **context)
            next_tid = 10 + 3 * cpu + generator.randrange(3)
            if next_tid != tid:
                trace.add_event(ts + 200, SCHED_SWITCH(prev_comm="a", prev_pid=tid, prev_prio=1, prev_state=0, next_comm="a",
                                                       next_pid=next_tid, next_prio=1), **context)
            tid = next_tid
    return trace


def build_perf(timestamps, base):
    perf = PerfData()
    event = perf.add_event("cpu-clock", base=base)
    for i, ts in enumerate(timestamps):
        perf.add_sample(event, ts, pid=10, tid=10 + i % 4)
        perf.finish_round()
    return perf


@pytest.fixture(scope="module")
def db(module_tracedb):
    """The traces overlap in time. One is out of order, and one has no timestamps."""
    module_tracedb.import_recording(build_ftrace(1, 300), name="a")
    module_tracedb.import_recording(build_perf(range(5), Sample.IP | Sample.TID), name="untimed")
    module_tracedb.import_recording(build_perf(random.Random(2).sample(range(START, END), 1100), Sample.IP | Sample.TID | Sample.TIME),
                                    name="unordered")
    module_tracedb.import_recording(build_ftrace(3, 40), name="b")
    return module_tracedb


def generate_time(generator):
    ts = generator.choice([generator.randrange(START, END), generator.randrange(START, END, 1000)])
    return generator.choice([ts] * 6 + [f"{ts}.5", f"'{ts}'", "NULL", "'text'", "1e30", "-1e30", "x'00'"])


def generate_filter(generator, view):
    prefix, tid, _ = EVENT_VIEWS[view]
    return generator.choice([
        "1", "1", f"e.{tid} = 11", f"e.{tid} = '11'", f"e.{tid} IN (10, 12, 13)", f"e.{prefix}cpu = 1", f"e.{prefix}cpu = 1.0",
        f"e.{prefix}cpu IS NULL", f"e.{prefix}cpu > 0", f"e.{prefix}trace = 'b'", f"e.{prefix}trace = 'A' COLLATE NOCASE",
        f"e.{prefix}trace LIKE 'U%'", f"e.{prefix}trace GLOB '[ab]'", f"e.{prefix}id > 2000", f"(e.{tid} = 10 OR e.{prefix}cpu = 1)",
        f"e.{tid} IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14)"])


def generate_single_view_query(generator):
    view = generator.choice(list(EVENT_VIEWS))
    prefix, _, others = EVENT_VIEWS[view]
    ts, direction = f"e.{prefix}ts", generator.choice(["", " DESC"])
    bound = generator.choice([
        "1", f"{ts} BETWEEN {generate_time(generator)} AND {generate_time(generator)}",
        f"{ts} {generator.choice(['<', '<=', '=', '>', '>='])} {generate_time(generator)}",
        f"({ts} BETWEEN {START} AND {START + 2000} OR {ts} BETWEEN {START + 1000} AND {START + 5000})"])
    source = f"FROM {view} e WHERE {bound} AND {generate_filter(generator, view)}"
    return generator.choice([
        f"SELECT * {source} ORDER BY {ts}{direction}, e.{prefix}id{direction} LIMIT 20 OFFSET {generator.choice([0, 1500])}",
        f"SELECT {ts} {source} ORDER BY 1{direction} LIMIT 10",
        f"SELECT * {source} ORDER BY e.{prefix}id{direction} LIMIT 10",
        f"SELECT max({ts}) {source}", f"SELECT min({ts}) {source}",
        f"SELECT count(*), sum(e.{prefix}id), max(e.{generator.choice(others.split())}) {source}"])


def generate_join_query(generator):
    view, intervals = generator.choice(list(EVENT_VIEWS)), generator.choice(INTERVAL_VIEWS)
    prefix, tid, _ = EVENT_VIEWS[view]
    ts = f"e.{prefix}ts"
    key = generator.choice([f"e.{tid} = s.tid", f"s.cpu = e.{prefix}cpu"]) + generator.choice(["", f" AND s.trace = e.{prefix}trace"])
    condition = f"{key} AND {generator.choice(CONTAINMENTS).format(ts=ts)} AND {generate_filter(generator, view)}"
    totals = f"SELECT count(*), sum(e.{prefix}id), sum(s.ts), sum(e.{prefix}id * s.ts % 1009)"
    # The plain views take quadratic time, so most rows of the outer loop are skipped.
    few_events, few_intervals = f"e.{prefix}id % 61 = 0", "s.ts / 1000 % 23 = 0"
    return generator.choice([
        f"{totals} FROM {intervals} s JOIN {view} e ON {condition} WHERE {few_intervals}",
        f"{totals} FROM {view} e JOIN {intervals} s ON {condition} WHERE {few_events}",
        f"{totals} FROM {intervals} s LEFT JOIN {view} e ON {condition} WHERE {few_intervals}",
        f"{totals} FROM {view} e LEFT JOIN {intervals} s ON {condition} WHERE {few_events}",
        f"SELECT sum((SELECT count(*) FROM {view} e WHERE {condition})) FROM {intervals} s WHERE {few_intervals}",
        f"SELECT sum((SELECT s.ts FROM {intervals} s WHERE {condition} ORDER BY s.ts DESC LIMIT 1)) FROM {view} e WHERE {few_events}",
        f"SELECT sum((SELECT max({ts}) FROM {view} e WHERE {key} AND {ts} < s.ts)) FROM {intervals} s WHERE {few_intervals}"])


def decode_address(value):
    return to_signed(int(value, 16)) if str(value).startswith("0x") else value


def run_in_query(db, statements):
    """Returns the rows of each statement."""
    text, results = db.run("query", "--format", "json", input=";\n".join(statements)).out, []
    while text := text.lstrip():
        rows, end = json.JSONDecoder(object_pairs_hook=lambda pairs: tuple(decode_address(value) for _, value in pairs)).raw_decode(text)
        results.append(rows)
        text = text[end:]
    return results


def run_with_extension(db, statements):
    if not EXTENSION.exists() or is_sanitized() or not hasattr(sqlite3.Connection, "load_extension"):
        pytest.skip("this Python cannot load the extension")
    with closing(sqlite3.connect(f"file:{db.db}?mode=ro", uri=True)) as connection:
        connection.enable_load_extension(True)
        connection.load_extension(str(EXTENSION))
        cursors = (connection.execute(statement) for statement in statements)
        return [cursor.fetchall() for cursor in cursors if cursor.description]


RUNNERS = pytest.mark.parametrize("run", [run_in_query, run_with_extension])


@RUNNERS
@pytest.mark.parametrize("generate, count", [(generate_single_view_query, 100), (generate_join_query, 25)])
@pytest.mark.parametrize("seed", range(3))
def test_generated_queries(db, run, generate, count, seed):
    generator = random.Random(seed)
    statements = [generate(generator) for _ in range(count)]
    with db.connect() as connection:
        for statement, rows in zip(statements, run(db, statements), strict=True):
            assert rows == connection.execute(statement).fetchall(), statement


@RUNNERS
@pytest.mark.parametrize("statement", [
    "SELECT count(*) FROM events WHERE ts > 0 AND period = '1'",
    "SELECT count(*) FROM events WHERE ts > 0 AND cpu = '1'",
    "SELECT count(*) FROM events e, (SELECT CAST(1 AS TEXT) AS cpu UNION ALL SELECT CAST(0 AS TEXT)) t WHERE ts > 0 AND e.cpu = t.cpu",
    "SELECT count(*), count(a.id), count(b.id) FROM faults a LEFT JOIN faults b ON b.id = a.id + 5 WHERE a.ts > 0",
    "SELECT count(*) FROM sched_slices WHERE ts BETWEEN 0 AND 1100000 OR ts BETWEEN 1000000 AND 1200000",
    "SELECT count(*) FROM faults f LEFT JOIN calls s ON s.ts = f.ts AND f.trace GLOB '[b]' AND f.pid IS NOT NULL AND f.cpu = 1 AND f.tid IS NULL",
    # The inner s is not a view, so its ts + dur must not be taken from the outer s.
    "SELECT sum((SELECT count(*) FROM (SELECT 0 AS ts, 1 AS dur) s WHERE 5 < s.ts + s.dur)) FROM calls s WHERE ts > 0",
    "SELECT count(*) FROM calls WHERE ts > 0 AND 2200000 < 2 * ts + dur AND 1100000 < ts + dur * 1000",
])
def test_special_cases(db, run, statement):
    assert run(db, [statement]) == [db.query_rows(statement)]


@RUNNERS
@pytest.mark.parametrize("statement", [
    "SELECT * FROM events WHERE ts BETWEEN 1 AND 2", "SELECT * FROM sys_enter ORDER BY common_ts LIMIT 1",
    "SELECT * FROM syscalls s JOIN faults f ON f.tid = s.tid AND f.ts >= s.ts AND f.ts < s.ts + s.dur"])
def test_view_tables_serve_queries_by_time(db, run, statement):
    (plan,) = run(db, [f"EXPLAIN QUERY PLAN {statement}"])
    assert plan and all("VIRTUAL TABLE" in step for *_, step in plan)


def test_other_statements_of_query_use_the_plain_views(db):
    for statement in "SELECT event, min(ts) FROM events GROUP BY 1", "SELECT * FROM main.events WHERE ts > 5":
        (plan,) = run_in_query(db, [f"EXPLAIN QUERY PLAN {statement}"])
        assert plan and not any("VIRTUAL TABLE" in step for *_, step in plan)


def test_temporary_objects_may_have_the_name_of_a_view(db):
    window = f"SELECT id, ts FROM faults WHERE ts < {START + 5000}"
    results = run_in_query(db, [f"{window} ORDER BY id", f"CREATE TEMP TABLE faults AS {window}", "SELECT * FROM faults WHERE ts > 0 ORDER BY id",
                                "SELECT name FROM sqlite_temp_schema"])
    assert results == [db.query_rows(f"{window} ORDER BY id")] * 2 + [[("faults",)]]


@RUNNERS
def test_a_redefined_view_is_not_assumed_to_follow_the_time_index(tracedb, run):
    tracedb.import_recording(build_ftrace(1, 2))
    tracedb.run("query", "--write", "DROP VIEW faults; CREATE VIEW faults AS SELECT 1 AS id, 5 AS ts")
    assert run(tracedb, ["SELECT id FROM faults WHERE ts BETWEEN 4 AND 6"]) == [[(1,)]]


@RUNNERS
def test_a_call_without_an_entry_is_found_long_before_its_exit(tracedb, run):
    trace = TraceDat()
    for ts in range(START, START + 3000):
        trace.add_event(ts, SYS_EXIT(id=0, ret=0))
    trace.add_graph_exit(END, 0xffffffff81000000, 0, START + 5)
    tracedb.import_recording(trace)
    assert run(tracedb, [f"SELECT ts FROM calls WHERE ts < {START + 10}"]) == [[(START + 5,)]]


def test_a_rewritten_statement_keeps_its_column_names(db):
    column = "(SELECT count(*) FROM calls s WHERE s.ts <= f.ts AND f.ts < s.ts + s.dur)"
    assert list(db.run_json("query", f"SELECT {column} FROM faults f LIMIT 1")[0]) == [column]
