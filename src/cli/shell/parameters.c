#include "cli/shell/parameters.h"

#include "base/suggestion.h"
#include "cli/shell/sql_tokens.h"

GHashTable *params_parse(const char *const *settings, GError **error)
{
	g_autoptr(GHashTable) params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (; *settings; settings++) {
		const char *name = *settings + strspn(*settings, ":@$?");
		const char *equals = strchr(name, '=');

		if (!equals || equals == name) {
			fail_with_code(error, ERROR_USAGE, "--param: '%s' is not NAME=VALUE",
				       *settings);
			return NULL;
		}
		g_hash_table_insert(params, g_strndup(name, equals - name), (char *)equals + 1);
	}
	return g_steal_pointer(&params);
}

/* Binds numeric text as a number, unless it has leading zeros or is in single quotes. */
static int bind_text_or_number(sqlite3_stmt *statement, int index, const char *text)
{
	const size_t size = strlen(text);
	guint64 address;
	gint64 integer;

	if (size >= 2 && text[0] == '\'' && text[size - 1] == '\'')
		return sqlite3_bind_text(statement, index, text + 1, (int)size - 2, SQLITE_STATIC);
	if (!g_ascii_strncasecmp(text, "0x", 2) &&
	    g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, &address, NULL))
		return sqlite3_bind_int64(statement, index, (int64_t)address);
	if (!g_regex_match_simple("^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?\\z", text, 0,
				  0))
		return sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
	if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, NULL))
		return sqlite3_bind_int64(statement, index, integer);
	return sqlite3_bind_double(statement, index, g_ascii_strtod(text, NULL));
}

static bool fail_unset(GHashTable *params, const char *name, const struct script *script,
		       const char *position, GError **error)
{
	g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(params, NULL);
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; names[i]; i++)
		suggestion_add_candidate(&suggestion, names[i]);

	g_autofree char *message = g_strdup_printf("this parameter needs --param %s=VALUE%s", name,
						   suggestion_format(&suggestion));

	return sql_error_at_position(script, position, message, error);
}

bool params_bind(GHashTable *params, sqlite3_stmt *statement, const struct script *script,
		 const char *sql, GError **error)
{
	for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
		const char *written = sqlite3_bind_parameter_name(statement, i);
		g_autofree char *name = written ? g_strdup(written + 1) : g_strdup_printf("%d", i);
		const char *value = g_hash_table_lookup(params, name);

		if (!value)
			return fail_unset(params, name, script,
					  strstr(sql, written ?: "?") ?: token_next(sql).start,
					  error);
		if (bind_text_or_number(statement, i, value))
			return db_fail(sqlite3_db_handle(statement), error);
	}
	return true;
}
