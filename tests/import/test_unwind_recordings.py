"""Unwinding, --stitch and `stacks --health` on the real recordings in testdata/static, against `perf script`."""
import re
from collections import Counter

import pytest

from binaries import query_stack_symbols, query_stack_column, query_stacks
from harness import TESTDATA, read_reference_output

STATIC = TESTDATA / "static"


def import_recording(tracedb, name, *options):
    tracedb.import_recording(STATIC / f"{name}.perf.data", "--symfs", STATIC / "symfs", *options)


def read_perf_samples(name):
    return read_reference_output(STATIC / f"{name}.perf.data").split("cpu-clock:u:")[1:]


def read_perf_stacks(name):
    """The function names that perf unwound for each sample, leaf first."""
    return [re.findall(r" (\w+)\+0x", sample) for sample in read_perf_samples(name)]


def get_health_rows(tracedb):
    rows = tracedb.run_json("stacks", "--health")
    assert sum(row["percent"] for row in rows) == pytest.approx(100)
    return {row["ending"]: row for row in rows}


@pytest.mark.parametrize("name, truncated_ending", [("deep-32k", None), ("deep-8k", "snapshot-full"), ("locks-32k", "snapshot-short")])
def test_stacks_match_perf_script(tracedb, name, truncated_ending):
    import_recording(tracedb, name)
    expected = read_perf_stacks(name)
    assert query_stack_symbols(tracedb) == expected
    assert query_stack_column(tracedb) == ["complete" if stack[-1] == "_start" else truncated_ending for stack in expected]


def test_stitched_recursion_depth_matches_the_stack_pointer(tracedb):
    """descend() has a fixed frame size, so a sample's IP and SP determine its recursion depth."""
    import_recording(tracedb, "deep-8k", "--stitch")
    registers = [[int(value, 16) for value in re.search(r"SP:(\w+) +IP:(\w+)", sample).groups()] for sample in read_perf_samples("deep-8k")]
    perf_stacks = read_perf_stacks("deep-8k")
    # The stack pointer at each depth, for each IP, from the samples that perf unwound completely.
    known = {(ip, stack.count("descend")): sp for (sp, ip), stack in zip(registers, perf_stacks) if stack[-1] == "_start"}
    (frame_size,) = {sp - known[ip, depth + 1] for (ip, depth), sp in known.items() if (ip, depth + 1) in known}
    base_by_ip = {ip: sp + depth * frame_size for (ip, depth), sp in known.items()}

    checked_count = 0
    for (sp, ip), prefix, stack, inferred in zip(registers, perf_stacks, query_stack_symbols(tracedb), query_stacks(tracedb, "inferred", "NOT inlined"), strict=True):
        assert stack[:len(prefix)] == prefix and stack[-2:] == ["main", "_start"]
        assert inferred == [0] * len(prefix) + [1] * (len(stack) - len(prefix))
        if ip in base_by_ip:
            assert stack.count("descend") * frame_size == base_by_ip[ip] - sp
            checked_count += stack != prefix
    assert checked_count > 500
    assert max(stack.count("descend") for stack in query_stack_symbols(tracedb)) == 41
    assert get_health_rows(tracedb).keys() == {"complete"}


def test_health_suggests_a_sufficient_snapshot_size(tracedb):
    import_recording(tracedb, "deep-8k")
    row = get_health_rows(tracedb)["snapshot-full"]
    assert (row["symbol"], row["samples"]) == ("descend", sum(stack[-1] != "_start" for stack in read_perf_stacks("deep-8k")))
    assert 8192 < row["needed_bytes"] and 41 * 512 < int(re.search(r"dwarf,(\d+)", row["remedy"])[1]) <= 32768


def test_health_suggests_no_larger_size_for_a_short_snapshot(tracedb):
    import_recording(tracedb, "locks-32k")
    row = get_health_rows(tracedb)["snapshot-short"]
    last_frames = Counter(stack[-1] for stack in read_perf_stacks("locks-32k"))
    assert (row["symbol"], row["samples"]) == ("handle_large_request", last_frames["handle_large_request"])
    assert "dwarf," not in row["remedy"]


def test_health_reports_missing_frame_pointers(tracedb):
    import_recording(tracedb, "locks-nofp")
    row = get_health_rows(tracedb)["no-frame-pointer"]
    assert row["samples"] == len(read_perf_samples("locks-nofp")) and "-fno-omit-frame-pointer" in row["remedy"]
