#include "analysis/trace_info.h"

#include "store/schema/clock_offset_store.h"

#include <inttypes.h>

static struct value get_id_count(const struct trace *trace, enum id_space space)
{
	const int64_t count = trace->ranges[space].last - trace->ranges[space].first + 1;

	return value_integer_or_null(count, count);
}

/* The wall-clock time of first_ts in ISO 8601, owned by `trace`; NULL if it is unknown. */
static const char *format_start_time(const struct trace *trace)
{
	const int64_t second = 1000000000;
	const int64_t unix_ns = (int64_t)((uint64_t)trace->first_ts + trace->wall_clock_offset);

	if (!trace->has_wall_clock || !trace->last_ts || unix_ns < 0)
		return NULL;

	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ns / second);
	g_autofree char *seconds = g_date_time_format(time, "%FT%T");
	g_autofree char *text = g_strdup_printf("%s.%09" PRId64 "Z", seconds, unix_ns % second);

	return g_string_chunk_insert_const(trace->strings, text);
}

GArray *info_get_properties(const struct trace *trace)
{
	const enum column_unit unit = trace_get_time_unit(trace);
	const struct trace_property all[] = {
		{ "format", value_text(trace->format) },
		{ "path", value_text(trace->path) },
		{ "tool", value_text(trace->tool) },
		{ "command", value_text(trace->command) },
		{ "hostname", value_text(trace->hostname) },
		{ "kernel", value_text(trace->kernel) },
		{ "arch", value_text(trace->machine) },
		{ "cpus", value_integer_or_null(trace->cpus, trace->cpus) },
		{ "clock", value_text(trace->clock) },
		{ "first_ts", value_integer_or_null(trace->last_ts, trace->first_ts), unit },
		{ "last_ts", value_integer_or_null(trace->last_ts, trace->last_ts), unit },
		{ "start time", value_text(format_start_time(trace)) },
		{ "threads", get_id_count(trace, SPACE_THREADS) },
		{ "stacks", get_id_count(trace, SPACE_STACKS) },
		{ "kernel names", value_text(trace->kallsyms_source) },
	};
	GArray *properties = g_array_new(FALSE, FALSE, sizeof(struct trace_property));

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		if (all[i].value.type != VALUE_NULL)
			g_array_append_vals(properties, &all[i], 1);
	}
	for (size_t i = 1; i < trace->buffers->len; i++)
		g_array_append_vals(properties,
				    &(struct trace_property){
					    .name = "buffer",
					    .value = value_text(trace->buffers->pdata[i] ?: "") },
				    1);
	return properties;
}

/* Returns the sampling setup, such as "4000 Hz, DWARF stacks of 8192 bytes"; NULL for ftrace. */
static char *format_sampling(const struct stored_type *type)
{
	const struct sampling *sampling = &type->sampling;

	if (!type->sampled)
		return NULL;

	GString *text = g_string_new(NULL);

	if (sampling->frequency_mode)
		g_string_printf(text, "%" PRIu64 " Hz", sampling->period);
	else if (sampling->period > 1)
		g_string_printf(text, "period %" PRIu64, sampling->period);
	else
		g_string_assign(text, sampling->period ? "every event" : "read with its group");
	if (sampling->exclude_kernel != sampling->exclude_user)
		g_string_append(text, sampling->exclude_kernel ? ", user only" : ", kernel only");
	if (sampling->user_stack_size)
		g_string_append_printf(text, ", DWARF stacks of %u bytes",
				       sampling->user_stack_size);
	else if (sampling->lbr_call_stack || sampling->user_callchain)
		g_string_append(text, sampling->lbr_call_stack ? ", LBR stacks"
							       : ", frame-pointer stacks");
	return g_string_free(text, FALSE);
}

static int compare_frequency(const void *a, const void *b)
{
	const struct stored_type *left = *(void *const *)a, *right = *(void *const *)b;

	if (left->records != right->records)
		return left->records > right->records ? -1 : 1;
	return strcmp(left->name, right->name);
}

static GPtrArray *list_recorded_types(const struct trace *trace)
{
	GPtrArray *types = g_ptr_array_new();

	for (size_t i = 0; i < trace->types->len; i++) {
		if (((const struct stored_type *)trace->types->pdata[i])->records)
			g_ptr_array_add(types, trace->types->pdata[i]);
	}
	g_ptr_array_sort(types, compare_frequency);
	return types;
}

