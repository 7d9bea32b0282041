"""Each diff cause on synthetic runs, with and without its preconditions."""
import random
import shlex
from dataclasses import replace

import pytest

from fault_scenarios import (BASE, KERNEL, OTHER_BASE, READ, FAULT_OFFSETS, START, STEP, TEXT_SIZE, Fault, make_next_fault, build_trace_dat, build_perf_data, count_causes,
                          make_second_run_faults, make_fault_payload, make_faults)
from writers import TraceDat, Tracepoint
from writers.events import SCHED_PROCESS_EXIT, SCHED_PROCESS_FORK, USER_STACK
from writers.perf_container import Feature

RUN = make_faults()
ALL = {"matched": (8, 8)}
COPY, TOUCH = KERNEL + 0x500, KERNEL + 0x900
IN_KERNEL = make_next_fault(RUN[3], ip=COPY, address=0x7000_0000)
OUTCOMES = ("minor-faults", "major-faults")
SIGNAL = Tracepoint("signal", "signal_generate", "int sig; int errno; int code", '"sig=%d", REC->sig')


def get_summary(tracedb):
    return tracedb.run("diff", "a", "b").out


def build_minor_major_perf(faults, **overrides):
    """The last fault is the major one."""
    last = faults[-1]

    def add_major(perf):
        perf.add_sample(perf.events[1], last.ts + 200, pid=last.tid, ip=last.ip, address=last.address)
    return build_perf_data(faults[:-1], OUTCOMES, exits=False, more=add_major, **overrides)


@pytest.mark.parametrize("skew", [0, 77_000_000_000, -3_000_000_000])
def test_one_run_with_any_offset_between_the_clocks(tracedb, skew):
    assert count_causes(tracedb, build_perf_data(RUN, skew=skew), build_trace_dat(RUN)) == ALL
    assert get_summary(tracedb).startswith("One run")


def test_one_run_on_a_counter_clock(tracedb):
    ticks = [replace(fault, ts=i + 1) for i, fault in enumerate([make_next_fault(RUN[0], ip=BASE + 1), *RUN])]
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat(ticks, clock="counter")) == ALL | {"before-start": (0, 1)}


def test_one_run_in_a_pid_namespace(tracedb):
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat(make_faults(tid=31000))) == ALL
    assert get_summary(tracedb).startswith("One run")


def test_equal_addresses_at_another_time_are_another_run(tracedb):
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat(make_faults(tid=200, start=2 * START))) == ALL
    assert get_summary(tracedb).startswith("Separate runs")


def test_slow_faults_in_a_loop_all_are_matched(tracedb):
    """minor-faults timestamps a fault at its completion, which can be just before the next fault starts."""
    rng, ts, begun, served = random.Random(1), RUN[-1].ts + STEP, [], []
    for i in range(300):
        begun.append(replace(RUN[0], ts=ts, ip=BASE + 0x4444))
        ts += 3 * STEP if i == 150 else rng.randrange(1000, 20000)
        served.append(replace(begun[-1], ts=ts))
        ts += rng.randrange(1000, 20000)
    assert count_causes(tracedb, build_perf_data(RUN + served, ["minor-faults"]), build_trace_dat(RUN + begun)) == {"matched": (308, 308)}


@pytest.mark.parametrize("service_time", [300 * STEP, 60_000 * STEP])
@pytest.mark.parametrize("addresses", [(1, 2, 3), (1, 1, 1), (1, 2, 1, 2), range(1, 40)], ids=["distinct", "same", "alternating", "most"])
def test_a_fault_matches_however_long_it_took(tracedb, service_time, addresses):
    ts, begun, served = RUN[-1].ts + STEP, [], []
    for i, page in enumerate(addresses):
        begun.append(replace(RUN[0], ts=ts, ip=BASE + 0x4444, address=page << 12))
        ts += service_time + 2 * STEP * i
        served.append(replace(begun[-1], ts=ts))
        ts += 1000
    count = len(RUN) + len(addresses)
    assert count_causes(tracedb, build_minor_major_perf(RUN + served), build_trace_dat(RUN + begun)) == {"matched": (count, count)}


def test_equal_faults_on_either_side_of_a_match_are_no_pair(tracedb):
    early, late = (make_next_fault(fault, ip=BASE + 0x4444, address=0x1000) for fault in (RUN[1], RUN[5]))
    assert count_causes(tracedb, build_perf_data([*RUN[:2], early, *RUN[2:]]), build_trace_dat([*RUN, late])) == ALL | {"unmatched": (1, 1)}


