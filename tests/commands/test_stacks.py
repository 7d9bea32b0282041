"""tracedb stacks, and the SQL functions over stacks."""
import random
import re
from collections import Counter

import pytest

from binaries import CODE, PID, Recording
from harness import SYMBOLS, TESTDATA
from profiles import Profile


def get_path_weights(tracedb, *arguments):
    """The weight of each path."""
    paths, weights = {None: ()}, {}
    for row in tracedb.run_json("stacks", *arguments):
        path = paths[row["id"]] = (*paths[row["parent_id"]], row["symbol"])
        assert row["depth"] == len(path) - 1
        weights[";".join(path)] = row["weight"]
    return weights


@pytest.fixture
def small_profile_db(tracedb):
    Profile().add("kthread;a;b;a;c", 50, pid=1).add("kthread;a;d", 30, pid=1).add("kthread;e;c", 20, pid=2).import_recording(tracedb)
    return tracedb


def test_drawn_tree(small_profile_db):
    lines = small_profile_db.run("stacks").out.splitlines()
    assert [line[lines[2].index("function"):].replace(" [k]", "") for line in lines[3:]] == [
        "kthread", "├─ a", "│  ├─ b", "│  │  a", "│  │  c", "│  └─ d", "└─ e", "   c"]


def test_callers_and_callees(small_profile_db):
    assert get_path_weights(small_profile_db, "--callees", "a") == {"a": 80, "a;b": 50, "a;b;a": 50, "a;b;a;c": 50, "a;d": 30}
    assert get_path_weights(small_profile_db, "--callers", "[cd]", "--threshold", 30) == {
        "c": 70, "c;a": 50, "c;a;b": 50, "c;a;b;a": 50, "c;a;b;a;kthread": 50, "d": 30, "d;a": 30, "d;a;kthread": 30}
    assert "did you mean 'kthread'" in small_profile_db.run("stacks", "--callers", "kthraed", status=1).err


def test_split(small_profile_db):
    assert get_path_weights(small_profile_db, "--split", "pid", "--threshold", 60) == {"pid 1": 80, "pid 1;kthread": 80, "pid 1;kthread;a": 80}


def test_a_tree_too_large_to_hold_is_pruned_exactly(tracedb):
    perf, expected, choices = Profile(), Counter(), random.Random(1).choices
    for _ in range(5000):
        names = ["kthread", *choices("abcdefgh", k=40)]
        perf.add(";".join(names), 3)
        expected.update({";".join(names[:depth]): 3 for depth in range(1, 8)})
    perf.import_recording(tracedb)
    assert get_path_weights(tracedb, "--threshold", 0.2) == {path: weight for path, weight in expected.items() if weight >= 30}


@pytest.fixture
def broken_chain_db(tracedb):
    """Two samples in code named `leaf`. The first has an invalid return address; the second has a valid caller."""
    perf = Recording()
    perf.add_mmap(0, PID, CODE, 0x1000, "//anon")
    tracedb.write_file(f"root/tmp/perf-{PID}.map", f"{CODE:x} 10 leaf\n{CODE + 0x10:x} 10 operator[]\n{CODE + 0x20:x} 10 stray\n")
    perf.add_user_sample(CODE, 0x1234, CODE + 0x28, period=1)
    perf.add_user_sample(CODE, CODE + 0x18, period=1)
    tracedb.import_recording(perf, "--symfs", "root")
    return tracedb


def test_truncated_stacks_share_a_root_and_lose_invalid_frames(broken_chain_db):
    assert get_path_weights(broken_chain_db) == {"[cut stack]": 2, "[cut stack];leaf": 1, "[cut stack];operator[]": 1, "[cut stack];operator[];leaf": 1}


def query_rows(tracedb, query):
    return [tuple(row.values()) for row in tracedb.run_json("query", query)]


def test_stack_text_and_stack_has(broken_chain_db):
    assert query_rows(broken_chain_db, "SELECT stack_text(stack_id), stack_text(stack_id, ' > '), stack_has(stack_id, 'l*'), stack_has(stack_id, 'stray'), "
                "stack_has(stack_id, 'operator[]'), stack_entry(stack_id) FROM samples ORDER BY id") == [
        ("[cut stack];leaf", "[cut stack] > leaf", 1, 0, 0, None),
        ("[cut stack];operator[];leaf", "[cut stack] > operator[] > leaf", 1, 0, 1, None)]
    assert query_rows(broken_chain_db, "SELECT stack_text(NULL), stack_has(99, '*'), (SELECT count(*) FROM frames(99))") == [(None, None, 0)]
    assert "stack_id" in broken_chain_db.run("query", "SELECT stack_text('main')", status=1).err
    assert "stack_id" in broken_chain_db.run("query", "SELECT * FROM frames", status=1).err


