#include "import/trackers/event_pairing.h"

#include "base/cleanup.h"
#include "base/digest_table.h"

#define NO_COLUMN (-1)

/* An event type of a source. Each int is an index for scan_get_integer(), or NO_COLUMN. */
struct bound_source {
	const struct stored_type *type;
	enum span_edge edge;
	GPtrArray *columns;
	int stack, number, name;
	int keys[SPAN_KEY_FIELDS];
	int values[SPAN_VALUES];
	bool key_is_text[SPAN_KEY_FIELDS];
};

struct event_pairing {
	const struct pairing_spec *spec;
	const struct span_sink *sink;
	GPtrArray *sources; /* of struct bound_source */
	GPtrArray *begin_types;
	GPtrArray *end_types;
	GStringChunk *names;
};

static void source_destroy(void *source)
{
	g_ptr_array_unref(((struct bound_source *)source)->columns);
	g_free(source);
}

static void event_pairing_deinit(struct event_pairing *pairing)
{
	g_ptr_array_unref(pairing->sources);
	g_ptr_array_unref(pairing->begin_types);
	g_ptr_array_unref(pairing->end_types);
	g_string_chunk_free(pairing->names);
}

static bool source_matches(const struct pairing_source *source, const struct stored_type *type)
{
	if (source->type)
		return source->type == type;
	return type->system && type->name && g_pattern_match_simple(source->system, type->system) &&
	       g_pattern_match_simple(source->event, type->name);
}

static int add_column(struct bound_source *bound, const char *name)
{
	if (!name)
		return NO_COLUMN;
	g_ptr_array_add(bound->columns, (void *)name);
	return (int)bound->columns->len - 1;
}

static bool is_text_column(const struct stored_type *type, const char *name)
{
	const struct layout_column *column = name ? layout_find(type->layout, name) : NULL;

	return column && (column->type == COLUMN_TEXT || column->type == COLUMN_BLOB);
}

static struct bound_source *bind_source(const struct pairing_source *source,
					const struct stored_type *type)
{
	struct bound_source *bound = g_new(struct bound_source, 1);

	*bound = (struct bound_source){ .type = type,
					.edge = source->edge,
					.columns = g_ptr_array_new() };
	for (const char *const *name = source->decode_columns; name && *name; name++)
		add_column(bound, *name);
	bound->stack = add_column(bound, type->stacks ? "stack" : NULL);
	bound->number = add_column(bound, source->number_column);
	bound->name = add_column(bound, source->name_column);
	for (size_t i = 0; i < SPAN_KEY_FIELDS; i++) {
		bound->keys[i] = add_column(bound, source->key_columns[i]);
		bound->key_is_text[i] = is_text_column(type, source->key_columns[i]);
	}
	for (size_t i = 0; i < SPAN_VALUES; i++)
		bound->values[i] = add_column(bound, source->value_columns[i]);
	g_ptr_array_add(bound->columns, NULL);
	return bound;
}

static void add_type(struct event_pairing *pairing, const struct stored_type *type)
{
	for (size_t i = 0; i < pairing->spec->source_count; i++) {
		const struct pairing_source *source = &pairing->spec->sources[i];

		if (!source_matches(source, type))
			continue;
		g_ptr_array_add(pairing->sources, bind_source(source, type));
		if (source->edge == EDGE_BEGIN || source->edge == EDGE_BOTH)
			g_ptr_array_add(pairing->begin_types, (void *)type);
		if (source->edge == EDGE_END || source->edge == EDGE_BOTH)
			g_ptr_array_add(pairing->end_types, (void *)type);
		return;
	}
}

static int64_t read_value(const struct scan_row *row, int column)
{
	return column == NO_COLUMN || scan_is_null(row, column) ? SPAN_NO_VALUE
								: scan_get_integer(row, column);
}

/* A text key is a 64-bit digest, so that memory does not grow with the distinct values. */
static int64_t read_key_field(const struct scan_row *row, int column, bool is_text)
{
	if (column == NO_COLUMN)
		return 0;
	if (!is_text || scan_is_null(row, column))
		return read_value(row, column);

	struct bytes bytes = scan_blob(row, column);

	if (!bytes.data) {
		const char *text = scan_get_text(row, column);

		bytes = (struct bytes){ .data = (const uint8_t *)text, .size = strlen(text) };
	}
	return span_key_from_bytes(bytes);
}

int64_t span_key_from_bytes(struct bytes bytes)
{
	return (int64_t)digest_compute(bytes.data, bytes.size, 0).low;
}

static struct span_event read_event(const struct scan_row *row)
{
	const struct bound_source *source = row->tag;
	struct span_event event = span_event_from_row(row);

	if (source->stack != NO_COLUMN)
		event.stack_id = scan_get_integer(row, source->stack);
	if (source->name != NO_COLUMN)
		event.name = scan_get_text(row, source->name);
	event.number = read_value(row, source->number);
	for (size_t i = 0; i < SPAN_KEY_FIELDS; i++)
		event.key[i] = read_key_field(row, source->keys[i], source->key_is_text[i]);
	for (size_t i = 0; i < SPAN_VALUES; i++)
		event.values[i] = read_value(row, source->values[i]);
	return event;
}

static void process_row(const struct event_pairing *pairing, struct pairer *pairer,
			const struct scan_row *row)
{
	struct span_event event = read_event(row);
	enum span_edge edge = ((const struct bound_source *)row->tag)->edge;

	if (pairing->spec->decode_event)
		edge = pairing->spec->decode_event(pairing->sink->decode_state, row, edge, &event);
	if (edge != EDGE_BEGIN && edge != EDGE_END)
		return;
	if (event.name)
		event.name = g_string_chunk_insert_const(pairing->names, event.name);
	if (edge == EDGE_BEGIN)
		pairer_begin(pairer, &event);
	else
		pairer_end(pairer, &event);
}

static bool scan_events(const struct event_pairing *pairing, struct trace *trace,
			struct pairer *pairer, GError **error)
{
	const struct span_sink *sink = pairing->sink;
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	for (size_t i = 0; i < pairing->sources->len; i++) {
		struct bound_source *source = pairing->sources->pdata[i];

		if (!scan_add(scan, source->type, (const char *const *)source->columns->pdata,
			      source, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));) {
		process_row(pairing, pairer, row);
		if (sink->flush && !sink->flush(sink->state, error))
			return false;
	}
	pairer_finish(pairer);
	return scan_finish(scan, error);
}

bool event_pairing_run(struct trace *trace, const struct pairing_spec *spec,
		       const struct span_sink *sink, GError **error)
{
	CLEANUP(event_pairing_deinit)
	struct event_pairing pairing = {
		.spec = spec,
		.sink = sink,
		.sources = g_ptr_array_new_with_free_func(source_destroy),
		.begin_types = g_ptr_array_new(),
		.end_types = g_ptr_array_new(),
		.names = g_string_chunk_new(4096),
	};

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->role == ROLE_EVENT && type->layout && type->rows)
			add_type(&pairing, type);
	}
	if (!pairing.begin_types->len)
		return true;

	const struct pairer_options options = {
		.mode = spec->mode,
		.scope = spec->scope,
		.begin_types = pairing.begin_types,
		.end_types = pairing.end_types,
		.requires_begin = spec->requires_begin,
		.process_span = sink->process_span,
		.state = sink->state,
	};
	g_autoptr(Pairer) pairer = pairer_create(trace, &options, error);

	if (!pairer)
		return false;
	return scan_events(&pairing, trace, pairer, error);
}
