"""Properties of every report command in every form: a command with one option. Forms are derived from the help."""
import csv
import io
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
import zstandard

import tables
from harness import PROGRAM, SYMBOLS, TESTDATA, Tracedb
from writers import X86_64, Context, Mode, PerfData, Sample, TraceDat, Tracepoint, events

ROUNDS = int(os.environ.get("TRACEDB_ROUNDS", 3))
NON_REPORT_COMMANDS = {"import", "index", "remove", "help"}
SHARED_FLAGS = {"--help", "--no-pager", "--no-inline", "--stitch", "--debuginfod", "--write"}
# Not derivable from the help: operands other than traces, required and prerequisite options, and free-form option values.
OPERANDS = {"query": ["SELECT * FROM traces; SELECT * FROM events; SELECT * FROM stack_frames; SELECT * FROM problems"]}
REQUIRED = {"explain": ("--comm", "*"), "export": ("--to", "folded")}
PREREQUISITES = {"graph --sort": ("--summary",), "--preempted": ("--off-cpu",), "--tracks": ("--to", "chrome")}
FORMS_WITH_VALUES = {"stacks": [("--callers", "*"), ("--callees", "*")], "diff": [("--html", "page.html"), ("--svg", "graph.svg")]}

# Names with characters that are special in SQL, a terminal, CSV or markup. Each fits in a 15-byte comm.
SPECIAL_NAMES = [b"odd'\";--", b"odd\n\r\t", b"\x1b[31modd\x07", b"odd\xff\xc2\x9b\xe2\x80\xae", b"=odd(),1", b"odd</script><q>", b"odd]]>&\\%n",
       b"select", b"SELECT"]
KERNEL = X86_64.kernel_text
FUNCTIONS = [KERNEL + 0x100 * (i + 1) for i in range(len(SPECIAL_NAMES))]
KALLSYMS = b"%x T _text\n%x T _stext\n" % (KERNEL, KERNEL) + b"".join(
    b"%x T %s\n" % (address, re.sub(rb"\s", b"", name)) for address, name in zip([*FUNCTIONS, KERNEL + 0x1000], [*SPECIAL_NAMES, b"_etext"]))


def get_output(*arguments):
    return subprocess.check_output([PROGRAM, *arguments], text=True)


def list_forms(command):
    """The command by itself, with each of its flags, and with each value that it offers for an option."""
    base = (command, *REQUIRED.get(command, ()))
    yield base
    for option, value in re.findall(r"^  (?:-\w, |    )(--[\w-]+)( [^ \n])?", get_output("help", command), re.M):
        start = (*base, *PREREQUISITES.get(option, ()), *PREREQUISITES.get(f"{command} {option}", ()), option)
        if not value and option not in SHARED_FLAGS:
            yield start
        elif value and option != "--event":
            completion_type, *choices = get_output("--complete", f"tracedb {command} {option} ", "").split() or [None]
            yield from ((*start, choice) for choice in choices if completion_type == "words")
    yield from ((*base, *form) for form in FORMS_WITH_VALUES.get(command, ()))


COMMANDS = [name for name in re.findall(r"^  (\w+)  ", get_output("--help").split("Commands:")[1], re.M) if name not in NON_REPORT_COMMANDS]
FORMS = [form for command in COMMANDS for form in list_forms(command)]
TWO_TRACE_COMMANDS = {command for command in COMMANDS if re.match(r"Usage: .* A B\b", get_output("help", command))}
every_form = pytest.mark.parametrize("form", FORMS, ids=" ".join)
every_output = pytest.mark.parametrize("form", [form for form in FORMS if form[1:] == REQUIRED.get(form[0], ())
                                                or form[-2] in ("--format", "--to")], ids=" ".join)