def test_a_loss_in_an_instance_explains_missing_faults(tracedb):
    trace = TraceDat()
    instance = trace.add_instance("faults")
    for fault in RUN[:3] + RUN[5:]:
        if fault is RUN[5]:
            instance.cpu(0).add_lost_events(2)
        instance.add_event(fault.ts, make_fault_payload(fault), tid=fault.tid)
    assert count_causes(tracedb, build_perf_data(RUN), trace) == {"matched": (6, 6), "lost": (2, 0)}


def set_command_line(perf, *words):
    perf.features[Feature.CMDLINE] = perf.machine.pack("I", len(words)) + b"".join(map(perf.string, words))


@pytest.mark.parametrize("flags, words, cause", [([], ["perf", "record", "-i"], "other-process"),
                                                 (["inherit"], ["perf", "record", "--", "app", "--no-inherit"], "unmatched")])
def test_inheritance_comes_from_the_attr(tracedb, flags, words, cause):
    parent_only = build_perf_data(RUN, flags=["enable_on_exec", *flags])
    set_command_line(parent_only, *words)
    faults = make_second_run_faults()
    with_child = build_perf_data([*faults, make_next_fault(faults[-1], tid=201)], pid=200, base=OTHER_BASE, flags=["enable_on_exec", "inherit"],
                         more=lambda perf: perf.add_fork(faults[-1].ts + 1000, 201, 200))
    assert count_causes(tracedb, parent_only, with_child) == ALL | {cause: (0, 1)}


@pytest.mark.parametrize("pid, words, cause", [(-1, [], "unmatched"), (100, ["perf", "record", "-p", "100", "ls", "-a"], "other-process")])
def test_the_scope_comes_from_the_thread_map(tracedb, pid, words, cause):
    perf = build_perf_data(RUN, flags=[], more=lambda perf: perf.add_thread_map(pid))
    set_command_line(perf, *words)
    assert count_causes(tracedb, perf, build_trace_dat([*RUN, make_next_fault(RUN[3], tid=7)])) == ALL | {cause: (0, 1)}


def test_major_faults_that_never_fired_are_known_from_the_attr(tracedb):
    trace = build_trace_dat([*RUN, make_next_fault(RUN[3], address=0x1234000)])
    assert count_causes(tracedb, build_perf_data(RUN, OUTCOMES), trace) == ALL | {"not-completed": (0, 1)}


def test_the_advice_can_be_pasted_into_a_shell(tracedb):
    perf, workload = build_perf_data(RUN, period=10), ["sh", "-c", "echo 'a  b'; ls $HOME", ""]
    set_command_line(perf, "perf", "record", "--", *workload)
    count_causes(tracedb, perf, build_trace_dat(make_second_run_faults()))
    advice = next(line for line in tracedb.run("diff", "a", "b").out.splitlines() if "perf record" in line)
    assert shlex.split(advice)[-5:] == ["--", *workload]


def test_a_repeated_fault_is_paired_with_its_own_occurrence(tracedb):
    again = [replace(RUN[0], ts=START + STEP * (i - 20)) for i in range(15)]
    assert count_causes(tracedb, build_perf_data(again[10:] + RUN), build_trace_dat(again + RUN)) == {"matched": (13, 13), "before-start": (0, 10)}
    pairs = tracedb.run_json("query", "SELECT d.ts - f.ts AS lag FROM fault_diff('a', 'b') d JOIN faults f ON f.id = d.partner_id WHERE side = 'a'")
    assert pairs == [{"lag": 200}] * 13


