"""Binary fields, probe strings, latency flags and clocks. Expected texts follow kernel/trace/trace_output.c."""
import json

import pytest

from writers import TraceDat, Tracepoint
from writers.events import PRINT, USER_STACK
from writers.machine import S390X

DATA = b"\x01\x00\xff\x00\x05\x06"
UPROBE = Tracepoint("uprobes", "handler", "unsigned long __probe_ip")


@pytest.mark.parametrize("data, expected", [(DATA, "{0x1,0x0,0xff,0x0,0x5,0x6}"), (b"", "{}")])
def test_a_dynamic_array_is_a_blob(tracedb, data, expected):
    trace = TraceDat()
    trace.add_event(1, Tracepoint("test", "write", "__data_loc char[] buf", '"%s", __print_dynamic_array(buf, 1)')(buf=data))
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT buf FROM test__write") == data
    assert tracedb.run_json("events")[0]["text"] == expected
    assert tracedb.run_json("events", "--fields")[0]["text"] == f"buf={data.hex()}"


@pytest.mark.parametrize("declaration, print_format, expected", [
    ("__data_loc char[] buf", '"%s", __print_hex(__get_dynamic_array(buf), REC->len)', "01 00 ff 00 05 06"),
    ("__rel_loc char[] buf", '"%s", __print_hex_str(__get_rel_dynamic_array(buf), REC->len)', "0100ff000506"),
    ("__data_loc char[] buf", '"%s", REC->len ? __print_hex(__get_str(buf), 3) : ""', "01 00 ff"),
    ("__data_loc char[] buf", '"%.0s", __print_array(__get_dynamic_array(buf), REC->len, 1)', ""),
    ("__data_loc char[] buf", '"%s", __print_hex_dump("", 2, 16, 1, __get_dynamic_array(buf), REC->len, 0)', "len=6 buf=[1,0,255,0,5,6]"),
    ("__data_loc char[] buf", '"%*phN", REC->len, __get_dynamic_array(buf)', "0100ff000506"),
    ("char buf[6]", '"%s %pM", REC->buf, REC->buf', "\x01 01:00:ff:00:05:06"),
])
def test_a_char_array_printed_as_bytes_is_not_truncated(tracedb, declaration, print_format, expected):
    trace = TraceDat()
    trace.add_event(1, Tracepoint("test", "binary", f"int len; {declaration}", print_format)(len=len(DATA), buf=DATA))
    tracedb.import_recording(trace)
    assert json.loads(tracedb.query_value("SELECT buf FROM test__binary")) == list(DATA)
    assert tracedb.run_json("events")[0]["text"] == expected


@pytest.mark.parametrize("fields, print_format, expected", [
    ("unsigned long __probe_ip; __data_loc char[] path", '"%s", __get_str(path)', [None, None, "", "/etc"]),
    ("__data_loc char[] path", r'" path=\"%s\"", __get_str(path)', [None, None, "", "/etc"]),
    ("__data_loc char[] path", '"path=%s", __get_str(path)', ["", "(fault)", "", "/etc"]),
], ids=["kprobe", "eprobe", "tracepoint"])
def test_an_unreadable_probe_string_is_null(tracedb, fields, print_format, expected):
    trace = TraceDat()
    for ts, path in enumerate([b"", "(fault)", "", "/etc"], 1):
        trace.add_event(ts, Tracepoint("test", "open", fields, print_format)(path=path))
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT path FROM test__open ORDER BY common_id") == expected


def test_latency_flags(tracedb):
    cases = {(0x80, 0): "b....", (0x81, 0): "D....", (0x02, 0): ".l...", (0x06, 0): ".b...", (0x22, 0): ".L...",
             (0x26, 0): ".B...", (0x24, 0): ".N...", (0x10, 0x21): "..s12"}
    trace = TraceDat()
    for ts, (flags, preempt_count) in enumerate(cases, 1):
        trace.add_event(ts, PRINT(common_flags=flags, common_preempt_count=preempt_count))
    tracedb.import_recording(trace)
    assert [line.split()[2] for line in tracedb.run("events", "--flags").out.splitlines()] == list(cases.values())


@pytest.mark.parametrize("recorded_flags, expected", [(0xff, 0), (0x1f, 0x20)])
def test_a_uprobe_fires_in_task_context(tracedb, recorded_flags, expected):
    trace = TraceDat()
    header = {"common_flags": recorded_flags, "common_preempt_count": 0xff}
    trace.add_event(1, UPROBE(**header))
    trace.add_event(2, USER_STACK(tgid=1, caller=[0x401000], **header))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT common_flags, common_preempt_count FROM handler") == [(expected, 0)]
    assert tracedb.query_value("SELECT count(stack_id) FROM events") == 1
    assert [row["irq"] for row in tracedb.run_json("report", "--by", "irq")] == ["task"]


@pytest.mark.parametrize("version", [6, 7])
def test_the_s390_tod_clock_is_converted_to_nanoseconds(tracedb, version):
    start_us = 4_008_988_800 * 10**6
    trace = TraceDat(version, machine=S390X, clock="s390-tod")
    trace.add_event(start_us * 4096, PRINT())
    trace.add_event((start_us + 1000) * 4096 + 2048, PRINT())
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT ts FROM events ORDER BY id") == [start_us * 1000, start_us * 1000 + 1_000_500]
