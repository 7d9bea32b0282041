#include "analysis/latency/event_pairs.h"

#include "analysis/events/trace_ksyms.h"
#include "base/cleanup.h"
#include "import/trackers/event_pairing.h"

#include <inttypes.h>

/* Indexes of span_event.values. */
enum {
	LABEL_NUMBER,
	LABEL_ADDRESS,
};

struct pair_query {
	struct trace *trace;
	const struct pair_request *request;
	event_pair_callback *visit;
	void *state;

	enum pairing_scope scope;
	size_t key_count;
	const char *key_fields[SPAN_KEY_FIELDS][2]; /* by EDGE_BEGIN and EDGE_END */
	GArray *sources;			    /* of struct pairing_source */
	GStringChunk *strings;
	GError *failure;
};

static void pair_query_deinit(struct pair_query *query)
{
	g_array_unref(query->sources);
	g_string_chunk_free(query->strings);
	g_clear_error(&query->failure);
}

static bool set_scope(struct pair_query *query, enum pairing_scope scope, GError **error)
{
	if (query->scope != SCOPE_GLOBAL && query->scope != scope)
		return fail_with_code(error, ERROR_USAGE,
				      "a key cannot have both common_pid and common_cpu");
	query->scope = scope;
	return true;
}

static bool add_key_field(struct pair_query *query, const char *text, GError **error)
{
	if (!strcmp(text, "common_pid"))
		return set_scope(query, SCOPE_THREAD, error);
	if (!strcmp(text, "common_cpu"))
		return set_scope(query, SCOPE_CPU, error);
	if (query->key_count == SPAN_KEY_FIELDS)
		return fail_with_code(error, ERROR_USAGE, "a key has at most %d fields",
				      SPAN_KEY_FIELDS);

	const char **names = query->key_fields[query->key_count++];
	const char *separator = strchr(text, '=');

	names[EDGE_BEGIN] =
		g_string_chunk_insert_len(query->strings, text, separator ? separator - text : -1);
	names[EDGE_END] = g_string_chunk_insert(query->strings, separator ? separator + 1 : text);
	return true;
}

static bool parse_key(struct pair_query *query, GError **error)
{
	g_auto(GStrv) fields = g_strsplit(query->request->key_fields ?: "", ",", -1);

	query->scope = *fields ? SCOPE_GLOBAL : SCOPE_THREAD;
	for (char **field = fields; *field; field++) {
		if (!add_key_field(query, g_strstrip(*field), error))
			return false;
	}
	return true;
}

static const struct layout_column *find_field(const struct stored_type *type, const char *field,
					      GError **error)
{
	g_autofree char *name = g_strconcat("f_", field, NULL);
	const struct layout_column *column = layout_find(type->layout, name);

	if (!column)
		fail(error, "the event '%s' has no field '%s'", type->name, field);
	return column;
}

static bool has_text_values(const struct layout_column *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_BLOB;
}

static bool bind_label(struct pairing_source *source, const char *field, GError **error)
{
	const struct layout_column *column = find_field(source->type, field, error);

	if (!column)
		return false;
	if (column->type == COLUMN_BLOB)
		return fail(error, "the field '%s' is neither text nor an integer", field);
	if (column->type == COLUMN_TEXT)
		source->name_column = column->name;
	else
		source->value_columns[column->type == COLUMN_ADDRESS ? LABEL_ADDRESS
								     : LABEL_NUMBER] = column->name;
	return true;
}

static bool bind_key_field(const struct pair_query *query, struct pairing_source *source,
			   size_t index, GError **error)
{
	const char *field = query->key_fields[index][source->edge];
	const struct layout_column *column = find_field(source->type, field, error);

	if (!column)
		return false;
	source->key_columns[index] = column->name;
	if (!query->sources->len)
		return true;

	const struct pairing_source *first = (void *)query->sources->data;

	if (has_text_values(column) !=
	    has_text_values(layout_find(first->type->layout, first->key_columns[index])))
		return fail(error, "the key field '%s' compares text with an integer", field);
	return true;
}

static bool add_source(struct pair_query *query, const struct stored_type *type,
		       enum span_edge edge, GError **error)
{
	struct pairing_source source = { .edge = edge, .type = type };

