"""One event on several core PMUs, and the names by which --event selects a perf event."""
import pytest

from profiles import Profile, get_report_shares
from writers import Sample


def build_profile(*names):
    """The event at index N has 10**N samples, in the Nth function of a, b, c and d."""
    perf = Profile()
    for index, name in enumerate(names):
        event = perf.add_event(name, Sample.CALLCHAIN)
        for _ in range(10**index):
            perf.add(f"kthread;{'abcd'[index]}", event=event)
    return perf


def count_samples(tracedb, *arguments):
    return {row["symbol"]: row["samples"] for row in tracedb.run_json("report", *arguments) if row["samples"]}


@pytest.mark.parametrize("names", [
    ("cpu_atom/cycles/P", "cpu_core/cycles/P"),
    ("cpu_atom/cycles:Pu/", "cpu_core/cycles:Pu/"),
    ("cpu_atom/mem-loads,ldlat=30,period=7/P", "cpu_core/mem-loads,ldlat=30/"),
    ("cpu_atom/event=0xc0/", "cpu_core/event=0xc0/"),
    ("armv8_cortex_a53/cpu_cycles/", "armv8_cortex_a72/cpu_cycles/"),
    ("armv8_pmuv3_0/cycles/u", "armv8_pmuv3_1/cycles/u"),
    ("apple_icestorm_pmu/cycles/", "apple_firestorm_pmu/cycles/"),
])
def test_one_event_on_two_pmus_is_one_profile(tracedb, names):
    build_profile(*names).import_recording(tracedb)
    assert count_samples(tracedb) == {"a": 1, "b": 10}
    assert count_samples(tracedb, "--event", names[0]) == {"a": 1}
    assert count_samples(tracedb, "--event", names[1].split("/")[0]) == {"b": 10}


@pytest.mark.parametrize("names", [
    ("cpu_atom/cycles/", "cpu_core/instructions/"),
    ("cpu_atom/cycles/u", "cpu_core/cycles/k"),
    ("cpu_atom/event=0xc0/", "cpu_core/event=0xc4/"),
    ("cpu_core/cycles/", "cpu_core/cycles/P"),
    ("armv8_pmuv3_0/cycles/", "arm_dsu_0/cycles/"),
    ("ibs_op//", "ibs_fetch//"),
])
def test_different_or_overlapping_events_are_not_added(tracedb, names):
    build_profile(*names).import_recording(tracedb)
    assert count_samples(tracedb) == {"a": 1}
    assert f"another: {names[1]} (10)" in tracedb.run("report").err


def test_attrs_identify_pmus_that_names_omit(tracedb):
    perf = build_profile("cycles:P", "cycles:P", "instructions:P")
    for event, pmu_type in zip(perf.events[1:], (8, 4, 4)):
        event.config |= pmu_type << 32
    perf.events[3].config |= 1
    perf.import_recording(tracedb)
    assert count_samples(tracedb) == {"a": 1, "b": 10}


def test_every_profile_command_adds_the_pmus(tracedb):
    build_profile("cpu_atom/cycles/P", "cpu_core/cycles/P", "cpu_core/instructions/").import_recording(tracedb)
    report = tracedb.run("report")
    assert report.out.startswith("cycles:P: 11 samples")
    assert "cpu_atom/cycles/P (1), cpu_core/cycles/P (10)" in report.err
    assert "another: cpu_core/instructions/ (100)" in report.err
    assert tracedb.run_json("stacks")[0]["samples"] == 11
    assert sorted(tracedb.run("export", "--to", "folded", "--no-split").out.splitlines()) == ["kthread;a 1", "kthread;b 10"]
    assert get_report_shares(tracedb, "symbol", "--event", "instructions")["c"] == (100, 100)


def test_diff_pairs_an_event_across_pmus(tracedb):
    tracedb.write_file("hybrid.data", bytes(build_profile("cpu_atom/cycles/P", "cpu_core/cycles/P")))
    tracedb.write_file("uniform.data", bytes(build_profile("instructions", "cycles:ppp")))
    output = tracedb.run("diff", "uniform.data", "hybrid.data", "--what", "profile").out
    assert "10.0% more cycles" in output and "11 samples of cycles:P" in output


@pytest.mark.parametrize("glob, expected_count", [
    ("cycles", 11), ("cycles:u", 11), ("cpu_core/cycles/", 10), ("cpu_core", 110), ("mem-loads", 100),
    ("cpu_core/mem-loads,ldlat=30/P,cpu_atom", 101), ("cpu-clock", 1000),
])
def test_event_filter_ignores_pmu_terms_and_modifiers(tracedb, glob, expected_count):
    perf = build_profile("cpu_atom/cycles/u", "cpu_core/cycles/u", "cpu_core/mem-loads,ldlat=30/P", "cpu-clock/period=9/k")
    tracedb.import_recording(perf)
    assert len(tracedb.run_json("events", "--event", glob)) == expected_count
    tracedb.import_recording(perf, "--replace", "--event", glob)
    assert tracedb.query_value("SELECT count(*) FROM samples") == expected_count
