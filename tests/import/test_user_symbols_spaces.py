"""Address spaces through fork, exec, threads and overlapping maps, and code that is generated in them."""
import random

import pytest

from binaries import CODE, PID, Recording, build_jitdump, query_leaf_symbols, query_stacks
from writers import S390X, X86_64



def query_dsos(tracedb):
    return tracedb.query_column("SELECT dso FROM samples ORDER BY id")


def test_fork_copies_and_exec_clears(tracedb):
    perf = Recording()
    perf.add_mmap(0, 1, CODE, 0x1000, "/none/parent")
    perf.add_fork(perf.next_timestamp(), 2, 1)
    perf.add_fork(perf.next_timestamp(), 3, 1, synthesized=True)
    perf.add_mmap(perf.next_timestamp(), 1, CODE, 0x1000, "/none/later")
    for pid in 1, 2, 3:
        perf.add_user_sample(CODE, pid=pid)
    perf.add_comm(perf.next_timestamp(), 2, "renamed")
    perf.add_user_sample(CODE, pid=2)
    perf.add_comm(perf.next_timestamp(), 2, "new", exec=True)
    perf.add_user_sample(CODE, pid=2)
    tracedb.import_recording(perf)
    assert query_dsos(tracedb) == ["/none/later", "/none/parent", None, "/none/parent", None]
    assert [stack[0] for stack in query_stacks(tracedb, "dso")] == query_dsos(tracedb)


def test_an_address_space_outlives_its_leader_and_many_other_processes(tracedb):
    perf = Recording()
    for pid in 1, 2:
        perf.add_mmap(0, pid, CODE, 0x1000, f"/none/{pid}")
    perf.add_fork(perf.next_timestamp(), 1, 1, tid=5)
    perf.add_exit(perf.next_timestamp(), 1)
    for pid in range(100, 5100):
        perf.add_fork(perf.next_timestamp(), pid, 2)
        perf.add_exit(perf.next_timestamp(), pid)
    perf.add_user_sample(CODE, pid=1, tid=5)
    perf.add_user_sample(CODE, pid=5099)
    perf.add_fork(perf.next_timestamp(), 5099, 1, parent_tid=5)
    perf.add_user_sample(CODE, pid=5099)
    tracedb.import_recording(perf)
    assert query_dsos(tracedb) == ["/none/1", "/none/2", "/none/1"]


@pytest.mark.parametrize("seed", range(3))
def test_random_maps_and_forks_against_a_table_of_pages(tracedb, seed):
    rng, perf, pages, expected = random.Random(seed), Recording(), {1: {}}, []
    for step in range(3000):
        pid, page = rng.choice(list(pages)), rng.randrange(1, 200)
        if step % 100 == 99:
            perf.add_fork(perf.next_timestamp(), step, pid)
            pages[step] = dict(pages[pid])
        elif step % 3 == 0:
            count, executable, path = rng.randrange(1, 20), rng.random() < 0.8, f"/none/{rng.randrange(30)}"
            perf.add_mmap(perf.next_timestamp(), pid, page << 12, count << 12, path, executable=executable)
            pages[pid] |= dict.fromkeys(range(page, page + count), path if executable else None)
        else:
            perf.add_user_sample(page << 12 | rng.choice([0, 0xfff]), pid=pid)
            expected.append(pages[pid].get(page))
    tracedb.import_recording(perf)
    assert query_dsos(tracedb) == [stack[0] for stack in query_stacks(tracedb, "dso")] == expected


def build_jit_recording(machine=X86_64, **attr):
    perf = Recording(machine, **attr)
    perf.add_mmap(0, PID, CODE, 0x10000, "//anon")
    return perf


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n\r\n"), ("", "\r")], ids=["clean", "crlf", "cr"])
def test_perf_map(tracedb, start, end):
    lines = [f"{CODE:x} 10 JS:*a b <c.js>", f"0x{CODE + 0x20:016X} 0x10 Ljava/lang/String;::hash", f"{CODE + 0x40:x}\t10\tlast"]
    tracedb.write_file(f"root/tmp/perf-{PID}.map", start + end.join(lines))
    perf = build_jit_recording()
    perf.add_fork(perf.next_timestamp(), PID + 1, PID)
    for offset in 0, 0xf, 0x10, 0x20:
        perf.add_user_sample(CODE + offset)
    perf.add_user_sample(CODE + 0x40, pid=PID + 1)
    tracedb.import_recording(perf, "--symfs", "root")
    assert query_leaf_symbols(tracedb) == ["JS:*a b <c.js>", "JS:*a b <c.js>", None, "Ljava/lang/String;::hash", "last"]
    assert (set(query_dsos(tracedb)), tracedb.get_problem_counts()) == ({f"/tmp/perf-{PID}.map"}, {})


def test_a_large_perf_map_with_bad_lines(tracedb):
    lines = [f"{CODE + i:x} 1 function_{i}" for i in range(0x10000)]
    tracedb.write_file(f"root/tmp/perf-{PID}.map", "\n".join(["nonsense", *lines, "1" * 17 + " 1 long", "12 3"]))
    perf = build_jit_recording()
    for i in range(0, 0x10000, 7):
        perf.add_user_sample(CODE + i)
    tracedb.import_recording(perf, "--symfs", "root")
    assert query_leaf_symbols(tracedb) == [f"function_{i}" for i in range(0, 0x10000, 7)]
    assert tracedb.get_problem_counts() == {"damaged-jit-file": 3}


def test_reused_addresses_in_a_perf_map_have_no_name(tracedb):
    tracedb.write_file(f"root/tmp/perf-{PID}.map", f"{CODE:x} 20 old\n{CODE + 0x10:x} 20 new\n{CODE + 0x20:x} 10 new\n")
    perf = build_jit_recording()
    for offset in 0, 0x10, 0x20:
        perf.add_user_sample(CODE + offset)
    tracedb.import_recording(perf, "--symfs", "root")
    assert (query_leaf_symbols(tracedb), tracedb.get_problem_counts()) == (["old", None, "new"], {"ambiguous-jit-code": 1})


@pytest.mark.parametrize("machine", [X86_64, S390X], ids=str)
@pytest.mark.parametrize("monotonic", [True, False])
def test_jitdump(tracedb, machine, monotonic):
    tracedb.write_file(f"root/run/jit-{PID}.dump", build_jitdump(machine))
    perf = build_jit_recording(machine, flags=["use_clockid"] * monotonic, clockid=monotonic)
    perf.add_mmap(0, PID, 0x9000000, 0x1000, f"/run/jit-{PID}.dump")
    for offset in 0, 0x100, 0, 0x200:  # at the times 2000, 3000, 4000 and 5000
        perf.add_user_sample(CODE + offset)
    tracedb.import_recording(perf, "--symfs", "root")
    assert query_leaf_symbols(tracedb) == (["first", "steady", "second", "steady"] if monotonic else [None, "steady", None, "steady"])
    assert [stack[0] for stack in query_stacks(tracedb)] == query_leaf_symbols(tracedb)


def test_a_truncated_jitdump_keeps_its_complete_records(tracedb):
    tracedb.write_file(f"root/run/jit-{PID}.dump", build_jitdump(X86_64)[:150])
    perf = build_jit_recording()
    perf.add_mmap(0, PID, 0x9000000, 0x1000, f"/run/jit-{PID}.dump")
    perf.add_user_sample(CODE)
    perf.add_user_sample(CODE + 0x100)
    tracedb.import_recording(perf, "--symfs", "root")
    assert (query_leaf_symbols(tracedb), tracedb.get_problem_counts()) == (["first", None], {"damaged-jit-file": 1})
