"""The alignment of the clocks of two traces: clock_offsets, convert_ts(), and the commands that use them."""
import random

import pytest

from harness import TESTDATA
from writers import Option, PerfData, TraceDat
from writers.events import PAGE_FAULT_USER, PRINT, SCHED_PROCESS_EXEC, SCHED_PROCESS_EXIT, SCHED_PROCESS_FORK, SYS_EXIT
from writers.machine import X86_64
from writers.perf_abi import Sample
from writers.perf_container import Feature

US, MS, SECOND = 10**3, 10**6, 10**9
START = 100 * SECOND
OFFSET = 37 * MS  # from ftrace's clock to perf's
PID = 50
CLOCK_MONOTONIC = 1


def add_tracepoints(perf, trace, times):
    """Each of these functions adds one occurrence for each pair of ftrace's and perf's timestamps in `times`."""
    event = perf.add_event(SYS_EXIT, period=1)
    for index, (ftrace_ts, perf_ts) in enumerate(times):
        trace.add_event(ftrace_ts, SYS_EXIT(ret=index), tid=PID)
        perf.add_sample(event, perf_ts, SYS_EXIT(ret=index), pid=PID, cpu=0)


def add_faults(perf, trace, times):
    event = perf.add_event("page-faults", Sample.ADDR, period=1)
    for index, (ftrace_ts, perf_ts) in enumerate(times):
        trace.add_event(ftrace_ts, PAGE_FAULT_USER(address=index << 12, ip=0x1234, error_code=4), tid=PID)
        perf.add_sample(event, perf_ts, pid=PID, cpu=0, ip=0x1234, address=index << 12)


def add_forks(perf, trace, times):
    event = perf.add_event()
    for index, (ftrace_ts, perf_ts) in enumerate(times):
        trace.add_event(ftrace_ts, SCHED_PROCESS_FORK(parent_pid=PID, child_pid=100 + index), tid=PID)
        perf.add_fork(perf_ts, 100 + index, PID)
        perf.add_sample(event, perf_ts, pid=PID)


def add_exits(perf, trace, times):
    event = perf.add_event()
    for index, (ftrace_ts, perf_ts) in enumerate(times):
        trace.add_event(ftrace_ts, SCHED_PROCESS_EXIT(pid=100 + index), tid=100 + index)
        perf.add_sample(event, perf_ts, pid=100 + index)
        perf.add_exit(perf_ts, 100 + index)


EVIDENCE = {"tracepoints": add_tracepoints, "faults": add_faults, "forks": add_forks, "tasks": add_exits}
REGULAR_TIMES = [(ts, ts + OFFSET) for ts in range(START, START + 40 * MS, MS)]


def import_pair(tracedb, add_evidence, times, **trace_options):
    perf, trace = PerfData(), TraceDat(**trace_options)
    add_evidence(perf, trace, times)
    tracedb.import_recording(perf, name="perf")
    tracedb.import_recording(trace, name="ftrace")


def convert_ts(tracedb, ts, source="ftrace", target="perf"):
    return tracedb.run_json("query", f"SELECT convert_ts({ts}, '{source}', '{target}') AS ts")[0]["ts"]


def list_offsets(tracedb):
    return tracedb.query_rows("SELECT trace, reference, offset, method FROM clock_offsets ORDER BY 1, 2")


def assert_not_aligned(tracedb, reason, names=("ftrace", "perf")):
    assert list_offsets(tracedb) == [] and convert_ts(tracedb, START, *names) is None
    warning = tracedb.run("events", *names).err
    assert reason in warning and "perf record -k mono" in warning


@pytest.mark.parametrize("method", EVIDENCE)
def test_the_offset_is_measured(tracedb, method):
    import_pair(tracedb, EVIDENCE[method], REGULAR_TIMES)
    assert list_offsets(tracedb) == [("ftrace", "perf", OFFSET, method), ("perf", "ftrace", -OFFSET, method)]
    assert convert_ts(tracedb, START) == START + OFFSET and convert_ts(tracedb, START, "perf", "ftrace") == START - OFFSET


