#include "output/rows/row_writer.h"

const char *const row_format_names[] = { "table", "csv", "json", "jsonl", NULL };

static bool begin_result(struct row_sink *sink, const struct column *columns, size_t count,
			 GError **error)
{
	struct row_writer *writer = (struct row_writer *)sink;

	g_assert(!writer->begun);
	writer->begun = true;
	writer->count = count;
	writer->columns = g_new(struct column, count);
	for (size_t i = 0; i < count; i++)
		writer->columns[i] = (struct column){ g_strdup(columns[i].name), columns[i].unit,
						      columns[i].optional };
	writer->syntax->begin(writer);
	return stream_flush_if_full(writer->out, error);
}

static bool write_row(struct row_sink *sink, const struct value *values, GError **error)
{
	struct row_writer *writer = (struct row_writer *)sink;

	writer->syntax->row(writer, values);
	writer->rows++;
	return stream_flush_if_full(writer->out, error);
}

struct row_writer *row_writer_create(enum row_format format, struct stream *out)
{
	static const struct row_syntax *const syntaxes[] = {
		[FORMAT_TABLE] = &table_syntax,
		[FORMAT_CSV] = &csv_syntax,
		[FORMAT_JSON] = &json_syntax,
		[FORMAT_JSONL] = &jsonl_syntax,
	};
	struct row_writer *writer = g_new(struct row_writer, 1);

	*writer = (struct row_writer){ .sink = { .begin = begin_result, .row = write_row },
				       .syntax = syntaxes[format],
				       .out = out };
	return writer;
}

void row_writer_destroy(struct row_writer *writer)
{
	if (writer->state)
		writer->syntax->free_state(writer->state);
	for (size_t i = 0; i < writer->count; i++)
		g_free((char *)writer->columns[i].name);
	g_free(writer->columns);
	g_free(writer);
}

void row_writer_release(struct row_writer *writer)
{
	if (writer->begun && writer->syntax->release)
		writer->syntax->release(writer);
}

void row_writer_finish(struct row_writer *writer)
{
	row_writer_release(writer);
	if (writer->begun && writer->syntax->end)
		writer->syntax->end(writer);
}
