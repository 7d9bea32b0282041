"""The modes of a database, its side files and the output files."""
import os
import shutil
import stat

import pytest

from harness import TESTDATA
from test_kernel_symbols import TEXT, Mode, format_kallsyms, build_samples
from writers import PerfData

WAL_FILES = ["trace.db", "trace.db-wal", "trace.db-shm"]


def get_mode(tracedb, name="trace.db"):
    return stat.S_IMODE((tracedb.dir / name).stat().st_mode)


def copy_input(tracedb, name, mode):
    path = tracedb.write_file(name, (TESTDATA / name).read_bytes())
    path.chmod(mode)
    return path


def create_database(tracedb, mode):
    tracedb.import_recording("twopage.trace.dat")
    tracedb.db.chmod(mode)


def test_a_new_database_is_private(tracedb):
    tracedb.import_recording(copy_input(tracedb, "twopage.trace.dat", 0o644), umask=0)
    tracedb.run("query", "--write", "VACUUM INTO 'copy.db'", umask=0)
    assert (get_mode(tracedb), get_mode(tracedb, "copy.db")) == (0o600, 0o600)


@pytest.mark.parametrize("recording_mode, kallsyms_mode, expected", [
    (0o644, 0o644, 0o644), (0o640, 0o644, 0o640), (0o604, 0o644, 0o600), (0o600, 0o644, 0o600), (0o644, 0o600, 0o600)])
def test_an_import_restricts_a_shared_database_to_its_inputs(tracedb, recording_mode, kallsyms_mode, expected):
    create_database(tracedb, 0o644)
    result = tracedb.import_recording(copy_input(tracedb, "twopage.perf.data", recording_mode),
                          "--kallsyms", copy_input(tracedb, "kallsyms", kallsyms_mode))
    assert get_mode(tracedb) == expected
    assert ("now has mode" in result.err) == (expected != 0o644)


def test_a_pipe_is_private(tracedb):
    create_database(tracedb, 0o644)
    tracedb.run("import", "-", input=(TESTDATA / "pipe.perf.data").read_bytes())
    assert get_mode(tracedb) == 0o600


def test_a_recording_in_a_private_directory_is_private(tracedb):
    create_database(tracedb, 0o644)
    directory = shutil.copytree(TESTDATA / "threads.perf.data", tracedb.dir / "threads")
    for path in directory.iterdir():
        path.chmod(0o644)
    directory.chmod(0o700)
    tracedb.import_recording(directory)
    assert get_mode(tracedb) == 0o600


def test_the_running_kernels_symbols_are_private(tracedb):
    create_database(tracedb, 0o644)
    perf = PerfData()
    perf.add_sample(perf.add_event("cpu-clock"), 1000)
    tracedb.write_file("public.data", perf).chmod(0o644)
    tracedb.run("import", "--kallsyms", "/proc/kallsyms", "public.data")
    assert get_mode(tracedb) == 0o600


def test_perfs_copy_of_the_kernels_symbols_is_private(tracedb):
    create_database(tracedb, 0o644)
    perf = build_samples(TEXT + 0x110)
    perf.build_id("[kernel.kallsyms]", bytes(range(20)), Mode.KERNEL)
    tracedb.write_file("public.data", perf).chmod(0o644)
    tracedb.run("import", "public.data")
    assert get_mode(tracedb) == 0o644
    tracedb.write_file(str(tracedb.home / ".debug/[kernel.kallsyms]" / bytes(range(20)).hex() / "kallsyms"), format_kallsyms()).chmod(0o644)
    tracedb.run("import", "--replace", "public.data")
    assert get_mode(tracedb) == 0o600


def test_a_recording_of_another_group_is_hidden_from_the_databases_group(tracedb):
    other_groups = [group for group in (os.getgroups() if os.geteuid() else [12345]) if group != os.getegid()]
    if not other_groups:
        pytest.skip("needs a second group")
    create_database(tracedb, 0o640)
    path = copy_input(tracedb, "kprobe.trace.dat", 0o640)
    os.chown(path, -1, other_groups[0])
    tracedb.import_recording(path)
    assert get_mode(tracedb) == 0o600
    os.chown(tracedb.db, -1, other_groups[0])
    tracedb.db.chmod(0o640)
    tracedb.run("info", "-o", "info.txt", umask=0)
    assert get_mode(tracedb, "info.txt") == 0o600


@pytest.mark.parametrize("extra_inputs, status, expected", [((), 0, 0o600), ((TESTDATA / "README.md",), 1, 0o644)])
def test_side_files_follow_the_database(tracedb, extra_inputs, status, expected):
    create_database(tracedb, 0o644)
    with tracedb.connect() as reader:
        reader.execute("PRAGMA journal_mode = WAL")
        reader.execute("SELECT * FROM traces").fetchall()
        tracedb.run("import", copy_input(tracedb, "lifecycle.perf.data", 0o600), *extra_inputs, status=status)
        assert [get_mode(tracedb, name) for name in WAL_FILES] == [expected] * 3
        assert (b"perf record" in (tracedb.dir / "trace.db-wal").read_bytes()) == (status == 0)


def test_a_failed_import_restores_the_mode(tracedb):
    create_database(tracedb, 0o664)
    result = tracedb.run("import", copy_input(tracedb, "lifecycle.perf.data", 0o600), TESTDATA / "README.md", status=1)
    assert get_mode(tracedb) == 0o664 and "mode" not in result.err


@pytest.mark.parametrize("database_mode, umask, expected", [
    (0o600, 0, 0o600), (0o640, 0o022, 0o640), (0o664, 0o022, 0o644), (0o644, 0o077, 0o600), (0o444, 0o022, 0o644)])
def test_a_new_output_is_no_more_readable_than_its_database(tracedb, database_mode, umask, expected):
    tracedb.import_recording("twopage.perf.data")
    create_database(tracedb, database_mode)
    tracedb.run("diff", "twopage.perf.data", "twopage.trace.dat", "-o", "diff.txt", "--html", "diff.html", umask=umask)
    assert (get_mode(tracedb, "diff.txt"), get_mode(tracedb, "diff.html")) == (expected, expected)


def test_the_output_of_a_temporary_database_is_private(tracedb):
    create_database(tracedb, 0o644)
    tracedb.run("events", copy_input(tracedb, "kprobe.trace.dat", 0o600), "-o", "events.txt", umask=0)
    assert get_mode(tracedb, "events.txt") == 0o600