@pytest.mark.parametrize("extra, cause", [
    (make_next_fault(RUN[3], tid=7), "other-process"),
    (make_next_fault(RUN[3], address=0x1234000), "unmatched"),
    (replace(RUN[3], ts=START - 9 * STEP), "before-start"),
    (replace(RUN[3], ts=START - STEP // 4, address=0x1234000), "unmatched"),  # after the exec
    (replace(RUN[3], ts=START + 30 * STEP), "after-end"),
    (make_next_fault(RUN[-1], address=0x1234000), "unmatched"),  # before the exit
    (replace(IN_KERNEL, address=KERNEL + 0x9000), "kernel-address"),
    (IN_KERNEL, "unmatched"),
])
def test_a_fault_that_perf_lacks(tracedb, extra, cause):
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat([*RUN, extra])) == ALL | {cause: (0, 1)}


@pytest.mark.parametrize("faults", [RUN, make_second_run_faults()], ids=["shared", "separate"])
@pytest.mark.parametrize("flags, cause", [(["exclude_kernel"], "mode-excluded"), ([], "unmatched")])
def test_mode_excluded(tracedb, faults, flags, cause):
    perf = build_perf_data(RUN, flags=["enable_on_exec", *flags])
    assert count_causes(tracedb, perf, build_trace_dat([*faults, make_next_fault(faults[3], ip=COPY)])) == ALL | {cause: (0, 1)}


@pytest.mark.parametrize("count, cause", [(2, "unmatched"), (12, "mode-excluded")])
def test_a_tracepoint_without_events_was_disabled_only_if_much_is_missing(tracedb, count, cause):
    extra = [replace(IN_KERNEL, ts=IN_KERNEL.ts + i) for i in range(count)]
    assert count_causes(tracedb, build_perf_data(sorted(RUN + extra, key=lambda f: f.ts)), build_trace_dat(make_second_run_faults())) == ALL | {cause: (count, 0)}


@pytest.mark.parametrize("preempt_count", [0, 1])
@pytest.mark.parametrize("stacks, cause", [(True, "tracer"), (False, "unmatched")])
def test_tracer_faults_need_a_user_stack_tracer_but_no_symbol(tracedb, preempt_count, stacks, cause):
    walks = [make_next_fault(fault, ip=COPY, address=0x10 * i, access=READ, preempt_count=preempt_count) for i, fault in enumerate(RUN[:5])]
    assert count_causes(tracedb, build_perf_data(RUN, stacks=stacks), build_trace_dat(RUN + walks)) == ALL | {cause: (0, 5)}


@pytest.mark.parametrize("changes", [{"access": 2}, {}], ids=["write", "single-read"])
def test_not_every_atomic_fault_is_a_tracer_fault(tracedb, changes):
    atomic_fault = replace(replace(IN_KERNEL, access=READ, preempt_count=1), **changes)
    assert count_causes(tracedb, build_perf_data(RUN, stacks=True), build_trace_dat([*RUN, atomic_fault])) == ALL | {"unmatched": (0, 1)}


def test_a_retried_copy_is_not_a_tracer_fault(tracedb):
    refused = replace(IN_KERNEL, access=READ, preempt_count=1)
    served = [*RUN[:4], make_next_fault(refused, ip=TOUCH, preempt_count=0), *RUN[4:]]
    assert count_causes(tracedb, build_perf_data(served, stacks=True), build_trace_dat([*served, refused])) == {"matched": (9, 9), "not-completed": (0, 1)}


def test_a_stack_dump_faults_twice(tracedb):
    dumps = [make_next_fault(fault, ts=fault.ts + 5000 + i, ip=COPY + i, address=0x7ffe0000, access=READ, preempt_count=2) for fault in RUN for i in (0, 9)]
    assert count_causes(tracedb, build_perf_data(RUN, stacks=True), build_trace_dat(RUN + dumps)) == ALL | {"tracer": (0, 16)}


@pytest.mark.parametrize("has_stack, cause", [(False, "tracer"), (True, "unmatched")])
def test_ftrace_records_no_stack_for_a_tracer_fault(tracedb, has_stack, cause):
    faults = make_second_run_faults()
    read = make_next_fault(faults[2], ip=COPY, address=0, access=READ)
    stacks = [(fault.ts + 1, 200, USER_STACK(tgid=200, caller=[OTHER_BASE + 0x1234])) for fault in faults + [read] * has_stack]
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat([*faults, read], others=stacks)) == ALL | {cause: (0, 1)}


def test_in_one_run_what_is_neither_minor_nor_major_did_not_complete(tracedb):
    assert count_causes(tracedb, build_minor_major_perf(RUN), build_trace_dat([*RUN, make_next_fault(RUN[3], address=0x1234000)])) == ALL | {"not-completed": (0, 1)}


def test_without_major_faults_it_may_have_been_one(tracedb):
    perf = build_perf_data(RUN, ["minor-faults"])
    assert count_causes(tracedb, perf, build_trace_dat([*RUN, make_next_fault(RUN[3], address=0x1234000)])) == ALL | {"unmatched": (0, 1)}


@pytest.mark.parametrize("address, code, cause", [
    (0x1234000, None, "unmatched"), (0x18, None, "not-completed"), (0x1234000, 1, "not-completed"), (0x1234000, 0, "unmatched")])
