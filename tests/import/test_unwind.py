"""DWARF unwinding of programs that sample themselves and know their true stacks, and how stacks end."""
import re

import pytest

from binaries import PID, PROCESSORS, Binary, Recording, Snapshots, build_binary, cross_build_binary, query_stack_symbols, query_stack_column, run_tool, query_stacks
from harness import SYMBOLS
from writers import ARM64, X86_64, Branch, Context, Mode, Sample
from writers.perf_abi import BRANCH_CALL_STACK

STACK_ADDRESS = 0x7f000000
TABLES = "-fasynchronous-unwind-tables"
NO_TABLES = "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"


@pytest.mark.parametrize("flags", [[TABLES], [TABLES, "-O0", "-fno-omit-frame-pointer"], [*NO_TABLES, "-g"]],
                         ids=["tables", "frame-pointers", "debug-frame"])
@pytest.mark.parametrize("processor", PROCESSORS)
def test_true_stacks(tracedb, processor, flags):
    program = Snapshots(tracedb.dir, processor, *flags)
    tracedb.import_recording(program.record())
    assert program.truths[1] == ["capture", "plain", "large", "growing", "aligned", "main", "_start"]
    assert query_stack_symbols(tracedb) == program.truths
    assert query_stack_column(tracedb) == ["complete"] * 2


@pytest.mark.parametrize("flags", [[], ["-mthumb"]], ids=["arm", "thumb"])
def test_arm_exception_tables(tracedb, flags):
    program = Snapshots(tracedb.dir, "arm", "-funwind-tables", *flags)
    run_tool("llvm-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", "-R", ".debug_frame", program.binary.path)
    tracedb.import_recording(program.record())
    assert query_stack_symbols(tracedb) == program.truths


@pytest.mark.parametrize("mode", ["-marm", "-mthumb"])
def test_arm_exception_tables_are_not_used_in_prologues_and_epilogues(tracedb, mode):
    """One sample at each instruction. Every stack word is a return address into `decoy`, except the saved LR."""
    binary = cross_build_binary("arm", tracedb.dir / "frame", "arm_frame.S", mode)
    start, caller, decoy = (binary.get_address(name) & ~1 for name in ("framed", "_start", "decoy"))
    listing = run_tool("llvm-objdump", "--disassemble-symbols=framed", binary.path)
    addresses = [int(address, 16) for address in re.findall(r"^ +([0-9a-f]+):", listing, re.M)]
    frame_sizes = [0, 8, 16, *[528] * 6, 16, 8]
    assert addresses[0] == start
    machine, _, _, mask, pc = PROCESSORS["arm"]
    perf = Recording(machine, Sample.REGS_USER | Sample.STACK_USER, regs_mask=mask, stack_size=2048,
                     flags=["exclude_callchain_user"])
    binary.map_into(perf)
    for address, frame_size in zip(addresses, frame_sizes, strict=True):
        stack = [caller + 4 if 4 * index == frame_size - 4 else decoy + 4 for index in range(512)]
        registers = {13: 0x7f000000, 14: caller + 4, pc: address}
        perf.add_sample(perf.clock, perf.next_timestamp(), pid=PID, ip=address, regs=[registers.get(index, 0) for index in range(16)],
                    stack=machine.pack("I" * 512, *stack))
    tracedb.import_recording(perf)
    assert [stack[1:] for stack in query_stack_symbols(tracedb)] == [["_start"] if size in (0, 528) else [] for size in frame_sizes]


@pytest.mark.parametrize("processor", PROCESSORS)
def test_signal_frames(tracedb, processor):
    program = Snapshots(tracedb.dir, processor, TABLES, "-DSIGNALS")
    tracedb.import_recording(program.record())
    found = [["restorer" if name in ("restore", "restore_rt") else name for name in stack] for stack in query_stack_symbols(tracedb)]
    assert found == program.truths == [["capture", "plain", "handler", "restorer", "call_kernel", "signalled", "main", "_start"]] * 2


def record_x86_64_sample(binary, ip, stack, ax=0):
    mask = PROCESSORS["x86_64"][3]
    perf = Recording(X86_64, Sample.REGS_USER | Sample.STACK_USER, regs_mask=mask, stack_size=1024, flags=["exclude_callchain_user"])
    binary.map_into(perf)
    registers = {0: ax, 7: STACK_ADDRESS, 8: ip}
    perf.add_sample(perf.clock, perf.next_timestamp(), pid=PID, ip=ip, regs=[registers.get(bit, 0) for bit in range(24) if mask >> bit & 1],
                    stack=X86_64.pack("Q" * len(stack), *stack))
    return perf


