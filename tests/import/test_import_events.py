"""Tracepoints: the one decoder behind both readers, and the views that it fills."""
import json
import re

import pytest

from writers import MACHINES, X86_64, PerfData, TraceDat, Tracepoint

NAMES = ["select", "a'b", 'a"b', "a b", "a;--", "a]`b", "a\\", "é", "\x1b[31m", "%s%n", "sqlite_master", "0"]


def build_ftrace(*payloads, machine=X86_64):
    trace = TraceDat(machine=machine)
    for ts, payload in enumerate(payloads, 1):
        trace.add_event(ts, payload, tid=9)
    return trace


def build_perf(*payloads, machine=X86_64):
    perf = PerfData(machine=machine)
    events = {each: perf.add_event(each) for each in dict.fromkeys(payload.tracepoint for payload in payloads)}
    for ts, payload in enumerate(payloads, 1):
        perf.add_sample(events[payload.tracepoint], ts, payload, pid=9)
    return perf


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def query_event_fields(tracedb, view):
    with tracedb.connect() as db:
        rows = db.execute(f"SELECT * FROM {quote_identifier(view)} ORDER BY common_id")
        names = [column[0] for column in rows.description]
        return [{name: value for name, value in zip(names, row) if not name.startswith("common_")} for row in rows]


both_tools = pytest.mark.parametrize("record", [build_ftrace, build_perf])
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)


@both_tools
@every_machine
def test_integers_keep_their_sign(tracedb, record, machine):
    event = Tracepoint("t", "ints", "s8 a; u8 b; short c; u16 d; int e; u32 f; s64 g; u64 h; long i; bool j")
    tracedb.import_recording(record(event(**dict.fromkeys("abcdefghi", -2), j=1), machine=machine))
    assert query_event_fields(tracedb, "ints") == [dict(a=-2, b=254, c=-2, d=65534, e=-2, f=(1 << 32) - 2, g=-2, h=-2, i=-2, j=1)]


@both_tools
@every_machine
def test_every_string_type(tracedb, record, machine):
    event = Tracepoint("t", "strings", "char full[4]; char stale[8]; __data_loc char[] far; __rel_loc char[] near; "
                       "__data_loc char[] empty; char digits[4]")
    values = dict(full="abcd", stale="x\0junk", far="é" * 100, near="near", empty=b"", digits="007")
    tracedb.import_recording(record(event(**values), machine=machine))
    assert query_event_fields(tracedb, "strings") == [values | dict(stale="x", empty="")]


@both_tools
@every_machine
def test_arrays_are_json(tracedb, record, machine):
    event = Tracepoint("t", "arrays", "u8 mac[3]; short pair[2]; __data_loc u32[] far; __rel_loc long[] near; __data_loc u64[] none")
    values = dict(mac=[65, 0, 255], pair=[-1, 2], far=[1, 1 << 31], near=[-3, 4], none=[])
    tracedb.import_recording(record(event(**values), machine=machine))
    assert {name: json.loads(text) for name, text in query_event_fields(tracedb, "arrays")[0].items()} == values


@both_tools
@every_machine
def test_a_probes_array_of_strings(tracedb, record, machine):
    """argv=+0(...):string[3], as Linux 6.12 declares it. The kernel gives a string that it could not read the length 0."""
    event = Tracepoint("kprobes", "exec", "u32 argv[3]; char data[8]", r'"argv={\"%s\"}", __get_str(argv[0])')
    recording = record(event(argv=[5 << 16 | 20, 1 << 16 | 25, 26], data=b'/a"b\0\0'), machine=machine)
    recording.meta.texts[event] = event.text(machine, recording.meta.get_id(event)).replace("u32 argv[3]", "__data_loc char[][3] argv")
    tracedb.import_recording(recording)
    assert json.loads(query_event_fields(tracedb, "exec")[0]["argv"]) == ['/a"b', "", None]
    assert tracedb.run_json("events")[0]["text"].startswith(r'argv=["/a\"b","",null] ')


