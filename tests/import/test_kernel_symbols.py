"""Kernel symbols: their sources, and the addresses that must remain unresolved."""
import random
import subprocess

import pytest

from harness import TESTDATA, to_signed
from writers import ARM, S390X, X86_64, Mode, PerfData, TraceDat
from writers.events import FUNCTION, USER_STACK

TEXT, MODULE, BPF = 0xffffffff81000000, 0xffffffffc0000000, 0xffffffffc0800000
KERNEL = [(0, "T", "_text"), (0, "T", "_stext"), (0x100, "T", "alpha"), (0x200, "t", "beta"), (0x1000, "T", "_etext")]
EXT4 = f"{MODULE:x} t ext4_read\t[ext4]\n{MODULE + 0x100:x} t ext4_write\t[ext4]\n"


def format_kallsyms(symbols=KERNEL, base=TEXT):
    return "".join(f"{base + offset:016x} {type} {name}\n" for offset, type, name in symbols)


def import_ftrace_symbols(tracedb, text, *addresses, machine=X86_64):
    """The values of a field's _symbol column. Asserts that ksym() returns the same."""
    trace = TraceDat(machine=machine, kallsyms=text)
    for ts, address in enumerate(addresses, 1):
        trace.add_event(ts, FUNCTION(ip=address))
    tracedb.import_recording(trace, "--replace")
    rows = tracedb.run_json("query", "SELECT ip_symbol, ksym(common_trace, ip) AS late FROM ftrace__function ORDER BY common_id")
    assert [row["late"] for row in rows] == [row["ip_symbol"] for row in rows]
    return [row["ip_symbol"] for row in rows]


def build_samples(*addresses, machine=X86_64, **kernel_map):
    perf = PerfData(machine=machine)
    event = perf.add_event()
    perf.add_kernel_map(**{"size": 0x1000} | kernel_map)
    perf.add_module_map(MODULE, 0x1000, "/lib/modules/6.1.0-test/kernel/fs/ext4/ext4.ko")
    for ts, address in enumerate(addresses, 1):
        perf.add_sample(event, 10 * ts, mode=Mode.KERNEL, ip=address)
    return perf


def import_perf_symbols(tracedb, perf, text=None, *options):
    tracedb.import_recording(perf, "--replace", *options, *(("--kallsyms", tracedb.write_file("kallsyms", text)) if text else ()))
    return tracedb.query_column("SELECT symbol FROM samples ORDER BY id")


def test_a_symbol_reaches_to_the_next(tracedb):
    assert import_ftrace_symbols(tracedb, format_kallsyms(), TEXT - 1, TEXT + 0x100, TEXT + 0x1ff, TEXT + 0x200) == [None, "alpha", "alpha", "beta"]


@pytest.mark.parametrize("type", "Aa")
def test_an_absolute_symbol_neither_names_nor_bounds(tracedb, type):
    text = format_kallsyms([*KERNEL, (0x180, type, "constant")])
    assert import_ftrace_symbols(tracedb, text, TEXT + 0x180, TEXT + 0x190) == ["alpha", "alpha"]


def test_an_absolute_symbol_may_be_the_reference(tracedb):
    text = format_kallsyms([(0, "A", "_text"), *KERNEL[2:]], TEXT + 0x600000)
    assert import_perf_symbols(tracedb, build_samples(TEXT + 0x110), text) == ["alpha"]


@pytest.mark.parametrize("type", "DdA")
def test_per_cpu_offsets_name_nothing(tracedb, type):
    text = format_kallsyms([(0, type, "__per_cpu_start"), (0x4000, type, "runqueues"), (0x14000, type, "__per_cpu_end")], 0) + format_kallsyms()
    assert import_ftrace_symbols(tracedb, text, 0, 0x4008, 0x14000, 0x420000, 0x7fff00000000) == [None] * 5


def test_an_address_far_past_a_symbol_has_no_name(tracedb):
    assert import_ftrace_symbols(tracedb, format_kallsyms() + EXT4, TEXT + 0x20000000, MODULE + 0x10, MODULE + 0x110, MODULE + 0x4000000) == [
        None, "ext4_read", "ext4_write", None]