@pytest.mark.parametrize("result, callers", [(0, []), (1234, ["main"])], ids=["child", "parent"])
def test_a_sample_within_the_clone_syscall(tracedb, result, callers):
    binary = cross_build_binary("x86_64", tracedb.dir / "roots", "roots.s", "-Wno-unused-command-line-argument")
    tracedb.import_recording(record_x86_64_sample(binary, binary.get_address("__clone", 7), [binary.get_address("main", 21), 0], result))
    assert (query_stack_symbols(tracedb), query_stack_column(tracedb)) == ([["__clone", *callers]], ["complete"])


def test_a_sample_within_rt_sigreturn(tracedb):
    """The stack holds a ucontext, whose words 20 and 21 are the interrupted sp and ip."""
    binary = Snapshots(tracedb.dir, "x86_64", TABLES).binary
    stack = [0] * 20 + [STACK_ADDRESS + 22 * 8, binary.get_address("main"), binary.get_address("_start", 7)]
    tracedb.import_recording(record_x86_64_sample(binary, binary.get_address("restore_rt", 9), stack))
    assert (query_stack_symbols(tracedb)[0][1:], query_stack_column(tracedb)) == (["main", "_start"], ["complete"])


def test_fdes_after_a_terminator(tracedb):
    """As in BOLT's output, .eh_frame_hdr follows .eh_frame. The first FDE, of _start, becomes the terminator."""
    program = Snapshots(tracedb.dir, "x86_64", TABLES)
    path = program.binary.path
    script = tracedb.write_file("order.ld", "SECTIONS { .eh_frame : { *(.eh_frame) } .eh_frame_hdr : { *(.eh_frame_hdr) } } INSERT AFTER .bss")
    run_tool("ld.lld", "--build-id=sha1", "--eh-frame-hdr", "-static", "-T", script, f"{path}.o", "-o", path)
    program.binary = Binary(path)
    program.capture_samples("x86_64")
    section_offset = int(re.search(r"\.eh_frame +\w+ +\w+ (\w+)", run_tool("readelf", "-SW", path))[1], 16)
    fde_offset = int(re.search(r"^(\w+) \w+ \w+ FDE", run_tool("readelf", "-wf", path), re.M)[1], 16)
    with path.open("r+b") as file:
        file.seek(section_offset + fde_offset)
        file.write(bytes(4))
    tracedb.import_recording(program.record())
    assert query_stack_symbols(tracedb) == program.truths


@pytest.mark.parametrize("order", [1, -1], ids=["root-seen-first", "root-seen-last"])
@pytest.mark.parametrize("processor", PROCESSORS)
def test_needed_bytes_are_enough(tracedb, processor, order):
    program = Snapshots(tracedb.dir, processor, TABLES, "-DDESCENT")
    tracedb.import_recording(program.record(2048, samples=program.samples[::order]))
    endings, needed = query_stack_column(tracedb)[::order], max(size or 0 for size in query_stack_column(tracedb, "needed_bytes"))
    assert (endings[0], endings[-1]) == ("complete", "snapshot-full")
    assert all(found == expected_stack[:len(found)] for found, expected_stack in zip(query_stack_symbols(tracedb)[::order], program.truths, strict=True))
    assert needed <= max(len(stack) for _, stack, _ in program.samples)

    tracedb.import_recording(program.record(needed), "--replace")
    assert query_stack_symbols(tracedb) == program.truths


@pytest.mark.parametrize("size, copied, ending, depth", [
    (1024, 1024, "snapshot-full", 3), (8192, 1024, "snapshot-short", 3), (8192, 0, "snapshot-short", 1)])
def test_truncated_by_the_snapshot(tracedb, size, copied, ending, depth):
    program = Snapshots(tracedb.dir, "x86_64", TABLES)
    tracedb.import_recording(program.record(size, samples=program.samples[1:], copied=copied))
    assert (query_stack_symbols(tracedb), query_stack_column(tracedb)) == ([program.truths[1][:depth]], [ending])


def test_without_unwind_tables(tracedb):
    program = Snapshots(tracedb.dir, "x86_64", *NO_TABLES)
    tracedb.import_recording(program.record())
    assert (query_stack_symbols(tracedb), query_stack_column(tracedb)) == ([["capture", "plain"]] * 2, ["no-unwind-info"] * 2)


@pytest.mark.parametrize("processor", ["x86_64", "i386", "arm64"])
def test_without_unwind_tables_but_with_frame_pointers(tracedb, processor):
    program = Snapshots(tracedb.dir, processor, *NO_TABLES, "-fno-omit-frame-pointer")
    tracedb.import_recording(program.record())
    assert query_stack_symbols(tracedb) == program.truths


