"""An occurrence that several perf events or ftrace instances recorded counts once."""
import pytest
import zstandard

from harness import TESTDATA
from schedules import Schedule, make_switch_payload
from writers import Context, PerfData, Sample, TraceDat
from writers.events import IRQ_HANDLER_ENTRY, IRQ_HANDLER_EXIT, SCHED_SWITCH, SYS_ENTER, SYS_EXIT

FUNCTION_A, FUNCTION_B = 0xffffffff81000100, 0xffffffff81000200
KALLSYMS = f"{FUNCTION_A:x} T function_a\n{FUNCTION_B:x} T function_b\n{FUNCTION_B + 0x100:x} T _etext\n"
ALL = range(8)
# Which of eight occurrences each of two sources recorded. Together they have all.
SELECTIONS = {"same": (ALL, ALL), "first filtered": (ALL[::3], ALL), "second filtered": (ALL, ALL[1::3]),
              "disjoint": (ALL[::2], ALL[1::2]), "overlapping windows": (ALL[:5], ALL[3:])}


def build_recording(tool, tracepoints, occurrences, selections):
    """`occurrences` are (payload, tid), 1000 ns apart. The second source records each 7 ns later."""
    recording = PerfData() if tool == "perf" else TraceDat()
    if tool == "perf":
        attrs = [{tracepoint.name: recording.add_event(tracepoint) for tracepoint in tracepoints} for _ in selections]
    else:
        buffers = [recording, recording.add_instance("second")]
    for index, (payload, tid) in enumerate(occurrences):
        for source, selection in enumerate(selections):
            ts = 1000 * (index + 1) + 7 * source
            if index in selection and tool == "perf":
                recording.add_sample(attrs[source][payload.tracepoint.name], ts, payload, pid=tid)
            elif index in selection:
                buffers[source].add_event(ts, payload, tid=tid)
    return recording


def count_samples(tracedb, *options):
    return sum(row["samples"] for row in tracedb.run_json("report", "--by", "tid", *options))


def list_switches():
    return [(make_switch_payload(7 + index % 2, 8 - index % 2), 7 + index % 2) for index in ALL]


each_recording = pytest.mark.parametrize("tool, selections", [
    pytest.param(tool, selections, id=f"{tool}, {name}") for tool in ("perf", "ftrace") for name, selections in SELECTIONS.items()])


@each_recording
def test_a_switch_counts_once_and_events_has_every_record(tracedb, tool, selections):
    tracedb.import_recording(build_recording(tool, [SCHED_SWITCH], list_switches(), selections))
    record_count = sum(map(len, selections))
    assert count_samples(tracedb) == 8
    assert [row["switches"] for row in tracedb.run_json("sched")] == [4, 4]
    assert tracedb.query_column("SELECT dur BETWEEN 993 AND 1007 FROM sched_slices WHERE NOT truncated") == [1] * 7
    assert tracedb.query_rows("SELECT count(*), sum(NOT duplicate), count(trace) FROM events") == [(record_count, 8, record_count)]
    assert tracedb.query_value("SELECT count(*) FROM sched_switch WHERE NOT common_duplicate") == 8
    assert len(tracedb.run_json("events")) == record_count
    assert "repeated-event" not in tracedb.get_problem_counts()


@each_recording
@pytest.mark.parametrize("view, entry, exit", [("syscalls", SYS_ENTER(id=1), SYS_EXIT(id=1)),
                                               ("irqs", IRQ_HANDLER_ENTRY(irq=5, name="disk"), IRQ_HANDLER_EXIT(irq=5))], ids=["syscalls", "irqs"])
def test_a_pair_counts_once(tracedb, tool, selections, view, entry, exit):
    tracedb.import_recording(build_recording(tool, [entry.tracepoint, exit.tracepoint], [(entry, 7), (exit, 7)] * 4, selections))
    assert tracedb.query_column(f"SELECT dur BETWEEN 993 AND 1007 FROM {view}") == [1] * 4


def test_equal_records_of_one_instance_are_separate_occurrences(tracedb):
    trace = TraceDat()
    for buffer in trace, trace.add_instance("second"):
        for _ in range(3):
            buffer.add_event(100, SYS_EXIT())
    tracedb.import_recording(trace)
    assert count_samples(tracedb) == 3


@pytest.mark.parametrize("difference", [{"cpu": 1}, {"tid": 2}, {"payload": SYS_EXIT(ret=1)}, {"ts": 50_000_000}])
def test_a_record_that_differs_is_no_duplicate(tracedb, difference):
    trace = TraceDat()
    trace.add_event(100, SYS_EXIT())
    trace.add_instance("second").add_event(**{"ts": 101, "payload": SYS_EXIT(), **difference})
    tracedb.import_recording(trace)
    assert count_samples(tracedb) == 2


