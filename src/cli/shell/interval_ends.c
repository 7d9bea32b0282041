#include "cli/shell/interval_ends.h"

#include "cli/shell/authorizer.h"
#include "cli/shell/sql_tokens.h"
#include "sql/view_table/source_view.h"

/* A column, which is qualified if `name` is not `first`. */
struct column_reference {
	const struct token *first;
	const struct token *name;
};

static struct column_reference parse_reference(const struct token *token)
{
	const bool qualified =
		token_is_name(token) && token_is(token + 1, ".") && token_is_name(token + 2);

	return (struct column_reference){ .first = token, .name = token + (qualified ? 2 : 0) };
}

static bool have_same_qualifier(struct column_reference a, struct column_reference b)
{
	if (a.first == a.name || b.first == b.name)
		return a.first == a.name && b.first == b.name;

	g_autofree char *a_qualifier = token_get_name(a.first);
	g_autofree char *b_qualifier = token_get_name(b.first);

	return !strcmp(a_qualifier, b_qualifier);
}

/* Returns the last token of `x.ts + x.dur` or `x.dur + x.ts` at `token`, or NULL. */
static const struct token *match_sum(const struct token *token)
{
	const struct column_reference left = parse_reference(token);

	if (!token_is(left.name, "ts dur") || !token_is(left.name + 1, "+"))
		return NULL;

	const struct column_reference right = parse_reference(left.name + 2);

	if (!token_is(right.name, token_is(left.name, "ts") ? "dur" : "ts"))
		return NULL;
	return have_same_qualifier(left, right) ? right.name : NULL;
}

/* Whether the tokens from `first` to `last` are a whole operand of <, <=, >, >= or BETWEEN. */
static bool is_compared(const struct token *first, const struct token *last)
{
	while (token_is(first - 1, "(") && token_is(last + 1, ")")) {
		first--;
		last++;
	}
	if (token_is(last + 1, "* / % | - + . ( COLLATE"))
		return false;
	/* The last character of ->> and -> is not a comparison. */
	if (token_is(first - 1, ">") && token_is(first - 2, "- >"))
		return false;
	if (token_is(first - 1, "< > = AND"))
		return true;
	return token_is(first - 1, "( ON WHERE") && token_is(last + 1, "< >");
}

char *rewrite_interval_ends(const char *sql)
{
	g_autoptr(GArray) tokens = tokenize_statement(sql);
	g_autoptr(GString) rewritten = g_string_new(NULL);
	const char *copied_until = sql;

	for (const struct token *token = &g_array_index(tokens, struct token, 1);
	     token->kind != TOKEN_END; token++) {
		const struct token *last = match_sum(token);

		if (!last || !is_compared(token, last))
			continue;
		g_string_append_len(rewritten, copied_until,
				    parse_reference(token).name->start - copied_until);
		g_string_append(rewritten, END_COLUMN_NAME);
		copied_until = last->start + last->size;
		token = last;
	}
	return rewritten->len ? g_strconcat(rewritten->str, copied_until, NULL) : NULL;
}

/* Returns a checksum of the tables from which `column` is read, by itself or as part of the sum. */
static uint64_t checksum_sources(const GArray *reads, const char *column)
{
	uint64_t checksum = 0;

	for (size_t i = 0; i < reads->len; i++) {
		const struct column_read *read = &g_array_index(reads, struct column_read, i);

		if (!strcmp(read->column, column) || !strcmp(read->column, END_COLUMN_NAME))
			checksum += g_str_hash(read->view);
	}
	return checksum;
}

bool have_same_interval_sources(const GArray *original_reads, const GArray *rewritten_reads)
{
	return checksum_sources(original_reads, "ts") == checksum_sources(rewritten_reads, "ts") &&
	       checksum_sources(original_reads, "dur") == checksum_sources(rewritten_reads, "dur");
}
