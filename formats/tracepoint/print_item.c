/*
 * A print format does not say which part of its text belongs to a field. An item is a run of
 * conversions that read the same field and have no word between them. Its label is the word before
 * it. In "dev=%d,%d vec=%u [action=%s]", the items have the labels dev, vec and action.
 */
#include "formats/tracepoint/print_segment.h"

/* Results of get_source_field() other than a field's index. */
#define NO_FIELD (-1)
#define SEVERAL_FIELDS (-2)

/* How well an item matches a name, in increasing order. */
enum match_rank {
	MATCH_NONE,
	MATCH_DERIVED, /* computed from the field alone */
	MATCH_DIRECT,  /* the field itself */
	MATCH_LABEL,
};

/* The operands of a helper after the first are sizes, and are not printed. */
static size_t count_value_operands(const struct expression *expression)
{
	return expression->operation == OP_HELPER ? 1 : G_N_ELEMENTS(expression->operands);
}

static int64_t get_source_field(const struct expression *expression)
{
	int64_t field = NO_FIELD;

	if (!expression)
		return NO_FIELD;
	if (expression->operation == OP_FIELD)
		return expression->value;
	for (size_t i = 0; i < count_value_operands(expression); i++) {
		const int64_t operand_field = get_source_field(expression->operands[i]);

		if (field == NO_FIELD)
			field = operand_field;
		else if (operand_field != NO_FIELD && operand_field != field)
			return SEVERAL_FIELDS;
	}
	return field;
}

static bool reads_field(const struct expression *expression, int64_t field)
{
	if (!expression)
		return false;
	if (expression->operation == OP_FIELD)
		return expression->value == field;
	for (size_t i = 0; i < count_value_operands(expression); i++) {
		if (reads_field(expression->operands[i], field))
			return true;
	}
	return false;
}

static bool is_word_char(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

/* Returns the last word of the segment's literal, which is empty if there is none. */
static struct bytes get_label(const struct print_segment *segment)
{
	const char *literal = segment->literal;
	size_t end = segment->literal_size - (print_segment_has_hex_prefix(segment) ? 2 : 0);

	while (end && !is_word_char(literal[end - 1]))
		end--;

	size_t start = end;

	while (start && is_word_char(literal[start - 1]))
		start--;
	return (struct bytes){ .data = (const uint8_t *)literal + start, .size = end - start };
}

static struct print_item read_item(const struct print_segment *first,
				   const struct print_segment *end)
{
	const int64_t field = get_source_field(first->argument);
	const struct print_segment *next = first + 1;

	while (field >= 0 && next < end && !get_label(next).size &&
	       get_source_field(next->argument) == field)
		next++;
	return (struct print_item){ .first = first, .last = next - 1 };
}

/* `field` is the index of the field `name`, or NO_FIELD. */
static enum match_rank rank_item(struct print_item item, const char *name, int64_t field)
{
	const struct expression *argument = item.first->argument;
	const struct bytes label = get_label(item.first);

	if (!argument || (field != NO_FIELD && !reads_field(argument, field)))
		return MATCH_NONE;
	if (label.size && label.size == strlen(name) &&
	    !g_ascii_strncasecmp((const char *)label.data, name, label.size))
		return MATCH_LABEL;
	if (field == NO_FIELD || get_source_field(argument) != field)
		return MATCH_NONE;
	return expression_strip_casts(argument)->operation == OP_FIELD ? MATCH_DIRECT
								       : MATCH_DERIVED;
}

static int64_t find_field_index(const struct event_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++) {
		if (!g_ascii_strcasecmp(format->fields[i].name, name))
			return (int64_t)i;
	}
	return NO_FIELD;
}

bool print_item_find(const GArray *segments, const struct event_format *format, const char *name,
		     struct print_item *item)
{
	const int64_t field = find_field_index(format, name);
	enum match_rank best_rank = MATCH_NONE;
	size_t best_count = 0;

	for (size_t i = 0; i < segments->len;) {
		const struct print_segment *first =
			&g_array_index(segments, struct print_segment, i);
		const struct print_item candidate = read_item(first, first + segments->len - i);
		const enum match_rank rank = rank_item(candidate, name, field);

		if (rank > best_rank) {
			*item = candidate;
			best_rank = rank;
			best_count = 0;
		}
		best_count += rank == best_rank;
		i += candidate.last - candidate.first + 1;
	}
	/* Each of several derived items, as in "major %d minor %d", is only a part of the field. */
	return best_rank == MATCH_DIRECT || (best_rank != MATCH_NONE && best_count == 1);
}