def build_special_names_ftrace():
    trace = TraceDat(kallsyms=KALLSYMS)
    trace.cpu().add_lost_events(7)
    for i, (name, function) in enumerate(zip(SPECIAL_NAMES, FUNCTIONS)):
        ts, tid, previous = 1000 * (i + 1), 10 + i, 10 + (i - 1) % len(SPECIAL_NAMES)
        text = name.decode(errors="surrogateescape")
        tracepoint = Tracepoint("odd", "".join(text.split()), "int order; int ORDER; __data_loc char[] text", '"%s", __get_str(text)')
        payloads = [
            events.SCHED_SWITCH(prev_comm=SPECIAL_NAMES[i - 1], prev_pid=previous, prev_state=1, next_comm=name, next_pid=tid),
            events.SYS_ENTER(id=1), events.SYS_EXIT(id=1), events.IRQ_HANDLER_ENTRY(irq=i, name=name), events.IRQ_HANDLER_EXIT(irq=i),
            events.SCHED_WAKING(comm=SPECIAL_NAMES[i - 1], pid=previous), events.PRINT(ip=function, buf=name), tracepoint(text=name),
            events.PAGE_FAULT_KERNEL(address=0x1000 * tid, ip=function, error_code=2)]
        for step, payload in enumerate(payloads):
            trace.add_event(ts + 10 * step, payload, tid=tid if step else previous)
            trace.add_kernel_stack(ts + 10 * step + 1, [function, FUNCTIONS[i - 1]], tid=tid if step else previous)
        trace.add_graph_entry(ts + 200, function, 0, tid=tid)
        trace.add_graph_exit(ts + 300, function, 0, ts + 200, tid=tid)
        trace.add_instance(name).add_event(ts + 400, events.SYS_EXIT(), tid=tid)
    return trace


def build_special_names_perf():
    perf = PerfData()
    perf_events = [perf.add_event(name, Sample.CALLCHAIN | Sample.ADDR) for name in ("cpu-clock", "page-faults")]
    perf.add_kernel_map(size=0x1000)
    for i, (name, function) in enumerate(zip(SPECIAL_NAMES, FUNCTIONS)):
        ts, pid = 1000 * (i + 1), 10 + i
        perf.add_comm(ts, pid, name, exec=True)
        perf.add_mmap(ts + 1, pid, 0x400000, 0x2000, b"/" + name)
        perf.add_switch(ts + 2, out=False, pid=pid)
        for event in perf_events:
            chain = [Context.KERNEL, function, FUNCTIONS[i - 1], Context.USER, 0x400010]
            perf.add_sample(event, ts + 3, mode=Mode.KERNEL, ip=function, pid=pid, address=0x401000, callchain=chain)
        perf.add_switch(ts + 500, out=True, pid=pid)
    perf.add_lost(20_000, 7)
    return perf


# In time order as unsigned numbers, which the last two are not as signed ones.
EXTREME_TIMES = [1, (1 << 62) - 1000, (1 << 63) - 1000, 1 << 63, (1 << 64) - 1000]


def build_extreme_values_ftrace():
    trace = TraceDat(kallsyms=KALLSYMS)
    nested = Tracepoint("deep", "nested", "int a", '"%d", ' + "(" * 50_000 + "REC->a" + ")" * 50_000)
    wide = Tracepoint("deep", "wide", "int a", '"%*d %2147483647d %.*s", REC->a, REC->a, REC->a, REC->a, "x"')
    for depth in range(4096):
        trace.add_graph_entry(1, FUNCTIONS[depth % 2], depth)
    for depth in reversed(range(4096)):
        trace.add_graph_exit(2, FUNCTIONS[depth % 2], depth, 1)
    for cpu, ts in enumerate(EXTREME_TIMES, 8187):
        int_max, tids = (1 << 31) - 1, [-(1 << 31), -1, 0, (1 << 31) - 1]
        for previous, tid in zip(tids, tids[1:] + tids[:1]):
            payloads = [events.SCHED_SWITCH(prev_pid=previous, prev_state=-1, next_pid=tid), events.SYS_ENTER(id=-1 << 63),
                        events.SCHED_WAKING(pid=previous, target_cpu=int_max), events.IRQ_HANDLER_ENTRY(irq=int_max), nested(a=5), wide(a=int_max),
                        events.SOFTIRQ_ENTRY(vec=int_max), events.PAGE_FAULT_USER(address=ts, ip=ts, error_code=ts), events.SYS_EXIT()]
            for step, payload in enumerate(payloads):
                trace.add_event(ts, payload, cpu, tid if step else previous)
            trace.add_graph_exit(ts, KERNEL, int_max, EXTREME_TIMES[-1] - ts, cpu, tid)
    return trace


