/* Splits SQL into words and symbols, without parsing it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,   /* a keyword or a bare name */
	TOKEN_QUOTED, /* "name", `name` or [name] */
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_SYMBOL, /* one character */
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t size;
};

/* The first token at or after `sql`, past blanks and comments. */
struct token token_next(const char *sql);

/* The tokens up to the first semicolon, with a TOKEN_END sentinel at each end. */
GArray *tokenize_statement(const char *sql);

/* Whether it is one of these keywords or symbols, which are separated by spaces. */
bool token_is(const struct token *token, const char *choices);

static inline bool token_is_name(const struct token *token)
{
	return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED;
}

/* The next token at the same nesting depth, forwards (`step` 1) or backwards (-1). */
const struct token *token_skip(const struct token *token, int step);

/* Its text without quotes. */
char *token_get_text(const struct token *token);

/* Its text without quotes, in lower case as SQLite compares names. */
char *token_get_name(const struct token *token);

static inline bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}
