#include "cli/shell/comparisons.h"

#include <string.h>

/* Tokens that end an operand of a comparison, in either direction. */
#define OPERAND_DELIMITERS                                                                         \
	", < > = ! AND OR NOT IS IN BETWEEN SELECT DISTINCT FROM WHERE ON HAVING CASE WHEN THEN "  \
	"ELSE END AS BY GROUP ORDER LIMIT WINDOW UNION EXCEPT INTERSECT JOIN LEFT CROSS INNER"

struct operand {
	const struct token *first, *end;
};

struct comparison_search {
	GHashTable *params;
	GArray *comparisons;
};

static struct operand read_operand_after(const struct token *token)
{
	const struct token *end = token + 1;

	if (token->kind == TOKEN_END)
		return (struct operand){ .first = token, .end = token };
	while (end->kind != TOKEN_END && !token_is(end, ") " OPERAND_DELIMITERS))
		end = token_skip(end, 1);
	return (struct operand){ .first = token + 1, .end = end };
}

static struct operand read_operand_before(const struct token *token)
{
	const struct token *before = token - 1;

	while (before->kind != TOKEN_END && !token_is(before, "( " OPERAND_DELIMITERS))
		before = token_skip(before, -1);
	return (struct operand){ .first = before + 1, .end = token };
}

static char *remove_quotes(const char *text)
{
	const size_t size = strlen(text);

	if (size >= 2 && text[0] == '\'' && text[size - 1] == '\'')
		return g_strndup(text + 1, size - 2);
	return g_strdup(text);
}

/* Returns NULL unless `operand` is one literal or one named or numbered parameter. */
static char *get_constant(struct operand operand, GHashTable *params)
{
	if (operand.first >= operand.end)
		return NULL;

	const struct token *first = operand.first, *last = operand.end - 1;
	g_autofree char *text = g_strndup(first->start, last->start + last->size - first->start);

	if (first == last && first->kind == TOKEN_STRING)
		return token_get_text(first);
	if (last->kind == TOKEN_NUMBER && (first == last || (first + 1 == last && *text == '.')))
		return g_steal_pointer(&text);

	const char *value = strchr(":@$?", *text) ? g_hash_table_lookup(params, text + 1) : NULL;

	return value ? remove_quotes(value) : NULL;
}

static void add_if_constant(struct comparison_search *search, struct operand expression,
			    struct operand constant, bool is_equality)
{
	const struct sql_comparison comparison = {
		.first = expression.first,
		.end = expression.end,
		.is_equality = is_equality,
		.constant = get_constant(constant, search->params),
	};

	if (comparison.constant)
		g_array_append_val(search->comparisons, comparison);
}

static void add_both_orders(struct comparison_search *search, struct operand left,
			    struct operand right, bool is_equality)
{
	add_if_constant(search, left, right, is_equality);
	add_if_constant(search, right, left, is_equality);
}

static void add_binary(struct comparison_search *search, const struct token *token)
{
	const bool has_two_tokens =
		token_is(token + 1, "=") || (token_is(token, "<") && token_is(token + 1, ">"));
	const struct token *last = token + has_two_tokens;

	add_both_orders(search, read_operand_before(token), read_operand_after(last),
			token_is(token, "= IS"));
}

static void add_between(struct comparison_search *search, const struct token *token)
{
	const struct operand tested = read_operand_before(token - token_is(token - 1, "NOT"));
	const struct operand low = read_operand_after(token);

	add_both_orders(search, tested, low, false);
	add_both_orders(search, tested, read_operand_after(low.end), false);
}

static void add_list(struct comparison_search *search, const struct token *token)
{
	const bool negated = token_is(token - 1, "NOT");
	const struct operand tested = read_operand_before(token - negated);

	for (const struct token *separator = token + 1; token_is(separator, "( ,");) {
		const struct operand member = read_operand_after(separator);

		add_if_constant(search, tested, member, !negated);
		separator = member.end;
	}
}

static void clear_comparison(void *comparison)
{
	g_free(((struct sql_comparison *)comparison)->constant);
}

GArray *comparisons_find(const GArray *tokens, GHashTable *params)
{
	struct comparison_search search = {
		.params = params,
		.comparisons = g_array_new(false, false, sizeof(struct sql_comparison)),
	};

	g_array_set_clear_func(search.comparisons, clear_comparison);
	for (size_t i = 1; i + 1 < tokens->len; i++) {
		const struct token *token = &g_array_index(tokens, struct token, i);

		if (token_is(token, "< > = ! IS"))
			add_binary(&search, token);
		else if (token_is(token, "BETWEEN"))
			add_between(&search, token);
		else if (token_is(token, "IN"))
			add_list(&search, token);
	}
	return search.comparisons;
}