def test_in_separate_runs_failure_needs_evidence(tracedb, address, code, cause):
    faults = make_second_run_faults()
    bad = make_next_fault(faults[3], ip=OTHER_BASE + 0x4444, address=address)
    signals = [] if code is None else [(bad.ts + 100, 200, SIGNAL(sig=11, code=code))]
    assert count_causes(tracedb, build_minor_major_perf(RUN), build_trace_dat([*faults, bad], others=signals)) == ALL | {cause: (0, 1)}


@pytest.mark.parametrize("reported, expected", [(2, {"lost": (0, 2)}), (1, {"lost": (0, 1), "unmatched": (0, 1)})])
def test_lost_covers_the_gap_and_no_more_than_was_lost(tracedb, reported, expected):
    perf = build_perf_data(RUN[:3], exits=False)
    perf.add_lost(RUN[5].ts, reported, pid=100)
    for fault in RUN[5:]:
        perf.add_sample(perf.events[0], fault.ts + 200, pid=100, ip=fault.ip, address=fault.address)
    assert count_causes(tracedb, perf, build_trace_dat(RUN)) == {"matched": (6, 6)} | expected


@pytest.mark.parametrize("faults", [RUN, make_second_run_faults()], ids=["shared", "separate"])
def test_a_fault_outside_the_gap_is_not_lost(tracedb, faults):
    kept = [fault for i, fault in enumerate(faults) if i not in (1, 6)]
    trace = build_trace_dat(kept, others=[(faults[7].ts - 1, 0, 5)])
    assert count_causes(tracedb, build_perf_data(RUN), trace) == {"matched": (6, 6), "lost": (1, 0), "unmatched": (1, 0)}


def test_samples_are_never_paired(tracedb):
    trace = build_trace_dat([*RUN, make_next_fault(RUN[3], tid=7)])
    assert count_causes(tracedb, build_perf_data(RUN[::2], period=2, exits=False, more=lambda perf: perf.add_exit(2 * START, 100)), trace) == {"sampled": (8, 8), "other-process": (0, 1)}
    assert {row["partner_id"] for row in tracedb.run_json("diff", "a", "b", "--list")} == {None}
    assert "perf record -e page-faults -c 1 -d" in get_summary(tracedb)


@pytest.mark.parametrize("with_exec", [True, False])
def test_the_launcher_before_the_exec(tracedb, with_exec):
    launcher = make_second_run_faults(base=0x400000, offsets=[0x111, 0x222], start=2 * START - 9 * STEP)
    trace = build_trace_dat(launcher + make_second_run_faults(), execs=[(2 * START - 1, 200, "/bin/app")] * with_exec)
    assert count_causes(tracedb, build_perf_data(RUN), trace) == ALL | {"before-start": (0, 2)}


def test_the_launchers_when_one_trace_has_no_execs(tracedb):
    first = make_faults(base=0x400000, offsets=[0x111, 0x222], start=START - 9 * STEP) + make_faults()
    second = make_second_run_faults(base=0x400000, offsets=[0x333, 0x444, 0x555], start=2 * START - 9 * STEP) + make_second_run_faults()
    a = build_trace_dat(first, execs=[(START - 1, 100, "/bin/app")])
    assert count_causes(tracedb, a, build_trace_dat(second)) == ALL | {"before-start": (2, 3)}


def test_a_child_that_has_no_saved_maps(tracedb):
    def build_recording(base, tid, start):
        child = make_faults(base, tid + 1, [0x3111, 0x4222, 0x8333], start + 20 * STEP)
        fork = SCHED_PROCESS_FORK(parent_comm="app", parent_pid=tid, child_comm="app", child_pid=tid + 1)
        return build_trace_dat(make_faults(base, tid, start=start) + child, others=[(start + 10 * STEP, tid, fork)])
    mapped = build_recording(OTHER_BASE, 200, 2 * START)
    mapped.add_proc_map(200, "/bin/app", [(OTHER_BASE, OTHER_BASE + 0x20000, "/bin/app")])
    assert count_causes(tracedb, build_recording(BASE, 100, START), mapped) == {"matched": (11, 11)}


@pytest.mark.parametrize("exits, cause", [(False, "after-end"), (True, "unmatched")])
def test_a_run_that_was_not_recorded_to_its_end(tracedb, exits, cause):
    trace = build_trace_dat(make_second_run_faults(), others=[(3 * START, 200, SCHED_PROCESS_EXIT(comm="app", pid=200))])
    assert count_causes(tracedb, build_perf_data(RUN[:6], exits=exits), trace) == {"matched": (6, 6), cause: (0, 2)}


