#include "store/write/catalog.h"

#include "base/text.h"
#include "store/schema/fault_schema.h"
#include "store/schema/kallsyms_store.h"
#include "store/write/id_ranges.h"

static char *format_buffers_json(const GPtrArray *buffers)
{
	GString *json = g_string_new("[null");

	for (size_t i = 1; i < buffers->len; i++) {
		g_string_append_c(json, ',');
		text_append_json(json, buffers->pdata[i], strlen(buffers->pdata[i]));
	}
	g_string_append_c(json, ']');
	return g_string_free(json, FALSE);
}

static bool insert_trace(const struct trace_writer *writer, const struct recording *recording,
			 const struct file_identity *identity, const struct kernel_symbols *symbols,
			 int64_t kallsyms_id, GError **error)
{
	g_autofree char *buffers = format_buffers_json(recording->buffers);
	g_autofree char *absolute = g_canonicalize_filename(recording->path, NULL);
	g_autofree char *path = strcmp(recording->path, "-") != 0 && !recording->is_extracted
					? g_utf8_make_valid(absolute, -1)
					: NULL;
	g_autofree char *source = symbols->usable ? g_utf8_make_valid(symbols->source, -1) : NULL;
	const struct table_row
		row = { .values = {
				[COL_TRACE_NAME] = value_text(writer->name),
				[COL_TRACE_PATH] = value_text(path),
				[COL_TRACE_FORMAT] = value_text(recording->reader->name),
				[COL_TRACE_ARCH] = value_text(recording->machine),
				[COL_TRACE_KERNEL] = value_text(recording->kernel),
				[COL_TRACE_CLOCK] = value_text(recording->clock),
				[COL_TRACE_FIRST_TS] =
					value_integer_or_null(writer->timed, writer->first_ts),
				[COL_TRACE_LAST_TS] =
					value_integer_or_null(writer->timed, writer->last_ts),
				[COL_TRACE_HOSTNAME] = value_text(recording->hostname),
				[COL_TRACE_TOOL] = value_text(recording->tool),
				[COL_TRACE_COMMAND] = value_text(recording->command),
				[COL_TRACE_CPUS] =
					value_integer_or_null(recording->cpus, recording->cpus),
				[COL_TRACE_TICKS] = value_integer(recording->ticks),
				[COL_TRACE_TIME_OFFSET] = value_integer(recording->time_offset),
				[COL_TRACE_BIG_ENDIAN] = value_integer(recording->big_endian),
				[COL_TRACE_LONG_SIZE] = value_integer(recording->long_size),
				[COL_TRACE_BUFFERS] = value_text(buffers),
				[COL_TRACE_PRINTK_FORMATS] = value_text(recording->printk_text),
				[COL_TRACE_SIZE] = value_integer(
					(int64_t)(recording->compressed_size ?: recording->size)),
				[COL_TRACE_DIGEST] = value_text(identity->digest),
				[COL_TRACE_STAMP] = value_text(identity->stamp),
				[COL_TRACE_KALLSYMS_ID] =
					value_integer_or_null(kallsyms_id, kallsyms_id),
				[COL_TRACE_KALLSYMS_SOURCE] = value_text(source),
				[COL_TRACE_KALLSYMS_SHIFT] = value_integer_or_null(
					symbols->usable, (int64_t)symbols->placement.shift),
				[COL_TRACE_KALLSYMS_MODULES] =
					value_integer(symbols->placement.with_modules),
				[COL_TRACE_KERNEL_START] = value_integer_or_null(
					symbols->kernel_start, (int64_t)symbols->kernel_start),
				[COL_TRACE_WALL_CLOCK_OFFSET] = value_integer_or_null(
					recording->has_wall_clock && !recording->ticks,
					recording->wall_clock_offset),
				[COL_TRACE_FEATURES] = value_integer(recording->features),
			} };

	return table_insert(writer->db, &traces_spec, &row, error);
}

