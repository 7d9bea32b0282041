#include "cli/shell/sql_errors.h"

#include "base/suggestion.h"
#include "cli/shell/schema_names.h"
#include "cli/shell/sql_tokens.h"
#include "output/terminal.h"

/* The number of bytes of a long line shown on each side of the error position. */
#define CONTEXT_BYTES 60

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void append_excerpt(GString *text, const char *line, const char *position)
{
	const char *const line_end = position + strcspn(position, "\r\n");
	const char *start = position - MIN(position - line, CONTEXT_BYTES);
	const char *end = position + MIN(line_end - position, CONTEXT_BYTES);

	while (start < position && is_continuation(*start))
		start++;
	while (end > position && is_continuation(*end))
		end--;

	g_autofree char *shown = g_strdelimit(g_strndup(start, end - start), "\t", ' ');
	const char *lead = start > line ? "  ..." : "  ";

	g_string_append_printf(text, "\n%s", lead);

	const size_t indent = strlen(lead) + terminal_append(text, shown, position - start);

	terminal_append(text, shown + (position - start), end - position);
	g_string_append_printf(text, "%s\n%*s^", end < line_end ? "..." : "", (int)indent, "");
}

bool sql_error_at_position(const struct script *script, const char *position, const char *message,
			   GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *line = script->text;
	size_t number = 1;

	for (const char *end; (end = memchr(line, '\n', position - line)); line = end + 1)
		number++;
	if (script->origin)
		g_string_printf(text, "%s:%zu: ", script->origin, number);
	else if (number > 1)
		g_string_printf(text, "line %zu: ", number);
	g_string_append(text, message);
	append_excerpt(text, line, position);
	return fail(error, "%s", text->str);
}

char *sql_error_suggest_name(const char *input, const GPtrArray *names)
{
	struct suggestion suggestion = { .typed = input };

	for (size_t i = 0; i < names->len; i++)
		suggestion_add_candidate(&suggestion, names->pdata[i]);
	return g_strdup(suggestion_format(&suggestion));
}

/* Returns a hint if `name` has a character from pasted text, such as a curly quote. */
static const char *get_paste_hint(const char *name)
{
	return g_str_is_ascii(name) ? "" : "; check for curly quotes and non-breaking spaces";
}

static char *get_view_hint(sqlite3 *db, const char *name, const char *sql G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) views = names_new();

	names_add_views(db, views);

	g_autofree char *nearest = sql_error_suggest_name(name, views);

	return g_strdup(
		*nearest
			? nearest
			: "; '.tables' lists the views, and an event has one only if a trace recorded it");
}

static char *get_column_hint(sqlite3 *db, const char *name, const char *sql)
{
	g_autoptr(GPtrArray) columns = names_new();
	g_autofree char *common = g_strconcat("common_", name, NULL);
	g_autofree char *quoted = g_strdup_printf("\"%s\"", name);

	names_add_columns_in(db, sql, columns);
	if (g_ptr_array_find_with_equal_func(columns, name, g_str_equal, NULL))
		return g_strdup("; a view in the statement has that column, so check the alias");
	if (g_ptr_array_find_with_equal_func(columns, common, g_str_equal, NULL))
		return sql_error_suggest_name(common, columns);

	g_autofree char *nearest = sql_error_suggest_name(name, columns);

	if (strstr(sql, quoted))
		return g_strconcat("; text goes in 'single quotes'", nearest, NULL);
	return g_strdup(*nearest ? nearest : "; '.schema VIEW' lists the columns");
}

static char *get_function_hint(sqlite3 *db, const char *name, const char *sql G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) functions = names_new();

	names_add_functions(db, functions);
	return sql_error_suggest_name(name, functions);
}

static const struct unknown_name {
	const char *prefix; /* of SQLite's message */
	char *(*hint)(sqlite3 *db, const char *name, const char *sql);
} unknown_names[] = {
	{ "no such table: ", get_view_hint },
	{ "no such column: ", get_column_hint },
	{ "no such function: ", get_function_hint },
};

/* Finds the first use of a name, for errors that SQLite reports without a position. */
static const char *find_name(const char *sql, const char *name)
{
	g_autoptr(GArray) tokens = tokenize_statement(sql);

	for (size_t i = 0; i < tokens->len; i++) {
		const struct token *token = &g_array_index(tokens, struct token, i);
		g_autofree char *text = token_get_name(token);

		if (token_is_name(token) && !g_ascii_strcasecmp(text, name))
			return token->start;
	}
	return NULL;
}

/* The error position that SQLite reports, or NULL. */
static const char *get_error_position(sqlite3 *db, const char *sql)
{
#if SQLITE_VERSION_NUMBER >= 3038000
	const int offset = sqlite3_error_offset(db);

	if (offset >= 0 && (size_t)offset <= strlen(sql))
		return sql + offset;
#endif
	if (strcmp(sqlite3_errmsg(db), "incomplete input") != 0)
		return NULL;

	const char *end = sql + strlen(sql);

	while (end > sql && g_ascii_isspace(end[-1]))
		end--;
	return end;
}

/* Newer versions of SQLite put the name in quotes, and add advice after it. */
static char *parse_unknown_name(const char *rest)
{
	const char *dot = strrchr(rest, '.');

	if (*rest == '"')
		return g_strndup(rest + 1, strcspn(rest + 1, "\""));
	return g_strdup(dot ? dot + 1 : rest);
}

bool sql_error_from_connection(sqlite3 *db, const struct script *script, const char *sql,
			       GError **error)
{
	if (sqlite3_errcode(db) != SQLITE_ERROR)
		return db_fail(db, error);

	g_autoptr(GString) message = g_string_new(sqlite3_errmsg(db));
	const char *position = get_error_position(db, sql);
	const char *pasted = get_paste_hint(message->str);

	for (size_t i = 0; i < G_N_ELEMENTS(unknown_names); i++) {
		const struct unknown_name *kind = &unknown_names[i];

		if (!g_str_has_prefix(message->str, kind->prefix))
			continue;

		g_autofree char *name = parse_unknown_name(message->str + strlen(kind->prefix));
		g_autofree char *hint = kind->hint(db, name, sql);

		g_string_append(message, *pasted ? "" : hint);
		position = position ?: find_name(sql, name);
	}
	g_string_append(message, pasted);
	return sql_error_at_position(script, position ?: token_next(sql).start, message->str,
				     error);
}
