"""Runs commands in turn, and takes the medians of their wall time and peak memory."""
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Word = str | Path


@dataclass(frozen=True)
class Job:
    """A shell command line. Its output is discarded; `before` is not timed."""

    line: str
    before: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def join_command(*words: Word) -> str:
    return shlex.join(map(str, words))


def run_once(job: Job) -> Cost:
    """GNU time measures peak RSS, because a direct child would inherit this process's peak."""
    job.before()
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", peak.name, "sh", "-c", job.line], check=False,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"failed: {job.line}\n{done.stderr.decode(errors='replace')}")
        return Cost(seconds, int(peak.read()) / 1024)


def measure_interleaved(jobs: Sequence[Job], runs: int) -> list[Cost]:
    """The first job runs once more beforehand, which warms the cache. Quick jobs get more rounds."""
    run_once(jobs[0])
    rounds: list[list[Cost]] = []
    while len(rounds) < runs or (len(rounds) < 5 * runs and sum(c.seconds for r in rounds for c in r) < 1):
        rounds.append([run_once(job) for job in jobs])
    return [Cost(statistics.median(cost.seconds for cost in costs), statistics.median(cost.mebibytes for cost in costs))
            for costs in zip(*rounds)]
