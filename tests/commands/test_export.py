"""The export command, and folded stacks compared with `perf script` and parsed by other tools."""
import base64
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import SYMBOLS, TESTDATA, read_reference_output
from pictures import SPECIAL_NAMES, export_file, build_profile
from writers import X86_64, TraceDat

FLAMEGRAPH = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SPEEDSCOPE = shutil.which("speedscope")
# Each name as a leaf, with a weight of its own.
ODD_STACKS = {("root", name): 1000 * number for number, name in enumerate(SPECIAL_NAMES, 1)}
FOLDED_NAMES = [name.replace(";", ":").replace("line 12", "line_12") for name in SPECIAL_NAMES.values()]


def export_folded(tracedb, *arguments):
    lines = [line.rsplit(" ", 1) for line in tracedb.run("export", "--to", "folded", *arguments).out.split("\n")[:-1]]
    weights = {stack: int(weight) for stack, weight in lines}
    assert len(weights) == len(lines), "equal stacks are merged"
    return weights


def test_kernel_stacks_are_those_of_perf_script(tracedb):
    tracedb.import_recording("locks-fp.perf.data", *SYMBOLS)
    expected, found = Counter(), Counter()
    for sample in read_reference_output(TESTDATA / "locks-fp.perf.data").strip().split("\n\n"):
        sample = sample.replace(" memset+", " __memset+")  # two names of one address
        comm, period = re.match(r"(\S+) .*: +(\d+) cpu-clock", sample).groups()
        expected[comm, *reversed(re.findall(r"^\tffff\w+ (\S+)\+0x", sample, re.M))] += int(period)
    for stack, weight in export_folded(tracedb, "--annotate").items():
        comm, *frames = stack.split(";")
        found[comm, *(name.removesuffix("_[k]") for name in frames if name.endswith("_[k]"))] += weight
    assert found == expected and len(found) > 100


def test_a_line_for_each_stack(tracedb):
    tracedb.import_recording(build_profile({("main", "b"): 5, ("main", "a", "main"): 7, ("main",): 1, ("main", "a"): 2}))
    assert export_folded(tracedb) == {"app;main": 1, "app;main;a": 2, "app;main;a;main": 7, "app;main;b": 5}
    assert export_folded(tracedb, "--no-split")["main;b"] == 5
    assert export_folded(tracedb, "--split", "comm,tid")["app;tid_7;main;b"] == 5


def test_faults_by_function(tracedb):
    tracedb.import_recording("pages.perf.data", *SYMBOLS)
    leaves = Counter()
    for stack, weight in export_folded(tracedb, "--faults").items():
        leaves[stack.split(";")[-1]] += weight
    assert [leaves[name] for name in ("write_fresh", "read_fresh", "write_after_fork")] == [200, 70, 40]


def test_calls_weigh_their_self_time(tracedb):
    outer, inner = X86_64.kernel_text, X86_64.kernel_text + 0x100
    trace = TraceDat(kallsyms=f"{outer:x} T outer\n{inner:x} T inner\n{inner + 0x100:x} T _etext\n", cmdlines={1: "app"})
    trace.add_graph_entry(1000, outer, 0)
    trace.add_graph_entry(1100, inner, 1)
    trace.add_graph_exit(1400, inner, 1, 1100)
    trace.add_graph_exit(2000, outer, 0, 1000)
    tracedb.import_recording(trace)
    assert export_folded(tracedb) == {"app;outer": 700, "app;outer;inner": 300}


def test_inlined_frames_and_truncated_stacks_are_marked(tracedb):
    tracedb.import_recording("locks-dwarf-32k.perf.data", *SYMBOLS)
    stacks = export_folded(tracedb, "--annotate")
    assert any(";set_lock_[i]" in stack for stack in stacks)
    assert any(stack.startswith("locks-nofp;[cut stack];") for stack in stacks)


def test_special_names_stay_one_frame_on_one_line(tracedb):
    tracedb.import_recording(build_profile(ODD_STACKS, comm=b"a;b\nc"))
    assert export_folded(tracedb) == {f"a:b\\nc;root;{name}": weight for name, weight in zip(FOLDED_NAMES, ODD_STACKS.values())}


@pytest.mark.skipif(not os.path.exists(FLAMEGRAPH), reason="needs flamegraph.pl")
def test_flamegraph_pl_reads_every_line(tracedb):
    tracedb.import_recording(build_profile(ODD_STACKS))
    drawn = subprocess.run(["perl", FLAMEGRAPH, export_file(tracedb, "odd.folded")], capture_output=True, check=True)
    titles = [title.text for title in ElementTree.fromstring(drawn.stdout).findall(".//{*}title")]
    counts = [int(re.search(r"\(([\d,]+) samples, [\d.]+%\)$", title)[1].replace(",", "")) for title in titles]
    assert sorted(counts) == [*ODD_STACKS.values(), *[sum(ODD_STACKS.values())] * 3]
    assert not drawn.stderr


@pytest.mark.skipif(not SPEEDSCOPE, reason="needs speedscope")
def test_speedscope_reads_every_line(tracedb, browser):
    tracedb.import_recording(build_profile(ODD_STACKS))
    stacks = base64.b64encode(export_file(tracedb, "odd.folded").read_bytes()).decode()
    loader = tracedb.write_file("load.js", f'speedscope.loadFileFromBase64("odd.folded", "{stacks}")')
    release = Path(SPEEDSCOPE).resolve().parents[1] / "dist/release"
    browser.open(release / "index.html", fragment=f"#localProfilePath={loader}&view=sandwich", may_load=("file:", "data:"))
    deadline = time.monotonic() + 60
    while not (rows := browser.evaluate_all("tr:has(td)", "[...e.cells].map(cell => cell.textContent)")):
        assert time.monotonic() < deadline
    selfs = {name: int(own.split()[0].replace(",", "")) for _, own, name in rows}
    assert selfs == {"app": 0, "root": 0, **dict(zip(FOLDED_NAMES, ODD_STACKS.values()))}


def test_the_file_name_implies_the_format(tracedb):
    tracedb.import_recording("twopage.perf.data")
    assert export_file(tracedb, "a.svg").read_text().startswith("<svg")
    assert export_file(tracedb, "a.html").read_text().startswith("<!DOCTYPE html>")
    assert export_file(tracedb, "b.html", "--to", "svg").read_text().startswith("<svg")
    assert "--to: folded, svg, html" in tracedb.run("export", "-o", "a.txt", status=2).err


@pytest.mark.parametrize("options", [("--annotate",), ("--split", "cpu", "--no-split"), ("--calls", "--off-cpu")])
def test_incompatible_options(tracedb, options):
    tracedb.import_recording("twopage.perf.data")
    assert options[0] in tracedb.run("export", "--to", "svg", *options, status=2).err


def test_a_missing_source_says_how_to_record_it(tracedb):
    tracedb.import_recording("twopage.perf.data")
    assert "record with" in tracedb.run("export", "-o", "a.html", "--off-cpu", status=1).err
    assert not (tracedb.dir / "a.html").exists()