def test_frames_is_stack_frames(tracedb):
    for name in "lifecycle.perf.data", "twopage-stacks.trace.dat":
        tracedb.import_recording(name, *SYMBOLS)
    found = query_rows(tracedb, "SELECT s.id, f.* FROM stacks s, frames(s.id) f ORDER BY 1, 2")
    assert found and found == query_rows(tracedb, "SELECT * FROM stack_frames ORDER BY 1, 2")


def test_stack_entry(tracedb):
    tracedb.import_recording("locks-fp.perf.data", *SYMBOLS)
    assert query_rows(tracedb, "SELECT DISTINCT stack_entry(stack_id, '/opt/*') FROM samples WHERE stack_has(stack_id, 'fcntl_setlk') "
                "AND stack_has(stack_id, 'main') ORDER BY 1") == [("handle_large_request",), ("handle_small_request",)]


def get_health_rows(tracedb, directory, name):
    found = tracedb.run_json("stacks", "--health", directory / name, "--kallsyms", directory / "kallsyms", "--symfs", directory / "symfs")
    assert sum(row["percent"] for row in found) == pytest.approx(100)
    return {row["ending"]: row for row in found}


def test_health_reports_missing_frame_pointers(tracedb, corpus):
    row = get_health_rows(tracedb, corpus / "x86_64-6.1", "locks-nofp.perf.data")["no-frame-pointer"]
    assert row["percent"] > 80 and "-fno-omit-frame-pointer" in row["remedy"]


def test_health_suggests_a_sufficient_size(tracedb, corpus):
    row = get_health_rows(tracedb, corpus / "x86_64-6.1-extra", "deep-8k.perf.data")["snapshot-full"]
    assert row["symbol"] == "descend" and 460 <= row["samples"] <= 470
    assert 8192 < row["needed_bytes"] <= int(re.search(r"dwarf,(\d+)", row["remedy"])[1]) <= 32768


def test_health_suggests_no_larger_size_for_a_short_snapshot(tracedb, corpus):
    row = get_health_rows(tracedb, corpus / "x86_64-6.1", "locks-dwarf-32k.perf.data")["snapshot-short"]
    assert (row["symbol"], row["samples"]) == ("handle_large_request", 37) and "dwarf," not in row["remedy"]


def test_health_names_a_missing_binary(tracedb):
    perf = Recording()
    perf.add_mmap(0, PID, CODE, 0x1000, "/none/program")
    perf.add_user_sample(CODE)
    tracedb.import_recording(perf)
    text = tracedb.run("stacks", "--health").out
    assert re.search(r"missing-binary +1 +100.00%", text) and "--symfs" in text and "/none/program" in text
    assert tracedb.run_json("stacks", "--breaks") == [
        {"ending": "missing-binary", "samples": 1, "percent": 100, "symbol": None, "dso": "/none/program"}]


def test_health_suggests_no_rebuild_of_generated_code(tracedb):
    perf = Recording()
    perf.add_mmap(0, PID, CODE, 0x1000, "//anon")
    perf.add_user_sample(CODE)
    tracedb.import_recording(perf)
    (row,) = tracedb.run_json("stacks", "--health")
    assert "PreserveFramePointer" in row["remedy"] and "Rebuild" not in row["remedy"]


def test_health_without_stacks(tracedb):
    (row,) = tracedb.run_json("stacks", "--health", TESTDATA / "sched-together.trace.dat")
    assert row["ending"] is None and "trace-cmd record -T" in row["remedy"]


def test_many_stacks_are_read_in_blocks(tracedb):
    """Enough stacks to trigger prefetching; some exceed a block's depth, and the filter skips others."""
    profile, expected = Profile(), {}
    for i in range(40_000):
        names = ["kthread", *("abcdefgh"[int(digit)] for digit in f"{i:06o}"), *"a" * (0 if i % 5000 > 9 else 245 + i % 10)]
        profile.add(";".join(names), cpu=int(i % 7 == 0))
        expected[";".join(names)] = i % 7
    profile.import_recording(tracedb)
    for options, selected_stacks in ((), set(expected)), (("--cpu", 0), {stack for stack in expected if expected[stack]}):
        lines = tracedb.run("export", "--to", "folded", *options).out.replace("_[k]", "").splitlines()
        assert sorted(line[line.index("kthread"):] for line in lines) == sorted(f"{stack} 1" for stack in selected_stacks)