def build_extreme_values_perf():
    perf = PerfData()
    perf_events = [perf.add_event(name, Sample.CALLCHAIN | Sample.ADDR) for name in ("cpu-clock", "page-faults")]
    perf.add_kernel_map(size=0x1000)
    perf.add_mmap(0, 1, 0, (1 << 64) - 1, "/" + "long" * 1000)
    for i, ts in enumerate(EXTREME_TIMES):
        chain = [Context.KERNEL, *(FUNCTIONS[n % (i + 1)] for n in range(8000 if i < 2 else 2)), Context.USER, 0x1000]
        perf.add_switch(ts, out=False, pid=1)
        for event in perf_events:
            perf.add_sample(event, ts, mode=Mode.KERNEL, ip=FUNCTIONS[0], pid=1, address=ts, period=ts, callchain=chain)
        perf.add_switch(ts, out=True, pid=1)
    perf.add_lost(1, (1 << 64) - 1)
    return perf


# What each trace contains, by its construction or its `record` options.
FTRACE_CONTENT, PERF_CONTENT = {"calls", "switches", "faults"}, {"samples", "switches", "faults"}
TESTDATA_CONTENT = {"pages.perf.data": {"samples", "faults"}, "pages.trace.dat": {"faults"}, "sched-together.trace.dat": {"switches"},
                    "locks-fp.perf.data": {"samples"}, "graph-sleep.trace.dat": {"calls", "switches"}}


def get_valid_refusals(form, contents):
    """Yields (exit status, message pattern) for each input that `form` requires and a trace in `contents` lacks."""
    common = set.intersection(*contents)
    if "calls" not in common and (form[0] == "graph" or "--calls" in form):
        yield 1, "function_graph|profile"
    if "switches" not in common and (form[0] in ("sched", "explain") or "--off-cpu" in form):
        yield 1, "context switch|profile"
    if "faults" not in common and {"faults", "--faults", "--html"} & set(form):
        yield 1, "page faults"
    if form[0] == "diff" and "faults" not in common:
        if not common:
            yield 1, "in common"
        if "--list" in form or "--cause" in form or form[-1] == "cause":  # event causes need two recordings of one run
            yield 1, "(one|same) run"
        if {"--by", "--list", "--cause"} & set(form):  # int_max keys and all causes apply only to faults
            yield 2, "tracedb help diff"


class Database:
    """A database of a few traces, with the cached results of the commands that ran on it."""

    def __init__(self, tracedb, content_by_trace):
        self.tracedb, self.content_by_trace, self.runs_by_form = tracedb, content_by_trace, {}
        self.names = tracedb.query_column("SELECT name FROM traces")

    def get_successful_runs(self, form):
        """(arguments, result) for each trace on which `form` succeeds. Every other run must be a valid refusal."""
        if form not in self.runs_by_form:
            runs = []
            for operands in self._list_operands(form):
                result = self.tracedb.run(*form, *operands, status=None, limit_resources=True)
                if result.status == 0:
                    runs.append(((*form, *operands), result))
                    continue
                refusals = get_valid_refusals(form, [self.content_by_trace.get(name, set()) for name in operands])
                assert any(result.status == status and re.search(pattern, result.err) for status, pattern in refusals), (operands, result)
            assert runs, f"{form} succeeds on no trace"
            self.runs_by_form[form] = runs
        return self.runs_by_form[form]

    def get_first_arguments(self, form):
        return self.get_successful_runs(form)[0][0]

    def _list_operands(self, form):
        if form[0] in OPERANDS:
            return [OPERANDS[form[0]]]
        if form[0] in TWO_TRACE_COMMANDS:
            return [(a, b) for a in self.names for b in sorted({a, self.names[0]})]
        return [(name,) for name in self.names]


@pytest.fixture(scope="module")
def special_names_db(tmp_path_factory):
    tracedb = Tracedb(tmp_path_factory.mktemp("special_names"))
    ftrace_name, perf_name = "odd\x1b[1m'\n<q>", "=odd\"\x9b"
    tracedb.import_recording(build_special_names_ftrace(), name=ftrace_name)
    tracedb.import_recording(build_special_names_perf(), "--kallsyms", tracedb.write_file("kallsyms", KALLSYMS), name=perf_name)
    return Database(tracedb, {ftrace_name: FTRACE_CONTENT, perf_name: PERF_CONTENT})


