"""The pairing of calls and their tree, on constructed recordings."""
import random
import statistics

import pytest

from writers import TraceDat, Tracepoint
from writers.events import FUNCGRAPH_ENTRY, FUNCGRAPH_EXIT, IRQ_HANDLER_ENTRY, SCHED_SWITCH
from writers.machine import X86_64

NAMES = ["a", "b", "c", "d", "irq_enter_rcu", "end"]
A, B, C, D, IRQ_ENTER, _ = ADDRESSES = [X86_64.kernel_text + 0x100 * (i + 1) for i in range(len(NAMES))]
KALLSYMS = "".join(f"{address:x} T {name}\n" for address, name in zip(ADDRESSES, NAMES))
HARDIRQ = 0x08


class Graph(TraceDat):
    def __init__(self, **options):
        super().__init__(kallsyms=KALLSYMS, cmdlines={1: "one", 2: "two"}, **options)

    def add_leaf_call(self, ts, func, depth, dur=10, **where):
        self.add_graph_entry(ts, func, depth, **where)
        self.add_graph_exit(ts + dur, func, depth, ts, **where)

    def add_switch(self, ts, prev, next, cpu=0):
        self.add_event(ts, SCHED_SWITCH(prev_pid=prev, prev_state=1, next_pid=next), cpu, prev)


def get_tree_lines(tracedb, *options):
    return [line.split("|  ", 1)[1] for line in tracedb.run("graph", *options).out.splitlines()]


def query_calls(tracedb):
    return tracedb.query_rows("SELECT c.symbol, c.ts, c.dur, c.self, p.symbol FROM calls c LEFT JOIN calls p ON p.id = c.parent_id ORDER BY c.id")


def get_summary_rows(tracedb, *options):
    return {row["symbol"]: row for row in tracedb.run_json("graph", "--summary", *options)}


