"""Flame graphs, in Chromium and without their script."""
import functools
import random
import re
import resource
from xml.etree import ElementTree

import pytest

from harness import SYMBOLS, is_sanitized
from pictures import SPECIAL_NAMES, export_file, select_frame, build_profile, search_frames, get_frame_spans, get_tooltip
from profiles import Profile
from writers import X86_64, TraceDat, events

STACKS = {("main",): 100, ("main", "parse"): 150, ("main", "parse", "lex"): 100, ("main", "parse", "lex", "parse"): 50,
          ("main", "Emit"): 400, ("main", "Emit", "lex"): 200}
SPANS = {"all": [(0, 100)], "app": [(0, 100)], "main": [(0, 100)], "Emit": [(0, 60)], "lex": [(0, 20), (60, 15)],
         "parse": [(60, 5), (60, 30)]}
both_files = pytest.mark.parametrize("file", ["flame.svg", "page.html"])


def read_static_frames(path):
    """Title and CSS classes of each frame that is visible without JavaScript."""
    frames = ElementTree.parse(path).find("{*}svg[@class='frames']")
    return [(frame.find("{*}title").text, frame.get("class").split()) for frame in frames]


@both_files
@pytest.mark.parametrize("scripts", [True, False])
def test_widths_are_weights(tracedb, browser, file, scripts):
    tracedb.import_recording(build_profile(STACKS))
    browser.open(export_file(tracedb, file), scripts)
    assert get_frame_spans(browser) == SPANS
    assert len(browser.evaluate_all(".flame input")) == scripts


@both_files
def test_zoom(tracedb, browser, file):
    tracedb.import_recording(build_profile(STACKS))
    browser.open(export_file(tracedb, file))
    for leave in (lambda: browser.click(".flame button"), lambda: browser.press("Escape"), lambda: browser.click(*select_frame("all"))):
        browser.click(*select_frame("parse"))
        assert get_frame_spans(browser) == {"all": [(0, 100)], "app": [(0, 100)], "main": [(0, 100)], "parse": [(0, 17), (0, 100)],
                                  "lex": [(0, 50)]}
        assert "50.00% of the zoomed frame" in get_tooltip(browser, *select_frame("lex"))
        leave()
        assert get_frame_spans(browser) == SPANS


def test_zoom_reveals_what_was_too_narrow(tracedb, browser):
    tracedb.import_recording(build_profile({("wide",): 99_000, ("narrow",): 970, ("narrow", "tiny"): 30}))
    browser.open(export_file(tracedb, "flame.svg"))
    assert len(browser.evaluate_all(".frames rect")) == 4
    browser.click(".frames rect", "e.getBoundingClientRect().width < 20")
    assert get_frame_spans(browser)["tiny"] == [(0, 3)]


@both_files
def test_tooltips(tracedb, browser, file):
    tracedb.import_recording(build_profile(STACKS))
    browser.open(export_file(tracedb, file))
    name, origin, weights, samples = get_tooltip(browser, *select_frame("parse"))
    assert (name, weights, samples) == ("parse", "total: 30.00% (300 ns), self 15.00% (150 ns)", "samples: 3")
    assert origin.endswith("kernel")


@both_files
def test_search_counts_each_stack_once(tracedb, browser, file):
    tracedb.import_recording(build_profile(STACKS))
    browser.open(export_file(tracedb, file))
    assert search_frames(browser, "parse") == "Matches 30.00% (300 ns)"
    assert browser.evaluate_all(".found") == ["parse", "parse"]
    assert search_frames(browser, "^(lex|parse)$") == "Matches 50.00% (500 ns)"
    assert search_frames(browser, "emit") == "Matches 60.00% (600 ns)"
    assert [search_frames(browser, text) for text in ("Parse", "(", "all")] == ["No match"] * 3
    browser.press("Escape")
    assert browser.evaluate_all("output") == [""] and not browser.evaluate_all(".searching")


@both_files
def test_special_names(tracedb, browser, file):
    tracedb.import_recording(build_profile({(name,): 1 for name in SPECIAL_NAMES}, comm=b"]]>\xff</svg>"), name="<h1>\n]]>")
    browser.open(export_file(tracedb, file))
    assert browser.evaluate_all("h1, .title") == ["<h1>\\n]]>"] and "]]>\ufffd</svg>" in get_frame_spans(browser)
    for name in SPECIAL_NAMES.values():
        assert search_frames(browser, name) == "Matches 8.33% (1 ns)"
        assert get_tooltip(browser, ".found rect")[0] == name


def test_special_names_without_a_script(tracedb):
    tracedb.import_recording(build_profile({(name,): 1 for name in SPECIAL_NAMES}))
    titles = {title for title, _ in read_static_frames(export_file(tracedb, "flame.svg"))[2:]}
    assert titles == {f"{name} (8.33%)" for name in SPECIAL_NAMES.values()}


@both_files
def test_the_names_of_lifecycle(tracedb, browser, file):
    tracedb.import_recording("lifecycle.perf.data", *SYMBOLS)
    browser.open(export_file(tracedb, file))
    assert "=caf\u00e9,\"<b>'" in get_frame_spans(browser)
    name = 'JS:*count down <app.js>;"quoted"'
    samples = tracedb.query_value("SELECT count(*) FROM samples WHERE symbol = ?", name)
    assert search_frames(browser, name) == f"Matches {100 * samples / 552:.2f}% ({2 * samples}.000 ms)"
    browser.click(".found rect")
    assert get_frame_spans(browser)[name] == [(0, 100)]


