#include "analysis/profile/call_tree_rows.h"

/* Deeper branches are drawn at this level, so that the output stays linear in size. */
#define MAX_INDENT 100

bool call_tree_write_rows(const struct profile *profile, const GArray *tree, struct row_sink *sink,
			  GError **error)
{
	const struct column columns[] = {
		{ "id" },
		{ "parent_id" },
		{ "depth" },
		{ "children", UNIT_PERCENT },
		{ "self", UNIT_PERCENT },
		{ "samples" },
		profile_get_weight_column(profile),
		{ "symbol" },
		{ "dso" },
		{ "context" },
		{ "inlined" },
		{ "inferred", UNIT_PERCENT },
	};
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (uint32_t i = 1; ok && i < tree->len; i++) {
		const struct call_node *node = call_tree_get_node(tree, i);
		const struct frame *frame = &node->frame->frame;
		const struct value values[] = {
			value_integer(i),
			value_integer_or_null(node->parent, node->parent),
			value_integer(node->depth - 1),
			value_real(profile_get_percent(profile, node->total)),
			value_real(profile_get_percent(profile, node->self)),
			value_integer((int64_t)node->samples),
			value_integer((int64_t)node->total),
			value_text(node->frame->name),
			value_text(frame->dso),
			value_text(context_get_name(frame->context)),
			value_integer(frame->inlined),
			value_real(profile_get_percent(profile, node->inferred)),
		};

		ok = sink->row(sink, values, error);
	}
	return ok;
}

static void append_function(GString *line, const struct call_node *node)
{
	const struct frame *frame = &node->frame->frame;

	g_string_append(line, node->frame->name);
	if (frame->context == CONTEXT_KERNEL)
		g_string_append(line, " [k]");
	if (frame->inlined)
		g_string_append(line, " (inlined)");
	if (node->inferred)
		g_string_append(line, node->inferred == node->total ? " (inferred)"
								    : " (partly inferred)");
}

/* The indentation prefix of a node's descendants. */
struct margin {
	size_t size; /* length of the prefix in bytes */
	unsigned int indent;
};

/* An only child is not indented, so that a deep stack fits the terminal width. */
static void format_tree_line(GString *line, GString *guides, struct margin *margins,
			     const GArray *tree, uint32_t index)
{
	const struct call_node *node = call_tree_get_node(tree, index);
	const bool last = node->end == call_tree_get_node(tree, node->parent)->end;
	struct margin margin = margins[node->depth - 1];

	g_string_assign(line, g_string_truncate(guides, margin.size)->str);
	if (!last || node->parent + 1 != index) {
		g_string_append(line, last ? "└─ " : "├─ ");
		if (margin.indent++ < MAX_INDENT)
			g_string_append(guides, last ? "   " : "│  ");
	}
	margins[node->depth] = (struct margin){ .size = guides->len, .indent = margin.indent };
	append_function(line, node);
}

bool call_tree_write_indented_rows(const struct profile *profile, const GArray *tree,
				   struct row_sink *sink, GError **error)
{
	const struct column columns[] = {
		{ "children", UNIT_PERCENT },
		{ "self", UNIT_PERCENT },
		profile->source == PROFILE_EVENTS ? (struct column){ "samples" }
						  : profile_get_weight_column(profile),
		{ "function" },
	};
	g_autofree struct margin *margins = g_new0(struct margin, tree->len);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) guides = g_string_new(NULL);
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (uint32_t i = 1; ok && i < tree->len; i++) {
		const struct call_node *node = call_tree_get_node(tree, i);

		format_tree_line(line, guides, margins, tree, i);

		const struct value values[] = {
			value_real(profile_get_percent(profile, node->total)),
			node->self ? value_real(profile_get_percent(profile, node->self))
				   : value_null(),
			value_integer((int64_t)(profile->source == PROFILE_EVENTS ? node->samples
										  : node->total)),
			value_text(line->str),
		};

		ok = sink->row(sink, values, error);
	}
	return ok;
}
