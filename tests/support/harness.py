"""Runs tracedb as a user would, and reads its database with Python's stock SQLite."""
from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Protocol

import zstandard

TOP = Path(__file__).resolve().parents[2]
TESTDATA = TOP / "testdata"
PROGRAM = Path(os.environ.get("TRACEDB", TOP / "tracedb")).resolve()
SYMBOLS = ("--kallsyms", TESTDATA / "kallsyms", "--symfs", TESTDATA / "symfs")
RECORDINGS = sorted(path for pattern in ("*.perf.data", "*.trace.dat") for path in TESTDATA.rglob(pattern))

# Sanitizer reports, and GLib assertion failures, after which the program continues.
FAULT_REPORT = re.compile(rb"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|\d: runtime error: |GLib-(CRITICAL|WARNING)")
INHERITED = re.compile(r"PATH|LD_LIBRARY_PATH|G_SLICE|[A-Z]+SAN_\w+")
MEMORY_LIMIT, CPU_SECONDS_LIMIT = 1 << 30, 30


class Writer(Protocol):
    file_name: str

    def write(self, path: Path) -> Path: ...


@dataclass
class Result:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self) -> str:
        return self.stdout.decode(errors="surrogateescape")

    @property
    def err(self) -> str:
        return self.stderr.decode(errors="surrogateescape")


def to_signed(address: int) -> int:
    """Converts an address to SQLite's signed 64-bit representation."""
    return address - (1 << 64) if address >> 63 else address


def read_reference_output(recording: Path, raw: bool = False) -> str:
    """The saved output of `perf script` or `trace-cmd report` (with -R if `raw`) for `recording`."""
    with zstandard.open(f"{recording}{'.raw' if raw else ''}.txt.zst") as stream:
        return stream.read().decode(errors="replace")


@functools.cache
def is_sanitized() -> bool:
    return bool(re.search(rb"__[at]san_init", PROGRAM.read_bytes()))


class Tracedb:
    """tracedb in a directory of its own. Its database there is the default one, so commands need no -d."""

    def __init__(self, base: Path):
        self.dir, self.home, self.tmp = base / "work", base / "home", base / "tmp"
        for directory in (self.dir, self.home, self.tmp):
            directory.mkdir()
        self.db = self.dir / "trace.db"
        self.prefix: list[str] = []  # a wrapper command, such as setpriv
        self.env = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
        self.env |= {"HOME": str(self.home), "TMPDIR": str(self.tmp), "LC_ALL": "C.UTF-8"}

    def start(self, *arguments: object, env: dict[str, str] | None = None, limit_resources: bool = False,
              **options: Any) -> subprocess.Popen[bytes]:
        """Starts a command without waiting. `limit_resources` limits its memory and CPU time; `options` go to Popen."""
        command, env = [*self.prefix, str(PROGRAM), *map(str, arguments)], self.env | (env or {})
        if limit_resources:
            # prlimit(1), because preexec_fn makes Popen use fork() instead of vfork(). A sanitizer maps terabytes,
            # so it gets an allocation limit instead of RLIMIT_DATA.
            command = ["prlimit", f"--cpu={CPU_SECONDS_LIMIT}", *([] if is_sanitized() else [f"--data={MEMORY_LIMIT}"]), *command]
            env["ASAN_OPTIONS"] = f"{env.get('ASAN_OPTIONS', '')}:max_allocation_size_mb={MEMORY_LIMIT >> 20}"
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.dir, **options}
        return subprocess.Popen(command, env=env, **options)

    def finish(self, process: subprocess.Popen[bytes], status: int | None = 0, input: bytes | None = None,
               timeout: float = 120) -> Result:
        """Waits for a command. Fails on a signal, a sanitizer report or an exit status other than `status`; None accepts any."""
        try:
            stdout, stderr = process.communicate(input, timeout)
        finally:
            process.kill()
        result = Result(process.returncode, stdout or b"", stderr or b"")
        failure_message = f"{process.args!r} exited with {result.status}:\n{result.err}"
        assert result.status >= 0 and not FAULT_REPORT.search(result.stderr), failure_message
        assert status in (None, result.status), failure_message
        return result

    def run(self, *arguments: object, status: int | None = 0, input: bytes | str | None = None, timeout: float = 120,
            **options: Any) -> Result:
        if input is not None:
            options["stdin"] = subprocess.PIPE
        data = input.encode() if isinstance(input, str) else input
        return self.finish(self.start(*arguments, **options), status, data, timeout)

    def run_json(self, *arguments: object, **options: Any) -> list[dict[str, Any]]:
        """Runs a command with --format json, and returns its rows."""
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def write_file(self, name: str, content: bytes | str | Writer) -> Path:
        """Writes a file in the working directory, and returns its path."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (bytes, str)):
            return content.write(path)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def import_recording(self, recording: str | Path | bytes | Writer, *arguments: object, name: str | None = None,
             **options: Any) -> Result:
        """Imports a file of testdata given by name, a path, bytes or a writer, as the trace `name`."""
        if isinstance(recording, (str, Path)):
            return self.run("import", *(("--name", name) if name else ()), *arguments, TESTDATA / recording, **options)
        path = self.write_file(name or ("recording" if isinstance(recording, bytes) else recording.file_name), recording)
        return self.run("import", *arguments, path, **options)

    @contextlib.contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with contextlib.closing(sqlite3.connect(f"{self.db.as_uri()}?mode=rw", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="surrogateescape")
            yield connection

    def query_rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.connect() as connection:
            return connection.execute(query, parameters).fetchall()

    def query_column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.query_rows(query, *parameters)]

    def query_value(self, query: str, *parameters: object) -> Any:
        (value,) = self.query_column(query, *parameters)
        return value

    def get_problem_counts(self) -> dict[str, int]:
        return {kind: count for kind, count in self.query_rows("SELECT kind, sum(count) FROM problems GROUP BY 1")}