static char *format_qualified_name(const struct stored_type *type)
{
	return type->system ? g_strconcat(type->system, ":", type->name, NULL)
			    : g_strdup(type->name);
}

static const char *get_view_name(const struct stored_type *type)
{
	if (type->layout)
		return type->layout->view ? type->layout->view : "samples";
	return g_str_has_suffix(type->name, "_stack") ? "stack_frames" : "calls";
}

bool info_write_event_types(const struct trace *trace, struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "event" }, { "records" }, { "view" }, { "sampling" }
	};
	g_autoptr(GPtrArray) types = list_recorded_types(trace);
	bool ok = sink->begin(
		sink, columns,
		G_N_ELEMENTS(columns) - (!trace_has_feature(trace, TRACE_EVENT_ATTRS)), error);

	for (size_t i = 0; ok && i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];
		g_autofree char *name = format_qualified_name(type);
		g_autofree char *sampling = format_sampling(type);
		const struct value row[] = { value_text(name),
					     value_integer((int64_t)type->records),
					     value_text(get_view_name(type)),
					     value_text(sampling) };

		ok = sink->row(sink, row, error);
	}
	return ok;
}

bool info_write_overview(const GPtrArray *traces, struct row_sink *sink, GError **error)
{
	static const struct column columns[] = { { "trace" },
						 { "format" },
						 { "events" },
						 { "calls" },
						 { "duration", UNIT_DURATION },
						 { "kernel" },
						 { "problems" } };
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (size_t i = 0; ok && i < traces->len; i++) {
		const struct trace *trace = traces->pdata[i];
		const struct value row[] = {
			value_text(trace->name),
			value_text(trace->format),
			value_integer((int64_t)trace_count_rows(trace, ROLE_EVENT)),
			value_integer((int64_t)trace_count_rows(trace, ROLE_CALL)),
			trace->ticks ? value_null()
				     : value_integer((int64_t)((uint64_t)trace->last_ts -
							       trace->first_ts)),
			value_text(trace->kernel),
			value_integer(trace->diagnostics.list->len),
		};

		ok = sink->row(sink, row, error);
	}
	return ok;
}

static bool add_item(struct row_sink *sink, const struct trace *trace, const char *section,
		     const char *name, struct value value, const char *detail, GError **error)
{
	const struct value row[] = { value_text(trace->name), value_text(section), value_text(name),
				     value, value_text(detail) };

	return sink->row(sink, row, error);
}

static bool add_clock_items(const struct trace *trace, struct row_sink *sink, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = clock_offset_store_select(trace->db, trace->id, error);

	if (!rows)
		return false;
	while (db_step(rows)) {
		if (!add_item(sink, trace, "clock offset",
			      db_get_text(rows, CLOCK_COLUMN_REFERENCE),
			      db_get_value(rows, CLOCK_COLUMN_OFFSET),
			      db_get_text(rows, CLOCK_COLUMN_METHOD), error))
			return false;
	}
	return db_finish(rows, error);
}

static bool add_items(const struct trace *trace, struct row_sink *sink, GError **error)
{
	g_autoptr(GArray) properties = info_get_properties(trace);
	g_autoptr(GPtrArray) types = list_recorded_types(trace);
	bool ok = true;

	for (size_t i = 0; ok && i < properties->len; i++) {
		const struct trace_property *property =
			&g_array_index(properties, struct trace_property, i);

		ok = add_item(sink, trace, "fact", property->name, property->value, NULL, error);
	}
	for (size_t i = 0; ok && i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];
		g_autofree char *name = format_qualified_name(type);
		g_autofree char *sampling = format_sampling(type);

		ok = add_item(sink, trace, "event", name, value_integer((int64_t)type->records),
			      sampling, error);
	}
	for (size_t i = 0; ok && i < trace->diagnostics.list->len; i++) {
		const struct diagnostic *diagnostic =
			&g_array_index(trace->diagnostics.list, struct diagnostic, i);

		ok = add_item(sink, trace, "problem", diagnostic->name,
			      value_integer((int64_t)diagnostic->count), diagnostic->detail, error);
	}
	return ok ? add_clock_items(trace, sink, error) : false;
}

bool info_write_items(const GPtrArray *traces, struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "trace" }, { "section" }, { "name" }, { "value" }, { "detail" }
	};
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (size_t i = 0; ok && i < traces->len; i++)
		ok = add_items(traces->pdata[i], sink, error);
	return ok;
}
