#include "cli/shell/sql_tokens.h"

#include <string.h>

static const char *skip_blanks(const char *position)
{
	for (;;) {
		if (g_ascii_isspace(*position)) {
			position++;
		} else if (position[0] == '-' && position[1] == '-') {
			position = strchrnul(position, '\n');
		} else if (position[0] == '/' && position[1] == '*') {
			const char *end = strstr(position + 2, "*/");

			position = end ? end + 2 : position + strlen(position);
		} else {
			return position;
		}
	}
}

/* A doubled quote is an escaped quote. A closing bracket has no escape. */
static const char *skip_quoted(const char *position)
{
	const char quote = *position == '[' ? ']' : *position;

	do {
		position = strchrnul(position + 1, quote);
		position += *position != '\0';
	} while (quote != ']' && *position == quote);
	return position;
}

struct token token_next(const char *sql)
{
	struct token token = { TOKEN_END, skip_blanks(sql) };
	const char *end = token.start;

	if (!*end)
		return token;
	if (strchr("'\"`[", *end)) {
		token.kind = *end == '\'' ? TOKEN_STRING : TOKEN_QUOTED;
		end = skip_quoted(end);
	} else if (is_word_byte(*end)) {
		token.kind = g_ascii_isdigit(*end) ? TOKEN_NUMBER : TOKEN_WORD;
		while (is_word_byte(*end) || (token.kind == TOKEN_NUMBER && *end == '.'))
			end++;
	} else {
		token.kind = TOKEN_SYMBOL;
		end++;
	}
	token.size = end - token.start;
	return token;
}

GArray *tokenize_statement(const char *sql)
{
	GArray *tokens = g_array_new(false, false, sizeof(struct token));
	struct token token = { TOKEN_END, sql };

	do {
		g_array_append_val(tokens, token);
		token = token_next(token.start + token.size);
	} while (token.kind != TOKEN_END && *token.start != ';');
	token = (struct token){ TOKEN_END, token.start };
	return g_array_append_val(tokens, token);
}

bool token_is(const struct token *token, const char *choices)
{
	while (*choices) {
		const size_t size = strcspn(choices, " ");

		if (size == token->size && !g_ascii_strncasecmp(token->start, choices, size))
			return true;
		choices += size + (choices[size] == ' ');
	}
	return false;
}

char *token_get_text(const struct token *token)
{
	const bool quoted = token->kind == TOKEN_QUOTED || token->kind == TOKEN_STRING;
	GString *name = g_string_new(NULL);

	for (size_t i = quoted; i + quoted < token->size; i++) {
		g_string_append_c(name, token->start[i]);
		i += quoted && token->start[i] == *token->start && *token->start != '[';
	}
	return g_string_free(name, false);
}

char *token_get_name(const struct token *token)
{
	g_autofree char *text = token_get_text(token);

	return g_ascii_strdown(text, -1);
}

const struct token *token_skip(const struct token *token, int step)
{
	int depth = 0;

	do {
		if (token->kind == TOKEN_END)
			return token;
		depth += step * (token_is(token, "(") - token_is(token, ")"));
		token += step;
	} while (depth > 0);
	return token;
}