@pytest.mark.parametrize("chained_index", [0, 1])
def test_the_callchain_of_either_perf_event_is_used(tracedb, chained_index):
    perf = PerfData()
    for index in range(2):
        event = perf.add_event(SYS_EXIT, Sample.CALLCHAIN | Sample.ADDR if index == chained_index else 0)
        perf.add_sample(event, 100 + index, SYS_EXIT(), callchain=[Context.USER, 0x1000, 0x2000])
    tracedb.import_recording(perf)
    assert count_samples(tracedb) == 1
    assert tracedb.query_column("SELECT depth FROM samples JOIN stacks s ON s.id = stack_id WHERE NOT duplicate") == [2]
    assert tracedb.query_column("SELECT address NOT NULL FROM samples ORDER BY id") == [1 - chained_index, chained_index]


def test_a_subsampled_perf_event_adds_nothing_to_a_complete_one(tracedb):
    perf = PerfData()
    subsampled, complete = perf.add_event(SYS_EXIT, period=99, flags=["freq"]), perf.add_event(SYS_EXIT)
    for index in range(4):
        if index == 3:
            perf.add_sample(subsampled, 1000 * index + 100, SYS_EXIT(), period=4)
        perf.add_sample(complete, 1000 * index + 107, SYS_EXIT(), period=1)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT count(*), sum(period) FROM samples WHERE NOT duplicate") == [(4, 4)]


def test_the_stack_of_the_second_instance_is_used(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    second = trace.add_instance("second")
    trace.add_event(100, SYS_EXIT())
    second.add_event(101, SYS_EXIT())
    second.add_kernel_stack(102, [FUNCTION_B + 4, FUNCTION_A + 4])
    tracedb.import_recording(trace)
    assert tracedb.run("export", "--to", "folded").out.endswith("function_a;function_b 1\n")


@pytest.mark.parametrize("lost", [range(2, 5), range(4)], ids=["in the middle", "overwritten"])
def test_a_loss_that_another_instance_covers_drops_no_run(tracedb, lost):
    trace = Schedule()
    second = trace.add_instance("second")
    for index, (payload, tid) in enumerate(list_switches()):
        if index == lost.stop:
            trace.cpu(0).add_lost_events(len(lost))
        if index not in lost:
            trace.add_event(1000 * (index + 1), payload, tid=tid)
        second.add_event(1000 * (index + 1), payload, tid=tid)
    tracedb.import_recording(trace)
    assert {row["tid"]: row["runtime"] for row in tracedb.run_json("sched")} == {8: 4000, 7: 3000}


def test_instances_with_different_cpus_add_up_and_keep_their_losses(tracedb):
    trace = TraceDat()
    for cpu, buffer in enumerate([trace, trace.add_instance("second")]):
        for index in range(4):
            if cpu == 1 and index == 3:
                buffer.cpu(cpu).add_lost_events(2)
            tids = (0, 7 + cpu) if index % 2 == 0 else (7 + cpu, 0)
            buffer.add_event(1000 * (index + 1), make_switch_payload(*tids), cpu=cpu, tid=tids[0])
    tracedb.import_recording(trace)
    assert {row["tid"]: row["runtime"] for row in tracedb.run_json("sched") if row["tid"]} == {7: 2000, 8: 1000}
    assert tracedb.query_rows("SELECT tid, sum(dur) FROM sched_slices WHERE tid GROUP BY 1") == [(7, 2000), (8, 1000)]


@pytest.mark.parametrize("without_entries", [None, 0, 1])
def test_a_call_counts_once(tracedb, without_entries):
    trace = TraceDat(kallsyms=KALLSYMS)
    for index, buffer in enumerate([trace, trace.add_instance("second")]):
        if index != without_entries:
            buffer.add_graph_entry(100 + index, FUNCTION_A, 0)
            buffer.add_graph_entry(120 + index, FUNCTION_B, 1)
        buffer.add_graph_exit(150 + index, FUNCTION_B, 1, 120 + index)
        buffer.add_graph_exit(200 + index, FUNCTION_A, 0, 100 + index)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT c.symbol, c.self, p.symbol FROM calls c LEFT JOIN calls p ON p.id = c.parent_id ORDER BY 1") == [
        ("function_a", 70, None), ("function_b", 30, "function_a")]
    assert [row["calls"] for row in tracedb.run_json("graph", "--summary")] == [1, 1]


def test_a_version_1_database_gets_its_duplicates_marked(tracedb):
    with zstandard.open(TESTDATA / "duplicates-version-1.db.zst") as stream:
        tracedb.db.write_bytes(stream.read())
    for name in "perf", "ftrace":
        assert count_samples(tracedb, name) == 8
        assert len(tracedb.run_json("events", name)) == 16
    assert tracedb.query_rows("SELECT trace, count(*) FROM sched_slices WHERE NOT truncated GROUP BY 1") == [("ftrace", 7), ("perf", 7)]
    assert "repeated-event" not in tracedb.get_problem_counts()
