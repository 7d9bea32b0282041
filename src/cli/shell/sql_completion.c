#include "cli/shell/sql_completion.h"

#include "cli/shell/schema_names.h"
#include "cli/shell/shell.h"
#include "cli/shell/sql_tokens.h"

static void add_keywords(GPtrArray *names, bool lower)
{
	for (int i = 0; i < sqlite3_keyword_count(); i++) {
		const char *name;
		int size;

		if (!sqlite3_keyword_name(i, &name, &size))
			g_ptr_array_add(names, lower ? g_ascii_strdown(name, size)
						     : g_strndup(name, size));
	}
}

/* Before FROM has been typed, the columns of the main built-in views are candidates. */
static void add_columns(sqlite3 *db, const char *sql, GPtrArray *names)
{
	names_add_columns_in(db, sql, names);
	if (!names->len)
		names_add_columns_in(
			db, "FROM traces, samples, faults, calls, stacks, stack_frames, problems",
			names);
}

static void keep_matching(GPtrArray *names, const char *word, size_t size)
{
	for (size_t i = names->len; i--;) {
		const char *name = names->pdata[i];
		const struct token token = token_next(*name == '.' ? name + 1 : name);

		/*
		 * A name that needs quotes cannot be inserted unchanged, and may contain control
		 * codes.
		 */
		if (g_ascii_strncasecmp(name, word, size) || token.kind != TOKEN_WORD ||
		    token.start > name + 1 || token.start[token.size] || !g_str_is_ascii(name))
			g_ptr_array_remove_index_fast(names, i);
	}
}

/* Functions and keywords are too numerous, so they are candidates only if no column matches. */
static void add_names(sqlite3 *db, const char *sql, const char *word, size_t size, GPtrArray *names)
{
	struct token before = { TOKEN_END, sql };

	for (struct token token = token_next(sql); token.start < word;
	     token = token_next(token.start + token.size)) {
		sql = *token.start == ';' ? token.start + 1 : sql;
		before = token;
	}
	if (*sql == '.' || token_is(&before, "FROM JOIN INTO UPDATE")) {
		names_add_views(db, names);
		return;
	}
	if (before.kind != TOKEN_END && !token_is(&before, ";"))
		add_columns(db, sql, names);
	keep_matching(names, word, size);
	if (names->len || token_is(&before, "."))
		return;
	if (before.kind != TOKEN_END)
		names_add_functions(db, names);
	add_keywords(names, g_ascii_islower(*word));
}

static int compare_names(const void *a, const void *b)
{
	return g_ascii_strcasecmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *complete_sql_word(sqlite3 *db, const char *text, size_t cursor, size_t *size)
{
	const char *const sql = token_next(text).start, *word = text + cursor;
	GPtrArray *names = names_new();

	while (word > text && is_word_byte(word[-1]))
		word--;
	if (*sql == '.' && word == sql + 1) {
		word--;
		shell_add_dot_names(names);
	}
	*size = text + cursor - word;
	if (!names->len)
		add_names(db, sql, word, *size, names);
	keep_matching(names, word, *size);
	g_ptr_array_sort(names, compare_names);
	for (size_t i = names->len; i-- > 1;) {
		if (!compare_names(&names->pdata[i], &names->pdata[i - 1]))
			g_ptr_array_remove_index(names, i);
	}
	return names;
}