def test_a_new_child_is_a_difference_and_not_another_process(tracedb):
    def add_child(perf):
        perf.add_fork(3 * START, 201, 200)
        perf.add_comm(3 * START + 1, 201, "helper", exec=True)
        perf.add_sample(perf.events[0], 3 * START + 2, pid=201, ip=0x1000, address=0x2000)
    grown = build_perf_data(make_second_run_faults(), pid=200, base=OTHER_BASE, more=add_child, exits=False)
    assert count_causes(tracedb, build_perf_data(RUN), grown) == ALL | {"unmatched": (0, 1)}
    assert "Only in B: helper (tid 201)" in get_summary(tracedb)


def test_of_two_processes_of_one_name_the_most_similar_is_compared(tracedb):
    namesake = make_second_run_faults(tid=150, base=0x400000, offsets=[0x111 * i for i in range(1, 10)], start=START * 3 // 2)
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat(namesake + make_second_run_faults())) == ALL | {"other-process": (0, 9)}


def test_two_traces_without_maps(tracedb):
    same_page_offset = make_next_fault(make_second_run_faults()[2], ip=0x7f0000000000 + 0x333)
    a = build_trace_dat([*RUN, make_next_fault(RUN[2], ip=0x7e1234560000 + 0x333)])
    assert count_causes(tracedb, a, build_trace_dat([*make_second_run_faults(), same_page_offset])) == ALL | {"unmatched": (1, 1)}


def list_b_binaries(tracedb, perf, trace):
    count_causes(tracedb, perf, trace)
    return [(row["dso"], row["inferred"]) for row in tracedb.run_json("diff", "a", "b", "--list") if row["side"] == "b"]


def test_a_load_address_is_inferred_and_reaches_no_further_than_the_code(tracedb):
    faults = make_second_run_faults(offsets=[*FAULT_OFFSETS, 0x4444, TEXT_SIZE + 0x4444])
    assert list_b_binaries(tracedb, build_perf_data(RUN), build_trace_dat(faults)) == [("/bin/app", 1), (None, 0)] + [("/bin/app", 1)] * 8


@pytest.mark.parametrize("offsets", [
    FAULT_OFFSETS[:2],
    FAULT_OFFSETS[:3] + [0x3000 + 0x123 * i for i in range(9)],
    [offset + 0x1000 * i for i, offset in enumerate(FAULT_OFFSETS)],
    FAULT_OFFSETS[:4] + [offset + 0x2000 for offset in FAULT_OFFSETS[:4]],
], ids=["too-few", "mostly-other-code", "page-offsets-alone", "tie"])
def test_too_few_matches_infer_no_symbols(tracedb, offsets):
    assert set(list_b_binaries(tracedb, build_perf_data(RUN), build_trace_dat(make_second_run_faults(offsets=offsets)))) == {(None, 0)}


def test_another_command_gets_no_names_though_its_code_would_fit(tracedb):
    assert set(list_b_binaries(tracedb, build_perf_data(RUN), build_trace_dat(make_second_run_faults(), {200: "other"}))) == {(None, 0)}
    assert "unrelated" in get_summary(tracedb)


def test_a_shell_in_common_does_not_relate_two_programs(tracedb):
    def build_side(base, tid, start, comm):
        shell = [Fault(start - STEP, base + 1, 0x5000, tid + 1)]
        return build_trace_dat(shell + make_faults(base, tid, start=start), {tid: comm, tid + 1: "sh"})
    assert count_causes(tracedb, build_side(BASE, 100, START, "app"), build_side(OTHER_BASE, 200, 2 * START, "other")) == {"other-process": (9, 9)}


def test_a_binary_in_another_directory_is_one_row(tracedb):
    count_causes(tracedb, build_perf_data(RUN), build_perf_data(make_second_run_faults(), pid=200, base=OTHER_BASE, path="/new/app"))
    assert tracedb.run_json("diff", "a", "b", "--by", "dso") == [{"dso": "/bin/app", "a": 8, "b": 8, "delta": 0, "inferred": 0}]


@pytest.mark.parametrize("percent, status", [("24.9", 3), ("25", 0)])
def test_fail_above_counts_like_for_like(tracedb, percent, status):
    faults = make_second_run_faults(offsets=[*FAULT_OFFSETS, 0x4444, 0x4448]) + make_second_run_faults(tid=7, base=0x400000)
    count_causes(tracedb, build_perf_data(RUN), build_trace_dat(faults, {200: "app", 7: "cron"}))
    tracedb.run("diff", "a", "b", "--fail-above", percent, status=status)
    tracedb.run("diff", "b", "a", "--fail-above", "0")