	for (size_t i = 0; i < query->sources->len; i++) {
		if (g_array_index(query->sources, struct pairing_source, i).type == type)
			return fail(error, "'%s' matches both the begin event and the end event",
				    type->name);
	}
	for (size_t i = 0; i < query->key_count; i++) {
		if (!bind_key_field(query, &source, i, error))
			return false;
	}
	if (edge == EDGE_BEGIN && query->request->label_field) {
		if (!bind_label(&source, query->request->label_field, error))
			return false;
	}
	g_array_append_val(query->sources, source);
	return true;
}

static bool add_sources(struct pair_query *query, const char *globs, enum span_edge edge,
			GError **error)
{
	CLEANUP(filter_deinit) struct filter filter = { 0 };
	const size_t previous_count = query->sources->len;

	if (!filter_add(&filter, FILTER_EVENT, globs, error))
		return false;
	for (size_t i = 0; i < query->trace->types->len; i++) {
		const struct stored_type *type = query->trace->types->pdata[i];

		if (type->role != ROLE_EVENT || !type->layout ||
		    !filter_has_event(&filter, type->system, type->name))
			continue;
		if (!add_source(query, type, edge, error))
			return false;
	}
	if (query->sources->len == previous_count)
		return fail(error, "'%s' has no event that matches '%s'", query->trace->name,
			    globs);
	return true;
}

/* Returns the name of the pair that `event` begins. A number is formatted in `buffer`. */
static const char *format_label(struct pair_query *query, const struct span_event *event,
				char *buffer, size_t size)
{
	const int64_t number = event->values[LABEL_NUMBER], address = event->values[LABEL_ADDRESS];
	const char *symbol = NULL;

	if (!query->request->label_field)
		return event->type->name;
	if (number != SPAN_NO_VALUE) {
		snprintf(buffer, size, "%" PRId64, number);
		return buffer;
	}
	if (address == SPAN_NO_VALUE)
		return event->name;
	if (!query->failure)
		trace_find_ksym(query->trace, address, &symbol, &query->failure);
	snprintf(buffer, size, "0x%" PRIx64, (uint64_t)address);
	return symbol ?: buffer;
}

static void process_span(void *state, const struct span *span)
{
	struct pair_query *query = state;
	const struct span_event *begin = span->begin;
	char buffer[sizeof("-9223372036854775808")];
	const struct span_row row = {
		.id = begin->id,
		.ts = span->ts,
		.dur = MAX(span->dur, 0),
		.task = begin->task,
		.cpu = begin->context.cpu,
		.stack_id = begin->stack_id,
		.truncation = span->end ? SPAN_COMPLETE : SPAN_WITHOUT_END,
		.kind = "pair",
		.name = format_label(query, begin, buffer, sizeof(buffer)),
	};

	query->visit(query->state, &row, span->end ? span->end->id : 0);
}

static bool run_pairing(struct pair_query *query, GError **error)
{
	/* A key identifies one object, so its reuse shows that an end event is missing. */
	const struct pairing_spec spec = {
		.mode = query->key_count ? PAIR_EXCLUSIVE : PAIR_NESTED,
		.scope = query->scope,
		.requires_begin = true,
		.sources = (void *)query->sources->data,
		.source_count = query->sources->len,
	};
	const struct span_sink sink = { .process_span = process_span, .state = query };

	if (!event_pairing_run(query->trace, &spec, &sink, error))
		return false;
	if (!query->failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&query->failure));
	return false;
}

bool event_pairs_visit(struct trace *trace, const struct pair_request *request,
		       event_pair_callback *visit, void *state, GError **error)
{
	CLEANUP(pair_query_deinit)
	struct pair_query query = {
		.trace = trace,
		.request = request,
		.visit = visit,
		.state = state,
		.sources = g_array_new(false, false, sizeof(struct pairing_source)),
		.strings = g_string_chunk_new(256),
	};

	if (!parse_key(&query, error))
		return false;
	if (!add_sources(&query, request->begin_event, EDGE_BEGIN, error))
		return false;
	if (!add_sources(&query, request->end_event, EDGE_END, error))
		return false;
	return run_pairing(&query, error);
}
