"""A persistent ring buffer: events of the previous boot, with the symbols of the current one."""
import struct

import pytest

from writers import Option, TraceDat, Tracepoint
from writers.events import BPRINT, BPUTS, FUNCTION, SCHED_SWITCH

TEXT = 0xffffffff81000000
PREVIOUS_TEXT = TEXT + 0x1000  # each function is at the current address of the next one
MODULE = 0xffffffffc0600000
PREVIOUS_MODULE = 0xffffffffc0800000
UNLOADED_MODULE = PREVIOUS_MODULE + 0x1000
KALLSYMS = (f"{TEXT:x} T _text\n{TEXT:x} T _stext\n{TEXT + 0x1000:x} T vfs_read\n{TEXT + 0x2000:x} T ksys_read\n"
            f"{TEXT + 0x3000:x} T tcp_sendmsg\n{TEXT + 0x4000:x} T _etext\n{TEXT + 0x10000:x} B _end\n"
            f"{MODULE + 0x10:x} t ext4_read\t[ext4]\n{MODULE + 0x1010:x} t xfs_read\t[xfs]\n"
            f"{UNLOADED_MODULE:x} t nfs_read\t[nfs]\n")
PROC_MODULES = f"ext4 8192 1 - Live {MODULE:#x}\nxfs 8192 0 - Live {MODULE + 0x1000:#x} (E)\n"
LAST_BOOT_INFO = f"{PREVIOUS_TEXT:x}\t[kernel]\n{PREVIOUS_MODULE:x}\text4\n{UNLOADED_MODULE:x}\tbtrfs\n"
VFS_READ, KSYS_READ = PREVIOUS_TEXT + 0x1010, PREVIOUS_TEXT + 0x2010


def create_trace(last_boot_info=LAST_BOOT_INFO, **options):
    trace = TraceDat(kallsyms=KALLSYMS, **options)
    trace.add_option(Option.LAST_BOOT_INFO, f"boot_map:{last_boot_info}")
    trace.proc_modules = PROC_MODULES
    return trace, trace.add_instance("boot_map")


def get_ksym(tracedb, address):
    return tracedb.run_json("query", f"SELECT ksym('trace.dat', {address:#x}) AS name")[0]["name"]


@pytest.mark.parametrize("compression", ["none", "zstd"])
@pytest.mark.parametrize("address, expected", [(VFS_READ, "vfs_read"), (PREVIOUS_MODULE + 0x20, "ext4_read"),
                                               (UNLOADED_MODULE + 0x20, None), (MODULE + 0x20, None)])
def test_addresses_are_relocated(tracedb, compression, address, expected):
    trace, previous = create_trace(compression=compression)
    previous.add_event(1, FUNCTION(ip=address))
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT ip_symbol FROM ftrace__function") == expected
    assert get_ksym(tracedb, address) == expected


@pytest.mark.parametrize("last_boot_info, expected", [
    ("# Current\n", "ksys_read"), ("0\t[kernel]\n", None), ("text delta:\t-4096\ndata delta:\t-4096\n", "vfs_read"),
    ("text delta:\t0\ndata delta:\t0\n", "ksys_read")])
def test_formats_of_last_boot_info(tracedb, last_boot_info, expected):
    trace, previous = create_trace(last_boot_info)
    previous.add_event(1, FUNCTION(ip=VFS_READ))
    tracedb.import_recording(trace)
    assert tracedb.query_value("SELECT ip_symbol FROM ftrace__function") == expected
    assert get_ksym(tracedb, VFS_READ) == expected
    assert ("kernel-symbols" in tracedb.get_problem_counts()) == (expected is None)


def test_each_buffer_has_the_symbols_of_its_boot(tracedb):
    trace, previous = create_trace()
    for ts, instance in enumerate([previous, trace], 1):
        instance.add_event(ts, FUNCTION(ip=VFS_READ))
        instance.add_kernel_stack(ts, [VFS_READ, KSYS_READ])
        instance.add_graph_entry(10 + ts, KSYS_READ, 0)
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT ip_symbol FROM ftrace__function ORDER BY common_id") == ["vfs_read", "ksys_read"]
    assert tracedb.query_column("SELECT symbol FROM events JOIN stack_frames USING (stack_id) ORDER BY id, depth") == [
        "vfs_read", "ksys_read", "ksys_read", "tcp_sendmsg"]
    assert tracedb.query_column("SELECT symbol FROM calls ORDER BY id") == ["ksys_read", "tcp_sendmsg"]
    assert [get_ksym(tracedb, address) for address in (VFS_READ, PREVIOUS_MODULE + 0x20)] == [None, "ext4_read"]
    assert "mixed-clocks" in tracedb.get_problem_counts()


def test_text_and_constant_strings_are_relocated(tracedb):
    trace, previous = create_trace()
    trace.meta.printk_formats |= {TEXT + 0x8000: "called %pS", TEXT + 0x9000: "expected", TEXT + 0xa000: "unexpected"}
    event = Tracepoint("test", "pointers", "void * fn; const char * label", '"%pS %pS %s", REC->fn, REC->fn + 1, REC->label')
    previous.add_event(1, BPRINT(ip=VFS_READ, fmt=PREVIOUS_TEXT + 0x8000, buf=struct.pack("<Q", KSYS_READ)))
    previous.add_event(2, BPUTS(ip=VFS_READ, str=PREVIOUS_TEXT + 0x9000))
    previous.add_event(3, event(fn=VFS_READ, label=PREVIOUS_TEXT + 0x9000))
    tracedb.import_recording(trace)
    assert [row["text"] for row in tracedb.run_json("events")] == [
        "vfs_read: called ksys_read+0x10", "vfs_read: expected", "vfs_read+0x10 vfs_read+0x11 expected"]
    assert tracedb.query_value("SELECT label_text FROM pointers") == "expected"


def test_each_boot_has_its_own_threads(tracedb):
    trace, previous = create_trace(cmdlines={7: "current", 8: "current"})
    previous.add_event(1, FUNCTION(), tid=7)
    trace.add_event(2, FUNCTION(), tid=7)
    previous.add_event(3, SCHED_SWITCH(prev_pid=8, prev_comm="previous"), tid=8)
    trace.add_event(4, FUNCTION(), tid=8)
    tracedb.import_recording(trace)
    assert tracedb.query_column("SELECT comm FROM events ORDER BY id") == [None, "current", "previous", "current"]
