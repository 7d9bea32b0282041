"""A truncated or corrupt recording imports its intact records and no others."""
import os
import random
import shutil
import struct
from collections import Counter

import pytest

from harness import RECORDINGS, TESTDATA
from writers import Option, PerfData, Record, Sample, TraceDat, Tracepoint
from writers.events import IRQ_HANDLER_ENTRY, SYS_EXIT

TRUNCATION_COUNT = int(os.environ.get("TRACEDB_CUTS", 8))
SAMPLE_SIZE = 56
BLOCK = 4096
every_recording = pytest.mark.parametrize("source", RECORDINGS, ids=lambda path: str(path.relative_to(TESTDATA)))
trace_dat_forms = pytest.mark.parametrize("form", [(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")], ids=str)


def import_rows(tracedb, path):
    """The events and finished calls of a recording, or None if it is refused. Names may be lost with the metadata."""
    tracedb.db.unlink(missing_ok=True)
    result = tracedb.import_recording(path, status=None)
    if result.status:
        assert result.status == 1 and path.name in result.err and not tracedb.db.exists()
        return None
    return Counter(tracedb.query_rows("SELECT ts, cpu, tid, period FROM events UNION ALL "
                               "SELECT dur, depth, tid, NULL FROM calls WHERE dur NOT NULL"))


def is_subset(part, whole):
    """A row of `part` may have lost its CPU."""
    unmatched = Counter((ts, None, *rest) for ts, _, *rest in (whole - part).elements())
    return not part - whole - unmatched


def copy_recording(tracedb, source):
    """Copies `source` for modification. Returns the copy's path and its files."""
    path = tracedb.dir / source.name
    if not source.is_dir():
        return path, [tracedb.write_file(source.name, source.read_bytes())]
    return path, [tracedb.write_file(f"{source.name}/{each.name}", each.read_bytes()) for each in sorted(source.iterdir())]


def build_two_cpu_trace(*form):
    trace = TraceDat(*form)
    trace.chunk_pages = 1
    for ts in range(1, 61):
        trace.add_event(ts, SYS_EXIT(ret=ts), cpu=ts // 31)
        if ts % 10 == 0:
            trace.cpu(ts // 31).end_page()
    trace.save_statistics()
    return trace


def build_hundred_samples(*form, **options):
    perf = PerfData(*form, **options)
    event = perf.add_event()
    for ts in range(1, 101):
        perf.add_sample(event, ts)
    return perf


def import_intact_timestamps(tracedb, data, offset=""):
    message = tracedb.import_recording(data).err
    assert f"offset {offset}" in message and "damaged" in tracedb.get_problem_counts()
    return tracedb.query_column("SELECT ts FROM events ORDER BY id")


@every_recording
def test_truncation_at_any_offset_gives_a_subset_or_an_error(tracedb, source):
    path, files = copy_recording(tracedb, source)
    whole, rng = import_rows(tracedb, path), random.Random(source.name)
    for cut in range(TRUNCATION_COUNT):
        file = rng.choice(files)
        data = file.read_bytes()
        size = rng.randrange(len(data) * 3 // 4 if cut % 2 else 0, len(data))  # metadata fills the start of a trace.dat
        file.write_bytes(data[:size])
        part = import_rows(tracedb, path)
        assert part is None or is_subset(part, whole), f"{file.name} cut to {size} bytes"
        file.write_bytes(data)


@every_recording
def test_a_zeroed_block_adds_no_rows_and_is_reported(tracedb, source):
    if source.name.startswith("group-read"):
        pytest.skip("counts are cumulative, so the sample after a loss takes over what was lost")
    path, files = copy_recording(tracedb, source)
    whole, rng = import_rows(tracedb, path), random.Random(source.name)
    for _ in range(TRUNCATION_COUNT // 2):
        file = rng.choice(files)
        data = file.read_bytes()
        start = rng.randrange(len(data)) // BLOCK * BLOCK
        file.write_bytes((data[:start] + bytes(BLOCK) + data[start + BLOCK:])[:len(data)])
        part = import_rows(tracedb, path)
        assert part is None or is_subset(part, whole), f"{file.name} zeroed at {start}"
        assert part in (None, whole) or {"damaged", "unknown-events"} & set(tracedb.get_problem_counts()), f"{file.name} zeroed at {start}"
        file.write_bytes(data)


@every_recording
def test_random_damage_never_crashes(tracedb, source):
    rng = random.Random(source.name)
    for _ in range(TRUNCATION_COUNT // 4):
        path, files = copy_recording(tracedb, source)
        data = bytearray(files[-1].read_bytes())
        for position in rng.sample(range(len(data)), rng.choice([1, 30])):
            data[position] = rng.choice([0, 0xff, rng.randrange(256)])
        files[-1].write_bytes(data)
        import_rows(tracedb, path)


@trace_dat_forms
def test_a_truncated_trace_dat_keeps_its_whole_pages(tracedb, form):
    trace = build_two_cpu_trace(*form)
    data = bytes(trace)
    first = trace.offsets["", 1]
    second = first + (4096 if form[1] == "none" else 12 + struct.unpack_from("<I", data, first + 4)[0])
    assert import_intact_timestamps(tracedb, data[:second + 30]) == list(range(1, 41))
    assert tracedb.query_column("SELECT cpu FROM events ORDER BY id") == [0] * 30 + [1] * 10


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_truncated_instance_keeps_its_name_and_its_cpus(tracedb, compression):
    trace = TraceDat(7, compression)
    trace.add_event(1, SYS_EXIT(), cpu=1)
    last = trace.add_instance("last")
    for cpu in (2, 5, 6):
        last.add_event(cpu, SYS_EXIT(), cpu)
    trace.save_statistics()
    import_intact_timestamps(tracedb, bytes(trace)[:trace.offsets["last", 6]])
    assert tracedb.query_rows("SELECT buffer, cpu FROM events ORDER BY id") == [(None, 1), ("last", 2), ("last", 5)]


@pytest.mark.parametrize("compression", ["none", "zstd"])
@pytest.mark.parametrize("counted, cpus", [
    ({0: 2, 1: 3, 2: 4}, [0, 1, 2]), ({0: 9, 3: 2, 4: 3, 7: 4}, [3, 4, 7]), ({0: 2, 1: 5, 2: 4}, [0, None, 2]),
    ({0: 1, 1: 1, 2: 1}, [None] * 3), ({}, [None] * 3)], ids=["fit", "one without data", "one wrong", "all wrong", "none"])
def test_a_truncated_trace_dat_has_a_cpu_only_where_the_statistics_fit(tracedb, compression, counted, cpus):
    trace = TraceDat(7, compression)
    for cpu in range(3):
        for i in range(cpu + 2):
            trace.add_event(100 - 10 * cpu + i, SYS_EXIT(ret=cpu), cpu)
    for cpu, events in counted.items():
        trace.add_option(Option.CPUSTAT, f"CPU: {cpu}\nentries: 0\nread events: {events}\n")
    data = bytes(trace)
    import_intact_timestamps(tracedb, data[:data.rindex(b"local")])
    assert tracedb.query_rows("SELECT common_cpu, count(*) FROM sys_exit GROUP BY ret, 1 ORDER BY ret") == list(zip(cpus, [2, 3, 4]))


def test_a_trace_dat_that_was_never_finished(tracedb):
    trace = build_two_cpu_trace(7, "zstd")
    data = bytes(trace)
    options = struct.unpack_from("<Q", data, 27)[0]
    section = options + 16 + struct.unpack_from("<Q", data, options + 8)[0]
    unfinished = data[:section - 8] + bytes(8) + data[section:section + 8] + bytes(8) + data[section + 16:trace.offsets["", 1]]
    assert import_intact_timestamps(tracedb, unfinished) == list(range(1, 31))


def test_a_real_trace_dat_without_its_end_keeps_every_event(tracedb):
    whole = import_rows(tracedb, TESTDATA / "together.trace.dat")
    assert import_rows(tracedb, tracedb.write_file("cut", (TESTDATA / "together.trace.dat").read_bytes()[:-210])) == whole
    assert "inferred" in tracedb.query_value("SELECT group_concat(detail) FROM problems")


@trace_dat_forms
def test_a_bad_page_is_the_only_data_dropped(tracedb, form):
    trace = build_two_cpu_trace(*form)
    trace.cpu(0).pages[1].commit = 5000
    assert import_intact_timestamps(tracedb, trace) == [*range(1, 11), *range(21, 61)]


@pytest.mark.parametrize("version", [6, 7])
def test_a_page_of_zeros_is_reported(tracedb, version):
    trace = build_two_cpu_trace(version)
    data, page = bytes(trace), trace.offsets["", 0] + BLOCK
    assert import_intact_timestamps(tracedb, data[:page] + bytes(BLOCK) + data[page + BLOCK:], page) == [*range(1, 11), *range(21, 61)]


@pytest.mark.parametrize("compression", ["zstd", "zlib"])
@pytest.mark.parametrize("position, junk", [(8, b"junk"), (-4, bytes(16)), (0, b"\xff" * 8), (0, struct.pack("<I", 5000))],
                         ids=["data", "zeros", "sizes", "a size that reaches the next CPU"])
def test_a_bad_chunk_is_the_only_data_dropped(tracedb, compression, position, junk):
    trace = build_two_cpu_trace(7, compression)
    data, chunk = bytearray(bytes(trace)), trace.offsets["", 0] + 4
    data[chunk + position:chunk + position + len(junk)] = junk
    assert import_intact_timestamps(tracedb, bytes(data), chunk) == list(range(11, 61))


def test_an_event_that_runs_past_its_page_is_not_invented(tracedb):
    trace = build_two_cpu_trace()
    trace.cpu(0).pages[0].commit = len(trace.cpu(0).pages[0].data) - 4
    assert import_intact_timestamps(tracedb, trace) in ([*range(1, 10), *range(11, 61)], list(range(11, 61)))


def test_a_cycle_of_options_ends(tracedb):
    data = bytearray(bytes(build_two_cpu_trace()))
    last_link = data.rindex(struct.pack("<HIQ", 0, 8, 0)) + 6
    data[last_link:last_link + 8] = data[24:32]
    assert import_intact_timestamps(tracedb, bytes(data)) == list(range(1, 61))


def test_a_field_outside_its_record_is_null(tracedb):
    trace = TraceDat()
    whole = trace.meta.encode(IRQ_HANDLER_ENTRY(irq=4, name="eth0"), 1)
    trace.add_event(1, whole[:12] + struct.pack("<HH", 16, 999) + whole[16:])
    trace.add_event(2, whole[:8])
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT irq, name FROM irq_handler_entry") in ([(4, None), (None, None)], [(4, None)])
    assert tracedb.get_problem_counts()


def test_a_broken_format_drops_only_its_own_event(tracedb):
    broken = Tracepoint("t", "broken", "int a")
    trace = TraceDat()
    trace.add_event(1, broken())
    trace.add_event(2, SYS_EXIT(ret=5))
    trace.add_event(3, struct.pack("<HHI", 999, 0, 1))
    trace.meta.texts[broken] = b"name: broken\nID: 1\nformat:\n\tfield:\xff"
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT ret FROM sys_exit") == [5]
    assert tracedb.get_problem_counts()["unknown-events"] >= 1


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_truncated_perf_data_keeps_its_whole_records(tracedb, form):
    data = bytes(build_hundred_samples(form))
    record = data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE)) + 60 * SAMPLE_SIZE
    assert import_intact_timestamps(tracedb, data[:record + 20], record) == list(range(1, 61))


def test_truncation_between_two_records_is_detected(tracedb):
    data = bytes(build_hundred_samples())
    record = data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE)) + 60 * SAMPLE_SIZE
    assert import_intact_timestamps(tracedb, data[:record]) == list(range(1, 61))


@pytest.mark.parametrize("size", [0, 4, 0xfff8])
def test_samples_after_a_bad_record_are_found_again(tracedb, size):
    data = bytearray(bytes(build_hundred_samples()))
    record = data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE)) + 60 * SAMPLE_SIZE
    struct.pack_into("<H", data, record + 6, size)
    assert import_intact_timestamps(tracedb, bytes(data), record) == [*range(1, 61), *range(62, 101)]


@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"text"])
def test_a_block_of_corrupt_bytes_drops_only_the_records_that_it_touches(tracedb, form, filler):
    data = bytearray(bytes(build_hundred_samples(form)))
    record = data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE)) + 60 * SAMPLE_SIZE
    data[record + 20:record + 20 + 512] = filler * (512 // len(filler))
    assert import_intact_timestamps(tracedb, bytes(data), record) == [*range(1, 61), *range(71, 101)]


def test_a_size_that_spans_whole_records_is_detected(tracedb):
    data = bytearray(bytes(build_hundred_samples()))
    record = data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE))
    struct.pack_into("<H", data, record + 6, 3 * SAMPLE_SIZE)
    assert import_intact_timestamps(tracedb, bytes(data), record) == [1, *range(4, 101)]


