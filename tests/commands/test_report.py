"""tracedb report, and the selection of a profile's weight."""
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from binaries import run_tool
from harness import SYMBOLS, TESTDATA, read_reference_output
from profiles import KALLSYMS, Profile, get_address, get_report_shares
from schedules import PREEMPTED, R, S, Schedule
from writers import Context, Mode, Sample, TraceDat
from writers.events import IRQ_HANDLER_ENTRY

LOCKS = TESTDATA / "locks-fp.perf.data"


@pytest.mark.parametrize("option", [("--parent", "^__x64_sys_|^asm_exc_page_fault"), ()], ids=["given", "default"])
def test_parents_match_perf(tracedb, option):
    found = {row["parent"]: round(row["self"], 2) for row in tracedb.run_json("report", LOCKS, *SYMBOLS, "--by", "parent", *option)}
    assert [found[name] for name in ("__x64_sys_openat", "__x64_sys_fcntl", "asm_exc_page_fault")] == [38.20, 26.79, 4.51]
    assert sum(found.values()) == pytest.approx(100, abs=0.05)


def test_kernel_functions_agree_with_perf_script(tracedb):
    samples = [re.findall(r"^\s+ffff\w{12} ([\w.]+)", text, re.M) for text in read_reference_output(LOCKS).strip().split("\n\n")]
    own, anywhere = Counter(names[0] for names in samples if names), Counter(name for names in samples for name in set(names))
    rows = [row for row in tracedb.run_json("report", LOCKS, *SYMBOLS, "--by", "symbol,context") if row["context"] == "kernel"]
    found = {row["symbol"]: (row["samples"], round(row["children"] * len(samples) / 100)) for row in rows}
    for name in "kmem_cache_alloc", "posix_lock_inode", "do_syscall_64", "path_openat", "asm_exc_page_fault":
        assert anywhere[name] and found[name] == (own[name], anywhere[name])


def test_a_fresh_recording_agrees_with_perf_report(tracedb):
    data = tracedb.dir / "perf.data"
    record = ["perf", "record", "-qN", "-e", "cpu-clock:u", "-o", data, sys.executable, "-c", "sum(i * i for i in range(3000000))"]
    if not shutil.which("perf") or subprocess.run(record, capture_output=True).returncode:
        pytest.skip("needs perf, and leave to record")
    text = run_tool("perf", "report", "-i", data, "--stdio", "--sort", "dso", "-w", "10,200")
    reference_side = {name: float(percent) for percent, name in re.findall(r"^ +([\d.]+)% +(\S+)", text, re.M)}
    ours = {row["dso"].rsplit("/")[-1]: row["self"] for row in tracedb.run_json("report", data, "--by", "dso")}
    assert reference_side and ours == pytest.approx(reference_side, abs=0.011)


def test_weights_are_periods_and_recursion_counts_once(tracedb):
    Profile().add("kthread;a;b;a;b", 30).add("kthread;a", 10).add("kthread;c", 60).import_recording(tracedb)
    assert get_report_shares(tracedb) == {"c": (60, 60), "b": (30, 30), "a": (10, 40), "kthread": (0, 100)}
    assert [row["symbol"] for row in tracedb.run_json("report", "--sort", "children", "--threshold", 35)] == ["kthread", "c", "a"]
    assert [(row["symbol"], row["samples"], row["weight"]) for row in tracedb.run_json("report", "-n", 1)] == [("c", 1, 60)]


def test_keys_combine(tracedb):
    perf = Profile()
    perf.add_comm(0, 1, "one")
    perf.add_comm(0, 2, "two")
    perf.add("kthread;a", 50, pid=1, cpu=0).add("kthread;a", 25, pid=2, cpu=1).add("kthread;b", 25, pid=2, tid=3, cpu=1).import_recording(tracedb)
    assert get_report_shares(tracedb, "pid") == {1: (50, 50), 2: (50, 50)}
    assert get_report_shares(tracedb, "tid,cpu") == {(1, 0): (50, 50), (2, 1): (25, 25), (3, 1): (25, 25)}
    assert get_report_shares(tracedb, "comm,symbol", "--tid", "1,2", "--cpu", 1) == {("two", "a"): (100, 100), ("two", "kthread"): (0, 100)}
    assert "pass the filters" in tracedb.run("report", "--pid", 9).err


