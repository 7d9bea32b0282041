"""The reference from a trace's clock to the wall clock."""
import pytest

from writers import MACHINES, Option, PerfData, TraceDat
from writers.events import SYS_EXIT
from writers.perf_container import Feature

SECOND = 10**9
UNIX_SECONDS = 1_700_000_000  # 2023-11-14T22:13:20Z
CLOCK_MONOTONIC = 1


def get_start_times(tracedb, name):
    return [row["value"] for row in tracedb.run_json("info", name) if row["name"] == "start time"]


@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_perf_clock_data(tracedb, form, machine):
    perf = PerfData(form, machine)
    perf.features[Feature.CLOCK_DATA] = machine.pack("IIQQ", 1, CLOCK_MONOTONIC, UNIX_SECONDS * SECOND, 50 * SECOND)
    perf.add_sample(perf.add_event(flags=["use_clockid"], clockid=CLOCK_MONOTONIC), 52 * SECOND + 7)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT first_ts, wall_clock_offset FROM traces") == [(52 * SECOND + 7, (UNIX_SECONDS - 50) * SECOND)]
    assert get_start_times(tracedb, "perf.data") == ["2023-11-14T22:13:22.000000007Z"]


@pytest.mark.parametrize("ts_offset", [0, 3 * SECOND])
def test_trace_cmd_date(tracedb, ts_offset):
    trace = TraceDat()
    trace.add_option(Option.DATE, hex((UNIX_SECONDS - 50) * 10**6))
    trace.add_option(Option.OFFSET, str(ts_offset))
    trace.add_event(52 * SECOND + 7, SYS_EXIT())
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT wall_clock_offset FROM traces") == -ts_offset
    assert get_start_times(tracedb, "trace.dat") == ["2023-11-14T22:13:22.000000007Z"]


def test_recordings_without_a_reference(tracedb):
    perf, trace = PerfData(), TraceDat()
    perf.add_sample(perf.add_event(), SECOND)
    trace.add_option(Option.OFFSET, str(SECOND))
    trace.add_event(SECOND, SYS_EXIT())
    for recording in perf, trace:
        tracedb.import_recording(recording)
        assert get_start_times(tracedb, recording.file_name) == []
    assert tracedb.query_column("SELECT wall_clock_offset FROM traces") == [None, None]
