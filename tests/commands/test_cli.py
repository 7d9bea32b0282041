"""Behavior common to all commands: help, options, exit status and completion."""
import re
import subprocess

import pytest

from harness import PROGRAM, TOP
from writers import PerfData, Sample


@pytest.fixture(scope="module")
def db(module_tracedb):
    module_tracedb.import_recording("twopage.perf.data", name="first")
    module_tracedb.import_recording("twopage.trace.dat", "-d", "other.db", name="second: run")
    return module_tracedb


@pytest.fixture(scope="module")
def list_commands(db):
    listing = db.run("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.M)


def get_completions(db, line):
    """The bash completions for `line`, from the installed completion script."""
    script = '. "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _tracedb "$2" "$4"; printf "%s\\n" "${COMPREPLY[@]}"'
    tail = re.split("[ =:']", line)[-1] if line.count("'") != 1 else line.split("'")[1]
    arguments = [TOP / "src/cli/completion/tracedb", PROGRAM, f"tracedb {line}", tail]
    printed = subprocess.check_output(["bash", "-c", script, "-", *arguments], cwd=db.dir, env=db.env, text=True)
    return sorted(filter(None, printed.splitlines()))


def test_every_command_has_help_with_an_example(db, list_commands):
    assert {"import", "query", "help"} <= set(list_commands)
    for command in list_commands:
        text = db.run(command, "--help").out
        assert text == db.run("help", command).out
        assert re.search(rf"^Examples?:\n.*tracedb {command}", text, re.M | re.S)


def test_version(db):
    assert re.match(r"tracedb \d+\.\d+", db.run("--version").out)


@pytest.mark.parametrize("arguments, message", [
    ((), "Commands:"),
    (("qeury",), "did you mean 'query'?"),
    (("help", "improt"), "did you mean 'import'?"),
    (("query", "--fromat=csv"), "did you mean '--format'?"),
    (("query", "--form", "csv"), "did you mean '--format'?"),
    (("query", "--format", "cvs"), "did you mean 'csv'?"),
    (("query", "--format"), "needs a value"),
    (("query", "--write=1"), "takes no value"),
    (("query", "SELECT", "1"), "unexpected argument '1'"),
    (("--format", "csv", "query"), "before the command"),
    (("import",), "needs"),
    (("script",), "'tracedb events'"),
    (("record", "ls"), "'perf record'"),
    (("report", "-i", "perf.data"), "as a plain argument"),
    (("report", "--sort", "comm,dso"), "--by comm,dso"),
    (("sched", "-n", "-1"), "--limit: '-1'"),
    (("\x1b[2J",), r"'\x1b[2J'"),
])
def test_wrong_usage(db, arguments, message):
    result = db.run(*arguments, status=2)
    assert message in result.err and not result.out


@pytest.mark.parametrize("arguments", [
    ("-d", "other.db", "query"), ("-dother.db", "query"), ("--database=other.db", "query"),
    ("--database", "other.db", "query"), ("query", "-d", "other.db"), ("-d", "trace.db", "query", "-d", "other.db"),
])
def test_database_option(db, arguments):
    assert db.run_json(*arguments, "SELECT name FROM traces") == [{"name": "second: run"}]


def test_file_name_need_not_be_utf8(db):
    db.write_file("caf\udce9.sql", "SELECT 1 AS a")
    assert db.run_json("query", "-f", "caf\udce9.sql") == [{"a": 1}]


def test_completion_offers_every_command_and_option(db, list_commands):
    assert get_completions(db, "") == sorted(list_commands)
    for command in list_commands:
        options = re.findall(r"^  (?:-\w, | {4})(--[\w-]+)", db.run("help", command).out, re.M)
        assert get_completions(db, f"{command} --") == sorted(options)


@pytest.mark.parametrize("line, offered", [
    ("query --format j", ["json", "jsonl"]),
    ("query --format=c", ["csv"]),
    ("-d oth", ["other.db"]),
    ("query -d oth", ["other.db"]),
    ("help qu", ["query"]),
    ("remove ", ["first"]),
    ("-d other.db remove ", ["second: run"]),
    ("remove -d other.db 'second: ", ["second: run"]),
    ("remove -d absent.db ", []),
    ("nonsense ", []),
])
def test_completion_of_values(db, line, offered):
    assert get_completions(db, line) == offered


@pytest.mark.parametrize("arguments", [("events",), ("report",), ("sched",), ("sched", "--slowest", 9), ("graph",), ("graph", "--summary"),
                                       ("graph", "--slowest", 9), ("faults", "--by", "page"), ("faults", "--list")], ids=str)
def test_limit_keeps_the_first_rows(tracedb, arguments):
    tracedb.import_recording({"sched": "sched-together.trace.dat", "faults": "pages.trace.dat"}.get(arguments[0], "graph-sleep.trace.dat"))
    rows = tracedb.run_json(*arguments)
    assert len(rows) > 3 and tracedb.run_json(*arguments, "-n", 3) == rows[:3]
    none = tracedb.run(*arguments, "--limit", 0, "--format", "jsonl")
    assert not none.out and "filters" not in none.err


def test_sched_takes_the_keys_of_report(tracedb):
    tracedb.import_recording("sched-together.perf.data")
    assert [tracedb.run_json("sched", "--by", key) for key in ("tid", "pid")] == [tracedb.run_json("sched", "--by", key) for key in ("thread", "process")]


@pytest.mark.parametrize("recording, event, hint", [("graph-sleep.trace.dat", "funcgraph_entry", "tracedb graph"),
                                                    ("twopage-stacks.trace.dat", "kernel_stack", "--stacks")])
def test_non_event_records_are_explained(tracedb, recording, event, hint):
    tracedb.import_recording(recording)
    assert hint in tracedb.run("events", "--event", event).err


def test_a_window_on_a_clock_of_ticks_is_explained(tracedb):
    tracedb.import_recording("counter-clock.trace.dat")
    assert "for a tick" in tracedb.run("events", "--time", "+1ms,").err
    assert "tick" not in tracedb.run("events").err


def test_a_filter_that_cannot_match_is_explained(db):
    assert "--time lies outside first, which runs from" in db.run("events", "--time", "0.1,0.2").err
    assert "--time lies outside" in db.run("events", "--time", "999999999,").err
    assert "outside" not in db.run("events", "--time", "+0,+0.2").err
    assert "--sample-cpu" not in db.run("events", "-d", "other.db", "--cpu", 0).err


@pytest.mark.parametrize("recorded", [False, True])
def test_cpu_filter_says_when_cpus_were_not_recorded(tracedb, recorded):
    perf = PerfData()
    event = perf.add_event(extra=Sample.CPU if recorded else 0, base=Sample.IP | Sample.TID | Sample.TIME)
    perf.add_sample(event, 5)
    tracedb.import_recording(perf)
    assert ("--sample-cpu" in tracedb.run("events", "--cpu", 0).err) != recorded