@pytest.mark.parametrize("part", [Sample.CALLCHAIN, Sample.RAW, Sample.BRANCH_STACK, Sample.STACK_USER], ids=repr)
def test_a_sample_with_an_invalid_count_is_the_only_data_dropped(tracedb, part):
    perf = PerfData()
    event = perf.add_event(extra=part)
    perf.add_sample(event, 1)
    perf.record(Record.SAMPLE, perf.parts[None][0][1][8:-8] + struct.pack("<Q", 0x2000_0000_7fff_fff8))
    perf.add_sample(event, 3)
    assert import_intact_timestamps(tracedb, perf) == [1, 3]


def test_strict_makes_damage_a_failure(tracedb):
    tracedb.import_recording(build_two_cpu_trace(), "--strict", name="whole")
    damaged = build_two_cpu_trace()
    damaged.cpu(0).pages[1].commit = 5000
    assert "offset" in tracedb.import_recording(damaged, "--strict", status=1).err
    assert tracedb.query_column("SELECT name FROM traces") == ["whole"]


def test_a_file_with_nothing_usable_leaves_the_database_as_it_was(tracedb):
    tracedb.import_recording(build_two_cpu_trace())
    before, data = tracedb.db.read_bytes(), bytes(build_hundred_samples())
    tracedb.import_recording(data[:data.index(struct.pack("<IHH", Record.SAMPLE, 2, SAMPLE_SIZE)) + 20], status=1)
    assert tracedb.db.read_bytes() == before


def test_a_missing_part_of_a_directory_is_reported(tracedb):
    path, files = copy_recording(tracedb, TESTDATA / "threads.perf.data")
    whole = import_rows(tracedb, path)
    shutil.move(files[1], tracedb.tmp)
    part = import_rows(tracedb, path)
    assert part and not part - whole and "data.0" in " ".join(tracedb.query_column("SELECT detail FROM problems"))
