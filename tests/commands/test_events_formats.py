"""Print formats. The expected texts follow from C's rules and from Documentation/core-api/printk-formats.rst."""
import struct

import pytest

from writers import TraceDat, Tracepoint
from writers.events import BPUTS
from writers.machine import S390X, X86_64

FIELDS = ("int n; unsigned int u; long big; short small; char name[8]; u8 ip[4]; u8 mac[6]; u8 wide[16]; u32 words[2]; "
          "__data_loc char[] path; __data_loc u8[] data; __data_loc unsigned long[] mask; __data_loc u8[] peer; void * fn; const char * label")
UNPARSED = "n=-5 u=6 big=1099511627776 small=-2 name=abc ip=[10,0,0,1] "

CASES = [
    (r'"%d %u %x %hd %lld", REC->n, REC->n, REC->n, REC->small, REC->big', "-5 4294967291 fffffffb -2 1099511627776"),
    (r'"[%5d|%-5d|%05d|%+d|%#x|%#o|%.3u|%c|%%]", REC->n, REC->n, REC->n, REC->u, REC->u, 8, REC->u, 65', "[   -5|-5   |-0005|+6|0x6|010|006|A|%]"),
    (r'"%*d|%-*s|%.*s|%.2s", 4, REC->u, 5, REC->name, 1, REC->name, __get_str(path)', "   6|abc  |a|/b"),
    (r'"a" "b\t\"%d\"\n", (REC)->u', 'ab\t"6"'),
    (r'"%s %s %d", REC->n < 0 ? "below" : "above", REC->n < REC->u ? "signed" : "unsigned", REC->small', "below unsigned -2"),
    (r'"%d %d %d %d %d", 10 - REC->u - 1, 2 * (REC->u + 1), REC->u ^ 3, REC->n / 2, REC->n >> 1', "3 14 5 -2 -3"),
    (r'"%llu %d %d %ld", (u64)(u8)REC->n, (s8)0xff, !REC->u || ~REC->n == 4, -(long)REC->u', "251 -1 1 -6"),
    (r'"%c%c %u %zu %d", REC->u & 2 ? ' + "'W' : '.', REC->name[1], REC->words[1], sizeof(REC->words), REC->common_pid", "Wb 258 8 7"),
    (r'"%s", __print_flags(REC->u | 64, "|", { 1 << 1, "B" }, { (gfp_t)4u, "C" }, { 8, "D" }, { 0, ((void *)0) })', "B|C|0x40"),
    (r'"[%s]", __print_flags(0, "|", { UNRESOLVED, "A" }, { 1UL << 63, "TOP" })', "[]"),
    (r'"%s %s", __print_symbolic(REC->n, { -5, "EIO" }), __print_symbolic(REC->u, { UNRESOLVED, "A" })', "EIO 0x6"),
    (r'"%s", __print_symbolic(REC->u, { TASKLET_SOFTIRQ, "TASKLET" }, { 7, "" })', "TASKLET"),
    (r'"%s|%s", __print_hex(__get_dynamic_array(data), __get_dynamic_array_len(data)), __print_hex_str(REC->mac, 2)', "de ad be|0102"),
    (r'"%s", __print_array(REC->words, 2, sizeof(u32))', "1 258"),
    (r'"%s %s", __get_bitmask(mask), __get_cpumask(mask)', "00000000,00000001,00000000,0000000d 0,2-3,64"),
    (r'"%pI4 %pI6c %pM %pMR %*phC", REC->ip, REC->wide, REC->mac, REC->mac, 2, __get_dynamic_array(data)',
     "10.0.0.1 ::1 01:02:03:04:05:06 06:05:04:03:02:01 de:ad"),
    (r'"%pU %pISpc %pI4h", REC->wide, __get_sockaddr(peer), &REC->u', "00000000-0000-0000-0000-000000000001 10.0.0.2:80 0.0.0.6"),
    (r'"%ps %pS %pS %p %s", REC->fn, REC->fn, (void *)REC->fn + 1, (void *)REC->u, REC->label', "work work+0x10 work+0x11 0x6 constant"),
    (r'"%lu %s %p", jiffies - REC->big, REC->u == UNRESOLVED ? "a" : "b", (struct page *)vmemmap_base + REC->u', "? ? ?"),
    # No print format may cause a crash or a read outside the record.
    (r'"%d %d %d %d", REC->u / 0, 1 % (REC->u - 6), 1 << REC->big, REC->words[REC->big]', "? ? ? ?"),
    (r'"%lld", (-9223372036854775807LL - 1) / (REC->n + 4)', "-9223372036854775808"),
    (r'"%s %lx %p", REC->big, __get_dynamic_array(data), REC->name', "10000000000 ? ?"),
    (r'"%s|%s|%s", __print_hex(REC->ip, 1 << 30), __print_array(REC->words, -1, 3), __print_hex("x", 9)', "0a 00 00 01|?|?"),
    (r'"%pI6 %pU %*ph", REC->ip, 5, 999, REC->ip', "? ? 0a 00 00 01"),
    (r'"%999999999d", 1', " " * 1023 + "1"),
    (r'"%n", REC->u', UNPARSED),
    (r'"%d %d", REC->u', UNPARSED),
    (r'"%d", REC->missing', UNPARSED),
    (r'"%s", kernel_function(REC->u)', UNPARSED),
    (r'"%s", ({ char *s = "x"; s; })', UNPARSED),
    (r'"%pD", REC->fn', UNPARSED),
    (r'"%d, REC->u', UNPARSED),
    ('"%d", ' + "(" * 50_000 + "1" + ")" * 50_000, UNPARSED),
    ('"%d", ' + "-" * 50_000 + "REC->u", UNPARSED),
    ('"%d", ' + "REC->u + " * 50_000 + "1", UNPARSED),
    ('"%d", ' + "REC->u ? 1 : " * 50_000 + "1", UNPARSED),
]


