"""Shared benchmark state and helpers: inputs, the database and table output."""
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from .measure import Cost, Job, Word, join_command, run_once, measure_interleaved
from .recordings import get_recording


@dataclass
class Bench:
    tracedb: Path
    directory: Path
    runs: int
    input_paths: dict[str, Path]
    misses: int = 0

    @property
    def database(self) -> Path:
        return self.directory / "bench.db"

    def get_input(self, name: str) -> Path | None:
        """The trace.dat files need root to record, so they are there only if they were given."""
        return self.input_paths.get(name) or (None if name in ("events", "graph", "tiny") else get_recording(self.directory, name))

    def make_job(self, *words: Word) -> Job:
        return Job(join_command(self.tracedb, "-d", self.database, *words))

    def remove_database(self) -> None:
        self.database.unlink(missing_ok=True)

    def make_import_job(self, *words: Word) -> Job:
        return Job(self.make_job("import", *words).line, self.remove_database)

    def import_recording(self, *paths: Path) -> None:
        run_once(self.make_import_job(*paths))

    def measure_jobs(self, *jobs: Job) -> list[Cost]:
        return measure_interleaved(jobs, self.runs)

    def query_integer(self, sql: str) -> int:
        with closing(sqlite3.connect(self.database)) as db:
            return int(db.execute(sql).fetchone()[0] or 0)

    def count_records(self) -> int:
        return self.query_integer("SELECT sum(records) FROM event_types")

    def check_records(self, path: Path) -> int:
        """Fails unless the database holds as many records as the recording's own tool reads."""
        with path.open("rb") as file:
            is_perf = file.read(4) == b"PERF"
        if is_perf:
            count = join_command("perf", "report", "--stats", "-i", path) + " | grep -m1 'SAMPLE events'"
        else:
            count = join_command("trace-cmd", "report", "-R", "-i", path) + r" | LC_ALL=C grep -caE '^.{16}-[0-9]+ +\[[0-9]+\] '"
        expected = re.findall(r"\d+", subprocess.run(count, shell=True, check=True, capture_output=True, text=True).stdout)[0]
        if self.count_records() != int(expected):
            raise SystemExit(f"{path}: tracedb has {self.count_records()} records, but its recorder reads {expected}")
        return int(expected)

    def check_goal(self, text: str, holds: bool) -> str:
        self.misses += not holds
        return text if holds else f"{text}, missed"


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def format_seconds(cost: Cost) -> str:
    return f"{cost.seconds:.{3 if cost.seconds < 1 else 2}f} s"


def format_memory(cost: Cost) -> str:
    return f"{cost.mebibytes:,.0f} MiB"


def format_file_size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"
