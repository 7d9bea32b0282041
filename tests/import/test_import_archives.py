"""Compressed recordings, and recordings and binaries in tar and zip archives."""
import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
import zstandard

from harness import TESTDATA

# perf script and trace-cmd report list 4 and 3 events.
PERF, FTRACE = ((TESTDATA / name).read_bytes() for name in ("twopage.perf.data", "twopage.trace.dat"))
COMPRESSORS = {"gz": gzip.compress, "zst": zstandard.compress, "xz": lzma.compress, "bz2": bz2.compress}


def build_tar(*members, mode="w"):
    """A member is (name, content), or (name, TarInfo type, link target)."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode=mode) as archive:
        for name, content, *target in members:
            info = tarfile.TarInfo(name)
            if target:
                info.type, info.linkname = content, target[0]
            else:
                info.size = len(content)
            archive.addfile(info, None if target else io.BytesIO(content))
    return output.getvalue()


def build_zip(*members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return output.getvalue()


def count_events(tracedb):
    return dict(tracedb.query_rows("SELECT trace, count(*) FROM events GROUP BY 1"))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_recordings(tracedb, suffix):
    path = tracedb.write_file(f"perf.data.{suffix}", COMPRESSORS[suffix](PERF))
    tracedb.run("import", path)
    tracedb.run("import", "-", input=COMPRESSORS[suffix](FTRACE))
    assert count_events(tracedb) == {path.name: 4, "stdin": 3}
    assert "already imported" in tracedb.run("import", path).err


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_stream_is_refused(tracedb, suffix):
    data = COMPRESSORS[suffix](FTRACE)
    assert "cannot decompress" in tracedb.import_recording(data[:len(data) // 2], status=1).err


def test_a_compressed_file_that_is_no_recording_is_described(tracedb):
    assert "a kallsyms" in tracedb.import_recording(gzip.compress(b"ffffffff81000000 T _text\n"), status=1).err


@pytest.mark.parametrize("build", [build_tar, build_zip, lambda *members: build_tar(*members, mode="w:xz")], ids=["tar", "zip", "tar.xz"])
def test_an_archive_gives_a_trace_for_each_recording(tracedb, build):
    tracedb.import_recording(build(("bug/notes.txt", b"slow"), ("bug/perf.data", PERF), ("bug/trace.dat.gz", gzip.compress(FTRACE))))
    assert count_events(tracedb) == {"perf.data": 4, "trace.dat.gz": 3}
    assert tracedb.query_column("SELECT path FROM traces") == [None, None]
    assert list(tracedb.tmp.iterdir()) == []


def test_recordings_of_one_name_are_named_by_their_paths(tracedb):
    tracedb.write_file("runs.tar", build_tar(("old/trace", PERF), ("new/trace", FTRACE)))
    tracedb.run("import", "runs.tar")
    assert count_events(tracedb) == {"runs.tar/old/trace": 4, "runs.tar/new/trace": 3}


def test_a_threads_directory_in_an_archive(tracedb):
    with tarfile.open(tracedb.dir / "threads.tar", "w") as archive:
        archive.add(TESTDATA / "threads.perf.data", "archived")
    tracedb.run("import", "threads.tar", TESTDATA / "threads.perf.data")
    counts = count_events(tracedb)
    assert counts["archived"] == counts["threads.perf.data"] > 0


def test_a_report_needs_an_archive_of_one_recording(tracedb):
    tracedb.write_file("one.zip", build_zip(("perf.data", PERF)))
    tracedb.write_file("two.zip", build_zip(("perf.data", PERF), ("trace.dat", FTRACE)))
    assert len(tracedb.run_json("events", "one.zip")) == 4
    assert "several recordings" in tracedb.run("events", "two.zip", status=1).err
    assert "--name" in tracedb.run("import", "--name", "x", "two.zip", status=1).err


def test_an_archive_without_recordings_is_refused(tracedb):
    assert "holds no recording" in tracedb.import_recording(build_tar(("notes.txt", b"slow")), status=1).err


@pytest.mark.parametrize("kind", ["parent", "absolute", "symlink", "hardlink"])
def test_no_member_is_written_outside_the_temporary_directory(tracedb, kind):
    existing = tracedb.write_file("existing", b"original")
    members = {"parent": [("../../work/existing", b"changed")], "absolute": [(str(existing), b"changed")],
               "symlink": [("link", tarfile.SYMTYPE, str(tracedb.dir)), ("link/existing", b"changed")],
               "hardlink": [("link", tarfile.LNKTYPE, "../../work/existing"), ("link", b"changed")]}[kind]
    tracedb.import_recording(build_tar(("perf.data", PERF), *members), status=None)
    assert existing.read_bytes() == b"original" and list(tracedb.tmp.iterdir()) == []


def test_a_tarball_as_symfs(tracedb):
    with tarfile.open(tracedb.dir / "symfs.tar.bz2", "w:bz2") as archive:
        archive.add(TESTDATA / "symfs/opt/w/twopage", "opt/w/twopage")
    tracedb.import_recording("twopage.perf.data", "--symfs", "symfs.tar.bz2")
    assert tracedb.query_column("SELECT symbol FROM samples WHERE context = 'user' ORDER BY id") == ["_start", "second_page"]
