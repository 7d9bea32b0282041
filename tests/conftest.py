"""Fixtures for every test. harness.py has the class behind `tracedb`, and writers/ builds recordings.

    def test_marker(tracedb):
        trace = TraceDat()
        trace.add_event(1000, PRINT(buf="hello\\n"), tid=7)
        tracedb.import_recording(trace)
        tracedb.import_recording("pages.perf.data", *SYMBOLS)
        assert tracedb.query_rows("SELECT ts, tid FROM events WHERE trace = 'trace.dat'") == [(1000, 7)]
        assert len(tracedb.run_json("query", "SELECT * FROM traces")) == 2
"""
import os
import signal
import subprocess
from pathlib import Path

import pytest
import zstandard

pytest.register_assert_rewrite("harness", "tables")

from browser import CHROMIUM, Browser  # noqa: E402
from harness import PROGRAM, TESTDATA, TOP, Tracedb  # noqa: E402


def pytest_sessionstart():
    # A shell starts a background job with SIGINT ignored, and tracedb would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not os.access(PROGRAM, os.X_OK):
        raise pytest.UsageError(f"{PROGRAM} is not built; set TRACEDB to the program to test")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "corpus" in item.fixturenames:
            item.add_marker("corpus")


@pytest.fixture
def tracedb(tmp_path):
    """tracedb with an empty directory, HOME and TMPDIR."""
    return Tracedb(tmp_path)


@pytest.fixture(scope="module")
def module_tracedb(tmp_path_factory):
    """A module-scoped `tracedb`, for tests that share one import and do not modify it."""
    return Tracedb(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """A tab of headless Chromium."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    tab = Browser(tmp_path_factory.mktemp("chromium"))
    yield tab
    tab.close()


@pytest.fixture(scope="session")
def interfere(tmp_path_factory):
    """A function (action, n) that returns the environment for tools/interfere.c to inject `action` at call `n`."""
    library = tmp_path_factory.mktemp("interfere") / "interfere.so"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, TOP / "tests/support/tools/interfere.c"], check=True)
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return lambda action, n: {"LD_PRELOAD": str(library), "INTERFERE": f"{action} {n}", "ASAN_OPTIONS": options}


@pytest.fixture(scope="session")
def testdata():
    return TESTDATA


@pytest.fixture(scope="session")
def shared():
    """The directory of test data too large for the repository: $TRACEDB_SHARED, or `shared` beside the checkout."""
    directory = Path(os.environ.get("TRACEDB_SHARED", TOP.parent / "shared"))
    if not (directory / "corpus").is_dir():
        pytest.skip("needs the corpus")
    return directory


@pytest.fixture(scope="session")
def corpus(request, tmp_path_factory):
    """The unpacked corpus, a directory for each set. $TRACEDB_CORPUS names one that is unpacked already."""
    if unpacked := os.environ.get("TRACEDB_CORPUS"):
        return Path(unpacked)
    archives = sorted(request.getfixturevalue("shared").glob("corpus/*.tar.zst"))
    directory = tmp_path_factory.mktemp("corpus")
    for archive in archives:
        with zstandard.open(archive) as stream:
            subprocess.run(["tar", "-x", "--no-same-owner", "-C", directory], input=stream.read(), check=True)
    return directory
