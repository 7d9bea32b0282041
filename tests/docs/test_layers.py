"""The source follows the layers of doc/architecture.md."""
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

from harness import TOP

LAYERS = re.findall(r"^\| `([a-z/]+)/` \|", (TOP / "doc/architecture.md").read_text(), re.M)
FILES = sorted(path.relative_to(TOP) for directory in ("src", "formats") for path in (TOP / directory).rglob("*")
               if path.suffix in (".c", ".h", ".sql"))
TEXTS = {str(path): (TOP / path).read_text() for path in FILES}
SOURCES = [path for path in TEXTS if not path.endswith(".sql")]
RESOLUTION_LAYERS = ("src/process/", "src/symbolize/", "src/unwind/")


def get_layer_index(path):
    (index,) = (i for i, directory in enumerate(LAYERS) if path.startswith(f"{directory}/"))
    return index


def list_includes():
    """Each source file with each project header that it includes, as paths from the top."""
    pairs = [(path, name if name.startswith("formats/") else f"src/{name}")
             for path in SOURCES for name in re.findall(r'^#include "(.*\.h)"', TEXTS[path], re.M)]
    assert len(pairs) > len(SOURCES) > 100
    return pairs


def find_repeats(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_layer_includes_a_later_one():
    assert [(path, header) for path, header in list_includes() if get_layer_index(header) > get_layer_index(path)] == []


def test_the_store_does_not_include_address_resolution():
    assert [(path, header) for path, header in list_includes() if path.startswith("src/store/") and header.startswith(RESOLUTION_LAYERS)] == []


def test_no_layer_before_the_store_uses_sqlite():
    early = [path for path in SOURCES if get_layer_index(path) < LAYERS.index("src/store")]
    assert early and [path for path in early if "sqlite3" in TEXTS[path]] == []


def test_only_the_store_names_private_tables():
    tables = re.findall(r"CREATE TABLE (_\w+)", TEXTS["src/store/schema/schema.sql"])
    pattern = re.compile(rf"\b({'|'.join(tables)}|_rows_\w*)\b")
    assert len(tables) > 10
    assert [path for path, text in TEXTS.items() if not path.startswith("src/store/") and pattern.search(text)] == []


def test_no_code_after_the_readers_tests_the_input_format():
    pattern = re.compile(r'FORMAT_(PERF|FTRACE)|(strcmp0?|g_str_equal)\([^;]*format\b(?!->system)[^;]*"(perf|ftrace)"')
    assert [path for path in SOURCES if path.startswith("src/") and pattern.search(TEXTS[path])] == []


def test_no_modules_depend_on_each_other():
    """A module is a header and the C file of the same name."""
    dependencies = defaultdict(set)
    for path, header in list_includes():
        dependencies[path[:-2]] |= {header[:-2]} - {path[:-2]}
    assert len(list(TopologicalSorter(dependencies).static_order())) > 100  # raises CycleError


def test_file_names_are_unique():
    tests = [path for pattern in ("test_*.py", "unit/*.[ch]", "fuzz/*.[ch]") for path in (TOP / "tests").rglob(pattern)]
    assert find_repeats(path.name for path in [*FILES, *tests]) == []


def test_struct_names_are_unique():
    assert find_repeats(name for path in SOURCES for name in re.findall(r"\b(?:struct|enum) (\w+) \{", TEXTS[path])) == []


def test_each_source_is_listed_for_the_tarball():
    listed = {word for directory in ("src", "formats") for path in (TOP / directory).rglob("*.am") for word in path.read_text().split()}
    assert [path for path in TEXTS if path not in listed] == []


def test_every_private_table_is_checked_for_redefinition():
    tables = re.findall(r"CREATE TABLE (_\w+)", TEXTS["src/store/schema/schema.sql"])
    assert [table for table in tables if f'"{table}"' not in TEXTS["src/store/schema/schema.c"]] == []
