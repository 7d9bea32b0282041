#include "import/clocks/event_keys.h"

#include "import/clocks/alignment.h"

#include <linux/perf_event.h>
#include <xxhash.h>

GPtrArray *event_key_list_columns(const struct stored_type *first, const struct stored_type *second)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = 0; i < first->layout->columns->len; i++) {
		char *name = layout_get_column(first->layout, i)->name;
		const bool is_key = first->system ? g_str_has_prefix(name, FIELD_PREFIX)
						  : !strcmp(name, "ip") || !strcmp(name, "address");

		if (is_key && layout_find(second->layout, name))
			g_ptr_array_add(names, name);
	}
	g_ptr_array_add(names, NULL);
	return names;
}

uint64_t event_key_mix_columns(uint64_t key, const struct scan_row *row)
{
	const int count = sqlite3_column_count(row->statement) - SCAN_OWN_COLUMNS;

	for (int i = 0; i < count; i++) {
		const struct value value = db_get_value(row->statement, SCAN_OWN_COLUMNS + i);

		key = key_mix(key, value.type == VALUE_TEXT || value.type == VALUE_BLOB
					   ? XXH3_64bits(value.data, value.size)
					   : (uint64_t)scan_get_integer(row, i));
	}
	return key;
}

static bool has_cpus(const struct stored_type *type)
{
	return !type->sampled || type->sampling.sample_type & PERF_SAMPLE_CPU;
}

uint32_t event_key_get_stream(const struct stored_type *const types[2], const struct scan_row *row)
{
	return (uint32_t)(has_cpus(types[0]) && has_cpus(types[1]) ? row->context.cpu
								   : row->task->thread->tid);
}