bool catalog_add_trace(const struct trace_writer *writer, const struct recording *recording,
		       const struct file_identity *identity, const struct kernel_symbols *symbols,
		       int64_t *trace_id, GError **error)
{
	sqlite3 *db = writer->db;
	const GArray *diagnostics = recording->diagnostics.list;
	int64_t kallsyms_id = 0;

	if ((symbols->kallsyms && !kallsyms_store(db, symbols->kallsyms, &kallsyms_id, error)) ||
	    !insert_trace(writer, recording, identity, symbols, kallsyms_id, error))
		return false;
	*trace_id = sqlite3_last_insert_rowid(db);
	if (!id_ranges_store(db, *trace_id, writer->ranges, SPACE_ROWS, error))
		return false;
	for (size_t i = 0; i < diagnostics->len; i++) {
		const struct diagnostic *diagnostic =
			&g_array_index(diagnostics, struct diagnostic, i);

		if (!db_run(db,
			    "INSERT INTO _problems (trace_id, kind, count, detail) VALUES (?, ?, ?, ?)",
			    DB_VALUES(value_integer(*trace_id), value_text(diagnostic->name),
				      value_integer((int64_t)diagnostic->count),
				      value_text(diagnostic->detail)),
			    error))
			return false;
	}
	return true;
}

bool catalog_add_event_type(sqlite3 *db, int64_t trace_id, const struct event_type_stats *stats,
			    GError **error)
{
	const struct event_type *type = stats->type ? stats->type : &(const struct event_type){ 0 };
	const bool sampled = type->sampling;
	const struct sampling *sampling = sampled ? type->sampling : &(const struct sampling){ 0 };
	g_autofree char *format = type->format ? g_utf8_make_valid(type->format->text, -1) : NULL;
	const struct table_row
		row = { .values = {
				[COL_TYPE_TRACE_ID] = value_integer(trace_id),
				[COL_TYPE_SYSTEM] = value_text(type->system),
				[COL_TYPE_NAME] = value_text(type->name),
				[COL_TYPE_TABLE_ID] = stats->table ? value_integer(stats->table->id)
								   : value_null(),
				[COL_TYPE_RECORDS] =
					value_integer_or_null(stats->type, (int64_t)stats->records),
				[COL_TYPE_ROWS] = value_integer((int64_t)stats->rows),
				[COL_TYPE_STACKS] = value_integer((int64_t)stats->stacks),
				[COL_TYPE_FORMAT] = value_text(format),
				[COL_TYPE_ATTR_TYPE] =
					value_integer_or_null(sampled, sampling->type),
				[COL_TYPE_ATTR_CONFIG] =
					value_integer_or_null(sampled, (int64_t)sampling->config),
				[COL_TYPE_SAMPLE_TYPE] = value_integer_or_null(
					sampled, (int64_t)sampling->sample_type),
				[COL_TYPE_PERIOD] =
					value_integer_or_null(sampled, (int64_t)sampling->period),
				[COL_TYPE_FREQUENCY_MODE] =
					value_integer_or_null(sampled, sampling->frequency_mode),
				[COL_TYPE_EXCLUDE_USER] =
					value_integer_or_null(sampled, sampling->exclude_user),
				[COL_TYPE_EXCLUDE_KERNEL] =
					value_integer_or_null(sampled, sampling->exclude_kernel),
				[COL_TYPE_STARTS_AT_EXEC] =
					value_integer_or_null(sampled, sampling->starts_at_exec),
				[COL_TYPE_USER_CALLCHAIN] =
					value_integer_or_null(sampled, sampling->user_callchain),
				[COL_TYPE_LBR_CALL_STACK] =
					value_integer_or_null(sampled, sampling->lbr_call_stack),
				[COL_TYPE_MAX_STACK] =
					value_integer_or_null(sampled, sampling->max_stack),
				[COL_TYPE_USER_STACK_SIZE] =
					value_integer_or_null(sampled, sampling->user_stack_size),
			} };

	return table_insert(db, &event_types_spec, &row, error);
}

