"""tracedb latency: stored spans, and pairs of any two events."""
import pytest

from writers import X86_64, TraceDat, Tracepoint
from writers.events import PRINT, SYS_ENTER, SYS_EXIT

READ, WRITE = 0, 1
LOAD_MSG = X86_64.kernel_text + 0x100
KALLSYMS = f"{X86_64.kernel_text:x} T _stext\n{LOAD_MSG:x} T load_msg\n{LOAD_MSG + 0x100:x} T _etext\n"
ALLOC = Tracepoint("kmem", "kmalloc", "unsigned long call_site; const void * ptr; int size; char tag[8]",
                   '"call_site=%pS", (void *)REC->call_site')
FREE = Tracepoint("kmem", "kfree", "const void * ptr; const void * object; char tag[8]")
PAIR_OPTIONS = ("--begin", "kmalloc", "--end", "kmem:kfree")


def import_events(tracedb, events, **options):
    """`events` has (ts, payload, tid). The CPU is the tid modulo 2."""
    trace = TraceDat(**options)
    for ts, payload, tid in sorted(events, key=lambda event: event[0]):
        trace.add_event(ts, payload, tid=tid, cpu=tid % 2)
    tracedb.import_recording(trace)


def select_columns(tracedb, columns, *arguments):
    return [tuple(row[name] for name in columns.split()) for row in tracedb.run_json("latency", *arguments)]


@pytest.fixture
def syscalls(tracedb):
    """Thread 7 reads for 10, 20 and 90 ns, the second time in a marker. Thread 8 writes from 1,000 to the end at 3,090."""
    events = [(1000, SYS_ENTER(id=WRITE, args=[1 << 40] * 6), 8), (1990, PRINT(buf="B|7|parse\n"), 7), (2030, PRINT(buf="E\n"), 7)]
    for ts, dur, result in (1000, 10, -2), (2000, 20, -512), (3000, 90, 5):
        events += [(ts, SYS_ENTER(id=READ, args=[1 << 40] * 6), 7), (ts + dur, SYS_EXIT(id=READ, ret=result), 7)]
    import_events(tracedb, events)
    return tracedb


def test_summary(syscalls):
    assert select_columns(syscalls, "kind name count errors truncated total p50 p99 max") == [
        ("syscall", "write", 1, None, 1, 2090, 2090, 2090, 2090),
        ("syscall", "read", 3, 1, 0, 120, 20, 89, 90),
        ("marker", "parse", 1, None, 0, 40, 40, 40, 40)]
    assert "lower bounds" in syscalls.run("latency").err
    assert "lower bounds" not in syscalls.run("latency", "--tid", "7").err


def test_groups_never_mix_kinds(syscalls):
    assert select_columns(syscalls, "kind tid total", "--by", "tid") == [("syscall", 8, 2090), ("syscall", 7, 120), ("marker", 7, 40)]


@pytest.mark.parametrize("options, expected", [
    (("--kind", "marker"), [40]), (("--name", "r*"), [120]), (("--cpu", "0"), [2090]), (("--time", "2000ns,3000ns"), [110]),
    (("--during", "marker:parse", "--kind", "syscall"), [20]), (("-n", "1"), [2090]), (("--kind", "block"), [])])
def test_filters(syscalls, options, expected):
    assert select_columns(syscalls, "total", *options) == [(total,) for total in expected]


def test_histogram_includes_empty_buckets(syscalls):
    assert select_columns(syscalls, "min_dur max_dur count distribution", "--histogram", "--name", "read") == [
        (8, 15, 1, "#" * 30), (16, 31, 1, "#" * 30), (32, 63, 0, ""), (64, 127, 1, "#" * 30)]


def test_lists(syscalls):
    assert select_columns(syscalls, "ts dur truncated result", "--slowest", "2") == [(1000, 2090, 1, None), (3000, 90, 0, 5)]
    assert select_columns(syscalls, "name", "--unpaired") == [("write",)]


