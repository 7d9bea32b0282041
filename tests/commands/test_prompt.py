"""`tracedb query` on a terminal."""
import signal
import termios
import time

import pytest

from terminal import TIMEOUT, Terminal

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n;"


class Prompt(Terminal):
    def __init__(self, tracedb, *arguments, **env):
        super().__init__(tracedb, "query", "--format=jsonl", *arguments, width=200, **{"PAGER": ""} | env)
        self.wait("tracedb> ")

    def wait(self, text):
        """Waits for a prompt, and for the editor to take over the terminal."""
        printed = self.expect(text)
        deadline = time.monotonic() + TIMEOUT
        while termios.tcgetattr(self.fd)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return printed

    def send_and_wait(self, keys, until="tracedb> "):
        self.send(keys)
        return self.wait(until)


@pytest.fixture
def db(tracedb):
    tracedb.import_recording("sched-together.trace.dat")
    return tracedb


@pytest.fixture
def prompt(db):
    with Prompt(db) as prompt:
        yield prompt
        prompt.send(CTRL_D)
        prompt.finish()


def test_statement_spans_lines(prompt):
    prompt.send_and_wait("SELECT 'é;\n", "...> ")
    prompt.send_and_wait("b' AS a -- no end;\n", "...> ")
    assert '{"a":"é;\\u000ab"}' in prompt.send_and_wait(";\n")


def test_error_does_not_end_the_session(prompt):
    prompt.send_and_wait("CREATE TEMP VIEW mine AS SELECT 7 AS a;\n")
    assert "did you mean 'mine'?" in prompt.send_and_wait("SELECT * FROM mien;\n")
    assert '{"a":7}' in prompt.send_and_wait("SELECT * FROM mine;\n")


def test_history_is_kept_and_private(db):
    with Prompt(db) as first:
        first.send_and_wait("SELECT 6 * 7 -- comment\n", "...> ")
        first.send_and_wait("AS a;\n")
        first.send("quit\n")
        first.finish()
    with Prompt(db) as second:
        assert '{"a":42}' in second.send_and_wait(UP + "\n")
    assert (db.home / ".local/share/tracedb/history").stat().st_mode & 0o077 == 0


def test_tab_completes_keywords_functions_views_and_columns(prompt):
    assert '{"n":761}' in prompt.send_and_wait("sele\t coun\t(*) AS n FROM sched_swi\t WHERE next_pr\t NOTNULL;\n")
    assert '"column":"next_comm"' in prompt.send_and_wait(".sch\t sched_swi\t\n")


def test_tab_lists_the_choices(prompt):
    listed = prompt.send_and_wait("SELECT 1 FROM sched_switch WHERE next_\t").split()
    assert {"next_comm", "next_pid", "next_prio"} <= set(listed) and "prev_pid" not in listed
    prompt.send_and_wait(CTRL_C)


def test_ctrl_c_drops_what_was_typed(prompt):
    prompt.send_and_wait("SELECT nonsense\n", "...> ")
    prompt.send_and_wait("more", "more")
    prompt.send_and_wait(CTRL_C)
    assert '{"a":1}' in prompt.send_and_wait("SELECT 1 AS a;\n")


@pytest.mark.parametrize("columns", ["count(*)", "i"])
def test_ctrl_c_stops_only_the_query(prompt, columns):
    prompt.send(f"SELECT 5 AS started; {ENDLESS.format(columns)}\n")
    prompt.expect('{"started":5}')
    assert "interrupted" in prompt.send_and_wait(CTRL_C)
    assert '{"a":1}' in prompt.send_and_wait("SELECT 1 AS a;\n")


def test_leaving_the_pager_returns_to_the_prompt(db):
    with Prompt(db, PAGER="head -1") as prompt:
        assert prompt.send_and_wait(ENDLESS.format("i") + "\n").endswith('{"i":1}\ntracedb> ')
        assert '{"a":1}' in prompt.send_and_wait("SELECT 1 AS a;\n")


def test_termination_restores_the_terminal(db):
    with Prompt(db) as prompt:
        prompt.send_and_wait("SELECT", "SELECT")
        prompt.process.terminate()
        prompt.finish(-signal.SIGTERM)
        assert termios.tcgetattr(prompt.fd)[3] & termios.ECHO
