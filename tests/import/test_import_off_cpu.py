"""`perf record --off-cpu`, with the layouts of tools/perf/util/bpf_off_cpu.c and bpf_skel/off_cpu.bpf.c."""
import json

import pytest

from writers import MACHINES, X86_64, Context, Mode, PerfData, Sample

SECOND, MILLISECOND = 10**9, 10**6
SUMMARY_TS = 0xffffffff00000000
CALLCHAIN = [Context.USER, 0x1111, 0x2222]
PID, TID, CGROUP = 100, 101, 42
every_layout = pytest.mark.parametrize("layout", ["fields", "raw"])


def encode_raw_data(perf, period, pid=PID, tid=TID):
    return perf.machine.pack_u64s(tid << 32 | pid, period, len(CALLCHAIN), *CALLCHAIN, CGROUP)


def create_recording(layout, machine=X86_64, form="file", summary_period=100 * MILLISECOND):
    """CPU samples at 5 s and 6 s, and one summary sample. Returns the recording and its off-CPU event."""
    perf = PerfData(form, machine)
    cpu_clock = perf.add_event("cpu-clock")
    off_cpu = perf.add_event("offcpu-time", Sample.CGROUP | (Sample.RAW if layout == "raw" else Sample.CALLCHAIN))
    perf.add_comm(0, PID, "server")
    perf.add_comm(0, PID, "worker", tid=TID)
    perf.add_sample(cpu_clock, 5 * SECOND, pid=PID)
    perf.add_sample(cpu_clock, 6 * SECOND, pid=PID)
    if layout == "raw":
        perf.add_sample(off_cpu, SUMMARY_TS, pid=0, ip=0, period=0, raw=encode_raw_data(perf, summary_period))
    else:
        perf.add_sample(off_cpu, SUMMARY_TS, pid=PID, tid=TID, ip=0x1111, period=summary_period, callchain=CALLCHAIN, cgroup=CGROUP)
    return perf, off_cpu


def query_off_cpu_samples(tracedb, columns):
    return tracedb.query_rows(f"SELECT {columns} FROM samples WHERE event = 'offcpu-time' ORDER BY id")


@every_layout
@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_summary_sample_has_no_time_or_cpu(tracedb, layout, form, machine):
    tracedb.import_recording(create_recording(layout, machine, form)[0])
    assert query_off_cpu_samples(tracedb, "ts, cpu, pid, tid, comm, period, ip, cgroup") == [
        (None, None, PID, TID, "worker", 100 * MILLISECOND, 0x1111, CGROUP)]
    assert tracedb.query_rows("SELECT context, ip FROM stack_frames ORDER BY depth") == [("user", 0x1111), ("user", 0x2222)]
    assert tracedb.query_rows("SELECT first_ts, last_ts FROM traces") == [(5 * SECOND, 6 * SECOND)]
    assert tracedb.get_problem_counts() == {}


@pytest.mark.parametrize("pid, tid", [(PID, TID), (TID, PID)], ids=["ordered", "swapped"])
def test_direct_sample_belongs_to_the_sleeping_thread(tracedb, pid, tid):
    perf, off_cpu = create_recording("raw")
    perf.add_sample(off_cpu, 5900 * MILLISECOND, mode=Mode.KERNEL, pid=200, cpu=3, ip=0,
                raw=encode_raw_data(perf, 700 * MILLISECOND, pid, tid))
    tracedb.import_recording(perf)
    assert query_off_cpu_samples(tracedb, "ts, cpu, pid, tid, comm, period, context, ip")[0] == (
        5900 * MILLISECOND, 3, PID, TID, "worker", 700 * MILLISECOND, "user", 0x1111)
    assert tracedb.query_rows("SELECT pid, tid FROM threads WHERE pid > 1 ORDER BY tid") == [(PID, PID), (PID, TID)]


def test_truncated_raw_data_is_damage(tracedb):
    perf, off_cpu = create_recording("raw")
    perf.add_sample(off_cpu, SUMMARY_TS + 1, raw=encode_raw_data(perf, 1)[:32])
    tracedb.import_recording(perf)
    assert query_off_cpu_samples(tracedb, "period") == [(100 * MILLISECOND,)]
    assert tracedb.get_problem_counts() == {"damaged": 1}


@every_layout
def test_summary_sample_is_on_no_time_axis(tracedb, layout):
    tracedb.import_recording(create_recording(layout)[0])
    assert [row["ts"] for row in tracedb.run_json("events", "--time", ",+2s")] == [5 * SECOND, 6 * SECOND]
    tracedb.run("export", "-o", "timeline.json")
    events = json.loads((tracedb.dir / "timeline.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event.get("cat") == "sample"] == ["cpu-clock", "cpu-clock"]


@every_layout
def test_profile_commands_use_offcpu_time(tracedb, layout):
    tracedb.import_recording(create_recording(layout)[0], name="before")
    tracedb.import_recording(create_recording(layout, summary_period=300 * MILLISECOND)[0], name="after")
    assert [(row["comm"], row["weight"]) for row in tracedb.run_json("report", "before", "--off-cpu", "--by", "comm")] == [
        ("worker", 100 * MILLISECOND)]
    assert "off-cpu: 1 sample, 100.000 ms" in tracedb.run("stacks", "before", "--off-cpu").out
    tracedb.run("export", "before", "--off-cpu", "-o", "off-cpu.folded")
    assert (tracedb.dir / "off-cpu.folded").read_text().split()[-1] == str(100 * MILLISECOND)
    assert "200.0% more time" in tracedb.run("diff", "before", "after", "--off-cpu").out


def test_default_profile_is_on_cpu(tracedb):
    tracedb.import_recording(create_recording("raw")[0])
    assert tracedb.run("report").out.startswith("cpu-clock: 2 samples")


def test_offcpu_time_is_preferred_to_switches_unless_preempted(tracedb):
    perf, _ = create_recording("raw")
    perf.add_sample(perf.add_event("context-switches", Sample.CALLCHAIN), 7 * SECOND, pid=PID, callchain=CALLCHAIN)
    perf.add_switch(7 * SECOND, out=True, preempted=True, pid=PID)
    perf.add_switch(9 * SECOND, out=False, pid=PID)
    tracedb.import_recording(perf)
    assert [row["weight"] for row in tracedb.run_json("report", "--off-cpu", "--by", "tid")] == [100 * MILLISECOND]
    assert [row["weight"] for row in tracedb.run_json("report", "--off-cpu", "--preempted", "--by", "tid")] == [2 * SECOND]


def test_options_that_offcpu_time_cannot_satisfy(tracedb):
    tracedb.import_recording(create_recording("raw")[0])
    assert "--preempted needs context switch" in tracedb.run("report", "--off-cpu", "--preempted", status=1).err
    assert "exclude the summary samples" in tracedb.run("report", "--off-cpu", "--time", ",+2s").err


def test_time_filter_of_an_import_excludes_summary_samples(tracedb):
    tracedb.import_recording(create_recording("raw")[0], "--time", ",+2s")
    assert tracedb.query_column("SELECT ts FROM samples ORDER BY id") == [5 * SECOND, 6 * SECOND]
