"""Imports large enough for full batches, constant columns and the threads of the pipeline."""
import random

import pytest

from harness import RECORDINGS, SYMBOLS
from writers import Context, PerfData, Record, Sample, TraceDat, Tracepoint

STEADY = Tracepoint("test", "steady", "long fixed; long changing; __data_loc char[] text")
RARE = Tracepoint("test", "rare", "int n")


def test_columns_that_are_constant_for_a_while_keep_their_values(tracedb):
    trace, rng, expected = TraceDat(), random.Random(1), []
    for id in range(1, 120_001):
        if rng.random() < 0.01:
            trace.add_event(id, RARE(n=id))
            continue
        fixed, changing = -1 << 63 if id < 70_000 else 7, id if id % 50_000 == 0 else -3
        trace.add_event(id, STEADY(fixed=fixed, changing=changing, text=""))
        expected.append((id, id, fixed, changing, "", None))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT common_id, common_ts, fixed, changing, text, common_stack_id FROM steady") == expected
    assert tracedb.query_value("SELECT count(*) FROM rare WHERE common_id = n") == 120_000 - len(expected)


@pytest.mark.parametrize("form, compression", [("file", None), ("pipe", Record.COMPRESSED)])
def test_records_cross_many_rounds_and_threads_in_order(tracedb, form, compression):
    perf, count = PerfData(form, compression=compression), 40_000
    event = perf.add_event("cpu-clock", Sample.CALLCHAIN)
    for start in range(1, count, 1000):
        for cpu in 1, 0:
            for ts in range(start + cpu, start + 1000, 2):
                perf.add_sample(event, ts, cpu=cpu, callchain=[Context.USER, *[0x1000 + ts % 7] * 20])
        perf.finish_round()
    tracedb.import_recording(perf, "--jobs", 2)
    assert tracedb.query_rows("SELECT id, ts, stack_id FROM samples") == [(ts, ts, 1 + (ts - 1) % 7) for ts in range(1, count + 1)]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name)
def test_the_database_is_the_same_for_any_number_of_jobs(tracedb, recording):
    dumps = []
    for jobs in 1, 4:
        tracedb.db.unlink(missing_ok=True)
        tracedb.import_recording(recording, *SYMBOLS, "--jobs", jobs)
        tables = tracedb.query_column("SELECT name FROM sqlite_schema WHERE type = 'table'")
        with tracedb.connect() as db:
            dumps.append({table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables})
    assert dumps[0] == dumps[1]
