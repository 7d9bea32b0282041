"""Seeded random streams of events import as the same rows from every container format."""
import json
import random

import pytest

from harness import to_signed
from writers import MACHINES, Context, Mode, PerfData, Record, Sample, TraceDat, Tracepoint
from writers.events import PRINT

every_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)
seeds = pytest.mark.parametrize("seed", range(2))
INTEGERS = {"s8": 8, "u8": 8, "s16": 16, "u16": 16, "s32": 32, "u32": 32, "s64": 64}


class RandomEvent:
    """A tracepoint with random fields, and the expected rows of its view."""

    def __init__(self, rng, name):
        self.rng, self.name, self.rows = rng, name, []
        shapes = ["{type} {name}", "{type} {name}[3]", "__data_loc {type}[] {name}", "char {name}[12]",
                  "__data_loc char[] {name}", "__rel_loc char[] {name}"]
        self.fields = {f"f{i}": (rng.choice(shapes), rng.choice(list(INTEGERS))) for i in range(rng.randint(1, 8))}
        self.tracepoint = Tracepoint("random", name, "; ".join(
            shape.format(type=type, name=name) for name, (shape, type) in self.fields.items()))

    def generate_integer(self, type):
        bits = INTEGERS[type]
        return self.rng.choice([0, (1 << bits) - 1, self.rng.getrandbits(bits)]) - (type[0] == "s") * (1 << bits - 1)

    def generate_value(self, shape, type):
        if "char" in shape:
            return "".join(self.rng.choices("ab '\"\\%,", k=self.rng.randint(0, 12 if "[12]" in shape else 90)))
        if "[" in shape:
            return [self.generate_integer(type) for _ in range(3 if "[3]" in shape else self.rng.randint(0, 5))]
        return self.generate_integer(type)

    def generate_payload(self, ts):
        values = {name: self.generate_value(*event_type) for name, event_type in self.fields.items()}
        self.rows.append((ts, *values.values()))
        return self.tracepoint(**values)

    def check(self, tracedb):
        found = tracedb.query_rows(f"SELECT common_ts, {', '.join(self.fields)} FROM {self.name} ORDER BY common_id")
        assert [tuple(json.loads(value) if isinstance(expected, list) else value for value, expected in zip(row, self.rows[0]))
                for row in found] == self.rows


def generate_timestamps(rng, count):
    ts = rng.getrandbits(50)
    for _ in range(count):
        ts += 1 + rng.getrandbits(rng.choice([1, 10, 10, 10, 27, 33]))
        yield ts


@seeds
@every_machine
@pytest.mark.parametrize("version, compression", [(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")])
def test_trace_dat(tracedb, version, compression, machine, seed):
    rng = random.Random(f"{version} {compression} {machine} {seed}")
    trace = TraceDat(version, compression, machine, page_size=rng.choice([4096, 8192, 65536]))
    trace.chunk_pages, trace.size_omits_count = rng.randint(1, 10), bool(seed)
    buffers, event_types = [trace, trace.add_instance("other")], [RandomEvent(rng, f"e{i}") for i in range(4)]
    expected, lost = [], 0
    for ts in generate_timestamps(rng, 1200):
        buffer, event_type, cpu, tid = rng.choice(buffers), rng.choice(event_types), rng.choice([0, 0, 1, 5]), rng.randint(1, 1 << 22)
        if rng.random() < 0.01:
            buffer.cpu(cpu).add_lost_events(count := rng.randint(1, 999))
            lost += count
        if rng.random() < 0.05:
            buffer.add_event(ts, PRINT(buf="filtered out"), cpu, discarded=True)
        buffer.add_event(ts, event_type.generate_payload(ts), cpu, tid, absolute=rng.random() < 0.05)
        expected.append((ts, cpu, tid, event_type.name, buffer.name or None))
    tracedb.import_recording(trace)
    assert tracedb.query_rows("SELECT ts, cpu, tid, event, buffer FROM events ORDER BY id") == expected
    assert tracedb.get_problem_counts() == {"lost-events": lost}
    for event_type in event_types:
        event_type.check(tracedb)


@seeds
@every_machine
@pytest.mark.parametrize("compression", [None, Record.COMPRESSED, Record.COMPRESSED2])
@pytest.mark.parametrize("form", ["file", "pipe", "directory"])
def test_perf_data(tracedb, form, compression, machine, seed):
    rng = random.Random(f"{form} {compression} {machine} {seed}")
    perf = PerfData(form, machine, rng.choice([104, 128, 144]), compression)
    perf.piece_size = rng.choice([37, 1000, 30000])
    optional = [bit for bit in Sample if bit not in (Sample.READ, Sample.WEIGHT_STRUCT)]
    event_types = [RandomEvent(rng, f"e{i}") for i in range(3)]
    events = {event_type: perf.add_event(event_type.tracepoint, sum(rng.sample(optional, 8))) for event_type in event_types}
    perf.add_kernel_map()
    expected, stacks, queues = [], [], {cpu: [] for cpu in range(3)}
    for ts in generate_timestamps(rng, 400):
        event_type, cpu, chain = rng.choice(event_types), rng.randrange(3), [machine.kernel_text + rng.randrange(99) for _ in range(rng.randint(1, 9))]
        values = dict(cpu=cpu, pid=rng.randint(1, 99), tid=rng.randint(100, 199), period=rng.getrandbits(40), ip=chain[0],
                      address=rng.getrandbits(64), callchain=[Context.KERNEL, *chain])
        queues[cpu].append((events[event_type], ts, event_type.generate_payload(ts), values))
        recorded = events[event_type].sample_type
        expected.append((ts, event_type.name, cpu, values["pid"], values["tid"], values["period"], to_signed(chain[0]),
                         to_signed(values["address"]) if recorded & Sample.ADDR else None))
        stacks += [(ts, to_signed(ip)) for ip in chain if recorded & Sample.CALLCHAIN]
    write_in_rounds(rng, perf, queues)
    tracedb.import_recording(perf)
    assert tracedb.query_rows("SELECT ts, event, cpu, pid, tid, period, ip, address FROM samples ORDER BY id") == expected
    assert tracedb.query_rows("SELECT ts, f.ip FROM samples JOIN stack_frames f USING (stack_id) ORDER BY id, depth") == stacks
    for event_type in event_types:
        event_type.check(tracedb)


def write_in_rounds(rng, perf, queues):
    """Each round drains the CPU buffers sequentially while time advances, so timestamps overlap between rounds."""
    instants = iter(sorted(sample[1] for queue in queues.values() for sample in queue)[::rng.randint(5, 30)])
    while any(queues.values()):
        for cpu, queue in queues.items():
            now = next(instants, float("inf"))
            perf.part = cpu if perf.form == "directory" else None
            while queue and queue[0][1] <= now:
                event, ts, payload, values = queue.pop(0)
                perf.add_sample(event, ts, payload, Mode.KERNEL, **values)
        if perf.form != "directory":
            perf.finish_round()
