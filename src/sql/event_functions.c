/*
 * An event id may be in any table of its trace, so event_text() keeps a cursor on each. The cursors
 * are freed with the calling statement, since a connection with open statements cannot be closed.
 */
#include "sql/event_functions.h"

#include "analysis/events/event_text.h"

/*
 * Auxiliary data with a negative index is shared by the whole statement, as in SQLite's JSON
 * functions.
 */
#define STATEMENT_DATA (-0x74646265)

/* SQLite walks all open cursors to open another, so only this many readers keep theirs. */
#define MAX_ACTIVE_READERS 512

struct text_reader {
	struct scan *scan;
	struct event_text *texts;
};

struct text_readers {
	unsigned int data_version; /* the traces are closed when it changes */
	GHashTable *by_trace;
	GHashTable *active; /* the readers with open cursors */
	GString *text;
};

static void reader_destroy(void *data)
{
	struct text_reader *reader = data;

	scan_destroy(reader->scan);
	event_text_destroy(reader->texts);
	g_free(reader);
}

static bool reader_init(struct text_reader *reader, struct trace *trace, GError **error)
{
	reader->scan = scan_create(trace, NULL, error);
	if (!reader->scan)
		return false;
	scan_include_duplicates(reader->scan);
	reader->texts = event_text_create(trace, error);
	for (size_t i = 0; reader->texts && i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->role == ROLE_EVENT &&
		    !event_text_add(reader->texts, reader->scan, type, NULL, error))
			return false;
	}
	return reader->texts;
}

static struct text_readers *readers_create(void)
{
	struct text_readers *readers = g_new0(struct text_readers, 1);

	readers->by_trace = g_hash_table_new_full(NULL, NULL, NULL, reader_destroy);
	readers->active = g_hash_table_new(NULL, NULL);
	readers->text = g_string_new(NULL);
	return readers;
}

static void readers_destroy(void *data)
{
	struct text_readers *readers = data;

	g_hash_table_unref(readers->active);
	g_hash_table_unref(readers->by_trace);
	g_string_free(readers->text, TRUE);
	g_free(readers);
}

static struct text_reader *get_reader(struct text_readers *readers, struct trace *trace,
				      GError **error)
{
	unsigned int version = 0;

	sqlite3_file_control(trace->db, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
	if (version != readers->data_version) {
		g_hash_table_remove_all(readers->active);
		g_hash_table_remove_all(readers->by_trace);
	}
	readers->data_version = version;

	struct text_reader *reader = g_hash_table_lookup(readers->by_trace, trace);

	if (reader)
		return reader;
	reader = g_new0(struct text_reader, 1);
	g_hash_table_insert(readers->by_trace, trace, reader);
	return reader_init(reader, trace, error) ? reader : NULL;
}

static void activate_reader(struct text_readers *readers, struct text_reader *reader)
{
	GHashTableIter iterator;
	struct text_reader *other;

	if (g_hash_table_contains(readers->active, reader))
		return;
	g_hash_table_iter_init(&iterator, readers->active);
	if (g_hash_table_size(readers->active) >= MAX_ACTIVE_READERS) {
		while (g_hash_table_iter_next(&iterator, (void **)&other, NULL)) {
			scan_close_cursors(other->scan);
			stack_table_release_statements(event_text_get_stack_table(other->texts));
			g_hash_table_iter_remove(&iterator);
		}
	}
	g_hash_table_add(readers->active, reader);
}

/* Formats the event `id`, or only its `field` unless that is NULL. Returns whether there is text.
 */
static bool format_event(struct text_readers *readers, struct open_traces *traces, int64_t id,
			 const char *field, GError **error)
{
	struct trace *trace = open_traces_find_owner(traces, SPACE_ROWS, id, error);
	struct text_reader *reader = trace ? get_reader(readers, trace, error) : NULL;

	if (!reader)
		return false;
	activate_reader(readers, reader);

	const struct scan_row *row = scan_find(reader->scan, id);
	GString *text = g_string_truncate(readers->text, 0);
	bool has_text = row;

	if (row && field)
		has_text = event_text_append_field(text, reader->texts, row, field);
	else if (row)
		event_text_append(text, reader->texts, row, EVENT_PRINTED);
	if (!scan_finish(reader->scan, error))
		return false;
	if (!event_text_finish(reader->texts, error))
		return false;
	return has_text;
}

static void return_event_text(sqlite3_context *context, sqlite3_value *id, const char *field)
{
	struct text_readers *cached = sqlite3_get_auxdata(context, STATEMENT_DATA);
	struct text_readers *readers = cached ? cached : readers_create();
	g_autoptr(GError) error = NULL;

	if (format_event(readers, sqlite3_user_data(context), sqlite3_value_int64(id), field,
			 &error))
		sqlite3_result_text64(context, readers->text->str, readers->text->len,
				      SQLITE_TRANSIENT, SQLITE_UTF8);
	else if (error)
		function_fail(context, error);
	if (!cached)
		sqlite3_set_auxdata(context, STATEMENT_DATA, readers, readers_destroy);
}

static void sql_event_text(sqlite3_context *context, G_GNUC_UNUSED int count,
			   sqlite3_value **arguments)
{
	const int id_type = sqlite3_value_numeric_type(arguments[0]);

	if (id_type == SQLITE_INTEGER)
		return_event_text(context, arguments[0], NULL);
	else if (id_type != SQLITE_NULL)
		sqlite3_result_error(context, "event_text() takes an event's id", -1);
}

static void sql_format_field(sqlite3_context *context, G_GNUC_UNUSED int count,
			     sqlite3_value **arguments)
{
	const int id_type = sqlite3_value_numeric_type(arguments[0]);
	const int field_type = sqlite3_value_type(arguments[1]);

	if (id_type == SQLITE_NULL || field_type == SQLITE_NULL)
		return;
	if (id_type == SQLITE_INTEGER && field_type == SQLITE_TEXT)
		return_event_text(context, arguments[0],
				  (const char *)sqlite3_value_text(arguments[1]));
	else
		sqlite3_result_error(
			context,
			"format_field() takes an event's id and a field's name in single quotes",
			-1);
}

int functions_events_register(struct open_traces *traces)
{
	const int status = open_traces_add_function(traces, "event_text", 1, sql_event_text);

	if (status)
		return status;
	return open_traces_add_function(traces, "format_field", 2, sql_format_field);
}
