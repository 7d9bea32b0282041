"""`tracedb events` and event_text() on real recordings."""
import re
import shutil
import subprocess
from collections import defaultdict

import pytest

from harness import SYMBOLS, TESTDATA, read_reference_output
from writers import TraceDat
from writers.events import PRINT
from writers.tracedat import Option

HEAD = re.compile(r"^(?: *\w+: )?.*?-(\d+) +\[(\d+)\] *([\d.]+): (\w+): ", re.M)


def parse_event_texts(listing):
    """Each CPU's event texts, without white space and control characters."""
    parts = HEAD.split(re.sub(r"(?m)^CPU:\d+ \[.*DROPPED\]$|^.*LOST\]$", "", listing))
    cpus = defaultdict(list)
    for tid, cpu, ts, event, text in zip(*(parts[i::5] for i in range(1, 6))):
        if not re.match(r"funcgraph_|kernel_stack|user_stack", event):
            # trace-cmd 3.1 reads past an empty clock name, and then sometimes prints timestamps as counts.
            cpus[int(cpu)].append((tid, int(ts.replace(".", "")), event, re.sub(r"\s|\\n|\\x..|[^ -~]", "", text)))
    return [event for cpu in sorted(cpus) for event in cpus[cpu]]


def check_texts(tracedb, recording):
    if not shutil.which("trace-cmd"):
        pytest.skip("needs trace-cmd")
    tracedb.import_recording(recording)
    report = subprocess.run(["trace-cmd", "report", "-N", "-t", "-i", recording], capture_output=True, check=True,
                            errors="backslashreplace")
    ours, reference_side = parse_event_texts(tracedb.run("events").out), parse_event_texts(report.stdout)
    assert [event[:3] for event in ours] == [event[:3] for event in reference_side] and ours
    for (*_, event, text), (*_, expected) in zip(ours, reference_side):
        # trace-cmd prints a variable's address instead of its value, and groups a & (b | c) as (a & b) | c.
        wrong = r"^page=[\w?]+?(?=pfn)" if event.startswith("mm_page") else r"flags=.*" if event == "timer_start" else "$"
        text = text.replace('="?"', '=""')  # trace-cmd prints an unreadable probe string as an empty one
        assert re.sub(wrong, "", text) == re.sub(wrong, "", expected) or expected.startswith("[FAILEDTOPARSE]")


@pytest.mark.parametrize("name", ["all-events", "counter-clock", "date", "function", "instances", "kprobe", "markers", "together", "s390x/sched"])
def test_the_text_is_that_of_trace_cmd(tracedb, name):
    check_texts(tracedb, TESTDATA / f"{name}.trace.dat")


@pytest.mark.parametrize("name", ["LanGraph--trace", "intel-gpu-tools--trace", "lisa--sched_load.trace", "trappy--trace", "trappy--trace.hmp",
                                  "trappy--trace_idle", "trappy--trace_stats", "tutorial3LabSisop--trace", "LabSisOp--trace"])
def test_the_text_of_third_party_recordings(tracedb, corpus, name):
    check_texts(tracedb, corpus / "public" / f"{name}.dat")


@pytest.fixture(scope="module")
def db(module_tracedb):
    for name in ("all-events.trace.dat", "sched-together.trace.dat", "sched-together.perf.data", "locks-fp.perf.data",
                 "date.trace.dat", "counter-clock.trace.dat", "markers.trace.dat", "switches.perf.data", "percpu-d.trace.dat",
                 "together.trace.dat"):
        module_tracedb.import_recording(name, *(SYMBOLS if name.startswith("locks") else ()))
    return module_tracedb


SCHED = "sched-together.trace.dat"


def test_perf_tracepoints_read_as_in_perf_script(db):
    expected = re.findall(r"sched:sched_switch: +(prev_comm=.* next_prio=\d+)", read_reference_output(TESTDATA / "sched-together.perf.data"))
    assert [row["text"] for row in db.run_json("events", "sched-together.perf.data", "--event", "sched_switch")] == expected != []


def test_a_user_address_gets_no_kernel_name(db):
    assert "__per_cpu_end" in read_reference_output(TESTDATA / "percpu-d.trace.dat")
    assert "address=0x420000 ip=0x420000 error_code=0x14" in db.run("events", "percpu-d.trace.dat").out


@pytest.mark.parametrize("order", ["id", "id DESC", "id * 7919 % 101"])
def test_event_text_gives_the_same_text(db, order):
    listed = {row["id"]: row["text"] for name in ("all-events.trace.dat", "locks-fp.perf.data")
              for row in db.run_json("events", name) if row["event"] != "loss"}
    rows = db.run_json("query", "SELECT id, event_text(id) AS text FROM (SELECT id FROM events "
                            f"WHERE trace IN ('all-events.trace.dat', 'locks-fp.perf.data') ORDER BY {order} LIMIT -1)")
    assert {row["id"]: row["text"] for row in rows} == listed


def test_event_text_of_a_non_event(db):
    assert db.run_json("query", "SELECT event_text(NULL) a, event_text(-1) b, event_text((SELECT min(id) FROM losses)) c") == [dict.fromkeys("abc")]
    assert "takes an event's id" in db.run("query", "SELECT event_text('x')", status=1).err