def test_context_distinguishes_user_from_kernel_where_their_addresses_overlap(tracedb):
    text, address = format_kallsyms(base=S390X.kernel_text), S390X.kernel_text + 0x110
    perf = build_samples(address, machine=S390X)
    for ts, mode in enumerate((Mode.USER, Mode.GUEST_KERNEL, Mode.HYPERVISOR), 100):
        perf.add_sample(perf.events[0], ts, mode=mode, ip=address)
    assert import_perf_symbols(tracedb, perf, text) == ["alpha", None, None, None]
    trace = TraceDat(machine=S390X, kallsyms=text)
    trace.add_event(1, FUNCTION())
    trace.add_event(2, USER_STACK(tgid=1, caller=[address]))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT context, symbol FROM stack_frames") == [("user", None)]


def test_arms_mapping_symbols_are_not_names(tracedb):
    text = format_kallsyms([*KERNEL, (0x100, "t", "$a"), (0x140, "t", "$d"), (0x180, "t", "$x.12")], ARM.kernel_text)
    assert import_ftrace_symbols(tracedb, text, *(ARM.kernel_text + offset for offset in (0x100, 0x150, 0x190)), machine=ARM) == ["alpha"] * 3


def test_the_choice_among_aliases_ignores_their_order(tracedb):
    symbols = [*KERNEL, (0x100, "T", "alphb"), (0x100, "t", "__alpha"), (0x100, "W", "weak")]
    names = {import_ftrace_symbols(tracedb, format_kallsyms(random.Random(seed).sample(symbols, len(symbols))), TEXT + 0x110)[0] for seed in range(6)}
    assert len(names) == 1 and names < {"alpha", "alphb", "__alpha", "weak"}


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\n\n  \n"), lambda text: "\ufeff" + text,
    lambda text: "".join(reversed(text.splitlines(True))), lambda text: text.rstrip("\n"),
    lambda text: text.replace("\t", "   "), lambda text: "$ sudo cat /proc/kallsyms\n" + text],
    ids=["crlf", "blank", "bom", "unsorted", "unended", "spaces", "prompt"])
def test_how_a_kallsyms_was_saved_changes_nothing(tracedb, change):
    assert import_perf_symbols(tracedb, build_samples(TEXT + 0x110, MODULE + 0x110), change(format_kallsyms() + EXT4)) == ["alpha", "ext4_write"]
    assert tracedb.query_value("SELECT count(*) FROM kallsyms") == len(KERNEL) + 2


def test_the_view_lists_what_was_saved(tracedb):
    import_ftrace_symbols(tracedb, "0000000000000000 A fixed_percpu_data\n" + format_kallsyms([(0x100, "T", 'a"\\b')]) + EXT4, TEXT)
    assert sorted(tracedb.query_rows("SELECT trace, address, type, name, module FROM kallsyms")) == [
        ("trace.dat", to_signed(TEXT + 0x100), "T", 'a"\\b', None), ("trace.dat", to_signed(MODULE), "t", "ext4_read", "ext4"),
        ("trace.dat", to_signed(MODULE + 0x100), "t", "ext4_write", "ext4"), ("trace.dat", 0, "A", "fixed_percpu_data", None)]


@pytest.mark.parametrize("symbol", ["_text", "_stext"])
@pytest.mark.parametrize("shift", [0x600000, -0x200000])
def test_another_boot_is_shifted_and_its_modules_are_not_trusted(tracedb, symbol, shift):
    perf = build_samples(TEXT + 0x110, MODULE + 0x110, symbol=symbol)
    assert import_perf_symbols(tracedb, perf, format_kallsyms(base=TEXT + shift) + EXT4) == ["alpha", None]
    assert tracedb.run_json("query", f"SELECT ksym('perf.data', {TEXT + 0x210:#x}) AS name") == [{"name": "beta"}]


