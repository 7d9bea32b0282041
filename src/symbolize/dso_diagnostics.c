#include "symbolize/dso_diagnostics.h"

#include "model/jit_runtime.h"
#include "symbolize/elf/debuginfod.h"

static const char *get_missing_file_advice(const struct dso *dso)
{
	if (dso->jit_runtime)
		return dso->jit_runtime->symbol_advice;
	return dso->is_perf_map ? "make the JIT compiler write a perf map or a jitdump"
				: "see --symfs";
}

static void report_missing_binary(struct diagnostics *diagnostics, const struct dso *dso)
{
	g_autoptr(GString) detail = g_string_new(dso->identity.path);

	if (dso->build_id)
		g_string_append_printf(detail, " with the build id %s", dso->build_id);
	g_string_append_printf(detail, " was not found; %s", get_missing_file_advice(dso));
	if (dso->failure.tried_paths)
		g_string_append_printf(detail, " (tried %s)", dso->failure.tried_paths);
	diagnostics_add(diagnostics, DIAGNOSTIC_MISSING_BINARY, dso->unresolved_count, "%s",
			detail->str);
}

static void report_unresolved(struct diagnostics *diagnostics, const struct dso *dso)
{
	const char *path = dso->identity.path;
	const uint64_t count = dso->unresolved_count;

	if (dso->jit_symbols)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_AMBIGUOUS_JIT_CODE, count,
			"%s gives several names to the same addresses; record a jitdump with perf record -k mono",
			path);
	else if (dso->failure.is_not_elf)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_UNSUPPORTED_BINARY, count,
			"%s is not an ELF file; only a perf map or a jitdump can name its code",
			path);
	else if (dso->failure.stale_reason)
		diagnostics_add(diagnostics, DIAGNOSTIC_STALE_BINARY, count,
				"%s; give the recorded one with --symfs",
				dso->failure.stale_reason);
	else
		report_missing_binary(diagnostics, dso);
}

void dso_table_report_unresolved(const struct dso_table *dsos)
{
	struct diagnostics *diagnostics = dsos->setup->diagnostics;
	const char *unavailable_reason =
		dsos->setup->options->debuginfod ? debuginfod_get_unavailable_reason() : NULL;

	if (unavailable_reason)
		diagnostics_add(diagnostics, DIAGNOSTIC_NO_DEBUGINFOD, 1, "%s", unavailable_reason);
	for (size_t i = 0; i < dsos->all->len; i++) {
		const struct dso *dso = dsos->all->pdata[i];

		if (dso->unresolved_count)
			report_unresolved(diagnostics, dso);
		if (dso->stripped_count)
			diagnostics_add(
				diagnostics, DIAGNOSTIC_STRIPPED_BINARY, dso->stripped_count,
				"%s has no symbol table; install its debug file, or see --symfs and --debuginfod",
				dso->identity.path);
	}
}