@pytest.fixture(scope="module")
def testdata_db(tmp_path_factory):
    tracedb = Tracedb(tmp_path_factory.mktemp("testdata"))
    tracedb.run("import", *SYMBOLS, *(TESTDATA / name for name in TESTDATA_CONTENT))
    return Database(tracedb, TESTDATA_CONTENT)


@pytest.fixture(scope="module")
def extreme_values_db(tmp_path_factory):
    tracedb = Tracedb(tmp_path_factory.mktemp("extreme_values"))
    tracedb.import_recording(build_extreme_values_ftrace())
    tracedb.import_recording(build_extreme_values_perf(), "--kallsyms", tracedb.write_file("kallsyms", KALLSYMS))
    return Database(tracedb, {"trace.dat": FTRACE_CONTENT, "perf.data": PERF_CONTENT})


@pytest.fixture(scope="module", params=sorted(TESTDATA.glob("version-*.db.zst")), ids=lambda path: path.name)
def released_db(request, tmp_path_factory):
    """A database as each released format version wrote it."""
    tracedb = Tracedb(tmp_path_factory.mktemp("released"))
    with zstandard.open(request.param) as stream:
        tracedb.db.write_bytes(stream.read())
    assert request.param.name == f"version-{tracedb.query_value('PRAGMA user_version')}.db.zst"
    return Database(tracedb, TESTDATA_CONTENT)


def check_terminal(data):
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", data.decode())


def check_json(text):
    while text := text.strip():  # `query` prints an array for each statement
        text = text[json.JSONDecoder().raw_decode(text)[1]:]


def check_csv(text):
    assert not [cell for row in csv.reader(io.StringIO(text), strict=True) for cell in row if cell.startswith(("=", "@"))]


def check_folded(text):
    assert all(re.fullmatch(r".+ \d+", line) for line in text.splitlines()) and "\";--" not in text


def check_svg(text):
    assert not [each for each in ElementTree.fromstring(text).iter() if re.fullmatch("({.*})?q", each.tag)]


def check_html(text):
    assert "odd</script>" not in text and "<q>" not in text


CHECKS = {"json": check_json, "jsonl": lambda text: [json.loads(line) for line in text.splitlines()], "chrome": json.loads,
          "csv": check_csv, "folded": check_folded, "svg": check_svg, "html": check_html,
          "table": lambda text: check_terminal(text.encode())}


def get_output_format(form):
    """The value of the last --format or --to in `form`."""
    return ["table", *(value for option, value in zip(form, form[1:]) if option in ("--format", "--to"))][-1]


def check_syntax(form, text):
    CHECKS[get_output_format(form)](text)


def select_table_check(form):
    if form[0] == "stacks" and not {"--health", "--breaks"} & set(form):
        return tables.check_call_tree
    if form[0] == "graph" and "--summary" not in form:
        return tables.check_graph_lines
    return {"events": tables.check_event_lines, "info": tables.check_info}.get(form[0], tables.check_columns)


@pytest.mark.parametrize("form", [form for form in FORMS if get_output_format(form) == "table"], ids=" ".join)
def test_table_output_matches_json_rows(testdata_db, form):
    runs = testdata_db.get_successful_runs(form)
    if form[0] == "query":  # one statement a run, so that the output is one table
        statements = [(*form, statement) for statement in OPERANDS["query"][0].split("; ")]
        runs = [(arguments, testdata_db.tracedb.run(*arguments)) for arguments in statements]
    for arguments, result in runs:
        if form[0] == "explain":  # two results
            text = testdata_db.tracedb.run(*arguments, "--format", "json").out
            states, end = json.JSONDecoder().raw_decode(text)
            for table, rows in zip(result.out.split("\n\n"), (states, json.loads(text[end:])), strict=True):
                tables.check_columns(table, rows)
        elif rows := testdata_db.tracedb.run_json(*arguments):
            select_table_check(form)(result.out, rows)
        else:
            assert not re.search(r"^ *\d+\.\d\d%", result.out, re.M)


def test_the_forms_are_found():
    assert {("info",), ("query", "--format", "csv"), ("info", "--wide")} <= set(FORMS)