def test_a_table_of_zeros_names_nothing_and_reports_the_cause(tracedb):
    zeros = format_kallsyms([(0, type, name) for _, type, name in KERNEL], 0)
    assert import_ftrace_symbols(tracedb, zeros, 0, TEXT + 0x110) == [None, None]
    assert import_perf_symbols(tracedb, build_samples(TEXT + 0x110), zeros) == [None]
    assert tracedb.query_value("SELECT count(DISTINCT trace) FROM problems WHERE detail LIKE '%kptr_restrict%'") == 2


def test_another_kernels_table_names_nothing_and_warns(tracedb):
    other = format_kallsyms([*KERNEL[:-1], (0x345000, "T", "_etext")])
    result = tracedb.import_recording("locks-fp.perf.data", "--kallsyms", tracedb.write_file("other", other))
    assert tracedb.query_column("SELECT DISTINCT symbol FROM stack_frames WHERE context = 'kernel'") == [None]
    assert "another kernel" in result.err


def test_the_running_kernel_is_not_used_for_a_foreign_recording(tracedb):
    assert "--kallsyms" in tracedb.import_recording("locks-fp.perf.data").err
    assert tracedb.query_column("SELECT DISTINCT symbol FROM stack_frames WHERE context = 'kernel'") == [None]


@pytest.mark.parametrize("order", [1, -1])
def test_a_trace_dat_of_the_same_boot_provides_its_symbols(tracedb, order):
    tracedb.run("import", *[TESTDATA / "twopage.perf.data", TESTDATA / "twopage.trace.dat"][::order])
    assert tracedb.query_column("SELECT symbol FROM samples WHERE context = 'kernel' ORDER BY id") == [
        "copy_user_generic_string", "__put_user_nocheck_8"]


def test_perfs_build_id_cache(tracedb):
    perf = build_samples(TEXT + 0x110)
    perf.build_id("[kernel.kallsyms]", bytes(range(20)), Mode.KERNEL)
    cache = tracedb.home / ".debug/[kernel.kallsyms]"
    tracedb.write_file(str(cache / bytes(20).hex() / "kallsyms"), format_kallsyms())
    assert import_perf_symbols(tracedb, perf) == [None]
    tracedb.write_file(str(cache / bytes(range(20)).hex() / "kallsyms"), format_kallsyms())
    assert import_perf_symbols(tracedb, perf) == ["alpha"]


@pytest.mark.parametrize("recorded_id, name", [(b"\x11" * 20, "alpha"), (b"\x22" * 20, None)])
def test_a_vmlinux_is_used_if_its_build_id_agrees(tracedb, recorded_id, name):
    source = ".text\n.globl _text, _etext\n_text: .skip 0x100\n.type alpha, %function\nalpha: .skip 0xf00\n.size alpha, 0xf00\n_etext:\n"
    subprocess.run(["gcc", "-nostdlib", "-static", f"-Wl,-Ttext={TEXT:#x},-e,_text,--build-id=0x{'11' * 20}", "-o", "vmlinux",
                    tracedb.write_file("kernel.s", source)], cwd=tracedb.dir, check=True)
    perf = build_samples(TEXT + 0x400110, start=TEXT + 0x400000)
    perf.build_id("[kernel.kallsyms]", recorded_id, Mode.KERNEL)
    assert import_perf_symbols(tracedb, perf, None, "--vmlinux", "vmlinux") == [name]


def test_a_bpf_program_has_its_name_while_it_is_loaded(tracedb):
    perf = build_samples(BPF + 8, BPF + 8, BPF + 0x40, BPF + 8, BPF + 8)
    perf.add_ksymbol(15, BPF, 0x40, "bpf_prog_first")
    perf.add_ksymbol(35, BPF, 0x40, "bpf_prog_first", removed=True)
    perf.add_ksymbol(45, BPF, 0x40, "bpf_prog_second")
    assert import_perf_symbols(tracedb, perf, format_kallsyms()) == [None, "bpf_prog_first", None, None, "bpf_prog_second"]


@pytest.mark.parametrize("option", ["--kallsyms", "--vmlinux", "--formats"])
def test_a_missing_file_is_an_error(tracedb, option):
    assert "nowhere" in tracedb.import_recording(build_samples(TEXT), option, "nowhere", status=1).err
