"""The faults view, read by stock SQLite, and the faults command."""
import collections
import dataclasses
import re

import pytest

from fault_scenarios import KERNEL, make_fault_payload, make_faults
from harness import SYMBOLS, TESTDATA, read_reference_output, to_signed
from writers import X86_64, Mode, PerfData, Sample, TraceDat
from writers.events import PAGE_FAULT_KERNEL, PAGE_FAULT_USER

PAGES = {"write_fresh": 200, "read_fresh": 70, "write_after_fork": 40, "read_cold_file": 11}


def test_the_view_has_what_trace_cmd_reports(tracedb):
    tracedb.import_recording("pages.trace.dat")
    lines = re.findall(r"page_fault_(\w+): +address=0x(\w+) ip=\S+ error_code=0x(\w+)", read_reference_output(TESTDATA / "pages.trace.dat"))
    assert tracedb.query_rows("SELECT mode, address, error_code FROM faults ORDER BY id") == [
        (mode, int(address, 16), int(code, 16)) for mode, address, code in lines]
    assert len(lines) == 432


@pytest.mark.parametrize("name", ["pages.perf.data", "pages-minor-major.perf.data", "pages-tracepoints.perf.data"])
def test_the_symbol_is_the_faulting_instructions(tracedb, name):
    tracedb.import_recording(name, *SYMBOLS)
    assert PAGES.items() <= dict(tracedb.query_rows("SELECT symbol, count(*) FROM faults GROUP BY 1")).items()
    assert PAGES.items() <= {row["symbol"]: row["faults"] for row in tracedb.run_json("faults")}.items()


def test_major_faults_and_their_file(tracedb):
    tracedb.import_recording("pages-minor-major.perf.data", *SYMBOLS)
    assert tracedb.query_rows("SELECT region, count(*) FROM faults WHERE major GROUP BY 1") == [("/var/cold-pages", 11)]
    assert {row["region"]: row["major"] for row in tracedb.run_json("faults", "--by", "region") if row["major"]} == {"/var/cold-pages": 11}


def test_error_codes_and_address_spaces(tracedb):
    trace = TraceDat()
    for ts, code in enumerate([0x4, 0x6, 0x7, 0x14], 1):
        trace.add_event(ts, PAGE_FAULT_USER(address=0x1000, ip=0x2000, error_code=code))
    trace.add_event(9, PAGE_FAULT_KERNEL(address=KERNEL + 8, ip=KERNEL, error_code=0))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT mode, access, present, address_space, major, ip FROM faults ORDER BY id") == [
        ("user", "read", 0, "user", None, 0x2000), ("user", "write", 0, "user", None, 0x2000), ("user", "write", 1, "user", None, 0x2000),
        ("user", "exec", 0, "user", None, 0x2000), ("kernel", "read", 0, "kernel", None, to_signed(KERNEL))]
    assert [row["access"] for row in tracedb.run_json("faults", "--list")] == ["read", "write", "write", "exec", "read"]


def test_on_s390x_the_context_determines_the_mode(tracedb):
    tracedb.import_recording(TESTDATA / "s390x/pages.perf.data")
    assert tracedb.query_rows("SELECT DISTINCT mode, address_space FROM faults ORDER BY 1") == [("kernel", "user"), ("user", "user")]


def build_fault_recording(names):
    """Four faults: a minor one, a major one, one that fails, and a minor one in kernel mode."""
    perf = PerfData()
    tracepoints = {"user": PAGE_FAULT_USER, "kernel": PAGE_FAULT_KERNEL}
    events = {name: perf.add_event(tracepoints.get(name, name), Sample.ADDR, flags=["exclude_kernel"] * name.endswith(":u")) for name in names}
    for i, (mode, outcome) in enumerate([("user", "minor-faults"), ("user", "major-faults"), ("user", None), ("kernel", "minor-faults")]):
        ip, address = (KERNEL if mode == "kernel" else 0x400000), 0x1000 * (i + 1)
        for step, name in enumerate([mode, "page-faults", *["page-faults:u"] * (mode == "user"), outcome]):
            if name in events:
                payload = tracepoints[name](address=address, ip=ip) if name in tracepoints else None
                perf.add_sample(events[name], 100 * (i + 1) + step, payload, Mode.KERNEL if payload or mode == "kernel" else Mode.USER,
                            ip=KERNEL + 64 if payload else ip, address=0 if payload else address)
    return perf


