"""Shorthands for writing scheduler events, for the tests of sched, its views and the chrome export."""
from writers import PerfData, TraceDat
from writers.events import SCHED_SWITCH, SCHED_WAKEUP

R, S, D, Z, I, PREEMPTED = 0, 1, 2, 0x20, 0x80, 0x100


def make_switch_payload(prev, next, state=S, event=SCHED_SWITCH):
    return event(prev_comm=f"t{prev}", prev_pid=prev, prev_prio=120, prev_state=state, next_comm=f"t{next}", next_pid=next)


class Schedule(TraceDat):
    """A trace.dat in which thread N is named tN."""

    def add_switch(self, ts, prev, next, state=S, cpu=0, event=SCHED_SWITCH):
        self.add_event(ts, make_switch_payload(prev, next, state, event), cpu=cpu, tid=prev)

    def add_wakeup(self, ts, tid, cpu=0, event=SCHED_WAKEUP):
        self.add_event(ts, event(comm=f"t{tid}", pid=tid), cpu=cpu, tid=0)


def build_perf_with_threads(*tids, what=SCHED_SWITCH, **attr):
    """Returns a perf.data with a COMM record for each of `tids`, and its only event."""
    perf = PerfData()
    event = perf.add_event(what, **attr)
    for tid in tids:
        perf.add_comm(0, tid, f"t{tid}")
    return perf, event
