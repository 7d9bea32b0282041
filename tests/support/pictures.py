"""Helpers for the SVG and HTML tests."""
import json
import re
from collections import Counter

from writers import X86_64, Context, Mode, PerfData, Sample

# Maps each raw name to its rendered text.
SPECIAL_NAMES = {
    b"quote\"'&amp;": "quote\"'&amp;",
    b"two\nlines": "two\\nlines",
    b"</script><script>alert(1)</script>": "</script><script>alert(1)</script>",
    b"<!--<script>": "<!--<script>",
    b"]]><b>": "]]><b>",
    b"semi;colon": "semi;colon",
    b"\x01\x1b[31m\x7f": "\\x01\\x1b[31m\\x7f",
    b"bad\xff\xc3": "bad\ufffd\ufffd",
    b"back\\slash %s%n": "back\\slash %s%n",
    "no\uffffxml\u2028\u202e".encode(): "no\\uffffxml\\u2028\\u202e",
    "caf\u00e9 \u65e5\u672c \U0001f525".encode(): "caf\u00e9 \u65e5\u672c \U0001f525",
    b"line 12": "line 12",
}


def build_profile(stacks, comm="app"):
    """A recording with one sample for each stack, which is a tuple of names from the root down, and has its weight."""
    perf = PerfData()
    event = perf.add_event("cpu-clock", Sample.CALLCHAIN)
    perf.add_comm(1, 7, comm)
    addresses = {}
    for name in dict.fromkeys(name for stack in stacks for name in stack):
        addresses[name] = X86_64.kernel_text + 0x10000000 + 0x40 * len(addresses)
        perf.add_ksymbol(2, addresses[name], 0x40, name)
    for ts, (stack, weight) in enumerate(stacks.items(), 1000):
        chain = [addresses[name] + 8 for name in reversed(stack)]
        perf.add_sample(event, ts, mode=Mode.KERNEL, pid=7, ip=chain[0], period=weight, callchain=[Context.KERNEL, *chain])
    return perf


def export_file(tracedb, file, *arguments):
    tracedb.run("export", "-o", file, *arguments)
    return tracedb.dir / file


def get_frame_spans(browser):
    """Maps each label to its frames' (left edge, width), in percent of the widest frame."""
    boxes = browser.evaluate_all(".frames text", "[e.textContent, e.parentNode.querySelector('rect').getBoundingClientRect().toJSON()]")
    left, whole = min(box["x"] for _, box in boxes), max(box["width"] for _, box in boxes)
    found = {}
    for name, box in boxes:
        found.setdefault(name, []).append((round(100 * (box["x"] - left) / whole), round(100 * box["width"] / whole)))
    return {name: sorted(positions) for name, positions in found.items()}


def select_frame(name):
    return ".frames rect", f"e.parentNode.textContent == {name!r}"


def get_tooltip(browser, *frame):
    browser.move_mouse_to(*frame)
    (lines,) = browser.evaluate_all(".tip:not([hidden])", "[...e.childNodes].flatMap(part => part.textContent.split('\\n'))")
    return lines


def search_frames(browser, text):
    browser.evaluate("document.activeElement?.blur()")
    browser.press("/")
    browser.evaluate("document.activeElement.select()")
    browser.type(text)
    return browser.evaluate_all("output")[0]


def read_plots(path):
    """For each plot, its cells as (row, start of the column, series, count)."""
    found = []
    for text in re.findall(r'<script type="application/json">(\{"left".*?)</script>', path.read_text()):
        data = json.loads(text)
        found.append([(data["rows"][row][1], data["times"][column], data["series"][series], count)
                      for row, column, series, count in zip(*[iter(data["cells"])] * 4)])
    return found


def sum_cells(cells, key):
    sums = Counter()
    for cell in cells:
        sums[cell[key]] += cell[3]
    return sums
