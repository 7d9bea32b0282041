"""Benchmarks of the query and report commands."""
import shutil

from .bench import Bench, print_heading, format_memory, print_row, format_seconds
from .measure import Job, join_command

INTERACTIVE_SECONDS = 0.1
WINDOW = "--time +1s,+1.001s"
# (input, tracedb command, whether the import is timed too, baseline command, required speedup)
COMPARISONS = [
    ("node", "report", False, "perf report --stdio -g none --no-children", 5),
    ("node", "stacks", True, "perf report --stdio --no-inline", 10),
    ("graph", "graph --summary", False, "trace-cmd report --profile", 5),
    ("events", "events", False, "trace-cmd report", 2),
]
INTERACTIVE_COMMANDS = {
    "events": ["info", "events | head -50", f"events {WINDOW}", "events --event sched_process_exec"],
    "graph": ["graph | head -50", f"graph {WINDOW}"],
}
OTHERS = {
    "node": ["report --by dso,symbol", "stacks --health", "export --to folded", "export --to svg", "export --to html",
             *(f"query 'SELECT * FROM samples' --format {each}" for each in ("table", "csv", "json"))],
    "dwarf": ["report --by line", "stacks"],
    "faults": ["faults", "faults --by stack", "faults --list", "diff faults.perf.data faults.perf.data", "export --to html"],
    "events": ["sched", "faults", "export --to chrome", "export --to html",
               *(f"query 'SELECT * FROM {view}'" for view in ("sched_slices", "syscalls", "irqs"))],
    "graph": ["graph", "graph --slowest 10", "report", "export --to svg", "export --to chrome"],
}
SQLITE3_QUERIES = [
    "SELECT next_comm, count(*) FROM sched_switch GROUP BY 1",
    "SELECT comm, count(*) FROM faults GROUP BY 1",
    "SELECT name, count(*), sum(dur) FROM syscalls GROUP BY 1",
    "SELECT * FROM events WHERE id = 5000000",
]


def make_shell_job(bench: Bench, text: str) -> Job:
    return Job(f"{bench.make_job().line} {text}")


def format_code(text: str) -> str:
    return "`" + text.replace("|", r"\|") + "`"


def run_comparisons(bench: Bench) -> None:
    print_heading("Questions", "Input", "Command", "tracedb", "Memory", "Peer", "Its time", "Its memory", "Faster by", "Goal")
    for name, command, with_import, peer, target in COMPARISONS:
        if not (path := bench.get_input(name)):
            continue
        bench.import_recording(path)
        job = make_shell_job(bench, command)
        if with_import:
            job = Job(f"{bench.make_import_job(path).line} && {job.line}", bench.remove_database)
        tracedb_cost, cost = bench.measure_jobs(job, Job(f"{peer} {join_command('-i', path)}"))
        ratio = cost.seconds / tracedb_cost.seconds
        print_row(name, "`import`, " * with_import + format_code(command), format_seconds(tracedb_cost), format_memory(tracedb_cost), format_code(peer), format_seconds(cost),
            format_memory(cost), f"{ratio:.1f}x", bench.check_goal(f"{target}x", ratio >= target))


def measure_and_print(bench: Bench, name: str, label: str, job: Job, quick: bool = False) -> None:
    cost, = bench.measure_jobs(job)
    print_row(name, label, format_seconds(cost), format_memory(cost),
        bench.check_goal(f"{INTERACTIVE_SECONDS} s", cost.seconds <= INTERACTIVE_SECONDS) if quick else "")


def run_changes(bench: Bench) -> None:
    """Times compressed and piped imports, and changes to a large database."""
    compressed, piped, node, events = map(bench.get_input, ("zstd", "pipe", "node", "events"))
    assert compressed and piped and node
    measure_and_print(bench, "zstd", "`import`", bench.make_import_job(compressed))
    measure_and_print(bench, "pipe", "`import -`", Job(f"{join_command('cat', piped)} | {bench.make_import_job('-').line}", bench.remove_database))
    if events:
        bench.import_recording(events)
        large = bench.database.rename(bench.directory / "large.db")
        adding = Job(bench.make_job("import", node).line, lambda: shutil.copy(large, bench.database))
        measure_and_print(bench, "node", "`import` beside events", adding)
        bench.database.rename(large)
        for name, path in ("node", node), ("events", events):
            measure_and_print(bench, name, "`remove` from both", Job(bench.make_job("remove", path.name).line, adding.before))
        large.unlink()


def run_others(bench: Bench) -> None:
    print_heading("Everything else", "Input", "Command", "tracedb", "Memory", "Goal")
    for name, commands in OTHERS.items():
        if not (path := bench.get_input(name)):
            continue
        bench.import_recording(path)
        for command in INTERACTIVE_COMMANDS.get(name, []) + commands:
            job = make_shell_job(bench, command.replace("faults.perf.data", path.name))
            measure_and_print(bench, name, format_code(command), job, command not in commands)
        for sql in SQLITE3_QUERIES if name == "events" else []:
            measure_and_print(bench, name, format_code(f"sqlite3 '{sql}'"), Job(join_command("sqlite3", bench.database, sql)))
    run_changes(bench)
