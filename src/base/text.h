/* GString formatting that printf lacks or does slowly, and name matching. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The maximum number of bytes that format_decimal() writes. */
#define DECIMAL_MAX 20

/* Writes `value` at `out`, without a NUL, and returns the end. */
char *format_decimal(char *out, int64_t value);

/*
 * Reserves `size` more bytes and returns their address. Pass the end of the data to text_commit().
 */
static inline char *text_reserve(GString *text, size_t size)
{
	const size_t length = text->len;

	if (length + size >= text->allocated_len)
		g_string_set_size(text, length + size)->len = length;
	return text->str + length;
}

static inline void text_commit(GString *text, char *end)
{
	*end = '\0';
	text->len = end - text->str;
}

static inline void text_append_spaces(GString *text, size_t count)
{
	text_commit(text, (char *)memset(text_reserve(text, count), ' ', count) + count);
}

void text_append_decimal(GString *text, int64_t value);

/* Appends `count` with thousands separators. */
void text_append_count(GString *text, uint64_t count);

/* Appends `format`, replacing each %u by the next count with thousands separators. */
#define TEXT_APPEND_COUNTS(text, format, ...)                                                      \
	text_append_counts(text, format, (const uint64_t[]){ __VA_ARGS__ })
void text_append_counts(GString *text, const char *format, const uint64_t *counts);

/* Appends item `index` of a comma-separated list. Items after the eighth become one "...". */
void text_append_list_item(GString *list, size_t index, const char *name);

/* Appends a JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void text_append_json(GString *text, const char *data, size_t size);

/* Appends `data`, with U+FFFD for each byte that is not UTF-8. */
void text_append_valid(GString *text, const char *data, size_t size);

/* `name` may be NULL. `prefixes` is NULL-terminated. */
bool has_any_prefix(const char *name, const char *const *prefixes);

/* Also true if `name` equals `glob`, since a name such as "operator[]" does not match itself. */
bool glob_matches(const char *glob, const char *name);

/* Returns whether both strings are non-NULL and unequal. */
static inline bool text_differs(const char *a, const char *b)
{
	return a && b && !g_str_equal(a, b);
}

/* Returns the part of `path` after the last slash. */
const char *text_get_basename(const char *path);

/* Returns the index of `name` in `names`, which may contain NULL, or 0 if it is absent. */
unsigned int text_find_index(const char *const *names, size_t count, const char *name);
