#include "formats/tracepoint/c_tokens.h"

#define NAME_CHARS "_0123456789" G_CSET_a_2_z G_CSET_A_2_Z
#define MAX_TYPE_WORDS 8

char c_peek_char(const char **position)
{
	while (g_ascii_isspace(**position))
		++*position;
	return **position;
}

bool c_accept_token(const char **position, const char *token)
{
	if (c_peek_char(position) != *token || strncmp(*position, token, strlen(token)) != 0)
		return false;
	*position += strlen(token);
	return true;
}

char *c_parse_identifier(const char **position)
{
	if (!g_ascii_isalpha(c_peek_char(position)) && **position != '_')
		return NULL;

	const size_t size = strspn(*position, NAME_CHARS);

	*position += size;
	return g_strndup(*position - size, size);
}

/* Parses a literal that starts with its quote at `*position`, and resolves its escapes. */
static char *parse_quoted(const char **position)
{
	const char *start = *position + 1, *end = start;

	while (*end && *end != **position)
		end += end[0] == '\\' && end[1] ? 2 : 1;
	if (!*end)
		return NULL;

	g_autofree char *escaped = g_strndup(start, end - start);

	*position = end + 1;
	return g_strcompress(escaped);
}

char *c_parse_string(const char **position)
{
	GString *text = NULL;

	for (char *part; c_peek_char(position) == '"' && (part = parse_quoted(position));
	     g_free(part))
		text = text ? g_string_append(text, part) : g_string_new(part);
	return text ? g_string_free(text, FALSE) : NULL;
}

static void parse_number(const char **position, uint8_t long_size, int64_t *value,
			 struct c_type *type)
{
	const bool decimal = **position != '0';
	char *end;
	const uint64_t number = g_ascii_strtoull(*position, &end, 0);
	unsigned int long_count = 0;

	type->is_signed = true;
	for (; *end && strchr("uUlL", *end); end++) {
		long_count += g_ascii_tolower(*end) == 'l';
		type->is_signed &= g_ascii_tolower(*end) != 'u';
	}
	type->size = long_count > 1 ? 8 : long_count ? long_size : 4;
	if (number > (decimal && type->is_signed ? INT32_MAX : UINT32_MAX))
		type->size = 8;
	type->is_signed &= !(number >> (8 * type->size - 1));
	*value = (int64_t)number;
	*position = end;
}

bool c_parse_constant(const char **position, uint8_t long_size, int64_t *value, struct c_type *type)
{
	*type = (struct c_type){ 4, true };
	if (g_ascii_isdigit(c_peek_char(position))) {
		parse_number(position, long_size, value, type);
		return true;
	}

	g_autofree char *character = **position == '\'' ? parse_quoted(position) : NULL;

	*value = character ? (unsigned char)*character : 0;
	return character;
}

/* Parses fixed-width type names such as u8, __s16, uint32_t and __be64. */
static bool parse_fixed_width_type(const char *word, struct c_type *type)
{
	static const char *const prefixes[] = { "s", "int", "u", "uint", "be", "le" };

	word += strspn(word, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		char *end;

		if (!g_str_has_prefix(word, prefixes[i]))
			continue;

		const uint64_t bits = g_ascii_strtoull(word + strlen(prefixes[i]), &end, 10);

		if ((bits == 8 || bits == 16 || bits == 32 || bits == 64) &&
		    (!*end || !strcmp(end, "_t"))) {
			*type = (struct c_type){ bits / 8, i < 2 };
			return true;
		}
	}
	return false;
}

/* Updates `type` with `word`. Returns whether `word` can only be a type specifier. */
static bool apply_type_specifier(const char *word, uint8_t long_size, struct c_type *type,
				 unsigned int *long_count)
{
	if (!strcmp(word, "long"))
		type->size = ++*long_count > 1 ? 8 : long_size;
	else if (!strcmp(word, "short"))
		type->size = 2;
	else if (!strcmp(word, "char") || !strcmp(word, "void"))
		type->size = 1;
	else if (!strcmp(word, "int") || !strcmp(word, "signed"))
		type->size = type->size ? type->size : 4;
	else if (!strcmp(word, "unsigned"))
		*type = (struct c_type){ type->size ? type->size : 4, false };
	else if (!strcmp(word, "size_t") || !strcmp(word, "uintptr_t"))
		*type = (struct c_type){ long_size, false };
	else
		return parse_fixed_width_type(word, type) || g_str_has_suffix(word, "_t");
	return true;
}

bool c_parse_type(const char **position, uint8_t long_size, struct c_type *type)
{
	const char *next = *position;
	unsigned int words = 0, long_count = 0;
	bool is_type = false;

	*type = (struct c_type){ 0, true };
	for (char *word; words < MAX_TYPE_WORDS && (word = c_parse_identifier(&next));
	     g_free(word)) {
		is_type |= apply_type_specifier(word, long_size, type, &long_count);
		words++;
	}
	while (words && c_accept_token(&next, "*"))
		*type = (struct c_type){ long_size, false, true, type->size, type->is_signed };
	if (!words || !c_accept_token(&next, ")"))
		return false;

	const char after = c_peek_char(&next);

	if (!is_type && words == 1 && !type->is_pointer && !g_ascii_isalnum(after) &&
	    after != '(' && after != '_')
		return false;
	*position = next;
	return true;
}