@both_tools
@every_machine
def test_a_synthetic_events_dynamic_fields(tracedb, record, machine):
    """The kernel declares their size as 8."""
    event = Tracepoint("synthetic", "wait", "__data_loc char[] name; u32 gap; __data_loc unsigned long[] stack; u32 gap2; u64 lat")
    values = dict(name="sh", gap=0, stack=[1, 2], gap2=0, lat=5)
    recording = record(event(**values), machine=machine)
    text = event.text(machine, recording.meta.get_id(event))
    recording.meta.texts[event] = re.sub(r"(__data_loc.*size:)4", r"\g<1>8", text)
    tracedb.import_recording(recording)
    assert query_event_fields(tracedb, "wait") == [values | dict(stack="[1,2]")]


@both_tools
@pytest.mark.parametrize("print_format", ['"%d", kernel_macro(REC->a, (struct x){ .y = 1 })', '"unended', "", "(" * 100_000,
                                          '"%d", REC->a / 0', '"%s %s %s"'], ids=range(6))
def test_an_unreadable_print_format_drops_no_field(tracedb, record, print_format):
    tracedb.import_recording(record(Tracepoint("t", "odd", "int a", print_format)(a=3)))
    assert query_event_fields(tracedb, "odd") == [{"a": 3}]


@both_tools
def test_shared_columns_do_not_collide_with_fields(tracedb, record):
    event = Tracepoint("t", "clash", "int pid; int cpu; int ts; int id; int rowid; char comm[4]; int trace; int stack_id")
    values = dict(pid=1, cpu=2, ts=3, id=4, rowid=5, comm="six", trace=7, stack_id=8)
    tracedb.import_recording(record(event(**values, common_flags=0x25, common_preempt_count=2)), name="it")
    assert query_event_fields(tracedb, "clash") == [values]
    assert tracedb.query_rows("SELECT common_trace, common_ts, common_cpu, common_pid, common_flags, common_preempt_count, "
                       "common_id = (SELECT id FROM events) FROM clash") == [("it", 1, 0, 9, 0x25, 2, 1)]


def test_only_a_field_printed_as_a_symbol_has_a_symbol_column(tracedb):
    event = Tracepoint("t", "e", "int w; void * a; void * b; void * c", '"%*d%% %p %pS %pf", 3, REC->w, REC->a, (void *)REC->b, REC->c')
    tracedb.import_recording(build_ftrace(event()))
    assert set(query_event_fields(tracedb, "e")[0]) == {"w", "a", "b", "c", "b_symbol", "c_symbol"}


def test_kernels_that_disagree_on_fields_share_the_view(tracedb):
    tracedb.import_recording(build_ftrace(Tracepoint("t", "e", "int kept; int gone; int retyped")(kept=1, gone=2, retyped=3)))
    tracedb.import_recording(build_perf(Tracepoint("t", "e", "char new[4]; long kept; char retyped[4]")(new="n", kept=4, retyped="05")))
    assert query_event_fields(tracedb, "e") == [dict(kept=1, gone=2, retyped=3, new=None), dict(kept=4, gone=None, retyped="05", new="n")]


@pytest.mark.parametrize("name", ["events", "Samples", "faults", "calls", "sched_slices", "syscalls", "irqs", "kallsyms"])
def test_a_built_in_name_is_never_taken(tracedb, name):
    tracedb.import_recording(build_ftrace(Tracepoint("t", name, "int a")(a=1)))
    assert tracedb.query_value("SELECT view FROM event_types") == f"t__{name}"
    assert query_event_fields(tracedb, f"t__{name}") == [{"a": 1}]


def test_a_name_that_two_systems_share_gets_no_short_view(tracedb):
    tracedb.import_recording(build_ftrace(Tracepoint("x", "e", "int a")(a=1)), name="one")
    assert tracedb.query_column("SELECT view FROM event_types") == ["e"]
    tracedb.import_recording(build_ftrace(Tracepoint("y", "e", "int a")(a=2)), name="two")
    assert tracedb.query_column("SELECT view FROM event_types ORDER BY 1") == ["x__e", "y__e"]
    assert not tracedb.query_rows("SELECT name FROM sqlite_schema WHERE name = 'e'")
    tracedb.run("remove", "one")
    assert query_event_fields(tracedb, "e") == [{"a": 2}]


