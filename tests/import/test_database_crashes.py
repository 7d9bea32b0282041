"""Atomicity: an interrupted change leaves either the previous database or the complete change."""
import itertools
import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest
import zstandard

from harness import FAULT_REPORT, TESTDATA
from writers import PerfData, TraceDat
from writers.events import PRINT, SYS_EXIT

VIEWS = "traces event_types events samples stacks stack_frames kallsyms threads mappings problems".split()
CHANGES = {"import": ("import", TESTDATA / "twopage-stacks.trace.dat"),
           "replace": ("import", "--replace", "--name", "kprobe.trace.dat", TESTDATA / "markers.trace.dat"),
           "remove": ("remove", "kprobe.trace.dat")}
every_change = pytest.mark.parametrize("change", CHANGES)


def read_views(tracedb):
    with tracedb.connect() as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        views = VIEWS + [view for (view,) in db.execute("SELECT view FROM event_types WHERE view NOT NULL")]
        return {view: Counter(db.execute(f'SELECT * FROM "{view}"')) for view in views}


class CrashTest:
    """Runs `command` repeatedly on a database of two traces. `before` and `after` are the valid final states."""

    def __init__(self, tracedb, command):
        self.tracedb, self.command = tracedb, command
        tracedb.import_recording("twopage.perf.data")
        tracedb.import_recording("kprobe.trace.dat")
        self.original, self.before = tracedb.db.read_bytes(), read_views(tracedb)
        start = time.monotonic()
        tracedb.run(*command)
        self.seconds, self.after = time.monotonic() - start, read_views(tracedb)
        assert self.after != self.before
        self.content_by_bytes = {self.original: self.before}

    def read_content(self):
        """The database's rows. Most runs leave the same bytes, so the result is cached unless a journal exists."""
        if os.listdir(self.tracedb.dir) != ["trace.db"]:
            return read_views(self.tracedb)
        data = self.tracedb.db.read_bytes()
        if data not in self.content_by_bytes:
            self.content_by_bytes[data] = read_views(self.tracedb)
        return self.content_by_bytes[data]

    def start(self, env=None):
        for stale_file in self.tracedb.dir.glob("trace.db*"):
            stale_file.unlink()
        self.tracedb.db.write_bytes(self.original)
        return self.tracedb.start(*self.command, env=env)


def wait_for_exit(process):
    message = process.communicate(timeout=120)[1]
    assert not FAULT_REPORT.search(message), message
    return process.returncode, message.decode()


def inject_at_each_call(start, interfere, action):
    """Injects `action` at call 1, 2, ... until the command makes fewer calls. Yields each exit status and stderr."""
    for n in itertools.count(1):
        status, message = wait_for_exit(start(interfere(action, n)))
        if "interfered" not in message:
            assert status == 0 and n > 3
            return
        yield status, message.replace("interfered\n", "")


@every_change
def test_kills_at_random_moments(tracedb, change):
    command = CHANGES[change] if change == "remove" else (*CHANGES[change][:-1], TESTDATA / "together.trace.dat")
    crash_test, rng, kills = CrashTest(tracedb, command), random.Random(change), 0
    while kills < 70:
        process = crash_test.start()
        time.sleep(rng.uniform(0, crash_test.seconds))
        process.kill()
        status, _ = wait_for_exit(process)
        kills += status == -signal.SIGKILL
        assert crash_test.read_content() in (crash_test.before, crash_test.after)


@every_change
def test_a_kill_at_each_write(tracedb, interfere, change):
    crash_test = CrashTest(tracedb, CHANGES[change])
    for status, _ in inject_at_each_call(crash_test.start, interfere, "kill"):
        assert status == -signal.SIGKILL
        names = tracedb.run_json("query", "SELECT name FROM traces")  # tracedb itself must roll back the hot journal
        assert names and crash_test.read_content() in (crash_test.before, crash_test.after)


@every_change
@pytest.mark.parametrize("action", ["full", "error", "int"])
def test_a_failure_at_each_write(tracedb, interfere, change, action):
    crash_test = CrashTest(tracedb, CHANGES[change])
    for status, message in inject_at_each_call(crash_test.start, interfere, action):
        assert os.listdir(tracedb.dir) == ["trace.db"] and not os.listdir(tracedb.tmp)
        if action == "int":
            assert status in (0, -signal.SIGINT) and crash_test.read_content() in (crash_test.before, crash_test.after)
        else:
            assert status == 0 or (status == 1 and ("trace.db" in message or f"temporary file in {tracedb.tmp}" in message))
            assert crash_test.read_content() in ((crash_test.before, crash_test.after) if status else (crash_test.after,))


