"""Builds the programs in programs/, and records them as if they had run under perf."""
import platform
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from writers import ARM, ARM64, S390X, X86_64, Context, Machine, PerfData, Sample

PROGRAMS = Path(__file__).parent / "programs"
HOST = Machine(platform.machine(), False, 8, 0xffffffff81000000)
PAGE = 4096
PID = 77
CODE = 0x7000000

# For each processor: the recording's machine, clang's target, qemu's name, the mask of registers and perf's number of the pc.
PROCESSORS = {
    "x86_64": (X86_64, "x86_64-linux-gnu", "x86_64", 0xff0fff, 8),
    "i386": (Machine("i686", False, 4, 0xc1000000), "i386-linux-gnu", "i386", 0xffff, 8),
    "i386-on-x86_64": (Machine("x86_64", False, 4, 0), "i386-linux-gnu", "i386", 0xff0fff, 8),
    "arm64": (ARM64, "aarch64-linux-gnu", "aarch64", (1 << 33) - 1, 32),
    "arm": (ARM, "armv7-linux-gnueabihf", "arm", 0xffff, 15),
    "s390x": (S390X, "s390x-linux-gnu", "s390x", (1 << 34) - 1, 33),
}


def require_tools(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def run_tool(*command, **options):
    require_tools(command[0])
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Binary:
    """An ELF file's build id, segments and functions, read with readelf before a test modifies or removes it."""

    def __init__(self, path):
        self.path = path
        headers = run_tool("readelf", "-lnW", path, stderr=subprocess.DEVNULL)
        found = re.search(r"Build ID: (\w+)", headers)
        self.build_id = bytes.fromhex(found[1]) if found else None
        self.bias = 0x55550000 if "file type is DYN" in headers else 0
        self.segments = [(int(offset, 16), int(address, 16), int(size, 16), "E" in flags) for offset, address, size, flags
                         in re.findall(r"LOAD +(\S+) +(\S+) +\S+ +(\S+) +\S+ (...)", headers)]
        self.functions = {name: range(int(start, 16), int(start, 16) + int(size, 0)) for start, size, name
                          in re.findall(r": (\w+) +(\w+) FUNC +\w+ +\w+ +\d+ (\S+)", run_tool("readelf", "-sW", path))}

    def map_into(self, perf, ts=0, pid=PID, path=None, with_id=True, inode=0):
        """Adds an MMAP2 record for each PT_LOAD segment, page-aligned as the kernel maps it."""
        for offset, address, size, executable in self.segments:
            page_offset = address % PAGE
            perf.add_mmap(ts, pid, self.bias + address - page_offset, size + page_offset + -(size + page_offset) % PAGE, str(path or self.path),
                      offset - page_offset, executable, self.build_id if with_id else None, inode=inode)

    def get_address(self, name, offset=0):
        """A run-time address in a function."""
        return self.bias + self.functions[name].start + offset


def build_binary(output, source, *flags, compiler="g++"):
    require_tools(*(f"ld.{flag[9:]}" for flag in flags if flag.startswith("-fuse-ld=")))
    output.parent.mkdir(parents=True, exist_ok=True)
    run_tool(compiler, "-O2", "-Wl,--build-id=sha1", PROGRAMS / source, "-o", output, *flags)
    return Binary(output)


def cross_build_binary(processor, output, source, *flags, link=("-static",)):
    """Builds without libc, so that clang needs no sysroot for `processor`."""
    linker = "s390x-linux-gnu-ld" if processor == "s390x" else "ld.lld"
    require_tools(linker)
    run_tool("clang", f"--target={PROCESSORS[processor][1]}", "-O2", "-ffreestanding", "-fno-pic", "-fno-stack-protector",
        "-fomit-frame-pointer", "-c", PROGRAMS / source, "-o", f"{output}.o", *flags)
    run_tool(linker, "--build-id=sha1", "--eh-frame-hdr", *link, f"{output}.o", "-o", output)
    return Binary(output)


class Recording(PerfData):
    """perf record -g"""

    def __init__(self, machine=HOST, extra=0, **attr):
        super().__init__(machine=machine)
        self.clock = self.add_event("cpu-clock", Sample.CALLCHAIN | extra, **attr)
        self.now = 1000

    def next_timestamp(self):
        self.now += 1000
        return self.now

    def add_user_sample(self, *chain, pid=PID, **values):
        self.add_sample(self.clock, self.next_timestamp(), pid=pid, ip=chain[0], callchain=[Context.USER, *chain], **values)


class Snapshots:
    """A run of programs/snapshots.c. `samples` holds the registers, the stack and the true names, leaf first."""

    def __init__(self, directory, processor, *flags):
        self.machine, _, _, self.mask, self.pc = PROCESSORS[processor]
        self.binary = cross_build_binary(processor, directory / "snapshots", "snapshots.c", *flags)
        self.capture_samples(processor)

    def capture_samples(self, processor):
        emulator = [] if processor == platform.machine() else [f"qemu-{PROCESSORS[processor][2]}"]
        require_tools(*emulator)
        output = subprocess.run([*emulator, self.binary.path], check=True, stdout=subprocess.PIPE,
                                env={"PATH": "/usr/bin", "ROOM_ABOVE_MAIN": "x" * 1000}).stdout
        layout = struct.Struct(f"{'<>'[self.machine.big_endian]}35{'IQ'[self.machine.word // 8]}1024s")
        self.samples = []
        while output:
            *regs, size, expected_stack = layout.unpack_from(output)
            names = ["capture", *expected_stack.split(b"\0")[0].decode().split()[::-1], "_start"]
            self.samples.append((regs, output[layout.size:layout.size + size], names))
            output = output[layout.size + size:]
        self.truths = [names for _, _, names in self.samples]

    def recording(self, size=32768):
        perf = Recording(self.machine, Sample.REGS_USER | Sample.STACK_USER, regs_mask=self.mask, stack_size=size,
                         flags=["exclude_callchain_user"])
        self.binary.map_into(perf)
        return perf

    def add(self, perf, samples=None, copied=None, **sample_id):
        for regs, stack, _ in self.samples if samples is None else samples:
            perf.add_sample(perf.clock, perf.next_timestamp(), **{"pid": PID} | sample_id, ip=regs[self.pc],
                        regs=[value for bit, value in enumerate(regs) if self.mask >> bit & 1],
                        stack=stack[:copied if copied is not None else perf.clock.stack_size])
        return perf

    def record(self, size=32768, **options):
        return self.add(self.recording(size), **options)


def build_jitdump(machine):
    """Code that is loaded at CODE, replaced and moved."""
    def record(type, ts, body):
        return machine.pack("IIQ", type, 16 + len(body), ts) + body

    def load(ts, address, name):
        return record(0, ts, machine.pack("IIQQQQ", PID, PID, address, address, 16, ts) + name + b"\0" + bytes(16))

    return (machine.pack("IIIIIIQQ", 0x4A695444, 1, 40, 62, 0, PID, 1, 0) + load(100, CODE, b"first") +
            load(200, CODE + 0x100, b"steady") + record(4, 300, bytes(24)) + load(3500, CODE, b"second") +
            record(1, 3600, machine.pack("IIQQQQQ", PID, PID, CODE + 0x200, CODE + 0x100, CODE + 0x200, 16, 200)))


def query_stacks(tracedb, columns="symbol", where="1"):
    """For each sample, its frames, leaf first."""
    frames = {}
    for stack, *row in tracedb.query_rows(f"SELECT stack_id, {columns} FROM stack_frames WHERE {where} ORDER BY stack_id, depth"):
        frames.setdefault(stack, []).append(row[0] if len(row) == 1 else tuple(row))
    return [frames.get(stack, []) for stack in tracedb.query_column("SELECT stack_id FROM samples ORDER BY id")]


def query_stack_symbols(tracedb):
    return query_stacks(tracedb, where="NOT inlined")


def query_leaf_symbols(tracedb):
    return tracedb.query_column("SELECT symbol FROM samples ORDER BY id")


def query_stack_column(tracedb, column="ending"):
    return tracedb.query_column(f"SELECT {column} FROM samples s JOIN _stacks t ON t.id = stack_id ORDER BY s.id")
