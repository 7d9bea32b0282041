"""report --by line, with and without callchains."""
import pytest

from binaries import PID, Recording, build_binary, run_tool
from writers import Context, Sample


@pytest.mark.parametrize("callchain", ["none", "exact", "skid"])
def test_self_goes_to_the_innermost_line_of_the_sampled_address(tracedb, callchain):
    binary = build_binary(tracedb.dir / "shop", "shop.cc", "-g")
    addresses = [address for function in binary.functions.values() for address in function]
    listing = run_tool("addr2line", "-aie", binary.path, input="\n".join(map(hex, addresses)))
    locations = [[line.split()[0] for line in entry.splitlines()[1:]] for entry in listing.split("0x0")[1:]]
    address, lines = next((address, lines) for address, lines in zip(addresses, locations)
                          if len(set(lines)) > 1 and all("shop.cc" in line for line in lines))
    function = next(function for function in binary.functions.values() if address in function)
    perf = Recording()
    if callchain == "none":
        perf.clock.sample_type &= ~Sample.CALLCHAIN
    binary.map_into(perf)
    chain_address = function[-1] if callchain == "skid" else address
    perf.add_sample(perf.clock, perf.next_timestamp(), pid=PID, ip=binary.bias + address, callchain=[Context.USER, binary.bias + chain_address])
    tracedb.import_recording(perf)
    rows = {row["line"]: (row["self"], row["children"]) for row in tracedb.run_json("report", "--by", "line")}
    assert rows == {line: (100 * (line == lines[0]), 100) for line in lines}
