"""faults.dur and the spans of kind fault, from perf's completions and from function_graph."""
import pytest
import zstandard

from fault_scenarios import KERNEL
from harness import TESTDATA
from writers import Mode, PerfData, Sample, TraceDat, Tracepoint
from writers.events import PAGE_FAULT_KERNEL, PAGE_FAULT_USER, SYS_ENTER

HANDLER, CLEAR_USER, EXCEPTION, POPULATE = (KERNEL + 0x1000 * i for i in range(1, 5))
KALLSYMS = (f"{KERNEL:x} T _stext\n{HANDLER:x} T handle_mm_fault\n{CLEAR_USER:x} T clear_user\n"
            f"{EXCEPTION:x} T do_user_addr_fault\n{POPULATE:x} T __mm_populate\n{KERNEL + 0x5000:x} T _etext\n")
EXIT_WITH_RETVAL = Tracepoint("ftrace", "funcgraph_exit", "unsigned long func; unsigned long retval; unsigned int depth; "
                              "unsigned int overrun; unsigned long long calltime; unsigned long long rettime")
VM_FAULT_RETRY = 0x400


def read_durations(tracedb):
    """faults.dur, which the command must agree with, and the (ts, dur, truncated) of each span."""
    durations = tracedb.query_column("SELECT dur FROM faults ORDER BY id")
    assert [row["dur"] for row in tracedb.run_json("faults", "--list")] == durations
    return durations, tracedb.query_rows("SELECT ts, dur, truncated FROM spans WHERE kind = 'fault' ORDER BY ts")


@pytest.mark.parametrize("name", ["fault-latency.perf.data.zst", "fault-latency.trace.dat"])
def test_five_faults_wait_40_ms_for_userfaultfd(tracedb, name):
    path = TESTDATA / "faults" / name
    tracedb.import_recording(zstandard.decompress(path.read_bytes()) if path.suffix == ".zst" else path)
    durations, spans = read_durations(tracedb)
    assert [(dur, 0) for dur in durations] == [span[1:] for span in spans]
    assert [40e6 < dur < 45e6 for dur in durations if dur > 10e6] == [True] * 5


def build_perf_recording(events, extra=Sample.ADDR, **attr):
    """`events` has (ts, name, address) or (ts, name, address, sample values). The name "lost" is a loss."""
    perf = PerfData()
    counters = {name: perf.add_event(name, extra, **attr) for name in ("page-faults", "minor-faults", "major-faults")}
    for ts, name, address, *values in events:
        if name == "lost":
            perf.add_lost(ts, 2)
        else:
            perf.add_sample(counters[name], ts, ip=0x400000, address=address, **dict(*values))
    return perf


def test_a_completion_ends_the_last_fault_of_its_thread(tracedb):
    tracedb.import_recording(build_perf_recording([
        (100, "page-faults", 0x1000, {"tid": 7}), (110, "page-faults", 0x1000, {"tid": 8}), (130, "minor-faults", 0x1000, {"tid": 8}),
        (140, "page-faults", 0x2000, {"tid": 8}), (150, "page-faults", 0x3000, {"tid": 8}), (155, "minor-faults", 0x3000, {"tid": 8}),
        (10**12, "major-faults", 0x1000, {"tid": 7})]))
    assert read_durations(tracedb) == ([10**12 - 100, 20, None, 5], [(100, 10**12 - 100, 0), (110, 20, 0), (150, 5, 0)])
    assert tracedb.query_column("SELECT major FROM faults ORDER BY id") == [1, 0, 0, 0]


@pytest.mark.parametrize("extra, end_address, major", [(Sample.ADDR, 0x2000, 1), (Sample.ADDR, 0x3000, None), (0, 0x2000, None)])
def test_no_duration_crosses_a_loss(tracedb, extra, end_address, major):
    tracedb.import_recording(build_perf_recording([
        (100, "page-faults", 0x1000), (110, "minor-faults", 0x1000), (200, "page-faults", 0x2000), (300, "lost", 0),
        (400, "major-faults", end_address), (500, "page-faults", 0x4000), (530, "minor-faults", 0x4000)], extra))
    assert read_durations(tracedb) == ([10, None, 30], [(100, 10, 0), (500, 30, 0)])
    assert tracedb.query_column("SELECT major FROM faults ORDER BY id") == [0, major, 0]


def test_sampled_faults_have_no_duration(tracedb):
    tracedb.import_recording(build_perf_recording([(100, "page-faults", 0x1000), (900, "minor-faults", 0x1000)], period=10))
    assert read_durations(tracedb) == ([None], [])


