"""An input that is unreadable, changed or unsuitable gets a message that names the cause."""
import os

import pytest

from writers import PerfData, TraceDat
from writers.events import SYS_EXIT


def create_trace(ret=0):
    trace = TraceDat()
    trace.add_event(10, SYS_EXIT(ret=ret))
    return trace


@pytest.mark.parametrize("unreadable", ["events/irq/b/format", "events/irq/b", "events/irq"])
def test_unreadable_format_file(tracedb, unreadable):
    if os.geteuid() == 0:
        capabilities = "-dac_override,-dac_read_search"
        tracedb.prefix = ["setpriv", f"--inh-caps={capabilities}", f"--bounding-set={capabilities}"]
    perf = PerfData()
    perf.add_sample(perf.add_event(), 1)
    for path in ("events/raw_syscalls/sys_exit/format", "events/irq/b/format"):
        tracedb.write_file(path, SYS_EXIT.text(perf.machine, 1))
    (tracedb.dir / unreadable).chmod(0)
    try:
        message = tracedb.run("import", "--formats", "events", tracedb.write_file("input", perf), status=1).err
    finally:
        (tracedb.dir / unreadable).chmod(0o755)
    assert unreadable in message and "Permission denied" in message


def test_read_error_while_comparing_with_the_stored_trace(tracedb, interfere):
    path = tracedb.write_file("input", create_trace())
    tracedb.run("import", "input")
    os.utime(path, (1, 1))
    tracedb.env["INTERFERE_PATH"] = str(path)
    # The first reads only probe for an archive, and the last ones compare the contents.
    results = [tracedb.run("import", "input", env=interfere("read-error", n), status=None) for n in range(1, 12)]
    assert "interfered" not in results[-1].err
    last_failure = [result for result in results if "interfered" in result.err][-1]
    assert (last_failure.status, last_failure.err) == (1, "interfered\ntracedb: input: Input/output error\n")
    result = tracedb.run("query", "SELECT 1", env=interfere("read-error", 1))
    assert "Input/output error" in result.err and "has changed" not in result.err


def test_changed_recording_whose_path_is_not_utf8(tracedb):
    path = tracedb.write_file(os.fsdecode(b"d\xff/r\xfe.dat"), create_trace())
    tracedb.run("import", path)
    assert "has changed" not in tracedb.run("query", "SELECT 1").err
    path.write_bytes(bytes(create_trace(ret=1)))
    assert "has changed since it was imported" in tracedb.run("query", "SELECT 1").err


def test_diff_of_traces_without_faults_or_samples(tracedb):
    for name in "ab":
        tracedb.import_recording(create_trace(), name=name)
    message = tracedb.run("diff", "a", "b", "--what", "events", "--by", "symbol", status=2).err
    assert "'symbol' is not one of the keys for --what events: event, cause" in message
    message = tracedb.run("diff", "a", "b", "--what", "profile", "--faults", status=1).err
    assert "'a' has no page faults; record" in message
