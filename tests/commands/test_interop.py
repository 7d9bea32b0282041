"""The loadable extension and the ClickHouse recipe, as doc/interop.md gives them."""
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter

import pytest

from harness import PROGRAM, SYMBOLS, TESTDATA, TOP, read_reference_output
from profiles import Profile

EXTENSION = PROGRAM.with_name("tracedb.so")
MANUAL = (TOP / "doc/interop.md").read_text()
FIRST_SWITCH = "SELECT event_text(id) FROM events WHERE event = 'sched_switch' LIMIT 1"


def require_program(program):
    return shutil.which(program) or shutil.which(program, path="/usr/sbin") or pytest.skip(f"needs {program}")


def get_output(*command, cwd, **options):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True, timeout=120, **options).stdout


@pytest.fixture(scope="module")
def db(module_tracedb):
    if not EXTENSION.exists():
        pytest.skip("the extension is not built beside the program")
    if re.search(rb"__[at]san_", EXTENSION.read_bytes()):
        pytest.skip("only a sanitized program can load a sanitized extension")
    for recording in ("sched-together.perf.data", "locks-fp.perf.data", "together.perf.data", "together.trace.dat"):
        module_tracedb.import_recording(recording, *SYMBOLS)
    return module_tracedb


@pytest.fixture
def get_first_switch_text():
    return re.search(r"prev_comm=.* next_prio=\d+", read_reference_output(TESTDATA / "sched-together.perf.data"))[0]


def query_in_sqlite3(db, sql):
    return json.loads(get_output(require_program("sqlite3"), "-json", "trace.db", f".load {EXTENSION.with_suffix('')}", sql, cwd=db.dir))


def test_the_extension_has_every_function_of_the_program(db):
    for sql in ("SELECT DISTINCT name, narg FROM pragma_function_list", "SELECT name FROM pragma_module_list"):
        stock = db.query_rows(sql)
        added = [row for row in db.run_json("query", sql) if tuple(row.values()) not in stock and "pragma_" not in row["name"]]
        loaded = query_in_sqlite3(db, sql)
        assert added and [row for row in added if row not in loaded] == []


def test_the_functions_answer_in_sqlite3_as_in_query(db):
    sql = ("SELECT stack_text(stack_id) AS stack, ksym(trace, min(ip)) AS kernel, median(period) AS period, "
           "(SELECT count(*) FROM frames(stack_id)) AS depth FROM samples WHERE stack_id GROUP BY stack_id")
    rows = query_in_sqlite3(db, sql)
    assert any(row["kernel"] for row in rows) and rows == db.run_json("query", sql)


def test_fault_diff_in_sqlite3(db):
    sql = "SELECT cause, count(*) AS faults FROM fault_diff('together.perf.data', 'together.trace.dat') GROUP BY 1"
    assert len(query_in_sqlite3(db, sql)) > 1 and query_in_sqlite3(db, sql) == db.run_json("query", sql)


def test_the_extension_calls_only_the_sqlite_that_loaded_it(db):
    assert b"libsqlite3" not in EXTENSION.read_bytes()
    assert "sqlite3_" not in get_output(require_program("nm"), "-D", "--undefined-only", EXTENSION, cwd=db.dir)


def test_the_python_example(db, get_first_switch_text):
    if not hasattr(sqlite3.Connection, "load_extension"):
        pytest.skip("this Python cannot load extensions")
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
    example = example.replace("/usr/local/lib/tracedb", str(EXTENSION.parent))
    again = "\ndb.close()\n" + example  # closing the last connection unloads an extension
    assert get_output(sys.executable, "-c", example + again, cwd=db.dir).splitlines() == [get_first_switch_text] * 2


def test_loading_from_sql_keeps_a_function_that_cannot_be_replaced(db):
    with db.connect() as connection:
        if not hasattr(connection, "load_extension"):
            pytest.skip("this Python cannot load extensions")
        connection.create_function("median", 1, lambda value: "theirs")
        connection.enable_load_extension(True)
        connection.execute("SELECT load_extension(?)", [str(EXTENSION)]).fetchall()
        assert connection.execute("SELECT median(1), addr_hex(255)").fetchall() == [("theirs", "0xff")]


def test_datasette(db, get_first_switch_text):
    page = get_output(require_program("datasette"), "--load-extension", EXTENSION, "trace.db", "--get", f"/trace.json?_shape=arrayfirst&sql={FIRST_SWITCH}", cwd=db.dir)
    assert json.loads(page) == [get_first_switch_text]


@pytest.fixture
def clickhouse(tmp_path):
    """Starts a ClickHouse server on loopback, and yields a PATH whose clickhouse-client connects to it."""
    server, client = require_program("clickhouse-server"), require_program("clickhouse-client")
    home = tmp_path / "clickhouse"
    home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (home / "config.xml").write_text(f"""<yandex>
        <logger><log>{home}/log</log></logger><path>{home}/data/</path><mark_cache_size>5368709120</mark_cache_size>
        <listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port><users_config>config.xml</users_config>
        <profiles><default/></profiles><quotas><default/></quotas>
        <users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
    </yandex>""")
    wrapper = home / "clickhouse-client"
    wrapper.write_text(f'#!/bin/sh\nexec {client} --host 127.0.0.1 --port {port} "$@"\n')
    wrapper.chmod(0o755)
    (home / "tracedb").symlink_to(PROGRAM)
    with subprocess.Popen([server, f"--config-file={home}/config.xml"], cwd=home) as process:
        try:
            deadline = time.monotonic() + 60
            while subprocess.run([wrapper, "--query", "SELECT 1"], capture_output=True).returncode:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f"{home}:{os.environ['PATH']}"
        finally:
            process.kill()


def test_the_clickhouse_recipe(tracedb, clickhouse):
    totals, rows = Counter(), 0
    for host in ("alpha", "beta"):
        for recording in ("locks-fp.perf.data", "lifecycle.perf.data", "graph-sleep.trace.dat"):
            tracedb.import_recording(recording, *SYMBOLS)
        with tracedb.connect() as connection, connection:
            connection.execute("UPDATE _traces SET hostname = ?", [host])
        for build_id, symbol, period in tracedb.query_rows("SELECT coalesce(build_id, ''), symbol, period FROM samples "
                                                    "WHERE event LIKE 'cpu-clock%' AND symbol NOT NULL"):
            totals[build_id, symbol] += period
        rows += tracedb.query_value("SELECT (SELECT count(*) FROM samples) + (SELECT count(self) FROM calls)")
        tracedb.db.rename(tracedb.dir / f"{host}.db")
    tracedb.import_recording("twopage.trace.dat")
    tracedb.db.rename(tracedb.dir / "no-samples.db")
    hybrid = Profile()
    for name in "cpu_atom/cycles/P", "cpu_core/cycles/P", "ref-cycles":
        hybrid.add("a", 50, event=hybrid.add_event(name))
    hybrid.import_recording(tracedb)
    rows += 3
    script = "".join(re.findall(r"```bash\n(.*?)```", MANUAL, re.S)) + "clickhouse-client --query 'SELECT count() FROM profile'"
    *lines, count = get_output("bash", "-ec", script, cwd=tracedb.dir, env=tracedb.env | {"PATH": clickhouse}, stdin=subprocess.DEVNULL).splitlines()
    top = sorted(totals.items(), key=lambda item: (-item[1], item[0]))[:10]
    assert int(count) == rows
    assert lines == [*(f"clock\t{build_id}\t{symbol}\t2\t{total}" for (build_id, symbol), total in top), "cycles\t\ta\t1\t100"]
