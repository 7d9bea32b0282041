"""Keeps Python busy for the given seconds of CPU time with its own standard library."""
import ast
import difflib
import json
import re
import sys
import time
import zlib
from pathlib import Path


def work(source: str) -> None:
    tree = ast.parse(source)
    compile(tree, "source", "exec")
    again = ast.unparse(tree)
    difflib.SequenceMatcher(None, source.splitlines(), again.splitlines()).ratio()
    zlib.compress(json.dumps(sorted(re.findall(r"\w+", again))).encode())


def main(seconds: float) -> None:
    sources = sorted(Path(ast.__file__).parent.glob("[a-z]*.py"))
    while time.process_time() < seconds:
        sources.append(sources.pop(0))
        work(sources[0].read_text(encoding="utf-8"))


main(float(sys.argv[1]))