@pytest.mark.parametrize("names, majors", [
    ("page-faults minor-faults major-faults", [0, 1, 0, 0]),
    ("user kernel page-faults minor-faults major-faults", [0, 1, 0, 0]),
    ("page-faults major-faults", [0, 1, 0, 0]),
    ("page-faults minor-faults", [0, None, None, 0]),
    ("user page-faults", [None] * 4),
    ("page-faults:u page-faults", [None] * 4),
    ("page-faults:u minor-faults major-faults", [0, 1, 0, 0]),
])
def test_several_events_hold_each_fault_once(tracedb, names, majors):
    tracedb.import_recording(build_fault_recording(names.split()))
    expected = list(zip([0x1000, 0x2000, 0x3000, 0x4000], majors))
    assert tracedb.query_rows("SELECT address, major FROM faults ORDER BY id") == expected
    assert [(int(row["address"], 16), row["major"]) for row in tracedb.run_json("faults", "--list")] == expected


@pytest.mark.parametrize("one_id", [False, True])
@pytest.mark.parametrize("second, shown, count", [("page-faults", "page-faults#2", 3), ("page-faults:u", "page-faults:u", 2)])
def test_two_counters_of_one_event_hold_each_fault_once(tracedb, second, shown, count, one_id):
    """Linux 6.12 writes both counters' samples with one id and time."""
    perf = PerfData()
    first = perf.add_event("page-faults", Sample.ADDR)
    other = perf.add_event(second, Sample.ADDR, flags=["exclude_kernel"] * second.endswith(":u"))
    for i, mode in enumerate([Mode.USER, Mode.KERNEL, Mode.USER], 1):
        for event in [first, first if one_id else other][:1 if mode == Mode.KERNEL and count == 2 else 2]:
            perf.add_sample(event, 100 * i, mode=mode, ip=KERNEL if mode == Mode.KERNEL else 0x400000, address=0x1000 * i)
    tracedb.import_recording(perf)
    assert dict(tracedb.query_rows("SELECT name, records FROM event_types")) == {"page-faults": 3, shown: count}
    assert tracedb.query_column("SELECT address FROM faults ORDER BY id") == [0x1000, 0x2000, 0x3000]
    assert len(tracedb.run_json("faults", "--list")) == 3


def test_an_event_can_be_chosen_in_place_of_the_best(tracedb):
    tracedb.import_recording(build_fault_recording(["page-faults", "minor-faults", "major-faults"]))
    assert [row["address"] for row in tracedb.run_json("faults", "--list", "--event", "m*-faults")] == ["0x1000", "0x2000", "0x4000"]


def test_two_instances_hold_each_fault_once(tracedb):
    trace = TraceDat()
    second = trace.add_instance("second")
    for i, fault in enumerate(make_faults()):
        for lag, buffer in enumerate([second, trace] if i else [second]):
            buffer.add_event(fault.ts + lag, make_fault_payload(fault), tid=100)
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT count(*) FROM faults") == len(tracedb.run_json("faults", "--list")) == 8


@pytest.mark.parametrize("key", ["symbol", "dso", "region", "comm", "mode", "access", "tid", "page"])
def test_each_key_agrees_with_the_view(tracedb, key):
    tracedb.import_recording("pages-tracepoints.perf.data", *SYMBOLS)
    counts = collections.Counter()
    for row in tracedb.run_json("faults", "--by", key):
        counts[row[key]] += row["faults"]
    column = "printf('0x%x', address & ~4095)" if key == "page" else key
    assert counts == dict(tracedb.query_rows(f"SELECT {column}, count(*) FROM faults GROUP BY 1"))


def test_by_stack(tracedb):
    tracedb.import_recording("pages.perf.data", *SYMBOLS)
    rows = tracedb.run_json("faults", "--by", "stack")
    assert (rows[0]["faults"], rows[0]["stack"].split(" <- ")[0]) == (200, "write_fresh")
    assert sum(row["faults"] for row in rows) == 430