def test_events_are_never_summed(tracedb):
    perf = Profile()
    other = perf.add_event("instructions", Sample.CALLCHAIN)
    perf.add("kthread;a", 1).add("kthread;b", 1000, event=other).import_recording(tracedb)
    assert get_report_shares(tracedb)["a"] == get_report_shares(tracedb, "symbol", "--event", "instr*")["b"] == (100, 100)
    assert "--event selects another: instructions" in tracedb.run("report").err
    assert "cycles, instructions" in tracedb.run("report", "--event", "none", status=1).err


def test_samples_without_stacks(tracedb):
    Profile(extra=0).add("a", 75).add("b", 25).import_recording(tracedb)
    assert get_report_shares(tracedb) == {"a": (75, 75), "b": (25, 25)}
    assert "perf record -g" in tracedb.run("report").err


def test_irq_levels_from_stacks(tracedb):
    timer = "kthread;a;asm_sysvec_apic_timer_interrupt"
    Profile().add("kthread;a", 40).add(f"{timer};b", 30).add(f"{timer};__do_softirq;b", 20) \
        .add("kthread;__do_softirq;asm_sysvec_apic_timer_interrupt", 10).import_recording(tracedb)
    assert get_report_shares(tracedb, "irq") == {"task": (40, 40), "hardirq": (40, 40), "softirq": (20, 20)}


def test_irq_levels_from_flags_and_one_instance(tracedb):
    trace = TraceDat()
    for ts, flags in enumerate([0, 0x10, 0x08, 0x18], 1):
        trace.add_event(ts, IRQ_HANDLER_ENTRY(name="x", common_flags=flags))
    trace.add_instance("copy").add_event(1, IRQ_HANDLER_ENTRY(name="x"))
    tracedb.import_recording(trace)
    assert get_report_shares(tracedb, "irq") == {"task": (25, 25), "softirq": (25, 25), "hardirq": (50, 50)}


def test_default_parents_of_old_kernels(tracedb):
    Profile().add("kthread;sys_read;SYSC_read;ksys_read;a", 50).add("kthread;sys_read;page_fault;do_page_fault;a", 30) \
        .add("kthread;a", 20).import_recording(tracedb)
    assert get_report_shares(tracedb, "parent") == {"sys_read": (50, 50), "page_fault": (30, 30), "[other]": (20, 20)}
    assert get_report_shares(tracedb, "parent", "--parent", "page_fault")["do_page_fault"] == (30, 30)


def test_lines(tracedb):
    rows = tracedb.run_json("report", LOCKS, *SYMBOLS, "--by", "symbol,line")
    lines = [row["line"] for row in rows if row["symbol"] == "main"]
    assert lines and all(re.search(r"locks\.c:\d+$", line) for line in lines)


def test_calls_by_self_time(tracedb):
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.add_graph_entry(100, get_address("a"), 0)
    trace.add_graph_entry(110, get_address("b"), 1)
    trace.add_graph_entry(120, get_address("a"), 2)
    trace.add_graph_exit(130, get_address("a"), 2, calltime=120)
    trace.add_graph_exit(170, get_address("b"), 1, calltime=110)
    trace.add_graph_exit(200, get_address("a"), 0, calltime=100)
    tracedb.import_recording(trace)
    assert get_report_shares(tracedb) == {"a": (50, 100), "b": (50, 60)}
    late = tracedb.run_json("stacks", "--time", "+15ns,")
    assert [(row["symbol"], row["weight"]) for row in late] == [("a", 10), ("b", 10), ("a", 10)]


def test_ftrace_self_skips_the_tracer(tracedb):
    functions = Counter(re.findall(r"function: +(\S+)", read_reference_output(TESTDATA / "function.trace.dat")))
    top = tracedb.run_json("report", TESTDATA / "function.trace.dat")[0]
    assert (top["symbol"], top["samples"]) == functions.most_common(1)[0]


