"""Import time and memory as a function of input size."""
from pathlib import Path

from .bench import Bench, print_heading, format_file_size, format_memory, print_row, format_seconds
from .measure import Job, run_once
from .recordings import get_recording
from .shapes import SHAPES, get_generated_input, repeat_trace_dat

MEMORY_LIMIT = 256
TRACES = 200
TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


def show_growth(bench: Bench, label: str, small: Path, large: Path) -> None:
    before, = bench.measure_jobs(bench.make_import_job(small))
    fewer = bench.count_records()
    after, = bench.measure_jobs(bench.make_import_job(large))
    info, = bench.measure_jobs(bench.make_job("info"))
    print_row(label, f"{bench.count_records():,}", format_file_size(large), format_seconds(after),
        bench.check_goal(format_memory(after), after.mebibytes < MEMORY_LIMIT), format_seconds(info), f"{bench.count_records() / fewer:.1f}x",
        f"{after.seconds / before.seconds:.1f}x", f"{after.mebibytes / before.mebibytes:.2f}x")


def show_many_traces(bench: Bench) -> None:
    bench.remove_database()
    path = TESTDATA / "all-events.trace.dat"
    costs = [run_once(bench.make_job("import", "--name", f"t{i}", path)) for i in range(TRACES)]
    listing, = bench.measure_jobs(Job(bench.make_job("events", f"t{TRACES - 1}").line))
    print(f"\nOf {TRACES} imports of {path.name} into one database, the first takes {format_seconds(costs[0])} and the last "
          f"{format_seconds(costs[-1])}. Listing the last one's events takes {format_seconds(listing)}.")


def run_benchmarks(bench: Bench) -> None:
    print_heading("Scale", "Input", "Records", "File", "Import", "Memory", "`info`", "Growth in records", "in time", "in memory")
    if events := bench.get_input("events"):
        show_growth(bench, "events, ten times over", events, repeat_trace_dat(events, bench.directory / f"10x-{events.name}", 10))
    show_growth(bench, "dwarf, over 4 GiB", get_recording(bench.directory, "dwarf"), get_recording(bench.directory, "dwarf-long"))
    for label, shape in SHAPES.items():
        show_growth(bench, label, get_generated_input(bench.directory, shape, 10), get_generated_input(bench.directory, shape, 1))
    show_many_traces(bench)
