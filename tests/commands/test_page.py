"""The page of `export --to html`. test_flame.py covers its flame graph."""
import random
import re
from collections import Counter

import pytest

from harness import RECORDINGS, SYMBOLS, TESTDATA, read_reference_output
from pictures import SPECIAL_NAMES, export_file, read_plots, build_profile, sum_cells
from writers import PerfData, Sample, TraceDat, events


def read_table_after(browser, heading):
    return browser.evaluate_all(f"#{heading} + table tbody tr", "[...e.cells].map(cell => cell.textContent)")


def test_the_page_of_a_fault_recording(tracedb, browser):
    tracedb.import_recording("pages.perf.data", *SYMBOLS)
    browser.open(export_file(tracedb, "page.html"))
    assert browser.evaluate_all("nav a") == ["Summary", "Activity", "Flame graph", "Top functions", "Stack health", "Page faults"]
    assert "6.1.0-50-amd64" in browser.evaluate_all("dd")
    assert [row[2:4] for row in read_table_after(browser, "functions")[:3]] == [
        ["200", "write_fresh"], ["70", "read_fresh"], ["40", "write_after_fork"]]
    assert sum(int(row[1]) for row in read_table_after(browser, "health")) == 430
    assert browser.evaluate_all("figcaption label") == [" user mode 394", " kernel mode 36"]
    assert {"[stack]", "libc.so.6", "cold-pages"} <= set(browser.evaluate_all(".plot .detail"))


def test_every_recording_gives_a_page_that_runs(tracedb, browser):
    tracedb.run("import", *(recordings := [path for path in RECORDINGS if path.parent == TESTDATA]), *SYMBOLS)
    for recording in recordings:
        browser.open(export_file(tracedb, "page.html", recording.name))
        assert browser.evaluate_all("h1") == [recording.name] and "Activity" in browser.evaluate_all("nav a")


def test_activity_by_cpu_is_that_of_trace_cmd(tracedb):
    tracedb.import_recording("sched-together.trace.dat")
    by_cpu, by_command = read_plots(export_file(tracedb, "page.html"))
    cpus = re.findall(r"^ *\S.*?-\d+ +\[(\d+)\]", read_reference_output(TESTDATA / "sched-together.trace.dat"), re.M)
    assert sum_cells(by_cpu, 0) == Counter(f"CPU {int(cpu)}" for cpu in cpus)
    assert sum_cells(by_command, 2) == {"events": len(cpus)}


def test_activity_follows_the_filters(tracedb):
    trace = TraceDat(cmdlines={1: "one", 2: "two"})
    for ms in range(1, 302):
        trace.add_event(ms * 1_000_000, events.SYS_EXIT(), cpu=ms % 3, tid=1 + ms % 2)
    tracedb.import_recording(trace)
    path = export_file(tracedb, "page.html", "--comm", "one", "--cpu", "2", "--time", "+100ms,+120ms")
    assert read_plots(path)[0] == [("CPU 2", f"+{ms - 1} ms", "events", 1) for ms in (104, 110, 116)]
    assert "Filtered by --cpu 2 --comm one --time +100ms,+120ms" in path.read_text()


def test_lost_events_show_where_they_were_lost(tracedb, browser):
    trace = TraceDat()
    trace.add_event(1000, events.SYS_EXIT(), cpu=0)
    trace.add_event(1100, events.SYS_EXIT(), cpu=1)
    trace.cpu(1).add_lost_events(30)
    trace.add_event(1200, events.SYS_EXIT(), cpu=1)
    trace.add_event(1300, events.SYS_EXIT(), cpu=0)
    tracedb.import_recording(trace)
    browser.open(path := export_file(tracedb, "page.html"))
    assert [cell[:2] for cell in read_plots(path)[0] if "lost" in cell[2]] == [("CPU 1", f"+{ns} ns") for ns in range(100, 201)]
    assert browser.evaluate_all(".warning")[0].startswith("lost-events (30)")


def test_idle_samples_are_no_activity(tracedb):
    perf = PerfData()
    event = perf.add_event("cpu-clock", Sample.CPU)
    for ts in range(1, 11):
        perf.add_sample(event, ts, cpu=0, pid=0)
        perf.add_sample(event, ts, cpu=1, pid=5)
    tracedb.import_recording(perf)
    assert sum_cells(read_plots(path := export_file(tracedb, "page.html"))[0], 0) == {"CPU 1": 10}
    assert "idle task are excluded: 10." in path.read_text()


