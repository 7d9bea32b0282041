"""Import time, compared with other tools reading the same file."""
import shutil
from pathlib import Path

from .bench import Bench, print_heading, format_file_size, format_memory, print_row, format_seconds
from .measure import Job, join_command

PERF_SCRIPT = "perf script --no-inline"
# (input, baseline command, required speedup)
TARGETS = [("node", PERF_SCRIPT, 10), ("dwarf", PERF_SCRIPT, 12), ("faults", PERF_SCRIPT, 4),
           ("events", "trace-cmd report -R", 7), ("graph", "trace-cmd report", 8), ("tiny", "trace-cmd report", 2)]
SAMPLY_TARGET = 3
FLOOR_ROWS = 4_000_000


def measure_sqlite_insert_rate(bench: Bench) -> float:
    """SQLite's own insert rate in rows per second, for rows of eight integers from a virtual table."""
    sql = ("PRAGMA page_size = 16384; CREATE TABLE t(id INTEGER PRIMARY KEY, a, b, c, d, e, f, g); "
           f"INSERT INTO t SELECT {', '.join(['value'] * 8)} FROM generate_series(1, {FLOOR_ROWS})")
    return FLOOR_ROWS / bench.measure_jobs(Job(join_command("sqlite3", bench.database, sql), bench.remove_database))[0].seconds


def list_peers(path: Path, peer: str, target: int, directory: Path) -> list[tuple[str, Job, int]]:
    peers = [(peer, Job(f"{peer} {join_command('-i', path)}"), target)]
    if peer == PERF_SCRIPT and shutil.which("samply"):
        samply = join_command("samply", "import", "--save-only", "-o", directory / "samply.json", path)
        peers.append(("samply import", Job(samply), SAMPLY_TARGET))
    return peers


def run_benchmarks(bench: Bench) -> None:
    rate = measure_sqlite_insert_rate(bench)
    print_heading("Imports", "Input", "Records", "File", "Database", "tracedb", "Memory", "Of SQLite's floor",
            "Peer", "Its time", "Its memory", "Faster by", "Goal")
    for name, first_peer, first_target in TARGETS:
        if not (path := bench.get_input(name)):
            continue
        peers = list_peers(path, first_peer, first_target, bench.directory)
        tracedb_cost, *costs = bench.measure_jobs(bench.make_import_job(path), *(job for _, job, _ in peers))
        rows = bench.query_integer("SELECT (SELECT sum(rows) FROM _kinds) + (SELECT count(*) FROM stacks)")
        cells = [name, f"{bench.check_records(path):,}", format_file_size(path), format_file_size(bench.database), format_seconds(tracedb_cost),
                 format_memory(tracedb_cost), f"{tracedb_cost.seconds * rate / rows:.1f}x" if rows > 1000 else "-"]
        for (peer, _, target), cost in zip(peers, costs):
            ratio = cost.seconds / tracedb_cost.seconds
            print_row(*cells, f"`{peer}`", format_seconds(cost), format_memory(cost), f"{ratio:.1f}x", bench.check_goal(f"{target}x", ratio >= target))
            cells = [""] * len(cells)
    print(f"\nSQLite's floor is {rate / 1e6:.1f} million rows a second.")
