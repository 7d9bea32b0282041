#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#define MAX_LISTED 8

static unsigned int count_digits(uint64_t value)
{
	static const uint64_t powers[] = { 0,	 1e1,  1e2,  1e3,  1e4,	 1e5,  1e6,
					   1e7,	 1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
					   1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	/* 1233 / 4096 is just over log10(2). */
	const unsigned int estimate = (64 - (unsigned int)__builtin_clzll(value | 1)) * 1233 >> 12;

	return estimate + (value >= powers[estimate]);
}

char *format_decimal(char *out, int64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	uint64_t remainder = value < 0 ? -(uint64_t)value : (uint64_t)value;

	if (value < 0)
		*out++ = '-';

	char *const end = out + count_digits(remainder);
	char *position = end;

	for (; remainder >= 10; remainder /= 100) {
		position -= 2;
		memcpy(position, &pairs[2 * (remainder % 100)], 2);
	}
	if (position > out)
		*out = (char)('0' + remainder);
	return end;
}

void text_append_decimal(GString *text, int64_t value)
{
	text_commit(text, format_decimal(text_reserve(text, DECIMAL_MAX), value));
}

void text_append_count(GString *text, uint64_t count)
{
	if (count < 1000) {
		g_string_append_printf(text, "%" PRIu64, count);
		return;
	}
	text_append_count(text, count / 1000);
	g_string_append_printf(text, ",%03" PRIu64, count % 1000);
}

void text_append_counts(GString *text, const char *format, const uint64_t *counts)
{
	for (const char *placeholder; (placeholder = strstr(format, "%u"));
	     format = placeholder + 2) {
		g_string_append_len(text, format, placeholder - format);
		text_append_count(text, *counts++);
	}
	g_string_append(text, format);
}

void text_append_list_item(GString *list, size_t index, const char *name)
{
	if (index <= MAX_LISTED)
		g_string_append_printf(list, "%s%s", index ? ", " : "",
				       index < MAX_LISTED ? name : "...");
}

void text_append_valid(GString *text, const char *data, size_t size)
{
	char *out = text_reserve(text, size);
	unsigned char used_bits = 0;

	/* Fast path: most text is short and ASCII. */
	for (size_t i = 0; i < size; i++)
		used_bits |= (unsigned char)(out[i] = data[i]);
	if (used_bits < 0x80) {
		text_commit(text, out + size);
		return;
	}

	g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);

	g_string_append(text, valid);
}

static bool needs_escape(unsigned char byte)
{
	return byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7f;
}

/*
 * Returns whether all 8 bytes are ASCII that needs no escape. Only a byte that fails the test can
 * borrow from or carry into its neighbour.
 */
static bool is_unescaped_word(uint64_t word)
{
	const uint64_t ones = UINT64_MAX / 255;

	return !((word | (word - ones * ' ') | (word + ones) | ((word ^ ones * '"') - ones) |
		  ((word ^ ones * '\\') - ones)) &
		 ones * 0x80);
}

static bool is_unescaped_ascii(const char *data, size_t size)
{
	uint64_t word = UINT64_MAX / 255 * 'a';

	if (size < sizeof(word)) {
		for (size_t i = 0; i < size; i++)
			word = word << 8 | (uint8_t)data[i];
		return is_unescaped_word(word);
	}
	for (size_t offset = 0; offset < size; offset += sizeof(word)) {
		memcpy(&word, data + MIN(offset, size - sizeof(word)), sizeof(word));
		if (!is_unescaped_word(word))
			return false;
	}
	return true;
}

void text_append_json(GString *text, const char *data, size_t size)
{
	const char *const end = data + size;

	/* Fast path: most text needs no escaping. */
	if (size && is_unescaped_ascii(data, size)) {
		char *out = text_reserve(text, size + 2);

		*out = out[size + 1] = '"';
		memcpy(out + 1, data, size);
		text_commit(text, out + size + 2);
		return;
	}
	g_string_append_c(text, '"');
	while (data < end) {
		const char *run_end = data;

		while (run_end < end && !needs_escape(*run_end))
			run_end++;
		text_append_valid(text, data, run_end - data);
		if (run_end == end)
			break;
		if (*run_end == '"' || *run_end == '\\')
			g_string_append_printf(text, "\\%c", *run_end);
		else
			g_string_append_printf(text, "\\u%04x", *run_end);
		data = run_end + 1;
	}
	g_string_append_c(text, '"');
}

bool has_any_prefix(const char *name, const char *const *prefixes)
{
	while (name && *prefixes && !g_str_has_prefix(name, *prefixes))
		prefixes++;
	return name && *prefixes;
}

bool glob_matches(const char *glob, const char *name)
{
	return !strcmp(glob, name) || !fnmatch(glob, name, 0);
}

const char *text_get_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

unsigned int text_find_index(const char *const *names, size_t count, const char *name)
{
	for (unsigned int i = 0; i < count; i++) {
		if (!g_strcmp0(names[i], name))
			return i;
	}
	return 0;
}