def test_samples_count_for_their_period(tracedb):
    tracedb.import_recording("pages-sampled.perf.data", *SYMBOLS)
    assert tracedb.run_json("faults", "-n", "1")[0]["faults"] == 2000
    assert "about 3,480" in tracedb.run("faults").out


@pytest.mark.parametrize("name, options, words", [
    ("twopage-defaults.perf.data", ["--by", "page"], "add -d"), ("pages.trace.dat", [], "--proc-map"),
    ("pages.perf.data", ["--by", "access"], "tracepoints"), ("pages.perf.data", ["--pid", "1"], "pass the filters")])
def test_what_is_missing_is_explained(tracedb, name, options, words):
    tracedb.import_recording(name)
    assert words in tracedb.run("faults", *options).err


def test_a_trace_without_faults(tracedb):
    tracedb.import_recording("locks-fp.perf.data")
    assert tracedb.query_rows("SELECT * FROM faults") == []
    assert "perf record -e page-faults" in tracedb.run("faults", status=1).err


def test_a_join_on_the_view_uses_an_index(tracedb):
    tracedb.import_recording("pages.trace.dat")
    plan = tracedb.query_rows("EXPLAIN QUERY PLAN SELECT count(*) FROM faults a JOIN faults b ON b.id = a.id + 1")
    assert [step.split()[0] for _, parent, _, step in plan if not parent][-1] == "SEARCH"


def test_a_group_read_has_no_fault_locations(tracedb):
    tracedb.import_recording("group-read.perf.data", *SYMBOLS)
    total = sum(map(int, re.findall(r"(\d+) +page-faults", read_reference_output(TESTDATA / "group-read.perf.data"))))
    assert tracedb.query_rows("SELECT mode, ip, symbol, sum(period) FROM faults GROUP BY 1, 2, 3") == [(None, None, None, total)]
    assert [(row["mode"], row["symbol"], row["faults"]) for row in tracedb.run_json("faults", "--by", "mode,symbol")] == [(None, None, total)]


def test_a_profile_counts_each_fault_once(tracedb):
    tracedb.import_recording(build_fault_recording(["user", "page-faults"]))
    assert sum(int(line.split()[-1]) for line in tracedb.run("export", "--to", "folded", "--faults").out.splitlines()) == 4


def test_each_trace_has_its_own_classification_of_a_shared_table(tracedb):
    for name, events in [("a", "minor-faults"), ("b", "page-faults minor-faults"), ("c", "user page-faults")]:
        tracedb.import_recording(build_fault_recording(events.split()), name=name)
    query = "SELECT trace, event, count(*), count(dur) FROM faults GROUP BY 1, 2"
    expected = [("a", "minor-faults", 2, 0), ("b", "page-faults", 4, 2), ("c", "page-faults", 1, 0), ("c", "page_fault_user", 3, 0)]
    assert tracedb.query_rows(query) == expected
    tracedb.run("remove", "b")
    assert tracedb.query_rows(query) == expected[:1] + expected[2:]


def test_risc_v_error_codes_are_exception_causes(tracedb):
    trace = TraceDat(machine=dataclasses.replace(X86_64, arch="riscv64"))
    for ts, code in enumerate([12, 13, 15, 2], 1):
        trace.add_event(ts, PAGE_FAULT_USER(address=0x1000, ip=0x2000, error_code=code))
    tracedb.import_recording(trace)
    expected = ["exec", "read", "write", None]
    assert tracedb.query_rows("SELECT access, present FROM faults ORDER BY id") == [(access, None) for access in expected]
    assert [row["access"] for row in tracedb.run_json("faults", "--list")] == expected


@pytest.mark.parametrize("condition, search", [("id BETWEEN 5 AND 9", "rowid>? AND rowid<?"), ("address = 4096", "address=?")])
def test_each_table_is_searched_by_id_or_by_a_requested_index(tracedb, condition, search):
    tracedb.import_recording(build_fault_recording(["user", "page-faults"]))
    tracedb.run("index", "faults", "address")
    plan = tracedb.query_rows(f"EXPLAIN QUERY PLAN SELECT * FROM faults WHERE {condition}")
    # Every second term is for group reads, and is skipped at run time.
    assert [search in step for *_, step in plan if step.split()[1:2] == ["r"]][::2] == [True, True]
