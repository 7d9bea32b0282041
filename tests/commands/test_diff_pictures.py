"""`diff --html` and `diff --svg`, in Chromium."""
import pytest

from harness import SYMBOLS
from pictures import SPECIAL_NAMES, select_frame, read_plots, build_profile, search_frames, get_frame_spans, get_tooltip, sum_cells

# B's total weight is twice A's. `steady` has 40% in both, and `grown` goes from 10% to 20%.
BEFORE = {("main", "steady"): 400, ("main", "grown"): 100, ("main", "shrunk"): 300, ("main", "gone"): 200}
AFTER = {("main", "steady"): 800, ("main", "grown"): 400, ("main", "shrunk"): 400, ("main", "new"): 400}


def open_diff_page(tracedb, browser, a, b):
    for recording in (a, b):
        tracedb.import_recording(recording, *SYMBOLS)
    assert "matched" in tracedb.run("diff", a, b, "--html", "diff.html").out
    browser.open(path := tracedb.dir / "diff.html")
    return path


def open_diff_flame_graph(tracedb, a, b, *options):
    tracedb.import_recording(a, name="a")
    tracedb.import_recording(b, name="b")
    tracedb.run("diff", "a", "b", "--svg", "diff.svg", *options)
    return tracedb.dir / "diff.svg"


def test_one_run_under_both_tools(tracedb, browser):
    path = open_diff_page(tracedb, browser, "together.perf.data", "together.trace.dat")
    assert browser.evaluate_all("nav a") == ["Verdict", "Causes", "Faults by address and time"]
    assert browser.evaluate_all(".verdict")[0][:40] in tracedb.run("diff", "together.perf.data", "together.trace.dat").out
    assert browser.evaluate_all(".causes tbody tr", "e.cells[0].textContent + ' ' + e.cells[1].textContent") == [
        " matched A429B429", " other-process A0B3,063", " before-start A0B35", " tracer A0B421"]
    widths = browser.evaluate_all(".bars i", "e.getBoundingClientRect().width")
    assert [3063 * width / max(widths) for width in widths] == pytest.approx([429, 429, 3063, 35, 421], abs=1)

    cells, closer = read_plots(path)
    assert sum_cells(closer, 2) == {"A: matched": 429, "B: matched": 429, "B: tracer": 421}
    assert sum_cells(cells, 2) == {"A: matched": 429, "B: matched": 429, "B: other-process": 3063, "B: tracer": 421,
                                "B: before-start": 35}
    a, b = ([cell for cell in cells if cell[2] == f"{side}: matched"] for side in "AB")
    assert sum_cells(a, 0) == sum_cells(b, 0) and {cell[1] for cell in a} == {cell[1] for cell in b}


def test_a_cause_has_one_colour_of_its_own(tracedb, browser):
    open_diff_page(tracedb, browser, "together.trace.dat", "together.perf.data")
    named = "[e.parentNode.textContent.match(/[a-z-]{2,}/)[0], getComputedStyle(e).color]"
    colours = dict(browser.evaluate_all(".causes td:first-child i", named))
    assert len(set(colours.values())) == 4 and all(colours[cause] == colour for cause, colour in browser.evaluate_all("figcaption i", named))
    assert set(browser.evaluate_all(".plot path[data-series]", "getComputedStyle(e).stroke")) == set(colours.values())


def test_separate_runs_each_begin_at_zero(tracedb, browser):
    (cells,) = read_plots(open_diff_page(tracedb, browser, "pages.perf.data", "pages.trace.dat"))
    assert {cell[2][0] for cell in cells if cell[1] == "+0"} == {"A", "B"}
    assert any("its own addresses" in text and "B's regions are inferred" in text for text in browser.evaluate_all("p"))


def test_sampling_and_missing_addresses_are_reported(tracedb, browser):
    tracedb.import_recording("twopage-defaults.perf.data")
    tracedb.import_recording("twopage.trace.dat")
    tracedb.run("diff", "twopage-defaults.perf.data", "twopage.trace.dat", "--html", "diff.html")
    browser.open(tracedb.dir / "diff.html")
    warnings = " ".join(browser.evaluate_all(".warning"))
    assert "A was sampled" in warnings and "without an address" in warnings


@pytest.mark.parametrize("scripts", [True, False])
def test_a_differential_flame_graph_shows_both_sides(tracedb, browser, scripts):
    browser.open(open_diff_flame_graph(tracedb, build_profile(BEFORE, comm="old"), build_profile(AFTER, comm="new")), scripts)
    assert get_frame_spans(browser) == {"all": [(0, 100)], "main": [(0, 100)], "gone": [(0, 10)], "grown": [(10, 15)], "new": [(25, 10)],
                              "shrunk": [(35, 25)], "steady": [(60, 40)]}
    assert dict(browser.evaluate_all(".frames text", "[e.textContent, e.parentNode.getAttribute('class')]")) == {
        "all": "same", "main": "same", "steady": "same", "gone": "less4", "new": "more4", "grown": "more3", "shrunk": "less3"}


def test_its_tooltips_and_search_give_both_sides(tracedb, browser):
    browser.open(open_diff_flame_graph(tracedb, build_profile(BEFORE), build_profile(AFTER), "--what", "profile"))
    assert get_tooltip(browser, *select_frame("grown"))[2:] == [
        "A: 10.00% (100 ns), self 10.00% (100 ns)", "B: 20.00% (400 ns), self 20.00% (400 ns)", "change: +10.00 percentage points"]
    assert search_frames(browser, "^g") == "Matches 30.00% (300 ns) of A and 20.00% (400 ns) of B"


def test_special_names_on_either_side(tracedb, browser):
    names = list(SPECIAL_NAMES)
    browser.open(open_diff_flame_graph(tracedb, *(build_profile({(name,): 1 for name in part}) for part in (names[:8], names[4:]))))
    for name in SPECIAL_NAMES.values():
        search_frames(browser, name)
        assert get_tooltip(browser, ".found rect")[0] == name


@pytest.mark.parametrize("options", [("--what", "events", "--html", "out"), ("--what", "faults", "--svg", "out"),
                                     ("--html", "out", "--svg", "other")])
def test_a_chart_of_the_wrong_kind_is_refused(tracedb, options):
    tracedb.import_recording("twopage.perf.data")
    tracedb.run("diff", "twopage.perf.data", "twopage.perf.data", *options, status=2)
    assert not (tracedb.dir / "out").exists()


def test_a_chart_never_replaces_a_recording(tracedb):
    tracedb.import_recording(build_profile(BEFORE), name="a")
    before = (tracedb.dir / "a").read_bytes()
    tracedb.run("diff", "a", "a", "--svg", "a", status=1)
    assert (tracedb.dir / "a").read_bytes() == before