def test_many_cpus_and_commands_share_rows(tracedb):
    perf = PerfData()
    event = perf.add_event("cpu-clock", Sample.CPU)
    for cpu in range(1024):
        perf.add_comm(1, 1 + cpu, f"worker{cpu % 50:02}")
    for ts in range(2, 22):
        for cpu in range(1024):
            perf.add_sample(event, ts, cpu=cpu, pid=1 + cpu)
    tracedb.import_recording(perf)
    by_cpu, by_command = read_plots(path := export_file(tracedb, "page.html"))
    assert sum_cells(by_cpu, 0) == {f"CPUs {cpu}-{cpu + 3}": 4 * 20 for cpu in range(0, 1024, 4)}
    assert sum_cells(by_command, 0)["41 others"] == (1024 - 9 * 21) * 20
    assert "Each row merges 4 CPUs" in path.read_text()


def test_the_map_puts_a_fault_at_its_address_and_time(tracedb, browser):
    trace = TraceDat()
    trace.add_event(1000, events.PAGE_FAULT_USER(address=0x401008, error_code=0x14))
    trace.add_event(1100, events.PAGE_FAULT_USER(address=0x7f0000002000, error_code=6))
    trace.add_event(1300, events.PAGE_FAULT_KERNEL(address=0xffffc90000000000, error_code=0))
    tracedb.import_recording(trace)
    browser.open(export_file(tracedb, "page.html"))
    positions = browser.evaluate_all("path.dot:not(.minor)", "[e.getBBox().x, -e.getBBox().y]")
    assert sorted(positions) == sorted(positions, key=lambda position: position[1]), "later is right, and higher is up"
    browser.move_mouse_to("path.dot.c0")
    assert browser.evaluate_all("#tip:not([hidden])") == ["0x7f0000002000\n+100 ns to +101 ns\nuser write: 1"]
    browser.click("figcaption label", "e.textContent.includes('write')")
    assert browser.evaluate_all("path.dot:not(.minor)", "e.checkVisibility()").count(False) == 1


def test_scattered_faults_are_merged_and_all_counted(tracedb):
    perf, rng = PerfData(), random.Random(1)
    event = perf.add_event("page-faults", Sample.ADDR)
    addresses = [rng.getrandbits(46) for _ in range(400_000)]
    for ts, address in enumerate(addresses, 1):
        perf.add_sample(event, ts, address=address)
    tracedb.import_recording(perf)
    rows = sum_cells(read_plots(path := export_file(tracedb, "page.html"))[-1], 0)
    assert sum(rows.values()) == len(addresses) and path.stat().st_size < 10_000_000
    for row in list(rows)[::20]:
        low, high = (int(end, 16) for end in row.split(" to "))
        assert rows[row] == sum(low <= address <= high for address in addresses)


@pytest.mark.parametrize("recording, warning", [("twopage-defaults.perf.data", "'perf record -d' records addresses"),
                                                ("pages-sampled.perf.data", "counts only the samples"),
                                                ("switches.perf.data", "No stacks were recorded"),
                                                ("locks-nofp.perf.data", "-fno-omit-frame-pointer")])
def test_what_is_missing_is_reported(tracedb, recording, warning):
    tracedb.import_recording(recording, *SYMBOLS)
    assert warning in export_file(tracedb, "page.html").read_text()


def test_special_names_in_tables_and_plots(tracedb, browser):
    tracedb.import_recording(build_profile({(name,): 1 for name in SPECIAL_NAMES}, comm=b"</text>\n\xff"))
    browser.open(export_file(tracedb, "page.html"))
    assert {row[3] for row in read_table_after(browser, "functions")} == set(SPECIAL_NAMES.values())
    assert browser.evaluate_all(".plot .label")[-1] == "</text>\\n\ufffd"


def test_a_trace_without_events(tracedb, browser):
    tracedb.import_recording(TraceDat())
    browser.open(export_file(tracedb, "page.html"))
    assert browser.evaluate_all("nav a") == ["Summary", "Activity"] and "There are no events" in browser.evaluate_all(".note")[0]