@every_form
def test_special_characters_are_escaped(special_names_db, form):
    for line, result in special_names_db.get_successful_runs(form):
        check_terminal(result.stderr)
        written = special_names_db.tracedb.dir / form[-1]
        if written.suffix in (".html", ".svg"):
            special_names_db.tracedb.run(*line, status=None)
            CHECKS[written.suffix[1:]](written.read_text())
        if form[-1] != "csv":  # a quoted cell may contain a newline
            check_terminal(result.stdout)
        check_syntax(form, result.stdout.decode())


@every_form
def test_extreme_values_stay_within_resource_limits(extreme_values_db, form):
    for _, result in extreme_values_db.get_successful_runs(form):
        check_syntax(form, result.out)


@every_output
def test_special_names_are_printed(special_names_db, form):
    form += ("--by", "comm") if form[0] == "diff" else ()  # its rows are causes by default
    assert any("odd" in result.out for _, result in special_names_db.get_successful_runs(form))


@every_output
def test_lost_events_give_one_warning_line(special_names_db, form):
    for _, result in special_names_db.get_successful_runs(form):
        if form[0] == "info":
            assert "lost-events" in result.out
        else:
            lines = [line for line in result.err.splitlines() if "incomplete" in line]
            assert 1 <= len(lines) <= 1 + (form[0] in TWO_TRACE_COMMANDS) and len(set(lines)) == len(lines)


@every_output
def test_a_failed_write_fails_the_command(special_names_db, form):
    arguments = next(arguments for arguments, result in special_names_db.get_successful_runs(form) if result.out)
    with open("/dev/full", "wb") as full:
        assert "No space left" in special_names_db.tracedb.run(*arguments, stdout=full, status=1).err


@every_output
def test_a_closed_pipe_is_quiet(special_names_db, form):
    line, baseline = special_names_db.get_successful_runs(form)[0]
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        result = special_names_db.tracedb.run(*line, stdout=pipe, status=baseline.status)
    assert set(result.err.splitlines()) <= set(baseline.err.splitlines())


@pytest.fixture(scope="module")
def marker_library(tmp_path_factory):
    """A library whose constructor prints "was loaded" to stderr."""
    library = tmp_path_factory.mktemp("marker_library") / "marker_library.so"
    source = '#include <stdio.h>\n__attribute__((constructor)) static void report_load(void) { fputs("was loaded", stderr); }'
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=source, text=True, check=True)
    assert b"was loaded" in subprocess.run(["true"], env={**os.environ, "LD_PRELOAD": str(library)}, capture_output=True).stderr
    return library


@pytest.mark.parametrize("command", COMMANDS)
def test_no_plugin_is_loaded_from_the_current_directory(testdata_db, tracedb, marker_library, command):
    for name in ("plugin_sched_switch.so", "plugins/plugin_kmem.so", "libdebuginfod.so.1", "libebl_x86_64.so", "tracedb.so"):
        tracedb.write_file(name, marker_library.read_bytes())
    line = [TESTDATA / word if word in testdata_db.names else word for word in testdata_db.get_first_arguments((command, *REQUIRED.get(command, ())))]
    shutil.copy(testdata_db.tracedb.db, tracedb.db if command in OPERANDS else tracedb.tmp)  # the others import their recordings
    assert "was loaded" not in tracedb.run(*line, status=None).err


@every_output
def test_every_report_reads_a_released_database(released_db, form):
    for arguments, result in released_db.get_successful_runs(form):
        if not result.out:  # jsonl prints nothing for a trace without spans
            assert form == ("latency", "--format", "jsonl") and released_db.tracedb.run_json(form[0], arguments[-1]) == []


def test_a_released_database_can_be_changed(released_db, tracedb):
    shutil.copy(released_db.tracedb.db, tracedb.db)
    counts = dict(tracedb.query_rows("SELECT trace, count(*) FROM events GROUP BY 1"))
    tracedb.import_recording("twopage.trace.dat", name="new")
    tracedb.run("index", "events", "tid")
    tracedb.run("remove", counts.popitem()[0])
    assert dict(tracedb.query_rows("SELECT trace, count(*) FROM events GROUP BY 1")) == counts | {"new": 3}


def list_output_options():
    for command in COMMANDS:
        for option in re.findall(r"(--output|--html|--svg) FILE", get_output("help", command).split("Options:")[1]):
            yield (command, *REQUIRED.get(command, ())), option