@pytest.mark.parametrize("options, condition", [
    (["--cpu", 1, "--event", "sched_wak*"], "cpu = 1 AND event GLOB 'sched_wak*'"),
    (["--comm", "locks*", "--time", "26.8,26.9"], "comm GLOB 'locks*' AND ts BETWEEN 26.8e9 AND 26.9e9"),
    (["--where", "next_pid = 15"], "id IN (SELECT common_id FROM sched_switch WHERE next_pid = 15)"),
    (["--where", "NEXT_PID = 15 OR event = 'sched_waking' AND cpu = 0 -- or so"],
     "(id IN (SELECT common_id FROM sched_switch WHERE next_pid = 15) OR event = 'sched_waking' AND cpu = 0)"),
    (["--where", "pid = 15 AND common_pid = 0", "--event", "sched_waking"], "tid = 0 AND id IN (SELECT common_id FROM sched_waking WHERE pid = 15)"),
    (["--where", "text LIKE '%next_pid=15 %'"], "id IN (SELECT common_id FROM sched_switch WHERE next_pid = 15)"),
    (["--limit", 3], "id < (SELECT min(id) + 3 FROM events WHERE trace = ?1)"),
])
def test_filters(db, options, condition):
    expected = db.query_column(f"SELECT id FROM events WHERE trace = ?1 AND {condition} ORDER BY id", SCHED)
    assert [row["id"] for row in db.run_json("events", SCHED, *options)] == expected != []


@pytest.mark.parametrize("arguments, status, message", [
    ([SCHED, "--where", "nxt_pid = 1"], 2, "no such column: nxt_pid; did you mean 'next_pid'"),
    ([SCHED, "--where", "1 +"], 2, "syntax error"),
    ([SCHED, "--event", "sched_swich"], 0, "did you mean 'sched_switch'"),
    ([SCHED, "--tid", 99999], 0, "no event passes"),
    ([], 2, "name one of"),
])
def test_an_empty_result_reports_its_cause(db, arguments, status, message):
    result = db.run("events", *arguments, status=status)
    assert message in result.err and not result.out


def test_stacks_are_those_of_the_view(db):
    row = next(row for row in db.run_json("events", "locks-fp.perf.data", "--stacks") if " main " in row["stack"])
    symbols = db.query_column("SELECT ifnull(symbol, '[unknown]') FROM stack_frames WHERE stack_id = (SELECT stack_id FROM events WHERE id = ?)", row["id"])
    lines = db.run("events", "locks-fp.perf.data", "--stacks", "--where", f"id = {row['id']}").out.splitlines()
    assert [line.split()[2] for line in lines[1:] if "[cut" not in line] == symbols
    assert f" {symbols[0]} (" in lines[0] and "period=" in lines[0]


def test_fields_are_those_of_a_raw_report(db):
    expected = re.findall(r"sched_switch: +(.*)", read_reference_output(TESTDATA / SCHED, raw=True))
    expected = [re.sub(r"0x\w+", lambda number: str(int(number[0], 16)), text) for text in expected]
    assert [row["text"] for row in db.run_json("events", SCHED, "--fields", "--event", "sched_switch")] == expected != []


def test_switch_records_are_listed_on_request(db):
    count = db.query_value("SELECT count(*) FROM switches WHERE trace = 'switches.perf.data'")
    assert [db.run("events", "switches.perf.data", *options).out.count(" switch: ") for options in ([], ["--switches"])] == [0, count] != [0, 0]


def test_traces_of_one_clock_are_merged(db):
    names = ["sched-together.perf.data", SCHED]
    rows = db.run_json("events", *names)
    assert [row["ts"] for row in rows] == db.query_column("SELECT ts FROM events WHERE trace IN (?, ?) ORDER BY ts", *names)
    assert {row["trace"] for row in db.run_json("events", *names, "--time", ",+1ms")} == {rows[0]["trace"]}
    result = db.run("events", *names)
    assert {line.split(": ")[0] for line in result.out.splitlines()} == set(names) and "clocks" not in result.err


@pytest.mark.parametrize("first, other, reason", [
    ("markers.trace.dat", "counter-clock.trace.dat", "'counter'"),
    ("together.trace.dat", SCHED, "different boots")])
def test_other_traces_follow_each_other(db, first, other, reason):
    result = db.run("events", first, other)
    assert "the clocks do not agree" in result.err and reason in result.err
    names = [line.split(": ")[0] for line in result.out.splitlines()]
    assert names == sorted(names, key=[first, other].index) and names[-1] == other


def test_wall_clock_times_merge_across_machines(tracedb):
    for name, shift, release in ("late", 2, "6.1"), ("early", 1, "6.2"):
        trace = TraceDat(release=release)
        trace.add_option(Option.DATE, hex(shift))
        trace.add_event(10, PRINT(buf=name))
        tracedb.import_recording(trace, name=name)
    assert [row["trace"] for row in tracedb.run_json("events", "late", "early")] == ["early", "late"]


def test_a_loss_is_marked_in_order_with_any_filter(tracedb):
    trace = TraceDat(cmdlines={1: "a\x1b[2J"})
    trace.add_event(1000, PRINT(buf="one\x1b[2J\ntwo\n", common_flags=0x0d, common_preempt_count=2))
    trace.cpu(0).add_lost_events(30)
    trace.add_event(2000, PRINT(buf="three\n"), tid=2)
    tracedb.import_recording(trace)
    assert [line.split() for line in tracedb.run("events", "--tid", 1, "--flags").out.splitlines()] == [
        r"a\x1b[2J-1 [000] dnh2. 0.000001000: print: 0x0: one\x1b[2J\ntwo".split(), "[000] ..... 0.000002000: [30 EVENTS LOST]".split()]
    assert [(row["event"], row["text"]) for row in tracedb.run_json("events")] == [
        ("print", "0x0: one\x1b[2J\ntwo"), ("loss", "30 EVENTS LOST"), ("print", "0x0: three")]


def test_a_condition_is_evaluated_for_each_event(db):
    kept = len(db.run_json("events", SCHED, "--where", "event = 'sched_switch' AND random() % 2"))
    assert 0 < kept < db.query_value("SELECT count(*) FROM sched_switch WHERE common_trace = ?", SCHED)
