"""The manual's examples run, and it covers every option, function and column."""
import re
import shlex
import shutil
import subprocess

import pytest

from harness import FAULT_REPORT, PROGRAM, SYMBOLS, TESTDATA, TOP
from tools import manual

PAGES = [TOP / "README.md", *sorted((TOP / "doc").glob("*.md"))]
TEXT = "\n".join(page.read_text() for page in PAGES)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def list_examples(page):
    """The page's runnable blocks as (language, code, expected output). A `text` block gives the output of the block before it."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)
    return [(language, code, following[1] if following[0] == "text" else None)
            for (language, code), following in zip(blocks, [*blocks[1:], ("", "")]) if language in ("sh", "sql")]


def check_output(output, expected):
    """In `expected`, `...` stands for any text, including whole lines."""
    pattern = ".*".join(map(re.escape, expected.split("...")))
    assert re.fullmatch(pattern, output, re.S), f"documented:\n{expected}\nactual:\n{output}"


@pytest.fixture(scope="module")
def full_database(module_tracedb):
    module_tracedb.run("import", *SYMBOLS, *sorted(TESTDATA.glob("*.data")), *sorted(TESTDATA.glob("*.dat")))
    return module_tracedb


@pytest.fixture(scope="module")
def commands():
    return {command.name: command for command in manual.read_commands(PROGRAM)}


@pytest.mark.parametrize("page", [page for page in PAGES if list_examples(page)], ids=lambda page: page.name)
def test_examples_run(tracedb, full_database, page):
    """A page's examples run in order. Those that record, install or need a server are marked `console`."""
    shutil.copy(full_database.db, tracedb.db)
    (tracedb.dir / "testdata").symlink_to(TESTDATA)
    (tracedb.home / "tracedb").symlink_to(PROGRAM)
    env = tracedb.env | {"PATH": f"{tracedb.home}:{tracedb.env['PATH']}"}
    for language, code, expected in list_examples(page):
        if language == "sql":
            assert tracedb.run("query", "--format", "jsonl", code).out, f"no rows from:\n{code}"
            continue
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], cwd=tracedb.dir, env=env, capture_output=True,
                              stdin=subprocess.DEVNULL, check=False)
        assert done.returncode == 0 and not FAULT_REPORT.search(done.stderr), f"{code}\n{done.stderr.decode()}"
        if expected:
            check_output(done.stdout.decode(), expected)


def test_every_command_line_in_the_text_uses_real_options(commands):
    lines = re.findall(r"(?:^\$ |`|\| )tracedb ([a-z]+ [^`|\n]*)", TEXT, re.M)
    lines += [line.split("tracedb ", 1)[1] for command in commands.values() for line in command.examples]
    assert len(lines) > 50
    for line in lines:
        name, *words = re.sub(r"\".*?\"|'.*?'", "", line).split()
        known = {flag for option, _ in commands[name].options for flag in re.findall(r"-[\w-]+", option)}
        assert {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= known, line


def test_the_equivalent_queries_run(full_database):
    queries = re.findall(r"`tracedb (query .*?)`", (TOP / "doc/equivalents.md").read_text())
    assert queries
    for query in queries:
        full_database.run(*shlex.split(query), "-o", "/dev/null")


def test_each_option_is_explained_in_the_guides(commands):
    options = {re.search(r"--[\w-]+", flag)[0] for command in commands.values() for flag, _ in command.options}
    assert [option for option in sorted(options) if not re.search(f"`[^`\n]*{option}(?![\\w-])", TEXT)] == []


def test_each_sql_function_is_documented(full_database):
    own = {row["name"] for row in full_database.run_json("query", "SELECT name FROM pragma_function_list")}
    own -= set(full_database.query_column("SELECT name FROM pragma_function_list"))
    assert "ksym" in own and [name for name in sorted(own) if f"`{name}(" not in TEXT] == []


def test_each_view_and_column_is_in_the_reference(full_database):
    sections = dict(re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", (TOP / "doc/columns.md").read_text(), re.M | re.S))
    tracepoints = set(full_database.query_column("SELECT view FROM event_types"))
    for view in full_database.query_column("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'"):
        columns = full_database.query_column("SELECT name FROM pragma_table_info(?)", view)
        if view not in sections:
            assert "__" in view or view in tracepoints
            view, columns = "SYSTEM__EVENT", [column for column in columns if column.startswith("common_")]
        assert re.findall(r"^\| `(\w+)` \|.*\| \w.* \|$", sections[view], re.M) == columns


def test_each_kind_of_problem_is_documented():
    table = (TOP / "src/model/diagnostics.c").read_text()
    kinds = re.findall(r'\[DIAGNOSTIC_\w+\]\s*=\s*{\s*"([a-z-]+)"', table)
    assert len(set(kinds)) == len(re.findall(r"^\tDIAGNOSTIC_", (TOP / "src/model/diagnostics.h").read_text(), re.M)) - 2
    assert "damaged" in kinds and [kind for kind in sorted(kinds) if f"`{kind}`" not in TEXT] == []


def test_generated_pages_are_current():
    for name, text in manual.generate_pages(PROGRAM).items():
        assert (TOP / "doc" / name).read_text() == text, "run 'make manual'"


@every_page
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], f"{target}#{anchor}"
