"""block_requests. The event sequences are those of block/blk-mq.c and block/blk-flush.c."""
import pytest

from writers import PerfData, TraceDat
from writers.tracepoint import Tracepoint

REQUEST_FIELDS = "dev_t dev; unsigned long long sector; unsigned int nr_sector; "
INSERT, ISSUE = (Tracepoint("block", name, REQUEST_FIELDS + "unsigned int bytes; char rwbs[8]")
                 for name in ("block_rq_insert", "block_rq_issue"))
REQUEUE = Tracepoint("block", "block_rq_requeue", REQUEST_FIELDS + "char rwbs[8]")
COMPLETE = Tracepoint("block", "block_rq_complete", REQUEST_FIELDS + "int error; char rwbs[8]")
COMPLETE_BEFORE_4_12 = Tracepoint("block", "block_rq_complete", REQUEST_FIELDS + "int errors; char rwbs[8]")
NO_SECTOR = 2 ** 64 - 1


def build_event(tracepoint, rwbs="R", sector=800, count=8, dev=254 << 20, **fields):
    if tracepoint in (INSERT, ISSUE):
        fields.setdefault("bytes", 512 * count)
    return tracepoint(dev=dev, sector=sector, nr_sector=count, rwbs=rwbs, **fields)


def query_requests(tracedb, columns, *events):
    """Imports one event every 10 ns from 10 on. None inserts lost events. Completions interrupt CPU 1's idle task."""
    trace = TraceDat()
    for index, event in enumerate(events, 1):
        if event is None:
            trace.cpu(1).add_lost_events(2)
        elif event.tracepoint.name == "block_rq_complete":
            trace.add_event(10 * index, event, cpu=1, tid=0)
        else:
            trace.add_event(10 * index, event, cpu=0, tid=7)
    tracedb.import_recording(trace)
    return tracedb.query_rows(f"SELECT {columns} FROM block_requests ORDER BY id")


def test_recording_matches_diskstats(tracedb):
    """/proc/diskstats rose by 200 reads of 2,400 sectors, 26 flushes, and 46 writes of 2,704 sectors. It counts the 14
    empty writes that only request a flush, and are never issued, as writes."""
    tracedb.import_recording("spans/block.trace.dat")
    assert tracedb.query_rows("SELECT dev, operation, count(*), sum(bytes) / 512, max(truncated), max(abs(error)) "
                              "FROM block_requests GROUP BY 1, 2") == [
        ("254:0", "flush", 26, 0, 0, 0), ("254:0", "read", 200, 2400, 0, 0), ("254:0", "write", 46 - 14, 2704, 0, 0)]
    assert tracedb.query_rows("SELECT id, ts, dur, tid, name FROM spans WHERE kind = 'block' ORDER BY id") == \
        tracedb.query_rows("SELECT id, ts, dur, tid, operation FROM block_requests ORDER BY id")


def test_all_columns(tracedb):
    fields = {"rwbs": "WS", "dev": 259 << 20 | 300}
    assert query_requests(tracedb, "ts, dur, cpu, tid, truncated, dev, sector, bytes, operation, rwbs, queue_dur, error",
                          build_event(INSERT, **fields), build_event(ISSUE, **fields),
                          build_event(COMPLETE, error=-5, **fields)) == [
        (20, 10, 0, 7, 0, "259:300", 800, 4096, "write", "WS", 10, -5)]


def test_perf_recording(tracedb):
    perf = PerfData()
    issue, complete = perf.add_event(ISSUE), perf.add_event(COMPLETE)
    perf.add_sample(issue, 100, build_event(ISSUE), pid=7)
    perf.add_sample(complete, 350, build_event(COMPLETE), pid=0)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, dur, tid, queue_dur FROM block_requests") == [(100, 250, 7, None)]


@pytest.mark.parametrize("rwbs, count, operation", [
    ("RA", 8, "read"), ("FWFSM", 8, "write"), ("DS", 8, "discard"), ("DE", 8, "discard"), ("N", 8, "other"), ("ZR", 0, "other"),
    ("FF", 0, "flush"), ("F", 0, "flush"), ("FWS", 0, "flush")])
def test_operation(tracedb, rwbs, count, operation):
    assert query_requests(tracedb, "operation, dur", build_event(ISSUE, rwbs, count=count),
                          build_event(COMPLETE, rwbs, count=count)) == [(operation, 10)]


def test_flush_sequence_with_empty_completion(tracedb):
    flush = build_event(ISSUE, "FF", 0, 0), build_event(COMPLETE, "FF", NO_SECTOR, 0)
    assert query_requests(tracedb, "operation, sector, ts, dur", *flush, build_event(ISSUE, "WS"), build_event(COMPLETE, "WS"),
                          *flush, build_event(ISSUE, "WS"), build_event(COMPLETE, "WS", count=0),
                          build_event(COMPLETE, "WS")) == [
        ("flush", None, 10, 10), ("write", 800, 30, 10), ("flush", None, 50, 10), ("write", 800, 70, 20)]


