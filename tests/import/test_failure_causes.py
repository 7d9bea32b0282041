"""A failure of the environment is reported with its file and its cause."""
import ctypes.util
import os
import resource
import signal
import socket

import pytest

from binaries import Recording, build_binary
from harness import TESTDATA

LARGE_SORT = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
              "SELECT randomblob(100) FROM n ORDER BY 1")


def limit_file_size(size=20000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_failed_sort_names_the_temporary_directory(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    message = tracedb.run("query", LARGE_SORT, preexec_fn=limit_file_size, status=1).err
    assert f"temporary file in {tracedb.tmp}" in message and "File too large" in message and "trace.db" not in message


def test_a_failed_change_names_the_file_of_the_database(tracedb):
    tracedb.import_recording("twopage.trace.dat")
    message = tracedb.run("remove", "twopage.trace.dat", preexec_fn=limit_file_size, status=1).err
    assert f"{tracedb.db}-journal: File too large" in message
    assert os.listdir(tracedb.dir) == ["trace.db"]


def test_a_failed_copy_of_a_pipe_names_the_temporary_directory(tracedb):
    data = (TESTDATA / "all-events.trace.dat").read_bytes()
    message = tracedb.run("import", "-", input=data, preexec_fn=limit_file_size, status=1).err
    assert f"temporary file in {tracedb.tmp}: File too large" in message


def test_a_failed_decompression_names_the_temporary_directory(tracedb):
    shop = build_binary(tracedb.dir / "shop", "shop.cc", "-g", "-gz")
    perf = Recording()
    shop.map_into(perf)
    perf.add_user_sample(shop.get_address("main"))
    message = tracedb.run("report", tracedb.write_file("perf.data", perf), "--by", "line", preexec_fn=lambda: limit_file_size(100)).err
    assert f"temporary file in {tracedb.tmp}: File too large" in message and "damaged" not in message


def start_mock_server():
    """A debuginfod server on loopback that never replies."""
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("needs libdebuginfod")
    server = socket.create_server(("127.0.0.1", 0))
    server.settimeout(30)
    return server


def start_download(tracedb, binary, server):
    perf = Recording()
    binary.map_into(perf)
    perf.add_user_sample(binary.get_address("main"))
    environment = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
    return tracedb.start("import", "--debuginfod", tracedb.write_file("perf.data", perf), env=environment)


@pytest.mark.parametrize("remaining_size", [0, 4096])
def test_a_binary_truncated_during_an_import_is_reported(tracedb, remaining_size):
    """The debuginfod request comes after the binary is mapped, and before its symbols are read."""
    shop = build_binary(tracedb.dir / "shop", "shop.cc")
    with start_mock_server() as server:
        process = start_download(tracedb, shop, server)
        connection, _ = server.accept()
        os.truncate(shop.path, remaining_size)
        connection.close()
    assert f"{shop.path} was truncated" in tracedb.finish(process, status=1).err
    assert not tracedb.db.exists()


def test_sigint_interrupts_a_debuginfod_download(tracedb):
    shop = build_binary(tracedb.dir / "shop", "shop.cc")
    with start_mock_server() as server:
        for _ in range(2):  # the second request shows that the file was not cached as missing
            process = start_download(tracedb, shop, server)
            with server.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == -signal.SIGINT
            assert not tracedb.db.exists()