def test_a_fault_that_several_events_begin_has_one_span(tracedb):
    perf = PerfData()
    tracepoint, begin, end = (perf.add_event(event, Sample.ADDR) for event in (PAGE_FAULT_USER, "page-faults", "minor-faults"))
    perf.add_sample(tracepoint, 100, PAGE_FAULT_USER(address=0x1000, ip=0x400000), Mode.KERNEL, ip=KERNEL)
    perf.add_sample(begin, 104, ip=0x400000, address=0x1000)
    perf.add_sample(end, 150, ip=0x400000, address=0x1000)
    tracedb.import_recording(perf)
    assert read_durations(tracedb) == ([50], [(100, 50, 0)])
    assert [row["dur"] for row in tracedb.run_json("faults", "--list", "--event", "page-faults")] == [46]


class GraphTrace(TraceDat):
    def __init__(self):
        super().__init__(kallsyms=KALLSYMS)

    def add_fault(self, ts, **context):
        self.add_event(ts, PAGE_FAULT_USER(address=0x1000, ip=0x400000), **context)

    def add_call(self, ts, end_ts, depth=0, retval=None, **context):
        self.add_graph_entry(ts, HANDLER, depth, **context)
        if retval is None:
            self.add_graph_exit(end_ts, HANDLER, depth, ts, **context)
        else:
            self.add_event(end_ts, EXIT_WITH_RETVAL(func=HANDLER, retval=retval, depth=depth, calltime=ts, rettime=end_ts), **context)


def test_a_fault_ends_with_its_last_retry(tracedb):
    trace = GraphTrace()
    trace.add_call(50, 60)
    trace.add_fault(100)
    trace.add_call(110, 5000)
    trace.add_fault(200, tid=2, cpu=1)
    trace.add_call(210, 230, tid=2, cpu=1)
    trace.add_call(5010, 5100)
    trace.add_fault(6000)  # fails without a call
    trace.add_event(7000, PAGE_FAULT_KERNEL(address=0x1000, ip=CLEAR_USER + 4))
    trace.add_call(7010, 7040)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([5000, 30, None, 40], [(100, 5000, 0), (200, 30, 0), (7000, 40, 0)])
    assert tracedb.query_column("SELECT name FROM spans ORDER BY ts") == [None, None, "clear_user"]


def test_a_call_in_a_later_system_call_is_no_retry(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_call(110, 200)
    trace.add_event(205, SYS_ENTER(id=9))
    trace.add_call(210, 900)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([100], [(100, 100, 0)])


def test_the_return_value_tells_whether_a_retry_follows(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_call(110, 120, retval=VM_FAULT_RETRY)
    trace.add_call(9000, 9100, retval=0)
    trace.add_call(9110, 9200, retval=0)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([9000], [(100, 9000, 0)])


def test_a_retry_has_the_parent_of_the_first_call(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    for function, calls in [(EXCEPTION, [(110, 120), (9000, 9100)]), (POPULATE, [(9120, 9200)])]:
        trace.add_graph_entry(calls[0][0] - 1, function, 0)
        for ts, end_ts in calls:
            trace.add_call(ts, end_ts, depth=1)
        trace.add_graph_exit(calls[-1][1] + 1, function, 0, calls[0][0] - 1)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([9000], [(100, 9000, 0)])


def test_a_distant_call_without_context_leaves_a_lower_bound(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_call(110, 200)
    trace.add_call(90000, 90100)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([None], [(100, 100, 1)])


def test_a_stack_walkers_fault_does_not_take_the_call(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_event(105, PAGE_FAULT_KERNEL(address=0x7000, ip=CLEAR_USER, common_preempt_count=1))
    trace.add_call(110, 200)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([100, None], [(100, 100, 0)])


def test_a_fault_that_is_open_at_the_end_is_truncated(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_graph_entry(110, HANDLER, 0)
    trace.add_fault(900, tid=2)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([None, None], [(100, 800, 1)])


def test_a_loss_truncates_a_fault_and_hides_the_owner_of_later_calls(tracedb):
    trace = GraphTrace()
    trace.add_fault(100)
    trace.add_graph_entry(110, HANDLER, 0)
    trace.add_fault(150, tid=2)
    trace.cpu(0).add_lost_events(5)
    trace.add_call(500, 600, tid=2)
    trace.add_fault(700)
    trace.add_call(710, 720)
    tracedb.import_recording(trace)
    assert read_durations(tracedb) == ([None, None, 20], [(100, 50, 1), (700, 20, 0)])


def test_groups_rank_by_time(tracedb):
    tracedb.import_recording(build_perf_recording([
        (100, "page-faults", 0x1000), (110, "minor-faults", 0x1000), (200, "page-faults", 0x1000), (220, "minor-faults", 0x1000),
        (300, "page-faults", 0x1000), (400, "page-faults", 0x2000), (900, "major-faults", 0x2000), (1000, "page-faults", 0x3000)]))
    rows = tracedb.run_json("faults", "--by", "page", "--sort", "time")
    assert [(row["faults"], row["time"], row["untimed"]) for row in rows] == [(1, 500, 0), (3, 30, 1), (1, None, 1)]
    assert "no fault has a duration" in tracedb.run("faults", "--sort", "time", "--time", "1000ns,").err
