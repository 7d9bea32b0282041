/*
 * A call tree would need about 1 KB per stack. Instead, the first pass sums the weights of items
 * whose lines have the same digest, and the second writes each line from its first item.
 */
#include "output/export/folded.h"

#include "analysis/profile/call_tree.h"
#include "base/cleanup.h"
#include "base/digest_table.h"
#include "base/text.h"
#include "output/terminal.h"

struct folded_writer {
	struct profile *profile;
	bool annotate;
	GPtrArray *labels;
	GPtrArray *names; /* formatted names by frame index, created on demand */
	GStringChunk *texts;
	GString *line;
	uint64_t *weights; /* by item index; 0 except for the first item of each line */
};

static void folded_writer_deinit(struct folded_writer *writer)
{
	g_ptr_array_unref(writer->labels);
	g_ptr_array_unref(writer->names);
	g_string_chunk_free(writer->texts);
	g_string_free(writer->line, TRUE);
	g_free(writer->weights);
}

/* flamegraph.pl parses a trailing number in a name as a second weight. */
static void join_trailing_number(char *name, size_t size)
{
	size_t word = size;

	while (word && (g_ascii_isdigit(name[word - 1]) || name[word - 1] == '.'))
		word--;
	if (word && g_ascii_isdigit(name[word]) && name[word - 1] == ' ')
		name[word - 1] = '_';
}

/* The format cannot escape its separator, so ';' becomes ':'. */
static void append_name(GString *path, const struct display_frame *frame, bool annotate)
{
	const char *name = *frame->name ? frame->name : "[unnamed]";
	const size_t start = path->len;

	terminal_append_text(path, name);
	g_strdelimit(path->str + start, ";", ':');
	join_trailing_number(path->str + start, path->len - start);
	if (annotate && frame->frame.inlined)
		g_string_append(path, "_[i]");
	else if (annotate && frame->frame.context == CONTEXT_KERNEL)
		g_string_append(path, "_[k]");
}

static void append_frame(struct folded_writer *writer, const struct display_frame *frame)
{
	GString *line = writer->line;

	if (writer->names->len <= frame->index)
		g_ptr_array_set_size(writer->names, (int)frame->index + 1);
	if (line->len)
		g_string_append_c(line, ';');

	void **name = &writer->names->pdata[frame->index];
	const size_t start = line->len;

	if (*name) {
		g_string_append(line, *name);
		return;
	}
	append_name(line, frame, writer->annotate);
	*name = g_string_chunk_insert_const(writer->texts, line->str + start);
}

/* Returns the item's weight. */
static uint64_t format_line(struct folded_writer *writer, size_t index)
{
	const struct profile_item *item = profile_get_item(writer->profile, index);

	g_string_truncate(writer->line, 0);
	g_ptr_array_set_size(writer->labels, 0);
	call_tree_add_labels(writer->profile, &item->group, writer->labels);
	for (size_t i = 0; i < writer->labels->len; i++)
		append_frame(writer, writer->labels->pdata[i]);
	for (uint32_t depth = item->stack.depth; depth--;)
		append_frame(writer, item->stack.frames[depth]);
	return item->weight;
}

static void sum_line_weights(struct folded_writer *writer)
{
	CLEANUP(digest_table_deinit) struct digest_table lines = { 0 };

	for (size_t i = 0; i < writer->profile->count; i++) {
		const uint64_t weight = format_line(writer, i);
		uint32_t *first = digest_table_find_or_insert(
			&lines, digest_compute(writer->line->str, writer->line->len, 0));

		if (!*first)
			*first = i + 1;
		writer->weights[*first - 1] += weight;
	}
}

bool folded_write(struct stream *out, struct profile *profile, bool annotate, GError **error)
{
	CLEANUP(folded_writer_deinit)
	struct folded_writer writer = {
		.profile = profile,
		.annotate = annotate,
		.labels = g_ptr_array_new(),
		.names = g_ptr_array_new(),
		.texts = g_string_chunk_new(1 << 12),
		.line = g_string_new(NULL),
		.weights = g_new0(uint64_t, profile->count),
	};

	sum_line_weights(&writer);
	if (!profile_finish(profile, error))
		return false;
	for (size_t i = 0; i < profile->count; i++) {
		if (!writer.weights[i])
			continue;
		format_line(&writer, i);
		g_string_append_len(out->text, writer.line->str, (gssize)writer.line->len);
		g_string_append_c(out->text, ' ');
		text_append_decimal(out->text, (int64_t)MIN(writer.weights[i], INT64_MAX));
		g_string_append_c(out->text, '\n');
		if (!stream_flush_if_full(out, error))
			return false;
	}
	return profile_finish(profile, error);
}