def test_different_programs_of_one_name_are_unrelated(tracedb):
    assert count_causes(tracedb, build_perf_data(RUN), build_trace_dat(make_second_run_faults(offsets=[offset + 1 for offset in FAULT_OFFSETS]))) == {"unmatched": (8, 8)}
    assert "unrelated" in get_summary(tracedb)


@pytest.mark.parametrize("second, expected", [("6.2.0", ALL), ("6.1.0", {"unmatched": (8, 8)})], ids=["rebuilt", "same-build"])
def test_a_rebuilt_kernel_is_matched_by_function(tracedb, second, expected):
    for name, release, shift in (("a", "6.1.0", 0), ("b", second, 8)):
        faults = [replace(fault, ip=COPY + shift) for fault in (make_second_run_faults() if shift else RUN)]
        kallsyms = f"{KERNEL:x} T _text\n{KERNEL:x} T _stext\n{COPY:x} T copy\n{TOUCH:x} T _etext\n"
        tracedb.import_recording(build_trace_dat(faults, release=release, kallsyms=kallsyms), name=name)
    assert count_causes(tracedb, "a", "b") == expected


def test_ambiguous_binaries_infer_no_symbols(tracedb):
    library_faults = make_faults(base=0x7f0000000000, start=START + 20 * STEP)
    perf = build_perf_data(RUN + library_faults, more=lambda perf: perf.add_mmap(START, 100, 0x7f0000000000, TEXT_SIZE, "/lib/second.so"))
    assert set(list_b_binaries(tracedb, perf, build_trace_dat(make_second_run_faults()))) == {(None, 0)}


@pytest.mark.parametrize("build_id, expected", [(b"a" * 20, ALL | {"unmatched": (0, 2)}), (b"b" * 20, {"other-process": (8, 10)})])
def test_one_build_under_two_names(tracedb, build_id, expected):
    def build_recording(faults, pid, base, name, id):
        return build_perf_data(faults, comm=name, pid=pid, base=base, path=f"/opt/{name}", build_id=id)
    grown = make_second_run_faults(offsets=[*FAULT_OFFSETS, 0x4444, 0x4448])
    assert count_causes(tracedb, build_recording(RUN, 100, BASE, "app-old", b"a" * 20), build_recording(grown, 200, OTHER_BASE, "app-new", build_id)) == expected
    assert len(tracedb.run_json("diff", "a", "b", "--by", "dso")) == (1 if "matched" in expected else 2)
    tracedb.run("diff", "a", "b", "--fail-above", "5", status=3)


def test_generated_code_is_one_binary(tracedb):
    count_causes(tracedb, build_perf_data(RUN, path="//anon"), build_perf_data(make_second_run_faults(), pid=200, base=OTHER_BASE, path="//anon"))
    for what in ("faults", "profile"):
        assert [(row["dso"], row["delta"]) for row in tracedb.run_json("diff", "a", "b", "--what", what, "--by", "dso")] == [("/tmp/perf-PID.map", 0)]


@pytest.mark.parametrize("what", ["faults", "events", "profile"])
def test_a_gate_that_compares_nothing_fails(tracedb, what):
    count_causes(tracedb, build_perf_data(RUN), build_perf_data(make_second_run_faults(), pid=200, base=OTHER_BASE))
    assert "nothing to compare" in tracedb.run("diff", "a", "b", "--what", what, "--comm", "typo", "--fail-above", "1", status=1).err


def test_profiles_of_different_modes_have_no_common_total(tracedb):
    tracedb.import_recording(build_perf_data(RUN, ["cpu-clock:u"], flags=["exclude_kernel"]), name="a")
    tracedb.import_recording(build_perf_data(make_second_run_faults(), ["cpu-clock"], pid=200), name="b")
    assert "A excludes kernel mode" in get_summary(tracedb) and "time than" not in get_summary(tracedb)
    tracedb.run("diff", "a", "b", "--fail-above", "1", status=1)


def test_precision_does_not_make_another_event(tracedb):
    tracedb.import_recording(build_perf_data(RUN, ["cpu-clock:ppp"], period=9), name="a")
    tracedb.import_recording(build_perf_data(make_second_run_faults(), ["cpu-clock"], pid=200, period=9), name="b")
    assert [(row["a"], row["b"]) for row in tracedb.run_json("diff", "a", "b", "--what", "events")] == [(8, 8)]