@pytest.fixture(scope="module", params=[X86_64, S390X], ids=["little-endian", "big-endian"])
def formatted_texts(request, module_tracedb):
    machine = request.param
    text = machine.kernel_text
    trace = TraceDat(machine=machine, kallsyms=f"{text + 0x100:x} T work\n{text + 0x200:x} T end\n")
    trace.meta.printk_formats[text + 0x9000] = "constant"
    peer = machine.pack("H", 2) + struct.pack(">H4B8x", 80, 10, 0, 0, 2)
    for i, (print_format, _) in enumerate(CASES):
        trace.add_event(1 + i, Tracepoint("test", f"case{i}", FIELDS, print_format)(
            n=-5, u=6, big=1 << 40, small=-2, name="abc", ip=[10, 0, 0, 1], mac=[1, 2, 3, 4, 5, 6], wide=[0] * 15 + [1], words=[1, 258],
            path="/bin", data=b"\xde\xad\xbe", mask=[13, 1], peer=peer, fn=text + 0x110, label=text + 0x9000), tid=7)
    module_tracedb.import_recording(trace, name=machine.arch)
    assert not module_tracedb.run("events", machine.arch).err
    return [row["text"] for row in module_tracedb.run_json("events", machine.arch)]


@pytest.mark.parametrize("case", range(len(CASES)))
def test_print_format(formatted_texts, case):
    expected = CASES[case][1]
    text = formatted_texts[case].replace("{0x1,0x102}", "1 258")  # __print_array, since libtraceevent 1.8
    assert text[:len(UNPARSED) if expected is UNPARSED else None] == expected


def test_trace_printk(tracedb):
    text = X86_64.kernel_text
    trace = TraceDat(kallsyms=f"{text:x} T work\n{text + 0x100:x} T end\n")
    trace.add_printk(1, r"%d of %s\n", struct.pack("<i", -3) + b"many\0", ip=text + 4)
    trace.meta.printk_formats[text + 0x9000] = r"plain\n"
    trace.add_event(2, BPUTS(ip=text + 4, str=text + 0x9000))
    tracedb.import_recording(trace)
    assert [row["text"] for row in tracedb.run_json("events")] == ["work: -3 of many", "work: plain"]


def test_a_short_record_shows_what_it_lacks(tracedb):
    event = Tracepoint("test", "short", "int a; int b; __data_loc char[] c", '"%d %d %s", REC->a, REC->b, __get_str(c)')
    trace = TraceDat()
    trace.add_event(1, trace.meta.encode(event(a=1), 1)[:12])
    tracedb.import_recording(trace)
    assert [tracedb.run_json("events", *options)[0]["text"] for options in ([], ["--fields"])] == ["1 ? ?", "a=1 b=? c=?"]


@pytest.mark.parametrize("value", ["'[1,2'", "'[,,,'", "'x'", "''", "5", "x'5b0031'", "'[' || printf('%.99999c', '7')"])
def test_a_damaged_array_is_handled_safely(tracedb, value):
    trace = TraceDat()
    trace.add_event(1, Tracepoint("test", "array", "u64 a[2]", '"<%s>", __print_array(REC->a, 99, 8)')(a=[1, 2]))
    tracedb.import_recording(trace)
    with tracedb.connect() as db:
        db.executescript(f"UPDATE _rows_1 SET f_a = {value}")
    assert len(tracedb.run_json("events")[0]["text"].split()) <= 2