def test_outliers_do_not_move_the_offset(tracedb):
    times = [(ts, ts + OFFSET + 900 * US * (index % 8 < 2)) for index, (ts, _) in enumerate(REGULAR_TIMES)]
    import_pair(tracedb, add_tracepoints, times)
    assert [convert_ts(tracedb, ts) - ts for ts in (START, START + 8 * MS)] == [OFFSET, OFFSET]


@pytest.mark.parametrize("method, count", [("tracepoints", 2000), ("forks", 40)])
def test_drift_is_followed(tracedb, method, count):
    def get_perf_ts(ts):
        return ts + OFFSET + (ts - START) // 10_000  # 100 ppm: 10 ms in all

    import_pair(tracedb, EVIDENCE[method], [(ts, get_perf_ts(ts)) for ts in range(START, 2 * START, START // count)], clock="mono")
    for ts in START + 20 * SECOND + 7, START + 80 * SECOND:
        assert abs(convert_ts(tracedb, ts) - get_perf_ts(ts)) <= 2
    [(offset, uncertainty)] = tracedb.query_rows("SELECT offset, uncertainty FROM clock_offsets WHERE trace = 'ftrace'")
    assert abs(offset - OFFSET) <= uncertainty < 10 * MS


def test_the_uncertainty_covers_the_delay_of_an_exec_and_an_exit(tracedb):
    perf, trace = PerfData(), TraceDat()
    event = perf.add_event()
    perf.add_comm(START + OFFSET - 2 * MS, PID, "program", exec=True)
    perf.add_sample(event, START + OFFSET + MS, pid=PID)
    perf.add_exit(START + SECOND + OFFSET - MS, PID)
    trace.add_event(START, SCHED_PROCESS_EXEC(filename="/bin/program", pid=PID), tid=PID)
    trace.add_event(START + SECOND, SCHED_PROCESS_EXIT(pid=PID, comm="program"), tid=PID)
    tracedb.import_recording(perf)
    tracedb.import_recording(trace)
    [(offset, uncertainty)] = tracedb.query_rows("SELECT offset, uncertainty FROM clock_offsets WHERE trace = 'trace.dat'")
    assert abs(offset - OFFSET) <= uncertainty < 10 * MS


@pytest.mark.parametrize("method", EVIDENCE)
def test_equal_events_of_separate_runs_do_not_align(tracedb, method):
    generator = random.Random(1)
    import_pair(tracedb, EVIDENCE[method], [(START + i * 50 * MS, START + i * 50 * MS + generator.randrange(40 * MS)) for i in range(40)])
    assert_not_aligned(tracedb, "no common events")


@pytest.mark.parametrize("method", EVIDENCE)
def test_a_later_run_with_equal_timing_does_not_align(tracedb, method):
    import_pair(tracedb, EVIDENCE[method], [(ts, ts + 10 * SECOND) for ts, _ in REGULAR_TIMES])
    assert_not_aligned(tracedb, "no common events")


def test_another_kernel_does_not_align(tracedb):
    import_pair(tracedb, add_tracepoints, REGULAR_TIMES, release="6.2.0")
    assert_not_aligned(tracedb, "different boots")


@pytest.mark.parametrize("address_shift, time_shift, reason", [(0, 0, None), (0x200000, 0, "different boots"), (0, OFFSET, "same boot")])
def test_one_clock_aligns_only_within_a_boot(tracedb, address_shift, time_shift, reason):
    for name, is_shifted in ("first", False), ("second", True):
        address = X86_64.kernel_text + address_shift * is_shifted
        trace = TraceDat(kallsyms=f"{address:x} T _stext\n{address + 0x1000:x} T _etext\n")
        add_forks(PerfData(), trace, [(ts + time_shift * is_shifted, ts) for ts, _ in REGULAR_TIMES])
        tracedb.import_recording(trace, name=name)
    if reason:
        assert_not_aligned(tracedb, reason, ("first", "second"))
    else:
        assert tracedb.query_rows("SELECT DISTINCT offset, uncertainty, method FROM clock_offsets") == [(0, 0, "same-clock")]


def test_wall_clock_references_align(tracedb):
    unix_ns = 1_700_000_000 * SECOND
    perf, trace = PerfData(), TraceDat()
    perf.features[Feature.CLOCK_DATA] = X86_64.pack("IIQQ", 1, CLOCK_MONOTONIC, unix_ns, START + OFFSET)
    perf.add_sample(perf.add_event(flags=["use_clockid"], clockid=CLOCK_MONOTONIC), START + OFFSET)
    trace.add_option(Option.DATE, hex((unix_ns - START) // US))
    trace.add_event(START, PRINT(buf="x"))
    tracedb.import_recording(perf, name="perf")
    tracedb.import_recording(trace, name="ftrace")
    assert convert_ts(tracedb, unix_ns) == START + OFFSET
    assert tracedb.query_rows("SELECT DISTINCT uncertainty, method FROM clock_offsets") == [(None, "wall-clock")]


def test_events_are_merged_on_the_clock_of_the_first_trace(tracedb):
    def add_evidence(perf, trace, times):
        add_forks(perf, trace, times)
        trace.add_event(START + 50 * MS, PRINT(buf="x"))
        perf.add_sample(perf.events[0], START + OFFSET + 49 * MS)
        perf.add_sample(perf.events[0], START + OFFSET + 51 * MS)

    import_pair(tracedb, add_evidence, REGULAR_TIMES)
    for window in "+45ms,", "100.045,100.06":
        rows = tracedb.run_json("events", "ftrace", "perf", "--time", window)
        assert [(row["trace"], row["ts"] - START) for row in rows] == [("perf", 49 * MS), ("ftrace", 50 * MS), ("perf", 51 * MS)]
    result = tracedb.run("events", "perf", "ftrace", "--event", "print")
    assert " 100.087000000: " in result.out and "from ftrace to perf is +37.000 ms" in result.err


def test_info_and_diff_show_the_offset(tracedb):
    import_pair(tracedb, add_tracepoints, REGULAR_TIMES)
    expected = "+37.000 ms, within 100.000 us (tracepoints)"
    assert f"{expected} to perf" in tracedb.run("info", "ftrace").out
    assert f"B to A is {expected}" in tracedb.run("diff", "perf", "ftrace").out
    assert [(row["name"], row["value"]) for row in tracedb.run_json("info", "perf") if row["section"] == "clock offset"] == [("ftrace", -OFFSET)]


def test_a_replaced_trace_loses_its_offsets(tracedb):
    import_pair(tracedb, add_tracepoints, REGULAR_TIMES)
    trace = TraceDat()
    trace.add_event(START, PRINT(buf="x"))
    tracedb.import_recording(trace, "--replace", name="ftrace")
    assert list_offsets(tracedb) == []


def test_convert_ts_checks_its_arguments(tracedb):
    import_pair(tracedb, add_tracepoints, REGULAR_TIMES)
    assert convert_ts(tracedb, "NULL") is None and convert_ts(tracedb, 5, "perf", "perf") == 5
    assert "integer timestamp" in tracedb.run("query", "SELECT convert_ts(1.5, 'perf', 'ftrace')", status=1).err
    assert "other" in tracedb.run("query", "SELECT convert_ts(1, 'perf', 'other')", status=1).err


def test_only_recordings_of_one_run_align(tracedb):
    names = "together", "sched-together", "pages", "twopage"
    tracedb.run("import", *(TESTDATA / f"{name}.{suffix}" for name in names for suffix in ("perf.data", "trace.dat")))
    pairs = tracedb.query_rows("SELECT trace, reference FROM clock_offsets WHERE trace < reference ORDER BY 1")
    assert pairs == [(f"{name}.perf.data", f"{name}.trace.dat") for name in ("sched-together", "together")]
