"""import --stitch, against the true stacks that the program itself reports."""
import pytest

from binaries import PID, PROCESSORS, Snapshots, query_stack_symbols, query_stack_column, query_stacks

TABLES = "-fasynchronous-unwind-tables"


def assert_none_is_wrong(tracedb, expected_stacks):
    for found, expected_stack, ending in zip(query_stack_symbols(tracedb), expected_stacks, query_stack_column(tracedb), strict=True):
        assert found == expected_stack[:len(found)]
        assert (ending == "complete") == ("main" in found)


@pytest.mark.parametrize("order", [1, -1], ids=["shallow-first", "deep-first"])
@pytest.mark.parametrize("processor", PROCESSORS)
def test_truncated_stacks_are_completed_and_marked(tracedb, processor, order):
    program = Snapshots(tracedb.dir, processor, TABLES, "-DDESCENT")
    perf = program.record(2048, samples=program.samples[::order])
    tracedb.import_recording(perf)
    seen = [len(stack) for stack in query_stack_symbols(tracedb)]
    assert query_stack_column(tracedb).count("snapshot-full") > 20

    tracedb.import_recording(perf, "--replace", "--stitch")
    assert_none_is_wrong(tracedb, program.truths[::order])
    assert set(query_stack_column(tracedb)) == {"complete"}
    for marks, count in zip(query_stacks(tracedb, "inferred"), seen, strict=True):
        assert marks == [0] * count + [1] * (len(marks) - count)


def test_two_callers_at_one_stack_pointer_are_not_stitched(tracedb):
    program = Snapshots(tracedb.dir, "x86_64", TABLES, "-DEQUAL_FRAMES")
    assert program.samples[12][0][7] == program.samples[25][0][7]
    tracedb.import_recording(program.record(2048), "--stitch")
    assert_none_is_wrong(tracedb, program.truths)
    assert query_stack_column(tracedb)[12] == query_stack_column(tracedb)[25] == "snapshot-full"


@pytest.mark.parametrize("size", [1024, 2048, 4096])
def test_random_paths_are_never_joined_wrongly(tracedb, size):
    program = Snapshots(tracedb.dir, "x86_64", TABLES, "-DRANDOM_PATHS")
    tracedb.import_recording(program.record(size), "--stitch")
    assert_none_is_wrong(tracedb, program.truths)
    assert 1 in query_stacks(tracedb, "inferred")[-1] and "snapshot-full" in query_stack_column(tracedb)


@pytest.mark.parametrize("second", ["another thread", "the same tid again", "after exec"])
def test_only_the_same_thread_is_used_for_stitching(tracedb, second):
    program = Snapshots(tracedb.dir, "x86_64", TABLES, "-DEQUAL_FRAMES")
    perf = program.add(program.recording(2048), program.samples[:13], tid=80)
    if second == "the same tid again":
        perf.add_exit(perf.next_timestamp(), PID, 80)
        perf.add_fork(perf.next_timestamp(), PID, PID, 80)
    elif second == "after exec":
        perf.add_comm(perf.next_timestamp(), PID, "again", exec=True)
        program.binary.map_into(perf, perf.next_timestamp())
    tracedb.import_recording(program.add(perf, program.samples[-1:], tid=81 if second == "another thread" else 80), "--stitch")
    assert query_stack_column(tracedb) == ["complete"] * 13 + ["snapshot-full"]


def test_a_real_recording(tracedb, corpus):
    directory = corpus / "x86_64-6.1-extra"
    tracedb.import_recording(directory / "deep-8k.perf.data", "--symfs", directory / "symfs", "--stitch")
    deep = [stack for stack in query_stack_symbols(tracedb) if "descend" in stack]
    inferred = tracedb.query_value("SELECT count(*) FROM samples WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE inferred)")
    assert inferred > 450 and sum("main" not in stack for stack in deep) < 0.05 * inferred
    assert max(stack.count("descend") for stack in deep) == 41
