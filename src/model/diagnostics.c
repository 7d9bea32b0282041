#include "model/diagnostics.h"

#include <string.h>

#define MAX_DETAILS_PER_TYPE 100

const struct diagnostic_info diagnostic_table[DIAGNOSTIC_TYPE_COUNT] = {
	[DIAGNOSTIC_DAMAGED] = { "damaged", SEVERITY_CORRUPTION,
				 "part of the file is corrupt or truncated" },
	[DIAGNOSTIC_UNFINISHED] = { "unfinished", SEVERITY_CORRUPTION,
				    "the recorder did not finalize the file" },
	[DIAGNOSTIC_LOST_EVENTS] = { "lost-events", SEVERITY_LOSS,
				     "the kernel or the hardware dropped events",
				     .counts_events = true },
	[DIAGNOSTIC_GAPS] = { "gaps", SEVERITY_LOSS, "an unknown number of events was dropped" },
	[DIAGNOSTIC_OVERWRITTEN] = { "overwritten", SEVERITY_LOSS,
				     "perf's ring buffers were in overwrite mode" },
	[DIAGNOSTIC_THROTTLED] = { "throttled", SEVERITY_LOSS, "the kernel throttled sampling" },
	[DIAGNOSTIC_UNKNOWN_EVENTS] = { "unknown-events", SEVERITY_CORRUPTION,
					"events have no attr or format", .counts_events = true },
	[DIAGNOSTIC_FILTERED] = { "filtered", SEVERITY_FILTERED, "the import had filters" },
	[DIAGNOSTIC_FILTERED_CPUS] = { "filtered-cpus", SEVERITY_NOTICE,
				       "the import excluded CPUs" },
	[DIAGNOSTIC_FILTERED_THREADS] = { "filtered-threads", SEVERITY_NOTICE,
					  "the import excluded threads" },
	[DIAGNOSTIC_BAD_FORMAT] = { "bad-format", SEVERITY_NOTICE,
				    "a tracepoint format cannot be parsed" },
	[DIAGNOSTIC_MISSING_FORMAT] = { "missing-format", SEVERITY_NOTICE,
					"a tracepoint has no format" },
	[DIAGNOSTIC_SHORT_RECORDS] = { "short-records", SEVERITY_NOTICE,
				       "records are shorter than their format" },
	[DIAGNOSTIC_UNKNOWN_RECORDS] = { "unknown-records", SEVERITY_NOTICE,
					 "perf records of unknown types were skipped" },
	[DIAGNOSTIC_DROPPED_PAYLOAD] = { "dropped-payload", SEVERITY_NOTICE,
					 "valid data is not stored" },
	[DIAGNOSTIC_HARDWARE_TRACE] = { "hardware-trace", SEVERITY_NOTICE, "AUX data was skipped" },
	[DIAGNOSTIC_REPEATED_EVENT] = { "repeated-event", SEVERITY_NOTICE,
					"a group read duplicates an event" },
	[DIAGNOSTIC_OUT_OF_ORDER] = { "out-of-order", SEVERITY_NOTICE,
				      "timestamps decrease in record order" },
	[DIAGNOSTIC_MIXED_CLOCKS] = { "mixed-clocks", SEVERITY_NOTICE,
				      "buffers have incomparable clocks" },
	[DIAGNOSTIC_PRINTK] = { "printk", SEVERITY_NOTICE,
				"trace_printk arguments cannot be formatted" },
	[DIAGNOSTIC_UNPAIRED_CALLS] = { "unpaired-calls", SEVERITY_NOTICE,
					"calls lack an entry or a return" },
	[DIAGNOSTIC_ORPHAN_STACKS] = { "orphan-stacks", SEVERITY_NOTICE,
				       "stack records match no event" },
	[DIAGNOSTIC_DEFERRED_STACKS] = { "deferred-stacks", SEVERITY_NOTICE,
					 "deferred user callchains are missing" },
	[DIAGNOSTIC_NOT_UNWOUND] = { "not-unwound", SEVERITY_NOTICE,
				     "user stacks cannot be unwound" },
	[DIAGNOSTIC_TRUNCATED_MAPS] = { "truncated-maps", SEVERITY_NOTICE,
					"perf timed out reading a process's maps" },
	[DIAGNOSTIC_KERNEL_SYMBOLS] = { "kernel-symbols", SEVERITY_NOTICE,
					"kernel symbols are missing or unverified" },
	[DIAGNOSTIC_KALLSYMS_LINES] = { "kallsyms-lines", SEVERITY_NOTICE,
					"kallsyms has malformed lines" },
	[DIAGNOSTIC_MISSING_BINARY] = { "missing-binary", SEVERITY_NOTICE,
					"a mapped file was not found" },
	[DIAGNOSTIC_STALE_BINARY] = { "stale-binary", SEVERITY_NOTICE,
				      "a mapped file changed after the recording" },
	[DIAGNOSTIC_STRIPPED_BINARY] = { "stripped-binary", SEVERITY_NOTICE,
					 "a sampled binary has no symbol table" },
	[DIAGNOSTIC_UNSUPPORTED_BINARY] = { "unsupported-binary", SEVERITY_NOTICE,
					    "a mapped file is not ELF" },
	[DIAGNOSTIC_UNREADABLE_DEBUG_INFO] = { "unreadable-debug-info", SEVERITY_NOTICE,
					       "debug information cannot be read" },
	[DIAGNOSTIC_NO_DEBUGINFOD] = { "no-debuginfod", SEVERITY_NOTICE,
				       "debuginfod is unavailable" },
	[DIAGNOSTIC_DAMAGED_JIT_FILE] = { "damaged-jit-file", SEVERITY_NOTICE,
					  "a JIT symbol file has malformed entries" },
	[DIAGNOSTIC_AMBIGUOUS_JIT_CODE] = { "ambiguous-jit-code", SEVERITY_NOTICE,
					    "JIT symbols overlap" },
	[DIAGNOSTIC_UNRECOGNIZED] = { "", SEVERITY_NOTICE, "reported by another version" },
};

