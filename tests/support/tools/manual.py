"""Writes the pages of doc/ that come from the program's own help and meanings: manual.py TRACEDB DOC_DIRECTORY"""
import collections
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
NOTICE = "Written by `make manual`; do not edit."
SHARED_BY = 4  # commands, for an option to be described once for all
TRACEPOINT = "page_fault_user"  # stands for any

Option = tuple[str, str]
Column = tuple[str, str | None, str]


@dataclass
class Command:
    name: str
    usage: str
    paragraphs: list[str]
    options: list[Option]
    examples: list[str]


def get_output(tracedb: Path, *arguments: str | Path) -> str:
    return subprocess.run([tracedb, *arguments], check=True, capture_output=True, text=True).stdout


def read_command(tracedb: Path, name: str) -> Command:
    head, options, examples = re.split(r"\n\n(?:Options|Examples?):\n", get_output(tracedb, "help", name))
    usage, *paragraphs = head.removeprefix("Usage: ").split("\n\n")
    entries = [re.split(r"\s\s+", entry.strip(), maxsplit=1) for entry in re.split(r"\n(?= {2,6}-)", options)]
    return Command(name, usage.strip(), paragraphs, [(flag, " ".join(text.split())) for flag, text in entries],
                   [line.strip() for line in examples.splitlines()])


def read_commands(tracedb: Path) -> list[Command]:
    return [read_command(tracedb, name) for name in re.findall(r"^  (?!tracedb)([a-z]+) ", get_output(tracedb, "--help"), re.M)]


def read_views(tracedb: Path) -> list[tuple[str, str, list[Column]]]:
    def run_dot_command(dot_command: str) -> list[dict[str, str]]:
        return list(json.loads(get_output(tracedb, "query", "-i", TOP / "testdata/twopage.trace.dat", "--format", "json", dot_command)))

    columns = collections.defaultdict[str, list[Column]](list)
    for each in run_dot_command(".schema"):
        columns[each["view"]].append((each["column"], each["unit"], each["meaning"]))
    views = [(each["view"], each["meaning"], columns[each["view"]]) for each in run_dot_command(".tables") if "page_fault" not in each["view"]]
    shared = [column for column in columns[TRACEPOINT] if column[0].startswith("common_")]
    return [*views, ("SYSTEM__EVENT", "an event of one tracepoint, whose own fields follow these columns", shared)]


def escape_roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", escaped, flags=re.M)


def format_tagged_list(items: list[Option]) -> str:
    return "".join(f".TP\n\\fB{escape_roff(tag)}\\fR\n{escape_roff(text)}\n" for tag, text in items)


def format_command_section(command: Command, shared: list[Option]) -> str:
    text = f".SS {escape_roff(command.usage)}\n" + "\n.PP\n".join(map(escape_roff, command.paragraphs)) + "\n"
    text += format_tagged_list([each for each in command.options if each not in shared])
    names = [re.findall(r"--[\w-]+", flag)[0] for flag, meaning in command.options if (flag, meaning) in shared]
    return text + f".PP\nShared options: {escape_roff(', '.join(names))}.\n.PP\n.EX\n{escape_roff(chr(10).join(command.examples))}\n.EE\n"


def fill_template(template: str, **parts: str) -> str:
    text = (TOP / "doc" / f"{template}.in").read_text()
    return f'.\\" {NOTICE}\n' + re.sub(r"@(\w+)@\n", lambda match: parts[str(match[1])], text)


def generate_pages(tracedb: Path) -> dict[str, str]:
    commands, views = read_commands(tracedb), read_views(tracedb)
    uses = collections.Counter(option for command in commands for option in command.options)
    shared = [option for option, count in uses.items() if count >= SHARED_BY]
    markdown = f"<!-- {NOTICE} -->\n# Columns\n\n[views.md](views.md) has the conventions that all views follow.\n"
    sections = ""
    for name, meaning, columns in views:
        markdown += f"\n## `{name}`\n\nA row is {meaning}.\n\n| Column | Unit | Meaning |\n|---|---|---|\n"
        markdown += "".join(f"| `{column}` | {unit or ''} | {text} |\n" for column, unit, text in columns)
        sections += f".SS {name}\nA row is {escape_roff(meaning)}.\n" + format_tagged_list([(column, text) for column, _, text in columns])
    return {"tracedb.1": fill_template("tracedb.1", commands="".join(format_command_section(each, shared) for each in commands), shared=format_tagged_list(shared)),
            "tracedb-views.5": fill_template("tracedb-views.5", views=sections), "columns.md": markdown}


if __name__ == "__main__":
    for file_name, content in generate_pages(Path(sys.argv[1]).resolve()).items():
        (Path(sys.argv[2]) / file_name).write_text(content)
