"""Compares a command's table output with the JSON rows of the same command."""
import re

import pytest

NANOSECONDS = {"ns": 1, "us": 10 ** 3, "ms": 10 ** 6, "s": 10 ** 9}
NUMBER = re.compile(r"(?P<digits>[-+]?\d+(?:\.(?P<decimals>\d+))?(?:e[-+]\d+)?)(?P<unit>%| (?:ns|us|ms|s)\b)?(?=  |$)")


def consume_cell(line, value):
    """Checks that `line` starts with `value`, up to the rounding of its unit, and returns the rest of the line."""
    line = line.lstrip(" ")
    if value is None or isinstance(value, str):
        text = "-" if value is None else value.strip(" ")
        assert line.startswith(text), (line, value)
        return line[len(text):]
    match = NUMBER.match(line)
    assert match, (line, value)
    decimal_count, unit = len(match["decimals"] or ""), (match["unit"] or "").strip()
    if unit:
        scale = NANOSECONDS.get(unit, 1)
        assert float(match["digits"]) * scale == pytest.approx(value, abs=0.5001 * scale / 10 ** decimal_count), line
    elif isinstance(value, int):  # a count, or a timestamp in seconds
        assert decimal_count in (0, 9) and int(match["digits"].replace(".", "")) == value, line
    else:
        assert float(match["digits"]) == value, line
    return line[match.end():]


def check_columns(text, rows):
    """The table has a header of JSON keys, then one line for each row with the same values, and no further row."""
    lines = text.splitlines()
    start = next(index for index, line in enumerate(lines) if line and set(line.split()) <= rows[0].keys())
    columns = lines[start].split()
    body = [*lines[start + 1:], ""]
    for line, row in zip(body[:body.index("")], rows, strict=True):
        for column in columns:
            line = consume_cell(line, row[column])
        assert not line.strip()


def check_call_tree(text, rows):
    header, *lines = text[text.index("children "):].split("\n\n")[0].splitlines()
    count_key = "samples" if "samples" in header else "weight"
    for line, row in zip(lines, rows, strict=True):
        for value in row["children"], row["self"] or None, row[count_key]:
            line = consume_cell(line, value)
        assert (row["symbol"] or "") in line


def format_timestamp(ts):
    return f"{ts // 10 ** 9}.{ts % 10 ** 9:09}"


def check_event_lines(text, rows):
    printed = re.findall(r"-(\d+) +(?:\[[\d-]+\] +)?(?:\S{5} +)?(\d+\.\d{9}): +(\S+):(?: +(.*))?$", text, re.M)
    for (tid, ts, event, fields), row in zip(printed, rows, strict=True):
        assert (int(tid), ts, event) == (row["tid"], format_timestamp(row["ts"]), row["event"])
        assert (row["text"] or "") in fields


def check_graph_lines(text, rows):
    printed = re.findall(r"-(\d+) +\[\d+\] +(\d+\.\d{9}): .*?\| +(\S+)\(\)(?:;| \{)", text)
    assert sorted(printed) == sorted((str(row["tid"]), format_timestamp(row["ts"]), row["symbol"]) for row in rows if row["ts"])


def check_info(text, rows):
    for row in rows:
        value = format_timestamp(int(row["value"])) if row["name"].endswith("_ts") else str(row["value"])
        assert any(row["name"] in line and value in line for line in text.splitlines()), row