enum diagnostic_type diagnostic_type_from_name(const char *name)
{
	for (enum diagnostic_type type = 0; type < DIAGNOSTIC_UNRECOGNIZED; type++) {
		if (!strcmp(diagnostic_table[type].name, name))
			return type;
	}
	return DIAGNOSTIC_UNRECOGNIZED;
}

void diagnostics_init(struct diagnostics *diagnostics)
{
	diagnostics->list = g_array_new(FALSE, FALSE, sizeof(struct diagnostic));
	diagnostics->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void diagnostics_deinit(struct diagnostics *diagnostics)
{
	for (size_t i = 0; i < diagnostics->list->len; i++) {
		struct diagnostic *entry = &g_array_index(diagnostics->list, struct diagnostic, i);

		g_free(entry->name);
		g_free(entry->detail);
	}
	g_array_unref(diagnostics->list);
	g_hash_table_unref(diagnostics->index);
}

/* The index maps "NAME DETAIL" to a 1-based position, and "NAME" to its number of details. */
static size_t lookup_index(const struct diagnostics *diagnostics, const char *key)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(diagnostics->index, key));
}

static void add_count(struct diagnostics *diagnostics, const char *name, uint64_t count,
		      const char *detail)
{
	g_autofree char *key = g_strconcat(name, " ", detail, NULL);
	size_t position = lookup_index(diagnostics, key);

	if (!position) {
		const struct diagnostic entry = {
			.type = diagnostic_type_from_name(name),
			.name = g_strdup(name),
			.detail = g_utf8_make_valid(detail, -1),
		};

		g_array_append_val(diagnostics->list, entry);
		position = diagnostics->list->len;
		g_hash_table_insert(diagnostics->index, g_strdup(key), GSIZE_TO_POINTER(position));
		g_hash_table_insert(diagnostics->index, g_strdup(name),
				    GSIZE_TO_POINTER(lookup_index(diagnostics, name) + 1));
	}

	uint64_t *total = &g_array_index(diagnostics->list, struct diagnostic, position - 1).count;

	*total = MIN(*total + MIN(count, (uint64_t)INT64_MAX), (uint64_t)INT64_MAX);
}

void diagnostics_add_stored(struct diagnostics *diagnostics, const char *name, uint64_t count,
			    const char *detail)
{
	g_autofree char *key = g_strconcat(name, " ", detail, NULL);
	const bool fits = lookup_index(diagnostics, key) ||
			  lookup_index(diagnostics, name) < MAX_DETAILS_PER_TYPE;

	add_count(diagnostics, name, count, fits ? detail : "others of this kind");
}

void diagnostics_add(struct diagnostics *diagnostics, enum diagnostic_type type, uint64_t count,
		     const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *detail = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	diagnostics_add_stored(diagnostics, diagnostic_table[type].name, count, detail);
}

uint64_t diagnostics_get_count(const struct diagnostics *diagnostics, enum diagnostic_type type)
{
	uint64_t count = 0;

	for (size_t i = 0; i < diagnostics->list->len; i++) {
		const struct diagnostic *entry =
			&g_array_index(diagnostics->list, struct diagnostic, i);

		if (entry->type == type)
			count += entry->count;
	}
	return count;
}
