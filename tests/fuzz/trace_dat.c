/* Fuzzes the import of a trace.dat. */
#include "formats/ftrace/ftrace_reader.h"
#include "recording_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return ftrace_reader.probe((struct bytes){ data, size }) ? fuzz_recording(data, size) : 0;
}
