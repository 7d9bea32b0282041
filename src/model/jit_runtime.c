#include "model/jit_runtime.h"

#include "base/text.h"

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct jit_runtime runtimes[] = {
	{ .file_globs = GLOBS("libjvm.so"),
	  .symbol_advice = "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  .stack_advice = "Run java with -XX:+PreserveFramePointer." },
	{ .file_globs = GLOBS("node", "nodejs", "libnode.so*"),
	  .symbol_advice = "run node with --perf-basic-prof" },
	{ .file_globs = GLOBS("python3*", "libpython3*"),
	  .symbol_advice = "run python with -X perf",
	  .stack_advice = "Run Python 3.13 or later with -X perf_jit, and record with "
			  "'perf record -k mono --call-graph dwarf'." },
	{ .file_globs = GLOBS("libcoreclr.so"), .symbol_advice = "set DOTNET_PerfMapEnabled=1" },
	{ .file_globs = GLOBS("beam.smp"),
	  .symbol_advice = "run erl with +JPperf true",
	  .stack_advice = "Run erl with +JPperf true, and record with -g." },
};

const struct jit_runtime *jit_runtime_from_path(const char *path)
{
	for (size_t i = 0; path && i < G_N_ELEMENTS(runtimes); i++) {
		for (const char *const *glob = runtimes[i].file_globs; *glob; glob++) {
			if (g_pattern_match_simple(*glob, text_get_basename(path)))
				return &runtimes[i];
		}
	}
	return NULL;
}
