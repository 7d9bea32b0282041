"""The work for one trace or one row does not grow with the database. SQLite's step count measures it."""
import pytest

from writers import TraceDat, Tracepoint
from writers.events import PAGE_FAULT_KERNEL

TEXT = 0xffffffff81000000


def create_trace(symbol_count, fault_count):
    """Fault i is at the address of the symbol fi."""
    trace = TraceDat(kallsyms=f"{TEXT:x} T _text\n" + "".join(f"{TEXT + 64 * (i + 1):x} T f{i}\n" for i in range(symbol_count)))
    for i in range(fault_count):
        trace.add_event(1000 + i, PAGE_FAULT_KERNEL(ip=TEXT + 64 * (i + 1)))
        trace.add_kernel_stack(1000 + i, [TEXT + 64 * (i + 1) + 8])
    return trace


def run_counting_steps(tracedb, query):
    steps = []
    with tracedb.connect() as connection:
        connection.execute("SELECT * FROM traces").fetchall()  # loads the schema
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection.execute(query).fetchall(), len(steps)


@pytest.mark.parametrize("join, condition", [("JOIN", "k.address = f.ip"), ("LEFT JOIN", "k.address = f.ip"), ("JOIN", "k.name = f.ip_symbol")])
def test_a_join_parses_the_kallsyms_once(tracedb, join, condition):
    tracedb.import_recording(create_trace(500, 100))
    _, scan_steps = run_counting_steps(tracedb, "SELECT * FROM kallsyms")
    rows, join_steps = run_counting_steps(tracedb, f"SELECT k.name FROM page_fault_kernel f {join} kallsyms k ON {condition}")
    assert sorted(rows) == sorted((f"f{i}",) for i in range(100))
    assert join_steps < 5 * scan_steps


def test_rows_find_their_trace_among_many(tracedb):
    fault_counts = {f"{index:02}": index % 3 for index in range(30)}
    tracedb.run("import", *(tracedb.write_file(name, create_trace(5, count)) for name, count in fault_counts.items()))
    tracedb.run("remove", "04")
    expected = [(name, f"f{i}") for name, count in fault_counts.items() if name != "04" for i in range(count)]
    assert tracedb.query_column("SELECT trace FROM stacks ORDER BY id") == [name for name, _ in expected]
    rows = tracedb.run_json("query", "SELECT common_trace, format_field(common_id, 'ip') AS ip, stack_text(common_stack_id) AS stack "
                                     "FROM (SELECT * FROM page_fault_kernel ORDER BY common_ts LIMIT 99)")
    assert sorted(tuple(row.values()) for row in rows) == [(name, symbol, symbol) for name, symbol in expected]
    step_counts = [run_counting_steps(tracedb, f"SELECT trace FROM stacks WHERE id = {id}")[1] for id in (1, 30)]
    assert step_counts[1] < 2 * step_counts[0]


def test_an_open_connection_sees_added_and_removed_views(tracedb):
    trace = TraceDat()
    for index in range(50):
        trace.add_event(1000 + index, Tracepoint("test", f"e{index}", "int a")(a=index))
    tracedb.import_recording(create_trace(1, 1), name="first")
    with tracedb.connect() as connection:
        original_names = connection.execute("SELECT name FROM sqlite_schema ORDER BY 1").fetchall()
        for options in ((), ("--replace",)):
            tracedb.import_recording(trace, *options, name="second")
            assert connection.execute("SELECT a FROM e49").fetchall() == [(49,)]
        tracedb.run("remove", "second")
        assert connection.execute("SELECT name FROM sqlite_schema ORDER BY 1").fetchall() == original_names
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
