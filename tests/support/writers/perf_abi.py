"""perf's attributes and samples, as include/uapi/linux/perf_event.h defines them."""
from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Callable, NamedTuple, Sequence

from .machine import Machine, pad_bytes

Sample = enum.IntFlag(
    "Sample", "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT "
    "DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT")
Read = enum.IntFlag("Read", "TIME_ENABLED TIME_RUNNING ID GROUP LOST")
Mode = enum.IntEnum("Mode", "UNKNOWN KERNEL USER HYPERVISOR GUEST_KERNEL GUEST_USER", start=0)

ATTR_FLAGS = ("disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq "
              "inherit_stat enable_on_exec task watermark precise_ip_low precise_ip_high mmap_data sample_id_all "
              "exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
              "context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id").split()
BRANCH_ANY, BRANCH_CALL_STACK, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 3, 1 << 11, 1 << 17, 1 << 19
REGS_ABI_SIMD = 1 << 2


class Context(enum.IntEnum):
    """The markers in a callchain."""
    HYPERVISOR = -32
    KERNEL = -128
    USER = -512
    USER_DEFERRED = -640
    GUEST = -2048
    GUEST_KERNEL = -2176
    GUEST_USER = -2560


class Record(enum.IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    THROTTLE = 5
    UNTHROTTLE = 6
    FORK = 7
    READ = 8
    SAMPLE = 9
    MMAP2 = 10
    LOST_SAMPLES = 13
    SWITCH = 14
    SWITCH_CPU_WIDE = 15
    NAMESPACES = 16
    KSYMBOL = 17
    BPF_EVENT = 18
    CGROUP = 19
    TEXT_POKE = 20
    CALLCHAIN_DEFERRED = 22
    HEADER_ATTR = 64
    HEADER_TRACING_DATA = 66
    HEADER_BUILD_ID = 67
    FINISHED_ROUND = 68
    AUXTRACE = 71
    THREAD_MAP = 73
    STAT = 76
    HEADER_FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83
    SCHEDSTAT_CPU = 85


class Branch(NamedTuple):
    source: int
    target: int
    mispredicted: bool = False
    cycles: int = 0


@dataclass
class Values:
    """The field values of a sample. Only the parts in its event's sample type are written."""
    ts: int
    pid: int = 1
    tid: int | None = None  # the pid, if left out
    cpu: int = 0
    ip: int = 0x1000
    address: int = 0
    period: int = 1
    counts: Sequence[int] = (0,)  # the running total of each member of the group
    lost_count: int = 0  # of the group's leader
    callchain: Sequence[int] = ()
    raw: bytes = b""
    branches: Sequence[Branch] = ()
    regs: Sequence[int] = ()  # one for each bit of the mask, or none for a kernel thread
    stack: bytes = b""
    weight: int | tuple[int, int, int] = 0
    data_source: int = 0
    transaction: int = 0
    intr_regs: Sequence[int] = ()
    simd_shape: tuple[int, int, int, int] | None = None  # count and words of the vector, then the predicate registers
    physical_address: int = 0
    cgroup: int = 0
    data_page_size: int = 0
    code_page_size: int = 0
    aux: bytes = b""


@dataclass
class Event:
    """A perf_event_attr, with the name and id that go with it."""
    machine: Machine
    name: str
    id: int
    type: int
    config: int
    sample_type: int
    period: int = 1  # or the frequency, with the flag `freq`
    flags: Sequence[str] = ()
    sample_id_all: bool = True
    read_format: int = 0
    members: list[Event] = field(default_factory=list)  # of the group that it leads, without itself
    branch_type: int = 0
    regs_mask: int = 0
    stack_size: int = 0
    intr_regs_mask: int = 0
    max_stack: int = 0
    clockid: int = 0

    def attr(self, size: int) -> bytes:
        machine = self.machine
        flags = {*self.flags, *["sample_id_all"] * self.sample_id_all}
        assert flags <= set(ATTR_FLAGS)
        data = machine.pack("IIQQQQ", self.type, size, self.config, self.period, self.sample_type, self.read_format)
        data += machine.pack_bit_fields(8, *((name in flags, 1) for name in ATTR_FLAGS)) + bytes(24)
        data += machine.pack("QQIIQIH", self.branch_type, self.regs_mask, self.stack_size, self.clockid,
                             self.intr_regs_mask, 0, self.max_stack)
        return data.ljust(size, b"\0")[:size]

    def encode_trailer(self, values: Values) -> bytes:
        return self._encode_fields(TRAILER_FIELDS, values) if self.sample_id_all else b""

    def encode_sample(self, values: Values) -> bytes:
        return self._encode_fields(SAMPLE_FIELDS, values)

    def _encode_fields(self, fields: dict[int, FieldEncoder], values: Values) -> bytes:
        sample_type = int(self.sample_type)  # IntFlag's operators are slow
        return b"".join([encode(self, values) for bit, encode in fields.items() if sample_type & bit])

    def encode_read(self, counts: Sequence[int], lost_count: int) -> bytes:
        def select_words(*words: tuple[int, int]) -> list[int]:
            return [word for bit, word in words if self.read_format & bit]

        times = select_words((Read.TIME_ENABLED, 1000), (Read.TIME_RUNNING, 1000))
        members = [[count, *select_words((Read.ID, each.id), (Read.LOST, lost_count * (each is self)))]
                   for count, each in zip(counts, [self, *self.members])]
        if self.read_format & Read.GROUP:
            return self.machine.pack_u64s(len(members), *times, *(word for member in members for word in member))
        return self.machine.pack_u64s(members[0][0], *times, *members[0][1:])

    def encode_branches(self, branches: Sequence[Branch]) -> bytes:
        machine = self.machine
        data = machine.pack_u64s(len(branches), *[0] * bool(self.branch_type & BRANCH_HW_INDEX))
        for each in branches:
            flags = (each.mispredicted, 1), (not each.mispredicted, 1), (0, 2), (each.cycles, 16)
            data += machine.pack_u64s(each.source, each.target) + machine.pack_bit_fields(8, *flags)
        return data + bytes(8 * len(branches) * bool(self.branch_type & BRANCH_COUNTERS))

    def encode_regs(self, regs: Sequence[int], simd_shape: tuple[int, int, int, int] | None) -> bytes:
        abi = self.machine.word // 4 if regs else 0
        if not simd_shape:
            return self.machine.pack_u64s(abi, *regs)
        word_count = simd_shape[0] * simd_shape[1] + simd_shape[2] * simd_shape[3]
        return self.machine.pack_u64s(abi | REGS_ABI_SIMD, *regs, *simd_shape, *[0xaaaa] * word_count)

    def encode_stack(self, stack: bytes) -> bytes:
        return self.machine.encode_sized("Q", stack.ljust(self.stack_size, b"\0")) + self.machine.pack_u64s(len(stack))

    def encode_weight(self, weight: int | tuple[int, int, int], is_struct: bool) -> bytes:
        var1, var2, var3 = (weight, 0, 0) if isinstance(weight, int) else weight
        return self.machine.pack_u64s(var1 | var2 << 32 | var3 << 48 if is_struct else var1)


FieldEncoder = Callable[[Event, Values], bytes]

# The encoder of each sample_type bit, in the order of perf_output_sample().
SAMPLE_FIELDS: dict[int, FieldEncoder] = {int(bit): encode for bit, encode in {
    Sample.IDENTIFIER: lambda e, v: e.machine.pack_u64s(e.id),
    Sample.IP: lambda e, v: e.machine.pack_u64s(v.ip),
    Sample.TID: lambda e, v: e.machine.pack("II", v.pid, v.pid if v.tid is None else v.tid),
    Sample.TIME: lambda e, v: e.machine.pack_u64s(v.ts),
    Sample.ADDR: lambda e, v: e.machine.pack_u64s(v.address),
    Sample.ID: lambda e, v: e.machine.pack_u64s(e.id),
    Sample.STREAM_ID: lambda e, v: e.machine.pack_u64s(e.id),
    Sample.CPU: lambda e, v: e.machine.pack("II", v.cpu, 0),
    Sample.PERIOD: lambda e, v: e.machine.pack_u64s(v.period),
    Sample.READ: lambda e, v: e.encode_read(v.counts, v.lost_count),
    Sample.CALLCHAIN: lambda e, v: e.machine.pack_u64s(len(v.callchain), *v.callchain),
    Sample.RAW: lambda e, v: e.machine.encode_sized("I", v.raw + bytes(-(len(v.raw) + 4) % 8)),
    Sample.BRANCH_STACK: lambda e, v: e.encode_branches(v.branches),
    Sample.REGS_USER: lambda e, v: e.encode_regs(v.regs, v.simd_shape),
    Sample.STACK_USER: lambda e, v: e.encode_stack(v.stack) if v.regs else e.machine.pack_u64s(0),
    Sample.WEIGHT: lambda e, v: e.encode_weight(v.weight, is_struct=False),
    Sample.WEIGHT_STRUCT: lambda e, v: e.encode_weight(v.weight, is_struct=True),
    Sample.DATA_SRC: lambda e, v: e.machine.pack_u64s(v.data_source),
    Sample.TRANSACTION: lambda e, v: e.machine.pack_u64s(v.transaction),
    Sample.REGS_INTR: lambda e, v: e.encode_regs(v.intr_regs, v.simd_shape),
    Sample.PHYS_ADDR: lambda e, v: e.machine.pack_u64s(v.physical_address),
    Sample.CGROUP: lambda e, v: e.machine.pack_u64s(v.cgroup),
    Sample.DATA_PAGE_SIZE: lambda e, v: e.machine.pack_u64s(v.data_page_size),
    Sample.CODE_PAGE_SIZE: lambda e, v: e.machine.pack_u64s(v.code_page_size),
    Sample.AUX: lambda e, v: e.machine.encode_sized("Q", pad_bytes(v.aux, 8)),
}.items()}
# struct sample_id, which ends every other kernel record.
TRAILER_FIELDS = {int(bit): SAMPLE_FIELDS[bit]
                  for bit in (Sample.TID, Sample.TIME, Sample.ID, Sample.STREAM_ID, Sample.CPU, Sample.IDENTIFIER)}