def test_a_call_follows_its_thread_to_another_cpu(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(110, B, 1)
    trace.add_leaf_call(200, A, 0, tid=2)
    trace.add_leaf_call(300, C, 1, cpu=1)
    trace.add_graph_exit(400, A, 0, 100, cpu=1)
    tracedb.import_recording(trace)
    assert query_calls(tracedb) == [("a", 100, 300, 280, None), ("b", 110, 10, 10, "a"), ("a", 200, 10, 10, None), ("c", 300, 10, 10, "a")]
    assert tracedb.run("graph").out.splitlines()[-1].split() == "one-1 [001] 0.000000400: 0.300 us | } /* a */".split()
    assert get_tree_lines(tracedb, "--cpu", 1, "--function", "a") == ["  c();", "} /* a */"]
    assert get_tree_lines(tracedb, "--cpu", 0, "--tid", 1) == ["a() { /* returns outside the filter, after 300 ns */", "  b();"]


def test_each_cpu_has_its_own_idle_task(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0, cpu=0, tid=0)
    trace.add_graph_entry(110, A, 0, cpu=1, tid=0)
    trace.add_leaf_call(120, B, 1, cpu=0, tid=0)
    trace.add_graph_exit(200, A, 0, 100, cpu=0, tid=0)
    trace.add_graph_exit(300, A, 0, 110, cpu=1, tid=0)
    tracedb.import_recording(trace)
    assert query_calls(tracedb) == [("a", 100, 100, 90, None), ("a", 110, 190, 190, None), ("b", 120, 10, 10, "a")]
    assert get_tree_lines(tracedb) == ["a() {", "a();", "  b();", "} /* a */"]
    assert get_summary_rows(tracedb)["a"]["total"] == 290


def test_calls_truncated_by_the_ends_of_the_trace(tracedb):
    trace = Graph()
    trace.add_leaf_call(1000, B, 1)
    trace.add_graph_exit(1100, A, 0, 400)
    trace.add_graph_entry(1200, C, 0)
    trace.add_leaf_call(1300, D, 1)
    tracedb.import_recording(trace)
    assert query_calls(tracedb) == [("b", 1000, 10, 10, "a"), ("a", 400, 700, None, None), ("c", 1200, None, None, None), ("d", 1300, 10, 10, "c")]
    assert get_tree_lines(tracedb) == ["  b();", "} /* a */", "c() { /* no return was recorded */", "  d();"]
    assert get_tree_lines(tracedb, "--function", "a") == ["  b();", "} /* a */"]
    assert get_tree_lines(tracedb, "--call", tracedb.query_value("SELECT id FROM calls WHERE symbol = 'a'")) == ["  b();", "} /* a */"]
    assert {name: (row["calls"], row["self"]) for name, row in get_summary_rows(tracedb).items()} == {"a": (1, None), "b": (1, 10), "d": (1, 10)}
    assert "without a recorded return are not counted: 1" in tracedb.run("graph", "--summary").err


def test_a_loss_makes_no_false_pair_or_parent(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.cpu(0).add_lost_events(2)
    trace.add_leaf_call(5000, B, 1)
    trace.add_graph_exit(5100, A, 0, 4900)
    tracedb.import_recording(trace)
    assert query_calls(tracedb) == [("a", 100, None, None, None), ("b", 5000, 10, 10, "a"), ("a", 4900, 200, None, None)]
    assert tracedb.query_value("SELECT p.ts FROM calls c JOIN calls p ON p.id = c.parent_id") == 4900
    assert get_tree_lines(tracedb) == ["a() { /* no return was recorded */", "[2 EVENTS LOST]", "  b();", "} /* a */"]


@pytest.mark.parametrize("called_at, expected", [(100, [(100, 8_999_900)]), (8_000_000, [(100, None), (8_000_000, 1_000_000)])])
def test_a_thread_may_visit_the_cpu_that_lost_events(tracedb, called_at, expected):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(200, D, 0, cpu=1, tid=2)
    trace.cpu(1).add_lost_events(2)
    trace.add_leaf_call(8_500_000, D, 0, cpu=1, tid=2)
    trace.add_graph_exit(9_000_000, A, 0, called_at)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, dur FROM calls WHERE symbol = 'a' ORDER BY id") == expected


@pytest.mark.parametrize("lost_until", [8_500_000, 5_000_000], ids=["called again", "nosleep-time"])
def test_an_unverified_entry_is_no_parent(tracedb, lost_until):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(110, C, 1)
    trace.add_graph_entry(150, B, 1)
    trace.add_leaf_call(200, D, 0, cpu=1, tid=2)
    trace.cpu(1).add_lost_events(2)
    trace.add_leaf_call(lost_until, D, 0, cpu=1, tid=2)
    trace.add_graph_exit(9_000_000, B, 1, 8_000_050)
    trace.add_graph_exit(9_000_100, A, 0, 8_000_000)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT c.symbol, c.dur, c.self, p.dur FROM calls c LEFT JOIN calls p ON p.id = c.parent_id "
                       "WHERE c.ts >= 8000000 AND c.tid = 1 ORDER BY c.id") == [("b", 999_950, None, 1_000_100), ("a", 1_000_100, None, None)]


def test_a_loss_on_another_cpu_does_not_affect_an_idle_task(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0, tid=0)
    trace.add_leaf_call(200, B, 0)
    trace.cpu(1).add_lost_events(2)
    trace.add_leaf_call(300, D, 0, cpu=1, tid=2)
    trace.add_graph_exit(400, A, 0, 100, tid=0)
    tracedb.import_recording(trace)
    assert query_calls(tracedb)[0] == ("a", 100, 300, 300, None)


def test_tracing_thresh_records_only_exits(tracedb):
    trace = Graph()
    trace.add_graph_exit(100, D, 0, 50)
    trace.add_switch(1150, 1, 2)
    trace.add_switch(1180, 2, 1)
    for end, func, depth, start in [(1200, A, 2, 1100), (1300, B, 1, 1050), (1500, C, 1, 1400), (2000, A, 0, 1000), (3000, C, 1, 2900)]:
        trace.add_graph_exit(end, func, depth, start)
    tracedb.import_recording(trace)
    assert query_calls(tracedb)[1:] == [("a", 1100, 100, 100, "b"), ("b", 1050, 250, 150, "a"), ("c", 1400, 100, 100, "a"),
                                  ("a", 1000, 1000, 650, None), ("c", 2900, 100, 100, None)]
    assert get_tree_lines(tracedb, "--function", "b") == ["  } /* a */", "} /* b */"]
    totals = get_summary_rows(tracedb)
    assert [totals["a"][name] for name in ("calls", "total", "asleep")] == [2, 1000, 30]
    assert (totals["c"]["asleep"], totals["d"]["asleep"]) == (0, None)


def test_a_negative_duration_affects_no_other_call(tracedb):
    trace = Graph()
    trace.add_graph_entry(1000, A, 0)
    trace.add_graph_exit(1100, B, 1, 1150)
    trace.add_graph_exit(1200, A, 0, 1000)
    tracedb.import_recording(trace)
    assert query_calls(tracedb) == [("a", 1000, 200, 200, None), ("b", 1100, -50, None, "a")]


def test_return_values_callers_and_arguments(tracedb):
    entry = Tracepoint("ftrace", "funcgraph_entry", "unsigned long func; unsigned int depth; unsigned long args[]")
    called = Tracepoint("ftrace", "fgraph_retaddr_entry", "unsigned long func; unsigned int depth; unsigned long retaddr")
    leave = Tracepoint("ftrace", "funcgraph_exit", "unsigned long func; unsigned long retval; unsigned int depth; "
                       "unsigned int overrun; unsigned long long calltime; unsigned long long rettime")
    trace = Graph()
    trace.add_event(100, entry(func=A, depth=0, args=[1, 2**64 - 16]))
    trace.add_event(110, called(func=B, depth=1, retaddr=A + 9))
    trace.add_event(120, leave(func=B, depth=1, retval=2**32 - 22, calltime=110, rettime=120))
    trace.add_event(130, entry(func=C, depth=1))
    trace.add_event(140, leave(func=C, depth=1, retval=0x1000, calltime=130, rettime=140))
    trace.add_event(200, leave(func=A, depth=0, retval=2**64 - 2, calltime=100, rettime=200))
    tracedb.import_recording(trace)
    assert get_tree_lines(tracedb) == ["a(0x1, 0xfffffffffffffff0) {", "  b(); /* <-a = -22 */", "  c(); /* = 0x1000 */", "} /* = -2 */"]
    assert [(row["retval"], row["caller"], row["args"]) for row in tracedb.run_json("graph")] == [
        (-2, None, "[1,-16]"), (2**32 - 22, "a", None), (0x1000, None, None)]


@pytest.fixture
def nested_calls_db(tracedb):
    trace = Graph()
    trace.add_graph_entry(1000, A, 0)
    trace.add_graph_entry(1100, B, 1)
    trace.add_leaf_call(1200, A, 2, dur=500)
    trace.add_leaf_call(1800, IRQ_ENTER, 2)
    trace.add_event(1900, FUNCGRAPH_ENTRY(func=D, depth=2, common_flags=HARDIRQ))
    trace.add_event(1910, IRQ_HANDLER_ENTRY(irq=9, name="acpi", common_flags=HARDIRQ))
    trace.add_leaf_call(1920, C, 3)
    trace.add_event(1950, FUNCGRAPH_EXIT(func=D, depth=2, calltime=1900, rettime=1950))
    trace.add_graph_exit(2000, B, 1, 1100)
    trace.add_leaf_call(2100, C, 1)
    trace.add_graph_exit(3000, A, 0, 1000)
    tracedb.import_recording(trace)
    return tracedb


@pytest.mark.parametrize("options, expected", [
    ([], "a() {|  b() {|    a();|    irq_enter_rcu();|    d() {|      /* irq_handler_entry: irq=9 name=acpi */|      c();|    }|  }|  c();|}"),
    (["--depth", 2], "a() {|  b();|  c();|}"),
    (["--no-irqs"], "a() {|  b() {|    a();|  }|  c();|}"),
    (["--min-duration", "500ns"], "a() {|  b() {|    a();|  }|}"),
    (["--function", "[cd]", "--no-events"], "d() {|  c();|}|c();"),
    (["--function", "c,d", "--event", "other"], "d() {|  c();|}|c();"),
    (["--function", "b", "--depth", 2, "--no-irqs"], "b() {|  a();|}"),
    (["--function", "b", "--time", "+800ns,+1us", "--no-events"], "  irq_enter_rcu();|  d() {|    c();|  }|} /* b */"),
])
def test_graph_filters(nested_calls_db, options, expected):
    assert get_tree_lines(nested_calls_db, *options) == expected.split("|")


def test_recursion_counts_once_in_the_total(nested_calls_db):
    assert get_summary_rows(nested_calls_db)["a"] == {"symbol": "a", "calls": 2, "total": 2000, "self": 1590, "mean": 1250, "p50": 1250, "p99": 1985, "max": 2000}
    assert get_summary_rows(nested_calls_db, "--function", "b")["a"]["total"] == 500


def test_calls_in_the_same_tick_keep_their_nesting(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(100, B, 1, dur=0)
    trace.add_graph_exit(100, A, 0, 100)
    trace.add_leaf_call(100, C, 0, dur=0)
    tracedb.import_recording(trace)
    assert get_tree_lines(tracedb) == ["a() {", "  b();", "}", "c();"]


def test_the_marks_of_slow_calls(tracedb):
    trace = Graph()
    for i, dur in enumerate([10**4] + [10**power + 1 for power in range(4, 10)]):
        trace.add_leaf_call(1 + i * 10**10, A, 0, dur)
    tracedb.import_recording(trace)
    assert "".join(line.split(": ")[1][0] for line in tracedb.run("graph").out.splitlines()) == " +!#*@$"


def test_the_idle_task_is_off_the_cpu_while_others_run(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0, tid=0)
    trace.add_switch(200, 0, 1)
    trace.add_switch(300, 1, 2)
    trace.add_switch(450, 2, 0)
    trace.add_graph_exit(500, A, 0, 100, tid=0)
    tracedb.import_recording(trace)
    assert [get_summary_rows(tracedb)["a"][name] for name in ("on_cpu", "asleep")] == [150, 250]


def test_a_sleep_across_a_loss_is_not_time_on_the_cpu(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_switch(200, 1, 2)
    trace.cpu(0).add_lost_events(2)
    trace.add_switch(5200, 2, 1)
    trace.add_graph_exit(5300, A, 0, 100)
    trace.add_leaf_call(6000, B, 0)
    tracedb.import_recording(trace)
    totals = get_summary_rows(tracedb)
    assert [[totals[each][name] for name in ("total", "on_cpu", "asleep")] for each in "ab"] == [[5200, None, None], [10, 10, 0]]
    assert "in neither on_cpu nor asleep: 1" in tracedb.run("graph", "--summary").err


def test_nosleep_time_leaves_no_sleep_in_a_duration(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_switch(200, 1, 2)
    trace.add_switch(5200, 2, 1)
    trace.add_graph_exit(5300, A, 0, 100 + 5000)
    tracedb.import_recording(trace)
    assert [get_summary_rows(tracedb)["a"][name] for name in ("total", "on_cpu", "asleep")] == [200, 200, 0]


def test_a_long_trace_is_read_in_blocks(tracedb):
    """Enough calls to trigger prefetching, nested in one call that spans more lines than the queue holds."""
    durations = random.Random(1).choices(range(1, 100_000), k=40_001)
    trace = Graph()
    trace.add_graph_entry(1, A, 0, cpu=1, tid=2)
    for i, dur in enumerate(durations):
        trace.add_leaf_call(100_000 * (i + 1), B, 0, dur)
    trace.add_graph_exit(10**10, A, 0, 1, cpu=1, tid=2)
    path = tracedb.write_file("long.dat", trace)
    expected = [len(durations), sum(durations), statistics.median(durations), sorted(durations)[39_600], max(durations)]
    for operands in [path], ["long"]:
        assert [get_summary_rows(tracedb, *operands)["b"][name] for name in ("calls", "total", "p50", "p99", "max")] == expected
        tracedb.import_recording(path, "--replace", name="long")
    assert [row["dur"] for row in tracedb.run_json("graph", "--tid", 1)] == durations
    assert get_tree_lines(tracedb) == ["a() {", *["b();"] * len(durations), "} /* a */"]


@pytest.mark.parametrize("damage", ["parent = id", "parent = id + 1, depth = -id", "depth = 1 << 62, span = -9223372036854775807",
                                    "exit = 1, dur = 9223372036854775807", "frame = NULL, ts = 'x', self = -5"])
def test_damaged_rows_are_handled_safely(nested_calls_db, damage):
    with nested_calls_db.connect() as db:
        (table,) = db.execute("SELECT id FROM _tables WHERE role = 'call'").fetchone()
        db.executescript(f"UPDATE _rows_{table} SET {damage}")
    for options in [], ["--summary"], ["--slowest", 2], ["--function", "*"]:
        assert nested_calls_db.run("graph", *options, timeout=20).out


def test_ticks_are_not_shown_as_seconds(tracedb):
    trace = TraceDat(clock="counter")
    trace.add_graph_entry(4321, A, 0)
    trace.add_graph_exit(4329, A, 0, 4321)
    tracedb.import_recording(trace)
    assert tracedb.run("graph", "--slowest", 1).out.splitlines()[-1].split()[1].replace(",", "") == "4321"


def test_an_exit_is_checked_while_another_cpu_loses_events(tracedb):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(200, D, 0, cpu=1, tid=2)
    trace.cpu(1).add_lost_events(2)
    trace.add_graph_exit(9_000_000, A, 0, 8_000_000)
    trace.add_leaf_call(9_500_000, D, 0, cpu=1, tid=2)
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, dur FROM calls WHERE symbol = 'a' ORDER BY id") == [(100, None), (8_000_000, 1_000_000)]


@pytest.mark.parametrize("calltime, expected, enclosing", [(150, {"a": 150, "b": 140, "c": 10}, "b"), (250, {"a": 240, "b": 50, "c": 10}, "a")])
def test_an_interrupt_before_an_entry_record_is_not_self_time(tracedb, calltime, expected, enclosing):
    trace = Graph()
    trace.add_graph_entry(100, A, 0)
    trace.add_leaf_call(200, C, 2)
    trace.add_graph_entry(250, B, 1)
    trace.add_graph_exit(300, B, 1, calltime)
    trace.add_graph_exit(400, A, 0, 100)
    tracedb.import_recording(trace)
    assert {row["symbol"]: row["self"] for row in tracedb.run_json("graph", "--summary")} == expected
    assert {row["symbol"]: row["weight"] for row in tracedb.run_json("report") if row["weight"]} == expected
    assert dict(tracedb.query_rows("SELECT symbol, self FROM calls")) == expected | {enclosing: None}