def test_requests_in_flight_for_one_sector(tracedb):
    assert query_requests(tracedb, "ts, ts + dur", build_event(ISSUE, count=16), build_event(ISSUE), build_event(ISSUE),
                          build_event(ISSUE, "W"), build_event(ISSUE, dev=8 << 20), build_event(COMPLETE, dev=8 << 20),
                          build_event(COMPLETE, "W"), build_event(COMPLETE), build_event(COMPLETE),
                          build_event(COMPLETE, count=16)) == [(10, 100), (20, 80), (30, 90), (40, 70), (50, 60)]


def test_requeued_request_is_one_row(tracedb):
    assert query_requests(tracedb, "ts, dur, queue_dur, truncated", build_event(INSERT), build_event(ISSUE), build_event(REQUEUE),
                          build_event(INSERT), build_event(ISSUE), build_event(COMPLETE), build_event(ISSUE),
                          build_event(COMPLETE)) == [(20, 40, 10, 0), (70, 10, None, 0)]


def test_requeue_event_was_not_enabled(tracedb):
    issue, complete = build_event(ISSUE), build_event(COMPLETE)
    assert query_requests(tracedb, "ts, dur, truncated", issue, issue, complete, complete, issue, issue, issue, complete,
                          issue, complete, issue) == [(10, 20, 0), (20, 20, 0), (50, 30, 0), (90, 10, 0), (110, 0, 1)]


def test_partial_completions_keep_the_first_error(tracedb):
    assert query_requests(tracedb, "sector, bytes, dur, error", build_event(ISSUE, count=24), build_event(COMPLETE),
                          build_event(REQUEUE, sector=808, count=16), build_event(ISSUE, sector=808, count=16),
                          build_event(COMPLETE, sector=808, error=-61), build_event(COMPLETE, sector=816)) == [(800, 12288, 50, -61)]


def test_passthrough_request(tracedb):
    assert query_requests(tracedb, "operation, sector, bytes, dur", build_event(ISSUE, "N", 0, 0, bytes=4096),
                          build_event(ISSUE, sector=0), build_event(COMPLETE, "N", NO_SECTOR, 8),
                          build_event(COMPLETE, sector=0)) == [("other", None, 4096, 20), ("read", 0, 4096, 20)]


def test_zone_append_completes_at_the_written_sector(tracedb):
    assert query_requests(tracedb, "operation, dur, truncated", build_event(ISSUE, "ZAS", 524288),
                          build_event(COMPLETE, "ZAS", 524800)) == [("write", 10, 0)]


def test_fields_of_older_kernels(tracedb):
    assert query_requests(tracedb, "bytes, error", build_event(ISSUE, bytes=0),
                          build_event(COMPLETE_BEFORE_4_12, errors=-5)) == [(4096, -5)]


def test_queue_dur_of_merged_requests(tracedb):
    """The first request grows at its front, and absorbs the second, whose insertion must not match a later request."""
    assert query_requests(tracedb, "queue_dur", build_event(INSERT), build_event(INSERT, sector=808),
                          build_event(ISSUE, sector=792, count=24), build_event(COMPLETE, sector=792, count=24),
                          build_event(ISSUE, sector=808), build_event(COMPLETE, sector=808)) == [(20,), (None,)]


def test_queue_dur_of_requests_for_one_sector(tracedb):
    assert query_requests(tracedb, "queue_dur", build_event(INSERT), build_event(INSERT), build_event(ISSUE),
                          build_event(COMPLETE), build_event(ISSUE), build_event(COMPLETE)) == [(20,), (30,)]


def test_request_in_flight_at_the_end(tracedb):
    assert query_requests(tracedb, "ts, dur, truncated, error", build_event(ISSUE), build_event(ISSUE, sector=8),
                          build_event(COMPLETE, sector=8)) == [(10, 20, 1, None), (20, 10, 0, 0)]


def test_nothing_spans_a_loss(tracedb):
    rows = query_requests(tracedb, "ts, dur, truncated, queue_dur", build_event(ISSUE), build_event(INSERT, sector=8),
                          build_event(COMPLETE, "WS", 0, 0), None, build_event(COMPLETE, "WS", 0, 0), build_event(ISSUE),
                          build_event(COMPLETE), build_event(ISSUE, sector=8), build_event(COMPLETE, sector=8))
    assert rows == [(10, 20, 1, None), (60, 10, 0, None), (80, 10, 0, None)]


def test_recording_of_one_thread_lacks_completions(tracedb):
    trace = TraceDat()
    for ts, tracepoint, sector in (10, ISSUE, 8), (20, ISSUE, 16), (30, COMPLETE, 24), (40, ISSUE, 8), (50, COMPLETE, 8):
        trace.add_event(ts, build_event(tracepoint, sector=sector), tid=7)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, dur, truncated FROM block_requests ORDER BY id") == [(10, 0, 1), (20, 0, 1), (40, 10, 0)]


def test_request_in_flight_at_the_start(tracedb):
    assert query_requests(tracedb, "sector, ts, dur, truncated, error", build_event(ISSUE, sector=8), build_event(COMPLETE, error=-5),
                          build_event(COMPLETE, sector=8)) == [(8, 10, 20, 0, 0), (800, 10, 10, 1, -5)]