def test_without_the_binary(tracedb):
    program = Snapshots(tracedb.dir, "x86_64", TABLES)
    program.binary.path.unlink()
    tracedb.import_recording(program.record())
    assert (query_stack_symbols(tracedb), query_stack_column(tracedb)) == ([[None]] * 2, ["missing-binary"] * 2)


def test_through_generated_code(tracedb):
    """A frame of generated code has no CFI, and is passed by its frame pointer."""
    program = Snapshots(tracedb.dir, "x86_64", TABLES, "-fno-omit-frame-pointer")
    regs, stack, expected_stack = program.samples[1]
    # As if capture() were generated code that has pushed the frame pointer.
    generated = [*regs[:6], regs[7] - 8, regs[7] - 8, 0x7000010, *regs[9:]], X86_64.pack_u64s(regs[6]) + stack, expected_stack
    perf = program.recording()
    perf.add_mmap(0, PID, 0x7000000, 4096, "//anon")
    tracedb.import_recording(program.add(perf, [generated]))
    assert query_stack_symbols(tracedb) == [[None, *expected_stack[1:]]]


def test_kernel_and_user_halves_are_one_stack(tracedb):
    tracedb.import_recording("deep-32k.perf.data", *SYMBOLS)
    contexts = [stack for stack in query_stacks(tracedb, "context") if "kernel" in stack]
    assert len(contexts) > 500
    assert all(stack == sorted(stack) for stack in contexts)
    assert sum(stack[-1] == "user" for stack in contexts) > 500


def count_endings(tracedb, function):
    return dict(tracedb.query_rows("SELECT ending, count(*) FROM samples JOIN stacks ON stacks.id = stack_id WHERE stack_id IN "
                            "(SELECT stack_id FROM stack_frames WHERE symbol = ?) GROUP BY 1", function))


def test_real_recordings_end_as_their_workloads_imply(tracedb, corpus):
    def load(directory, name):
        tracedb.db.unlink(missing_ok=True)
        tracedb.import_recording(corpus / directory / f"{name}.perf.data", "--symfs", corpus / directory / "symfs")

    load("x86_64-6.1-extra", "deep-32k")
    assert count_endings(tracedb, "descend") == {"complete": 924}
    load("x86_64-6.1-extra", "deep-8k")
    assert count_endings(tracedb, "descend")["snapshot-full"] > 450
    load("x86_64-6.1", "locks-dwarf-32k")
    assert count_endings(tracedb, "handle_large_request") == {"snapshot-short": 37}
    for directory in "x86_64-6.1", "arm64-6.1", "s390x-6.1":
        load(directory, "locks-dwarf")
        assert count_endings(tracedb, "handle_small_request").keys() == {"complete"}


