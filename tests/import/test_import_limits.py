"""Input beyond a limit in doc/limits.md is rejected quickly, and no header count causes an oversized allocation."""
import re
import struct

import pytest
import zstandard

from harness import TOP
from writers import Context, Option, PerfData, Record, Sample, TraceDat, Tracepoint
from writers.events import SYS_EXIT


def import_with_limits(tracedb, recording, status):
    return tracedb.import_recording(recording, status=status, limit_resources=True).err


def build_one_event_trace(*form, cpu=0, **options):
    trace = TraceDat(*form, **options)
    trace.add_event(1, SYS_EXIT(), cpu)
    return trace


def patch_bytes(data, position, layout, value):
    data = bytearray(bytes(data))
    struct.pack_into(layout, data, position, value)
    return bytes(data)


def test_the_manual_states_every_limit():
    manual = (TOP / "doc/limits.md").read_text()
    for name, number, shift in re.findall(r"#define (MAX_\w+) \(?(\d+)( << 20)?", (TOP / "formats/format_limits.h").read_text()):
        assert f"| {int(number):,}{' MiB' if shift else ''} " in manual, name


def test_cpus(tracedb):
    import_with_limits(tracedb, build_one_event_trace(cpu=8191), 0)
    assert "8192" in import_with_limits(tracedb, bytes(build_one_event_trace(cpu=8192)), 1)


def test_instances(tracedb):
    trace = build_one_event_trace()
    for number in range(254):
        trace.add_instance(f"i{number}").add_event(2, SYS_EXIT())
    import_with_limits(tracedb, trace, 0)
    trace.add_instance("one more")
    assert "255" in import_with_limits(tracedb, bytes(trace), 1)


def test_event_type_limit(tracedb):
    perf = PerfData()
    for number in range(10001):
        perf.add_sample(perf.add_event(f"e{number}"), 1)
    assert "10000" in import_with_limits(tracedb, perf, 1)


@pytest.mark.parametrize("within, past, limit", [
    (Tracepoint("t", "e", "; ".join(f"u8 f{i}" for i in range(396))), Tracepoint("t", "x", "; ".join(f"u8 f{i}" for i in range(401))), "400"),
    (Tracepoint("t", "e" * 512, "int a"), Tracepoint("t", "x" * 513, "int a"), "512"),
    (Tracepoint("t", "e", "int a", "(" * 1_000_000), Tracepoint("t", "x", "int a", "(" * (1 << 20)), "1 MiB")], ids=["fields", "name", "size"])
def test_a_format_past_a_limit_drops_only_its_events(tracedb, within, past, limit):
    trace = TraceDat()
    trace.add_event(1, within())
    trace.add_event(2, past())
    assert limit in import_with_limits(tracedb, trace, 0)
    assert tracedb.query_column("SELECT ts FROM events") == [1]


@pytest.mark.parametrize("size", [0, 8, 16 << 20, 0xffffffff])
def test_sub_buffer_size(tracedb, size):
    assert "size" in import_with_limits(tracedb, patch_bytes(build_one_event_trace(6), 14, "<I", size), 1)


def test_a_chunk_that_claims_gigabytes(tracedb):
    trace = build_one_event_trace(7, "zstd")
    data = bytes(trace)
    assert "offset" in import_with_limits(tracedb, patch_bytes(data, trace.offsets["", 0] + 8, "<I", 0xfffff000), 1)


def test_a_section_that_decompresses_to_more_than_the_limit(tracedb):
    assert "256 MiB" in import_with_limits(tracedb, build_one_event_trace(7, "zstd", kallsyms=bytes(257 << 20)), None)


def test_many_cpus_with_large_chunks(tracedb):
    trace = TraceDat(7, "zstd", page_size=8 << 20)
    for cpu in range(70):
        trace.add_event(1, SYS_EXIT(), cpu)
    assert "512 MiB" in import_with_limits(tracedb, trace, 1)


def test_compressed_records_that_decompress_to_gigabytes_of_zeros(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(), 1)
    for _ in range(100):
        perf.record(Record.COMPRESSED, zstandard.compress(bytes(1 << 20)) * 500)
    assert "offset" in import_with_limits(tracedb, perf, 0)


@pytest.mark.parametrize("depth", [-1, 4097, 0x7fffffff])
def test_a_recorded_depth_allocates_nothing(tracedb, depth):
    trace = TraceDat()
    trace.add_graph_entry(2, 0x1000, depth)
    import_with_limits(tracedb, trace, 0)
    assert tracedb.query_column("SELECT depth FROM calls") == [depth]


def test_open_calls(tracedb):
    trace = TraceDat()
    for depth in range(4097):
        trace.add_graph_entry(1 + depth, 0x1000, depth)
    assert "4096" in import_with_limits(tracedb, trace, 0)


def test_the_longest_chain_that_fits_a_record(tracedb):
    perf = PerfData()
    perf.add_sample(perf.add_event(extra=Sample.CALLCHAIN), 1, callchain=[Context.KERNEL, *range(0x1000, 0x1000 + 8000)])
    import_with_limits(tracedb, perf, 0)
    assert tracedb.query_value("SELECT depth FROM stacks") == 8000


def build_full_perf_data():
    perf = PerfData()
    perf.add_sample(perf.add_event(SYS_EXIT), 1, SYS_EXIT())
    perf.build_id("/bin/x", bytes(20))
    return perf


def build_full_trace_dat(*form):
    trace = build_one_event_trace(*form, kallsyms="1000 T a\n", cmdlines={1: "x"})
    trace.add_time_shift([(1, 1), (2, 2)])
    trace.add_option(Option.PROCMAPS, "1 ffffffff /bin/x\n")
    return trace


@pytest.mark.parametrize("recording", [build_full_perf_data(), build_full_trace_dat(6), build_full_trace_dat(7, "zstd")],
                         ids=["perf", "v6", "v7"])
def test_no_count_in_a_header_is_trusted(tracedb, recording):
    data = bytes(recording)
    small_numbers = [match.start() for match in re.finditer(rb"(?s)(?=[^\0].\0\0)", data)]
    assert len(small_numbers) > 20
    for position in small_numbers:
        tracedb.db.unlink(missing_ok=True)
        import_with_limits(tracedb, patch_bytes(data, position, "<I", 0x7ffffff8), None)
