"""A failed read of a recording fails the import with that file's name and errno."""
import itertools

import pytest

from writers import PerfData, TraceDat
from writers.events import SYS_EXIT


def create_recording(form):
    if form in ("file", "directory"):
        perf = PerfData(form)
        perf.part = 0 if form == "directory" else None
        perf.add_sample(perf.add_event(), 10)
        return perf
    trace = TraceDat(6) if form == "version6" else TraceDat(7, "zstd")
    trace.add_event(10, SYS_EXIT())
    return trace


def collect_messages(tracedb, interfere, *arguments, **options):
    """Fails each pread() of the import in turn, and returns the distinct messages."""
    messages = set()
    for call_number in itertools.count(1):
        result = tracedb.run("import", *arguments, env=interfere("unreadable", call_number), status=None, **options)
        if "interfered" not in result.err:
            assert result.status == 0
            return messages
        assert result.status == 1
        messages.add(result.err.replace("interfered\n", ""))


@pytest.mark.parametrize("form", ["file", "directory", "version6", "version7"])
def test_each_read_error_names_the_file(tracedb, interfere, form):
    tracedb.env["INTERFERE_PATH"] = str(tracedb.write_file("input", create_recording(form)))
    expected = {"tracedb: input: Input/output error\n"}
    if form == "directory":
        expected.add("tracedb: input: cannot read data.0: Input/output error\n")
    assert collect_messages(tracedb, interfere, "input") == expected


@pytest.mark.parametrize("form", ["file", "version6"])
def test_read_error_in_a_spooled_stream_names_tmpdir(tracedb, interfere, form):
    tracedb.env["INTERFERE_PATH"] = str(tracedb.tmp)
    assert collect_messages(tracedb, interfere, "-", input=bytes(create_recording(form))) == {
        f"tracedb: standard input: cannot read a temporary file in {tracedb.tmp}: Input/output error\n"}
