"""Every name that an import accepts selects its trace in every command."""
import os

import pytest

from harness import TESTDATA

NAMES = [os.fsdecode(b"lat\xe9.dat"), "-dash", "--help", "a*[b]?", "a,b", "it's \"x\"", "line\nbreak", " 1 ", "back\\slash%_"]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_a_file_name_selects_its_trace(tracedb, name):
    tracedb.import_recording("twopage.perf.data", name="axb1")  # matches the glob among NAMES
    path = tracedb.write_file(name, (TESTDATA / "twopage.trace.dat").read_bytes())
    tracedb.run("import", "--", name)
    path.unlink()
    assert len(tracedb.run("events", "--format=jsonl", "--", name).out.splitlines()) == 3
    for command in ("info",), ("faults",), ("export", "--to=html"), ("diff", "axb1"):
        assert tracedb.run(*command, "--", name).stdout
    tracedb.run("remove", "--", name)
    assert tracedb.query_column("SELECT name FROM traces") == ["axb1"]


def test_the_name_of_standard_input_is_refused(tracedb):
    assert "standard input" in tracedb.import_recording("twopage.trace.dat", name="-", status=1).err
