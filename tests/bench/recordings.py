"""Records the perf inputs from real programs. Each is kept, and recorded again only if it is deleted."""
import shlex
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
NODE = ["node", "--perf-basic-prof", "--logfile=v8.log", "--no-logfile-per-isolate", str(WORKLOADS / "work.js")]
COMPILE = f"g++ -O2 -c -o /dev/null {shlex.quote(str(WORKLOADS / 'work.cc'))}"
PYTHON = shlex.join([sys.executable, str(WORKLOADS / "work.py")])
SAMPLE_STACKS = ["-e", "cpu-clock", "-c", "50000", "-g"]
COPY_STACKS = ["-e", "cpu-clock", "-c", "100000", "--call-graph", "dwarf"]


def repeat_command(times: int, command: str) -> list[str]:
    return ["sh", "-c", f"for i in $(seq {times}); do {command}; done"]


RECORD_ARGUMENTS = {
    "node": [*SAMPLE_STACKS, *NODE, "37"],
    "dwarf": [*COPY_STACKS, *repeat_command(2, f"{COMPILE}; {PYTHON} 2")],
    "faults": ["-e", "page-faults", "-c", "1", "-d", "-g", *repeat_command(17, f"{COMPILE} -O0; {PYTHON} 0.1")],
    "zstd": ["-z", *SAMPLE_STACKS, *NODE, "15"],
    "pipe": [*SAMPLE_STACKS, *NODE, "15"],
    "dwarf-long": [*COPY_STACKS, *repeat_command(8, f"{COMPILE}; {PYTHON} 3.5")],
}


def get_recording(directory: Path, name: str) -> Path:
    path = directory / f"{name}.perf.data"
    if not path.exists():
        print(f"Recording {path}", file=sys.stderr)
        partial = directory / "partial"
        with partial.open("wb") as out:
            target = "-" if name == "pipe" else partial.name
            subprocess.run(["perf", "record", "-q", "-o", target, *RECORD_ARGUMENTS[name]], stdout=out, cwd=directory, check=True)
        partial.rename(path)
    return path
