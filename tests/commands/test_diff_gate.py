"""--fail-above on incomplete recordings, and the pairing of source files."""
import pytest

from binaries import HOST, run_tool
from writers import PerfData

PERIOD = 1000


def record_profile(sample_count, start, pid, lost=0, throttled=False, event="cpu-clock"):
    perf = PerfData()
    counter = perf.add_event(event, period=PERIOD)
    for i in range(sample_count):
        perf.add_sample(counter, start + i, pid=pid, period=PERIOD, ip=0x1000 * pid + i)
    if lost:
        perf.add_lost(start + sample_count, lost)
    if throttled:
        perf.add_throttle(start + sample_count)
    return perf


@pytest.mark.parametrize("event, what", [("cpu-clock", "profile"), ("cpu-clock", "events"), ("page-faults", "faults")])
@pytest.mark.parametrize("a, b, status", [
    ({"sample_count": 100}, {"sample_count": 80, "lost": 40}, 1),
    ({"sample_count": 100}, {"sample_count": 80, "lost": 25}, 0),
    ({"sample_count": 100}, {"sample_count": 120, "lost": 40}, 3),
    ({"sample_count": 100}, {"sample_count": 80, "throttled": True}, 1),
    ({"sample_count": 100}, {"sample_count": 120, "throttled": True}, 3),
    ({"sample_count": 100, "lost": 20}, {"sample_count": 120}, 1),
    ({"sample_count": 100, "lost": 2}, {"sample_count": 120}, 3),
    ({"sample_count": 100, "throttled": True}, {"sample_count": 120}, 1),
    ({"sample_count": 100, "throttled": True}, {"sample_count": 105}, 0),
], ids=str)
def test_the_gate_decides_only_if_missing_samples_cannot_change_the_result(tracedb, event, what, a, b, status):
    tracedb.import_recording(record_profile(**a, event=event, start=10_000, pid=1), name="first")
    tracedb.import_recording(record_profile(**b, event=event, start=9_000_000_000, pid=2), name="second")
    result = tracedb.run("diff", "first", "second", "--what", what, "--fail-above", 10, status=status)
    assert ("cannot decide" in result.err) == (status == 1)


def test_the_gate_fails_on_a_truncated_file(tracedb):
    data = tracedb.write_file("whole", record_profile(1000, start=1000, pid=1)).read_bytes()
    tracedb.import_recording(data, name="first")
    tracedb.import_recording(data[:len(data) // 2], name="second")
    result = tracedb.run("diff", "first", "second", "--fail-above", 10, status=1)
    assert "what second lacks" in result.err and "less time" not in result.out


def test_the_summary_gives_bounds_after_a_loss(tracedb):
    tracedb.import_recording(record_profile(100, start=1000, pid=1), name="first")
    tracedb.import_recording(record_profile(80, lost=40, start=1000, pid=2), name="second")
    assert "between -20.0% and +20.0%" in tracedb.run("diff", "first", "second").out.splitlines()[0]


def record_checkout(tracedb, checkout, sample_counts):
    """Builds a program from two files of one name, and samples the first instruction of each."""
    sources = [tracedb.write_file(f"{checkout}/{part}/util.c", f"int {part}(void) {{ return 1; }}\n") for part in sample_counts]
    program = tracedb.dir / checkout / "app"
    run_tool("gcc", "-g", "-O1", "-no-pie", "-nostdlib", "-static", "-Wl,-e0,-Ttext-segment=0x400000", *sources, "-o", program)
    addresses = {line.split()[2]: int(line.split()[0], 16) for line in run_tool("nm", program).splitlines()}
    perf = PerfData(machine=HOST)
    counter = perf.add_event("cpu-clock")
    perf.add_mmap(1, 1, 0x400000, 0x20000, str(program))
    for part, sample_count in sample_counts.items():
        for _ in range(sample_count):
            perf.add_sample(counter, 10, pid=1, ip=addresses[part], period=1)
    tracedb.import_recording(perf, name=f"{checkout}.data")


def test_source_files_of_two_checkouts_are_paired(tracedb):
    record_checkout(tracedb, "old", {"parser": 1, "lexer": 3})
    record_checkout(tracedb, "new", {"parser": 5, "lexer": 2, "added": 7})
    rows = tracedb.run_json("diff", "old.data", "new.data", "--by", "line")
    assert {row["line"].removeprefix(f"{tracedb.dir}/"): (row["a_weight"], row["b_weight"]) for row in rows} == {
        "old/parser/util.c:1": (1, 5), "old/lexer/util.c:1": (3, 2), "new/added/util.c:1": (0, 7)}
