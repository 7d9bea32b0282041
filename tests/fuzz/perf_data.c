/* Fuzzes the import of a perf.data. */
#include "formats/perf/perf_reader.h"
#include "recording_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return perf_reader.probe((struct bytes){ data, size }) ? fuzz_recording(data, size) : 0;
}