static bool delete_range(sqlite3 *db, int64_t trace_id, const char *table, enum id_space space,
			 GError **error)
{
	g_autofree char *sql = g_strdup_printf(
		"WITH r AS (SELECT first, last FROM _ranges WHERE trace_id = ? AND space = ?) "
		"DELETE FROM %s WHERE id BETWEEN (SELECT first FROM r) AND (SELECT last FROM r)",
		table);

	return db_run(
		db, sql,
		DB_VALUES(value_integer(trace_id), value_text(id_space_get_table(space)->name)),
		error);
}

/* Truncates the table unless another trace uses it. views_refresh() drops it if it stays unused. */
static bool remove_rows(sqlite3 *db, int64_t trace_id, const struct layout *layout, GError **error)
{
	g_autofree char *truncate_sql = g_strconcat("DELETE FROM ", layout->table, NULL);
	int64_t shared;

	if (!db_query_integer(
		    db, "SELECT 1 FROM _kinds WHERE table_id = ? AND trace_id != ? LIMIT 1",
		    DB_VALUES(value_integer(layout->id), value_integer(trace_id)), &shared, error))
		return false;
	return shared ? delete_range(db, trace_id, layout->table, SPACE_ROWS, error)
		      : db_exec(db, truncate_sql, error);
}

#define UNSHARED_KALLSYMS_ID                                                                       \
	"(SELECT kallsyms_id FROM _traces t WHERE id = ? AND NOT EXISTS "                          \
	"(SELECT 1 FROM _traces WHERE kallsyms_id = t.kallsyms_id AND id != t.id))"

bool catalog_remove_trace(sqlite3 *db, int64_t trace_id, GError **error)
{
	static const char *const deletions[] = {
		"DELETE FROM _kinds WHERE trace_id = ?",
		"DELETE FROM _boot_maps WHERE trace_id = ?",
		"DELETE FROM _fault_types WHERE trace_id = ?",
		"DELETE FROM _fault_codes WHERE trace_id = ?",
		"DELETE FROM _clock_offsets WHERE ? IN (trace_id, reference_id)",
		"DELETE FROM _problems WHERE trace_id = ?",
		/* Task ids are in no view, and are limited to MAX_TASK_ID, so they are reused. */
		("INSERT INTO _removed_ranges (space, last) SELECT space, last FROM _ranges "
		 "WHERE trace_id = ? AND space != '_tasks' "
		 "ON CONFLICT DO UPDATE SET last = max(last, excluded.last)"),
		"DELETE FROM _ranges WHERE trace_id = ?",
		("DELETE FROM _kallsyms WHERE kallsyms_id = " UNSHARED_KALLSYMS_ID),
		("DELETE FROM _kallsyms_files WHERE id = " UNSHARED_KALLSYMS_ID),
		"DELETE FROM _traces WHERE id = ?",
	};
	/* Interval tables whose ids are those of events. */
	static const struct table_spec *const event_keyed_tables[] = {
		&faults_spec, &spans_spec, &block_requests_spec, &syscalls_spec, NULL,
	};
	g_autoptr(GPtrArray) layouts = layouts_load(db, trace_id, error);

	if (!layouts)
		return false;
	for (size_t i = 0; i < layouts->len; i++) {
		if (!remove_rows(db, trace_id, layouts->pdata[i], error))
			return false;
	}
	for (size_t i = 0; event_keyed_tables[i]; i++) {
		if (!delete_range(db, trace_id, event_keyed_tables[i]->name, SPACE_ROWS, error))
			return false;
	}
	for (int space = 0; space < SPACE_COUNT; space++) {
		if (!delete_range(db, trace_id, id_space_get_table(space)->name, space, error))
			return false;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++) {
		if (!db_run(db, deletions[i], DB_VALUES(value_integer(trace_id)), error))
			return false;
	}
	return true;
}