def test_locks_match_perf_lock_contention(tracedb):
    tracedb.import_recording("spans/lock.perf.data")
    assert select_columns(tracedb, "name count total", "--kind", "lock") == [
        ("rwsem:W", 26 + 11 + 2, pytest.approx((78.07 + 37.76 + 2.54) * 1e6, abs=15e3)), ("rwsem:R", 3, pytest.approx(9.82e6, abs=5e3))]
    stacks = select_columns(tracedb, "count stack", "--kind", "lock", "--by", "stack")
    assert sum(count for count, stack in stacks if " <- " in stack) == 42


@pytest.fixture
def allocations(tracedb):
    import_events(tracedb, [
        (5, FREE(ptr=48), 9),
        (10, ALLOC(ptr=16, call_site=LOAD_MSG + 4, size=1, tag="a"), 7),
        (20, ALLOC(ptr=32, call_site=LOAD_MSG + 8, size=2, tag="b"), 7),
        (50, FREE(ptr=16, object=32, tag="b"), 8),
        (100, FREE(ptr=64, object=16, tag="a"), 7)], kallsyms=KALLSYMS.encode())
    return tracedb


@pytest.mark.parametrize("key, expected", [
    ("ptr", [(10, 40, 0), (20, 80, 1)]), ("ptr=object", [(10, 90, 0), (20, 30, 0)]), ("tag", [(10, 90, 0), (20, 30, 0)]),
    ("common_pid", [(10, 90, 1), (20, 80, 0)]), ("common_cpu", [(10, 90, 1), (20, 80, 0)]), ("tag,common_pid", [(10, 90, 0), (20, 80, 1)])])
def test_pair_keys(allocations, key, expected):
    assert sorted(select_columns(allocations, "ts dur truncated", *PAIR_OPTIONS, "--key", key, "--slowest", "9")) == expected


@pytest.mark.parametrize("options, name", [((), "kmalloc"), (("--label", "call_site"), "load_msg"), (("--label", "size"), "2"),
                                           (("--label", "tag"), "b"), (("--label", "ptr"), "0x20")])
def test_unpaired_begin_events_are_listed(allocations, options, name):
    assert select_columns(allocations, "ts name", *PAIR_OPTIONS, "--key", "ptr", "--unpaired", *options) == [(20, name)]


@pytest.mark.parametrize("options, status, message", [
    (("--begin", "kmalloc"), 2, "--begin requires --end"), (("--slowest", "1", "--histogram"), 2, "--histogram"),
    ((*PAIR_OPTIONS, "--key", "size"), 1, "'kfree' has no field 'size'"), ((*PAIR_OPTIONS, "--key", "ptr=tag"), 1, "text with an integer"),
    ((*PAIR_OPTIONS, "--key", "a,b,c,d,e"), 2, "at most 4"), (("--begin", "kmalloc", "--end", "k*"), 1, "matches both"),
    (("--begin", "absent", "--end", "kfree"), 1, "no event that matches 'absent'")])
def test_invalid_requests(allocations, options, status, message):
    assert message in allocations.run("latency", *options, status=status).err


def test_event_pairs_join_to_their_events(allocations):
    rows = allocations.run_json("query", "SELECT p.ts, dur, cpu, tid, truncated, size, f.common_ts AS end_ts "
                                "FROM event_pairs('trace.dat', 'kmalloc', 'kfree', 'ptr') p JOIN kmalloc a ON a.common_id = p.id "
                                "LEFT JOIN kfree f ON f.common_id = end_id ORDER BY p.id")
    assert [tuple(row.values()) for row in rows] == [(10, 40, 1, 7, 0, 1, 50), (20, 80, 1, 7, 1, 2, None)]


def test_event_pairs_arguments(allocations):
    rows = allocations.run_json("query", "SELECT sum(dur) AS total FROM json_each('[\"ptr\", \"ptr=object\", null]') k, "
                                "event_pairs('trace.dat', 'kmalloc', 'kfree', k.value) WHERE NOT truncated GROUP BY k.key")
    assert [row["total"] for row in rows] == [40, 120, 80]
    assert len(allocations.run_json("query", "SELECT * FROM event_pairs('trace.dat', 'kmalloc', 'kfree')")) == 2
    assert "an end event" in allocations.run("query", "SELECT * FROM event_pairs('trace.dat', 'kmalloc')", status=1).err
    assert "no field" in allocations.run("query", "SELECT * FROM event_pairs('trace.dat', 'kmalloc', 'kfree', 'x')", status=1).err