class TestFramePointers:
    @pytest.fixture
    def shop(self, tracedb):
        return build_binary(tracedb.dir / "shop", "shop.cc")

    def import_recording(self, tracedb, shop, *chain, **attr):
        perf = Recording(**attr)
        shop.map_into(perf)
        perf.add_user_sample(*chain)
        tracedb.import_recording(perf)
        return query_stack_symbols(tracedb)[0], query_stack_column(tracedb)[0], query_stack_column(tracedb, "trusted")[0]

    def test_what_follows_main_does_not_matter(self, tracedb, shop):
        found = self.import_recording(tracedb, shop, shop.get_address("local_step"), shop.get_address("main", 5), 0x1234)
        assert found == (["local_step", "main", None], "complete", 2)

    def test_frames_after_a_invalid_address_are_kept_but_not_trusted(self, tracedb, shop):
        found = self.import_recording(tracedb, shop, shop.get_address("local_step"), 0x1234, shop.get_address("main", 5))
        assert found == (["local_step", None, "main"], "no-frame-pointer", 1)

    def test_a_function_pointer_is_no_return_address(self, tracedb):
        program = Snapshots(tracedb.dir, "x86_64", TABLES).binary
        found = self.import_recording(tracedb, program, program.get_address("capture"), program.get_address("restore_rt", 7), machine=X86_64)
        assert found[1:] == ("no-frame-pointer", 1)

    @pytest.fixture
    def roots(self, tracedb):
        return cross_build_binary("x86_64", tracedb.dir / "roots", "roots.s", "-Wno-unused-command-line-argument")

    def test_a_function_pointer_beyond_main_is_no_caller(self, tracedb, roots):
        found = self.import_recording(tracedb, roots, roots.get_address("work"), roots.get_address("main", 21), roots.get_address("work", 16), machine=X86_64)
        assert found == (["work", "main", "work"], "complete", 2)

    def test_a_coroutine_returns_to_the_start_of_a_function(self, tracedb, roots):
        found = self.import_recording(tracedb, roots, roots.get_address("work"), roots.get_address("__start_context"), machine=X86_64)
        assert found == (["work", "__start_context"], "complete", 2)

    def test_the_scheduler_of_go(self, tracedb, roots):
        assert self.import_recording(tracedb, roots, roots.get_address("work"), roots.get_address("runtime.mcall", 5), machine=X86_64)[1] == "complete"

    @pytest.mark.parametrize("next_symbol, ending", [("start_c11", "complete"), ("other", "no-frame-pointer")])
    def test_the_thread_entry_of_musl(self, tracedb, roots, next_symbol, ending):
        run_tool("llvm-objcopy", f"--redefine-sym=start_c11={next_symbol}", roots.path)
        assert self.import_recording(tracedb, roots, roots.get_address("work"), roots.get_address("start", 5), machine=X86_64)[1] == ending

    def test_a_stripped_goroutine(self, tracedb, roots):
        run_tool("llvm-objcopy", "--strip-all", roots.path)
        found = self.import_recording(tracedb, roots, roots.get_address("work"), roots.get_address("runtime.goexit.abi0", 1), machine=X86_64)
        assert found == ([None, None], "complete", 2)

    def test_a_return_address_belongs_to_the_call_before_it(self, tracedb, shop):
        end = shop.get_address("exported_step", len(shop.functions["exported_step"]))
        assert self.import_recording(tracedb, shop, shop.get_address("local_step"), end)[0] == ["local_step", "exported_step"]
        assert query_stacks(tracedb, "ip")[0][1] == end - shop.bias

    def test_the_limit_on_depth(self, tracedb, shop):
        assert self.import_recording(tracedb, shop, shop.get_address("local_step"), max_stack=1)[1] == "max-depth"

    def test_a_missing_binary_may_hide_main(self, tracedb, shop):
        shop.path.unlink()
        assert self.import_recording(tracedb, shop, shop.get_address("local_step"), shop.get_address("main", 5))[1] == "missing-binary"

    def test_a_kernel_thread_is_complete(self, tracedb):
        perf, text = Recording(X86_64), X86_64.kernel_text
        perf.add_kernel_map(size=0x300)
        for chain in [text + 0x110, text + 0x210], [text + 0x110]:
            perf.add_sample(perf.clock, perf.next_timestamp(), mode=Mode.KERNEL, ip=chain[0], callchain=[Context.KERNEL, *chain])
        symbols = "".join(f"{text + 0x100 * i:x} T {name}\n" for i, name in enumerate(["_text", "work", "ret_from_fork", "_etext"]))
        tracedb.import_recording(perf, "--kallsyms", tracedb.write_file("kallsyms", symbols))
        assert query_stack_column(tracedb) == ["complete", "unknown"]

    def test_the_link_register_gives_the_caller_of_an_arm64_leaf(self, tracedb):
        program = cross_build_binary("arm64", tracedb.dir / "snapshots", "snapshots.c", TABLES, "-fno-omit-frame-pointer")
        perf = Recording(ARM64, Sample.REGS_USER, regs_mask=1 << 30)
        program.map_into(perf)
        perf.add_user_sample(program.get_address("capture", 4), program.get_address("main", 8), regs=[program.get_address("plain", 8)])
        perf.add_user_sample(program.get_address("capture", 4), program.get_address("main", 8), regs=[program.get_address("large", 8)])
        perf.add_user_sample(program.get_address("plain", 24), program.get_address("main", 8), regs=[program.get_address("large", 8)])
        tracedb.import_recording(perf)
        assert query_stack_symbols(tracedb) == [["capture", "plain", "main"], ["capture", "large", "main"], ["plain", "main"]]


def test_last_branch_records(tracedb):
    shop = build_binary(tracedb.dir / "shop", "shop.cc")
    perf = Recording(extra=Sample.BRANCH_STACK, branch_type=BRANCH_CALL_STACK)
    shop.map_into(perf)
    inner = Branch(shop.get_address("exported_step"), shop.get_address("local_step"))
    for branches in [inner, Branch(shop.get_address("main"), shop.get_address("exported_step"))], [inner] * 32:
        perf.add_user_sample(shop.get_address("local_step", 1), 0x1234, branches=branches)
    tracedb.import_recording(perf)
    assert query_stack_symbols(tracedb) == [["local_step", "exported_step", "main"], ["local_step", *["exported_step"] * 32]]
    assert query_stack_column(tracedb) == ["complete", "max-depth"]
