"""The tid of a thread with an unknown process is never reported as a pid."""
import json

import pytest

from schedules import make_switch_payload
from writers import TraceDat


@pytest.fixture
def unknown_pid_db(tracedb):
    trace = TraceDat()
    for ts, (previous_tid, next_tid) in enumerate([(0, 7), (7, 8), (8, 0)], 1):
        trace.add_event(1000 * ts, make_switch_payload(previous_tid, next_tid), tid=previous_tid)
    tracedb.import_recording(trace)
    return tracedb


def test_sched_by_process_gives_each_thread_a_row_without_a_pid(unknown_pid_db):
    rows = unknown_pid_db.run_json("sched", "--by", "process", "--tid", "7,8")
    assert [(row["pid"], row["runtime"]) for row in rows] == [(None, 1000)] * 2


def test_the_chrome_export_uses_a_pid_above_the_kernel_limit(unknown_pid_db):
    items = json.loads(unknown_pid_db.run("export", "--to", "chrome").out)["traceEvents"]
    assert {7, 8} <= {item.get("tid") for item in items}
    assert min(item["pid"] for item in items) > 1 << 22


def test_the_pid_filter_reports_that_it_matched_one_thread(unknown_pid_db):
    result = unknown_pid_db.run("events", "--pid", "7")
    assert result.out.count("sched_switch") == 1
    assert "tid 7, so --pid matched that one thread only" in result.err and "task_newtask" in result.err
    assert "--pid" not in unknown_pid_db.run("events", "--tid", "7").err
