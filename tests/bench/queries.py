"""SQL by time: the speedup over release 0.1.0, and the growth with the size of the trace."""
from pathlib import Path

from .bench import Bench, format_memory, format_seconds, print_heading, print_row
from .measure import Job, join_command, run_once
from .questions import format_code
from .shapes import repeat_trace_dat

SIZE_FACTOR = 10
MAX_TIME_FACTOR = 15
WINDOW_NS = 2_000_000
IN_SYSCALL = "f.tid = s.tid AND f.ts >= s.ts AND f.ts < s.ts + s.dur"
# (query, required speedup)
QUERIES = [
    ("SELECT name, max(dur), count(*) FROM syscalls GROUP BY 1", 10),
    ("SELECT * FROM events WHERE ts BETWEEN {start} AND {end}", 20),
    ("SELECT * FROM events ORDER BY ts LIMIT 10", 20),
    (f"SELECT count(*) FROM syscalls s JOIN faults f ON {IN_SYSCALL}", 40),
]
JOINS = [
    f"SELECT count(*) FROM syscalls s JOIN faults f ON {IN_SYSCALL}",
    f"SELECT count(s.id) FROM faults f LEFT JOIN syscalls s ON {IN_SYSCALL}",
    "SELECT count(*) FROM events e JOIN sched_slices s ON s.cpu = e.cpu AND e.ts BETWEEN s.ts AND s.ts + s.dur",
]


def show_speedups(bench: Bench, events: Path, baseline: Path) -> None:
    print_heading("SQL", "Query", "`query`", "Memory", "sqlite3 with the extension", "0.1.0", "Faster by", "Goal")
    baseline_database = bench.directory / "baseline.db"
    baseline_database.unlink(missing_ok=True)
    run_once(Job(join_command(baseline, "-d", baseline_database, "import", events)))
    bench.import_recording(events)
    start = bench.query_integer("SELECT (first_ts + last_ts) / 2 FROM traces")
    for template, target in QUERIES:
        sql = template.format(start=start, end=start + WINDOW_NS)
        cost, extension_cost, baseline_cost = bench.measure_jobs(
            bench.make_job("query", sql), Job(join_command("sqlite3", bench.database, f".load {bench.tracedb}.so", sql)),
            Job(join_command(baseline, "-d", baseline_database, "query", sql)))
        ratio = baseline_cost.seconds / cost.seconds
        print_row(format_code(sql), format_seconds(cost), format_memory(cost), format_seconds(extension_cost),
                  format_seconds(baseline_cost), f"{ratio:.1f}x", bench.check_goal(f"{target}x", ratio >= target))
    baseline_database.unlink()


def show_growth(bench: Bench, events: Path) -> None:
    print_heading("Joins by time", "Query", "Time", "Memory", f"At {SIZE_FACTOR} times the size", "Memory", "Growth", "Goal")
    jobs = [bench.make_job("query", sql) for sql in JOINS]
    bench.import_recording(events)
    small_costs = bench.measure_jobs(*jobs)
    bench.import_recording(repeat_trace_dat(events, bench.directory / f"{SIZE_FACTOR}x-{events.name}", SIZE_FACTOR))
    for sql, small, large in zip(JOINS, small_costs, bench.measure_jobs(*jobs)):
        growth = large.seconds / small.seconds
        print_row(format_code(sql), format_seconds(small), format_memory(small), format_seconds(large), format_memory(large),
                  f"{growth:.1f}x", bench.check_goal(f"{MAX_TIME_FACTOR}x", growth <= MAX_TIME_FACTOR))


def run_benchmarks(bench: Bench) -> None:
    if not (events := bench.get_input("events")):
        return
    if baseline := bench.input_paths.get("baseline"):
        show_speedups(bench, events, baseline)
    show_growth(bench, events)