@pytest.mark.parametrize("form, option", dict.fromkeys(list_output_options()), ids=str)
@pytest.mark.parametrize("existing_file", ["pages.perf.data", "pages.trace.dat", "trace.db", "other.db"])
def test_output_never_replaces_a_recording_or_a_database(special_names_db, tracedb, form, option, existing_file):
    shutil.copy(special_names_db.tracedb.db, tracedb.db)
    path = tracedb.dir / existing_file
    if existing_file == "other.db":
        sqlite3.connect(path).executescript("CREATE TABLE notes(text)").connection.close()
    elif existing_file != "trace.db":
        shutil.copy(TESTDATA / existing_file, path)
    before = path.read_bytes()
    assert existing_file in tracedb.run(*special_names_db.get_first_arguments(form), option, existing_file, status=1).err
    assert path.read_bytes() == before and set(os.listdir(tracedb.dir)) == {"trace.db", existing_file}


BAD_VALUES = ["NULL", "0", "-1", "1", "1 << 31", "1 << 40", "9223372036854775807", "-9223372036854775807 - 1", "1e308", "''", "'x'",
              "x'00ff'", "'[1, -1, 1e99, {}, null]'", "{0} + 1", "{0} - 1", "-{0}", "substr({0}, 1, length({0}) / 2)"]


def corrupt_values(tracedb, rng):
    """Changes a few columns, in all their rows or in some. Returns the statements, for the message of a failure."""
    with tracedb.connect() as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
        table_names = [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1")]
        statements = []
        for _ in range(rng.choice([2, 6, 20])):
            table = rng.choice(table_names if rng.random() < 0.5 else [name for name in table_names if not name[-1].isdigit()])
            columns = [f'"{name}"' for (name,) in db.execute("SELECT replace(name, '\"', '\"\"') FROM pragma_table_info(?)", (table,))]
            column, step = rng.choice(columns), rng.choice([1, 2, 7])
            change = (f"DELETE FROM {table}" if rng.random() < 0.1
                      else f"UPDATE OR IGNORE {table} SET {column} = {rng.choice(BAD_VALUES).format(column)}")
            try:
                db.execute(statement := f"{change} WHERE ifnull({columns[0]}, 0) % {step} = 0")
                statements.append(statement)
            except sqlite3.IntegrityError:  # a rowid takes only integers
                pass
        db.commit()
        return "; ".join(statements)


@every_form
def test_damaged_values_never_crash_a_command(special_names_db, testdata_db, tracedb, form):
    rng = random.Random(" ".join(form))
    choices = [(database, line) for database in (special_names_db, testdata_db) for line, _ in database.get_successful_runs(form)]
    for database, line in rng.choices(choices, k=ROUNDS):
        shutil.copy(database.tracedb.db, tracedb.db)
        print(corrupt_values(tracedb, rng))
        result = tracedb.run(*line, status=None, limit_resources=True)
        assert result.status in (0, 3) or "tracedb: " in result.err


@pytest.mark.parametrize("line", [("import", TESTDATA / "kprobe.trace.dat"), ("remove", "pages.trace.dat"), ("index", "events", "tid"),
                                  ("import", "--replace", TESTDATA / "pages.perf.data")], ids=["import", "remove", "index", "replace"])
def test_damaged_values_never_crash_a_change(testdata_db, tracedb, line):
    rng = random.Random(str(line[:2]))
    for _ in range(4 * ROUNDS):
        shutil.copy(testdata_db.tracedb.db, tracedb.db)
        print(corrupt_values(tracedb, rng))
        before = tracedb.db.read_bytes()
        assert tracedb.run(*line, status=None, limit_resources=True).status == 0 or tracedb.db.read_bytes() == before


@every_output
def test_damaged_pages_never_crash_a_command(special_names_db, tracedb, form):
    rng, line = random.Random(" ".join(form)), special_names_db.get_first_arguments(form)
    for _ in range(ROUNDS):
        data = bytearray(special_names_db.tracedb.db.read_bytes())
        used = [offset for offset in rng.sample(range(100, len(data)), 3000) if data[offset]]
        for offset in used[:rng.choice([1, 20])]:
            data[offset] = rng.randrange(256)
        tracedb.db.write_bytes(data)
        tracedb.run(*line, status=None, limit_resources=True)