def test_more_event_types_than_one_compound_select_takes(tracedb):
    tracedb.import_recording(build_ftrace(*(Tracepoint("t", f"e{i}", "int a")(a=i) for i in range(620))))
    assert tracedb.query_column("SELECT event FROM events ORDER BY id") == [f"e{i}" for i in range(620)]


@both_tools
def test_any_system_or_event_name_gets_a_view_of_its_own(tracedb, record):
    names = [*zip(NAMES, NAMES), ("t", "case"), ("t", "CASE"), ("T", "case"), ("a__b", "c"), ("a", "b__c"), ("sqlite", "x")]
    tracedb.import_recording(record(*(Tracepoint(system, name, "int n")(n=n) for n, (system, name) in enumerate(names))))
    assert tracedb.query_rows("SELECT system, event FROM events ORDER BY id") == names
    for system, name, view in tracedb.query_rows("SELECT system, name, view FROM event_types"):
        assert query_event_fields(tracedb, view) == [{"n": names.index((system, name))}]


def test_any_field_name_gets_a_column_of_its_own(tracedb):
    names = ["select", "a'b", 'a"b', "é", "0", "same", "SAME", "f", "f_symbol", "_rowid_", "oid"]
    event = Tracepoint("t", "e", "; ".join(f"long {name}" for name in names), '"%ps", REC->f')
    tracedb.import_recording(build_ftrace(event(**{name: n for n, name in enumerate(names)})))
    assert sorted(filter(lambda value: value is not None, query_event_fields(tracedb, "e")[0].values())) == list(range(len(names)))


def test_a_field_cannot_shadow_a_shared_column(tracedb):
    tracedb.import_recording(build_ftrace(Tracepoint("t", "e", "int a; int common_ts; int COMMON_ID")(common_ts=77, COMMON_ID=78)))
    assert tracedb.query_rows("SELECT common_id, common_ts FROM e") == tracedb.query_rows("SELECT id, 1 FROM events")


def test_a_name_that_is_not_utf8_leaves_the_schema_readable(tracedb):
    tracedb.import_recording(build_ftrace(Tracepoint("s\udcff\n", "e\udcff", "int f\udcfe")(**{"f\udcfe": 1})))
    (row,) = query_event_fields(tracedb, tracedb.query_value("SELECT view FROM event_types"))
    assert list(row.values()) == [1]


@both_tools
def test_any_text_is_a_value_that_stock_clients_can_read(tracedb, record):
    event = Tracepoint("t", "e", "__data_loc char[] text")
    tracedb.import_recording(record(*(event(text=text) for text in [*NAMES, "a\nb", "cut \udcc3"])), name="it's \"odd\"")
    with tracedb.connect() as db:
        db.text_factory = str  # fails on invalid UTF-8
        *plain, cut = (text for (text,) in db.execute("SELECT text FROM e ORDER BY common_id"))
    assert plain == [*NAMES, "a\nb"]
    assert cut.startswith("cut ")


def test_any_thread_file_or_counter_name_is_a_value(tracedb):
    perf = PerfData()
    for n, name in enumerate([*NAMES, "a\nb", "\udcff"], 1):
        event = perf.add_event(name)
        perf.add_comm(0, n, name)
        perf.add_mmap(0, n, 0x1000, 0x1000, "/" + name)
        perf.add_sample(event, n, pid=n)
    assert "\x1b" not in tracedb.import_recording(perf).err
    with tracedb.connect() as db:
        db.text_factory = str
        rows = db.execute("SELECT event, comm, dso FROM samples ORDER BY id").fetchall()
    assert rows[:-1] == [(name, name, "/" + name) for name in [*NAMES, "a\nb"]]
    assert "\x1b" not in tracedb.run("info").out
