"""Times tracedb and its peers in turn, and prints Markdown tables."""
import argparse
import os
from pathlib import Path

from . import imports, queries, questions, scale
from .bench import Bench

PARTS = {"imports": imports.run_benchmarks, "questions": questions.run_comparisons, "others": questions.run_others,
         "sql": queries.run_benchmarks, "scale": scale.run_benchmarks}
INPUTS = {
    "baseline": "the program of release 0.1.0, with which the SQL queries are compared",
    "events": "a large trace.dat of tracepoints",
    "graph": "a large trace.dat of function_graph",
    "tiny": "a trace.dat of a few events, with a whole kallsyms",
    "node": "a perf.data made with -g, in place of a recording of Node.js",
    "dwarf": "one made with --call-graph dwarf, in place of a recording of g++ and Python",
    "faults": "one made with -e page-faults -c 1 -d -g, in place of a recording of the same",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--tracedb", type=Path, required=True, help="the program")
    parser.add_argument("--directory", type=Path, required=True, help="for recordings and databases; up to 20 GB")
    parser.add_argument("--runs", type=int, default=3, help="of each command")
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part; may be repeated")
    for name, meaning in INPUTS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=meaning)
    options = parser.parse_args()
    input_paths = {name: path.resolve(strict=True) for name in INPUTS if (path := getattr(options, name))}
    bench = Bench(options.tracedb.resolve(), options.directory.resolve(), options.runs, input_paths)
    bench.directory.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for part in options.part or PARTS:
        PARTS[part](bench)
    bench.remove_database()
    print(f"\nGoals missed: {bench.misses}")


main()