@pytest.mark.parametrize("action", ["full", "error", "kill"])
def test_a_failure_among_the_writes_of_an_import_larger_than_the_cache(tracedb, interfere, action):
    trace = TraceDat()
    marker = trace.meta.encode(PRINT(buf="x" * 3900), 1)
    for ts in range(1, 7001):
        trace.add_event(ts, marker)
    crash_test = CrashTest(tracedb, ("import", "--jobs", 2, tracedb.write_file("../large", trace)))
    # 27 MB are about 1,750 pages, of which the cache holds 1,024. The first spill syncs the journal near call 40.
    for n in (*range(36, 44), *range(150, 1700, 110)):
        status, message = wait_for_exit(crash_test.start(interfere(action, n)))
        assert "interfered" in message and status == (-signal.SIGKILL if action == "kill" else 1)
        assert action == "kill" or os.listdir(tracedb.dir) == ["trace.db"]
        assert crash_test.read_content() == crash_test.before


@pytest.mark.parametrize("action", ["full", "error", "int", "kill"])
def test_a_first_import_that_fails_leaves_no_half_made_database(tracedb, interfere, action):
    def start(env):
        for stale_file in tracedb.dir.iterdir():
            stale_file.unlink()
        return tracedb.start("import", TESTDATA / "twopage.perf.data", env=env)

    for _ in inject_at_each_call(start, interfere, action):
        if action == "kill":
            tracedb.import_recording("twopage.perf.data")
        if os.listdir(tracedb.dir):
            assert os.listdir(tracedb.dir) == ["trace.db"] and tracedb.query_value("SELECT count(*) FROM events") == 4


@pytest.mark.parametrize("action", ["kill", "full"])
def test_an_interrupted_upgrade_leaves_one_format_version(tracedb, interfere, action):
    with zstandard.open(TESTDATA / "version-1.db.zst") as stream:
        original_bytes = stream.read()

    def start(env):
        for path in tracedb.dir.iterdir():
            path.unlink()
        tracedb.db.write_bytes(original_bytes)
        return tracedb.start("query", "SELECT 1", env=env)

    def read_state():
        assert tracedb.query_column("PRAGMA quick_check") == ["ok"]
        return tracedb.query_value("PRAGMA user_version"), tracedb.query_rows("SELECT * FROM sqlite_schema"), tracedb.query_rows("SELECT * FROM events")

    tracedb.finish(start(None))
    new_state = read_state()
    assert new_state[0] > 1
    for _ in inject_at_each_call(start, interfere, action):
        if tracedb.query_value("PRAGMA user_version") == 1:  # the query also rolls back a hot journal
            assert tracedb.db.read_bytes() == original_bytes
        else:
            assert read_state() == new_state


def test_a_removal_on_a_full_disk_reports_the_required_space(tracedb, interfere):
    tracedb.import_recording("twopage.trace.dat")
    message = tracedb.run("remove", "twopage.trace.dat", env=interfere("full", 1), status=1).err
    assert f"{tracedb.db.stat().st_size / 1024:.1f}" in message and "rollback journal" in message


def test_ctrl_c_while_waiting_for_a_pipe(tracedb):
    process = tracedb.start("import", "-", stdin=subprocess.PIPE)
    perf = PerfData("pipe")
    event = perf.add_event()
    for ts in range(1, 3000):  # more than a pipe holds, so tracedb is reading once the write returns
        perf.add_sample(event, ts)
    process.stdin.write(bytes(perf))
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    wait_for_exit(process)
    assert not os.listdir(tracedb.dir)


def build_long_recording(form):
    if form == "perf":
        recording = PerfData()
        event = recording.add_event()
        recording.killed = True  # as it is while perf is still writing
    else:
        recording = TraceDat(6)
    for ts in range(1, 2001):
        recording.add_sample(event, ts) if form == "perf" else recording.add_event(ts, SYS_EXIT(), cpu=ts % 2)
    return bytes(recording)


@pytest.mark.parametrize("form", ["perf", "ftrace"])
@pytest.mark.parametrize("sizes", [(1, 0.6), (0.6, 1), (1, 0)], ids=["shrinks", "grows", "empties"])
def test_a_file_that_changes_size_at_each_read(tracedb, interfere, form, sizes):
    data = build_long_recording(form)
    first, second = (data[:int(len(data) * size)] for size in sizes)

    def start(env):
        tracedb.db.unlink(missing_ok=True)
        process = tracedb.start("import", tracedb.write_file("live", first), env=env)
        if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED:
            tracedb.write_file("live", second)
            process.send_signal(signal.SIGCONT)
        return process

    for status, message in inject_at_each_call(start, interfere, "pause"):
        assert status in (0, 1) and "live" in message
        if status == 0:
            times = tracedb.query_column("SELECT ts FROM events")
            assert len(set(times)) == len(times) and set(times) <= set(range(1, 2001))
            assert len(times) == 2000 or tracedb.get_problem_counts()
