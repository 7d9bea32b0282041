"""Real recordings, against what perf and trace-cmd print for them."""
import csv
import re
import subprocess
import sys
from collections import Counter

import pytest

from harness import PROGRAM, RECORDINGS, SYMBOLS, TESTDATA, read_reference_output

NOT_EVENTS = {"funcgraph_entry", "funcgraph_exit", "kernel_stack", "user_stack"}


def parametrize_recordings(suffix):
    paths = [path for path in RECORDINGS if path.suffix == suffix]
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(TESTDATA)))


def read_expected_count(path):
    with open(path.with_name("expected.tsv")) as table:
        return {row["file"]: int(row["events"]) for row in csv.DictReader(table, delimiter="\t")}[path.name]


@parametrize_recordings(".dat")
def test_events_are_those_of_trace_cmd(tracedb, path):
    tracedb.import_recording(path)
    printed = re.findall(r"-(\d+) +\[(\d+)\] +([\d.]+): (\w+):", read_reference_output(path, raw=True))
    events = [(int(ts.replace(".", "")), int(cpu), int(tid), name) for tid, cpu, ts, name in printed if name not in NOT_EVENTS]
    found = tracedb.query_rows("SELECT ts, cpu, tid, event FROM events ORDER BY id")
    assert len(found) == read_expected_count(path)
    assert sorted(found) == sorted(events)
    assert [row[0] for row in found] == sorted(row[0] for row in events)
    assert dict(tracedb.query_rows("SELECT name, sum(records) FROM event_types GROUP BY 1")) == Counter(row[3] for row in printed)


@parametrize_recordings(".data")
def test_samples_are_those_of_perf_script(tracedb, path):
    symbol_sources = [source for source in map(path.with_name, ("kallsyms", "symfs")) if source.exists()]
    tracedb.import_recording(path, *(f"--{source.name}={source}" for source in symbol_sources))
    printed = re.findall(r" (-?\d+)/(-?\d+) +(?:\[\d+\] +)?(\d+)\.(\d{9}): +(\d+) +(?:\w+:(?=\w{5}))?(\S+):", read_reference_output(path))
    samples = [(int(whole + part), int(pid), int(tid), int(period), name) for pid, tid, whole, part, period, name in printed]
    found = tracedb.query_rows("SELECT ts, pid, tid, period, event FROM samples ORDER BY id")
    assert len(found) == read_expected_count(path)
    assert sorted(found) == sorted(samples)
    assert [row[0] for row in found] == sorted(row[0] for row in samples)


@pytest.mark.parametrize("name", ["locks-fp.perf.data", "modules.perf.data", "sched-together.perf.data"])
def test_kernel_frames_have_perfs_names(tracedb, name):
    tracedb.import_recording(name, *SYMBOLS)
    lines = [line.split() for line in (TESTDATA / "kallsyms").read_text().splitlines()]
    position = {line[2]: line[0] for line in lines}  # compare addresses, because tools choose different aliases
    printed = re.findall(r"(ffffffff[0-9a-f]{8}) (\S+)\+0x[1-9a-f][0-9a-f]* \(\[kernel", read_reference_output(TESTDATA / name))
    found = dict(tracedb.query_rows("SELECT printf('%x', ip), symbol FROM stack_frames UNION SELECT printf('%x', ip), symbol FROM samples"))
    assert printed
    assert {(ip, position.get(found[ip])) for ip, _ in printed} == {(ip, position[symbol]) for ip, symbol in printed}


def test_user_addresses_get_no_per_cpu_name(tracedb):
    tracedb.import_recording("percpu-d.trace.dat")
    assert tracedb.query_rows("SELECT address, ip_symbol, address_symbol FROM page_fault_user") == [
        (0x420000, None, None), (0x440000, None, None)]


def test_a_kernel_fault_names_its_function(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    assert tracedb.query_rows("SELECT ip_symbol, address_symbol FROM page_fault_kernel") == [("copy_user_generic_string", None)]


def test_both_tools_fill_one_view(tracedb):
    tracedb.run("import", TESTDATA / "sched-together.perf.data", TESTDATA / "sched-together.trace.dat")
    query = "SELECT common_trace, count(*) FROM sched_switch GROUP BY 1"
    shell = subprocess.run(["sqlite3", "-init", "/dev/null", tracedb.db, query], capture_output=True, text=True, check=True)
    assert shell.stdout == "sched-together.perf.data|165\nsched-together.trace.dat|761\n"


def test_a_kprobe_has_signed_and_string_arguments(tracedb):
    tracedb.import_recording("kprobe.trace.dat")
    assert tracedb.query_rows("SELECT dfd, path FROM probes__open ORDER BY common_id")[0] == (-100, "/etc/ld.so.cache")


def test_markers_keep_their_text(tracedb):
    tracedb.import_recording("markers.trace.dat")
    assert [text.rstrip("\n") for text in tracedb.query_column("SELECT buf FROM ftrace__print")] == [
        "B|1|draw", '50% <done>, "ok"', "E|1"]


def test_calls_that_sleep_have_their_durations(tracedb):
    tracedb.import_recording("graph-sleep.trace.dat")
    assert sorted(tracedb.query_column("SELECT dur FROM calls WHERE symbol = 'do_nanosleep'")) == [21_129_742, 30_797_289]


@pytest.mark.parametrize("name, kind", [("lost.perf.data", "lost-events"), ("overrun.trace.dat", "gaps")])
def test_loss_is_reported(tracedb, name, kind):
    assert kind in tracedb.import_recording(name).err
    assert tracedb.get_problem_counts()[kind] > 0


def test_every_view_can_be_read_without_tracedb(tracedb):
    tracedb.run("import", *SYMBOLS, *(path for path in RECORDINGS if path.parent == TESTDATA))
    assert not {"damaged", "bad-format", "unknown-events", "unknown-records"} & set(tracedb.get_problem_counts())
    with tracedb.connect() as db:
        views = [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'view'")]
        rows = {view: db.execute(f'SELECT * FROM "{view}" LIMIT 1').fetchone() for view in views}
    assert all(rows[view] for view in ("traces", "event_types", "events", "samples", "calls", "stacks", "stack_frames",
                                       "kallsyms", "threads", "mappings", "problems", "sched__sched_switch"))


@pytest.mark.parametrize("name", ["x86_64-6.1", "x86_64-6.1-extra", "x86_64-6.12", "arm64-6.1", "s390x-6.1", "public"])
def test_the_corpus(tracedb, shared, corpus, name):
    check = subprocess.run([sys.executable, shared / "tools/check-corpus", "--kernel-only", PROGRAM, corpus / name],
                           capture_output=True, text=True, env=tracedb.env)
    assert check.returncode == 0, check.stdout + check.stderr