def test_frame_types_look_different(tracedb, browser, corpus):
    directory = corpus / "x86_64-6.1-extra"
    tracedb.import_recording(directory / "deep-8k.perf.data", "--stitch", "--kallsyms", directory / "kallsyms", "--symfs", directory / "symfs")
    browser.open(export_file(tracedb, "flame.svg"))
    assert {"user", "kernel", "inferred"} <= set(browser.evaluate_all(".legend text"))
    assert "inferred" in get_tooltip(browser, ".frames .hatch", "e.parentNode.textContent == 'main'")[1]
    assert browser.evaluate_all(".frames .kernel .hatch") == []


def test_inlined_frames_and_truncated_stacks(tracedb, browser):
    tracedb.import_recording("locks-dwarf-32k.perf.data", *SYMBOLS)
    browser.open(path := export_file(tracedb, "flame.svg"))
    kinds = {title.rsplit(" ", 1)[0]: classes for title, classes in read_static_frames(path)}
    assert "inlined" in kinds["set_lock"] and "user" in kinds["main"] and "kernel" in kinds["do_syscall_64"]
    assert kinds["[cut stack]"] == ["cut"]
    look = "(style => [style.fill, style.fillOpacity, style.strokeDasharray].join())(getComputedStyle(e))"
    looks = [browser.evaluate_all(f".frames {kind} rect", look)[0] for kind in (".kernel", ".user:not(.inlined)", ".inlined", ".cut")]
    assert len(set(looks)) == 4


def test_function_graph(tracedb, browser):
    tracedb.import_recording("graph-sleep.trace.dat")
    browser.open(export_file(tracedb, "flame.svg"))
    assert search_frames(browser, "^do_nanosleep$").endswith(f"({(21_129_742 + 30_797_289) / 1e6:.3f} ms)")


def test_a_huge_profile_is_merged_to_fit(tracedb, browser):
    rng = random.Random(1)
    stacks = {("main", f"cold{i}_" + "".join(rng.choices("<>", k=200))): 1 + i % 7 for i in range(12_000)}
    tracedb.import_recording(build_profile({**stacks, ("main", "hot"): sum(stacks.values())}))
    for file in ("flame.svg", "page.html"):
        assert (path := export_file(tracedb, file)).stat().st_size < 10_000_000
        browser.open(path)
        threshold = float(re.search(r"Frames under ([\d.]+)%", " ".join(browser.evaluate_all(".remark")))[1])
        merged = sum(weight for weight in stacks.values() if 50 * weight / sum(stacks.values()) < threshold)
        assert f"({merged / 1000:.3f} us)" in get_tooltip(browser, ".frames .merged rect")[2]
        assert search_frames(browser, "hot").startswith("Matches at least 50.00%")
        assert search_frames(browser, "main").startswith("Matches 100.00%")


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer has memory of its own")
def test_many_deep_and_distinct_stacks_fit_in_memory(tracedb):
    rng, perf = random.Random(1), Profile()
    for _ in range(40_000):
        perf.add(";".join(["kthread", *rng.choices("abcdefgh", k=100)]))
    perf.import_recording(tracedb)
    cap = functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (256 << 20, 256 << 20))
    svg = tracedb.run("export", "--to", "svg", preexec_fn=cap).out
    assert "Frames under" in svg and "kthread (100.00%)" in svg


def test_a_very_deep_stack_is_merged(tracedb):
    tracedb.import_recording(build_profile({("recurse",) * 5000: 1}))
    frames = read_static_frames(path := export_file(tracedb, "flame.svg"))
    assert len(frames) == 1002 and frames[-1][0] == "[merged] (100.00%)"
    assert "deeper than 1000" in path.read_text()


def test_an_empty_graph_reports_the_cause(tracedb, browser):
    tracedb.import_recording(build_profile(STACKS))
    assert "pass the filters" in tracedb.run("export", "-o", "flame.svg", "--comm", "nobody").err
    browser.open(tracedb.dir / "flame.svg")
    assert browser.evaluate_all(".remark") == ["cpu-clock: 0 samples, 0 ns", "Filtered by --comm nobody"]
    assert search_frames(browser, "main") == "No match"


def test_where_threads_block(tracedb, browser):
    read, lock, schedule, end = (X86_64.kernel_text + 0x100 * i for i in range(4))
    trace = TraceDat(kallsyms=f"{read:x} T read\n{lock:x} T lock\n{schedule:x} T schedule\n{end:x} T _etext\n")
    for start, length, caller in ((1000, 3000, read), (5000, 1000, lock)):
        trace.add_event(start, events.SCHED_SWITCH(prev_comm="app", prev_pid=7, prev_state=2, next_pid=0), tid=7)
        trace.add_kernel_stack(start, [schedule + 8, caller + 8], tid=7)
        trace.add_event(start + length - 100, events.SCHED_WAKING(comm="app", pid=7), tid=0)
        trace.add_event(start + length, events.SCHED_SWITCH(prev_pid=0, next_comm="app", next_pid=7), tid=0)
    tracedb.import_recording(trace)
    browser.open(export_file(tracedb, "flame.svg", "--off-cpu"))
    assert get_frame_spans(browser)["schedule"] == [(0, 25), (25, 75)]
    assert search_frames(browser, "read") == "Matches 75.00% (3.000 us)"