def test_faults_count_once_for_the_faulting_function(tracedb):
    tracedb.import_recording("pages-tracepoints.perf.data", *SYMBOLS)
    found = {row["symbol"]: row["samples"] for row in tracedb.run_json("report", "--faults", "--by", "symbol")}
    assert sum(found.values()) == tracedb.query_value("SELECT count(*) FROM faults")
    offsets = tracedb.query_rows("SELECT symbol, count(*) FROM faults WHERE symbol NOT NULL GROUP BY 1")
    assert offsets and [(symbol, found.get(symbol)) for symbol, _ in offsets] == offsets


def test_off_cpu(tracedb):
    trace = Schedule(kallsyms=KALLSYMS)
    for ts, state, function, until in (1000, S, "a", 1300), (2000, S, "b", 2100), (3000, PREEMPTED, "c", 3600):
        trace.add_switch(ts, 7, 0, state)
        trace.add_kernel_stack(ts, [get_address("schedule"), get_address(function), get_address("kthread")], tid=7)
        trace.add_switch(until, 0, 7, R)
    tracedb.import_recording(trace)
    assert get_report_shares(tracedb, "symbol", "--off-cpu") == {"a": (75, 75), "b": (25, 25), "kthread": (0, 100), "schedule": (0, 100)}
    assert get_report_shares(tracedb, "symbol", "--off-cpu", "--preempted")["c"] == (60, 60)


@pytest.mark.parametrize("arguments", [("--by", "symbl"), ("--by", ""), ("--parent", "("), ("--calls", "--off-cpu"), ("--preempted",)])
def test_wrong_usage(tracedb, arguments):
    assert arguments[0] in tracedb.run("report", LOCKS, *arguments, status=2).err.replace("one of the keys", "--by")


def test_the_first_event_is_the_first_that_was_asked_for(tracedb):
    perf = Profile()
    perf.add("kthread;b", event=perf.add_event("instructions", Sample.CALLCHAIN)).add("kthread;a").import_recording(tracedb)
    assert set(get_report_shares(tracedb)) == {"kthread", "a"}


def test_a_cpu_that_was_not_recorded_is_not_cpu_0(tracedb):
    tracedb.import_recording("locks-fp.perf.data")
    assert tracedb.query_column("SELECT DISTINCT cpu FROM samples") == [None]
    assert get_report_shares(tracedb, "cpu") == {None: (100, 100)}
    assert tracedb.run_json("stacks", "--split", "cpu")[0]["symbol"] == "cpu ?"


def test_the_tracers_own_calls_keep_their_self_time(tracedb):
    tracedb.import_recording("graph-sleep.trace.dat")
    calls = {row[0]: row[1:] for row in tracedb.query_rows("SELECT symbol, count(*), total(self) FROM calls GROUP BY 1")}
    assert "__traceiter_sched_switch" in calls
    assert {row["symbol"]: (row["samples"], row["weight"]) for row in tracedb.run_json("report", "--by", "symbol") if row["samples"]} == calls


@pytest.mark.parametrize("handler, level", [("fred_extint", "hardirq"), ("fred_sysvec_reschedule_ipi", "hardirq"),
                                            ("fred_exc_nmi", "nmi"), ("do_page_fault", "task")])
def test_fred_entry_points(tracedb, handler, level):
    perf = Profile()
    # The interrupt arrives at the first instruction of c, which directly follows b.
    chain = [get_address("a"), get_address(handler), get_address("asm_fred_entrypoint_kernel"), get_address("c") - 8, get_address("kthread")]
    perf.add_sample(perf.events[0], 1000, mode=Mode.KERNEL, ip=chain[0], callchain=[Context.KERNEL, *chain])
    perf.import_recording(tracedb)
    assert get_report_shares(tracedb, "irq") == {level: (100, 100)}
    assert tracedb.query_value("SELECT symbol FROM stack_frames WHERE depth = 3") == "c"
