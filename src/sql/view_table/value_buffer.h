/* Values packed into a buffer: a type byte, a varint, and for text and blobs that many bytes. */
#pragma once

#include "base/rows.h"

#define VARINT_SIZE_MAX 10

static inline void value_buffer_append(GString *buffer, struct value value)
{
	const bool has_bytes = value.type == VALUE_TEXT || value.type == VALUE_BLOB;
	uint8_t header[1 + VARINT_SIZE_MAX] = { value.type };
	size_t size = 1;
	/* `integer` also gives the bits of a real. */
	uint64_t number = has_bytes ? value.size : (uint64_t)value.integer;

	for (; number >= 0x80; number >>= 7)
		header[size++] = (uint8_t)(number | 0x80);
	header[size++] = (uint8_t)number;
	g_string_append_len(buffer, (const char *)header, (gssize)size);
	if (has_bytes)
		g_string_append_len(buffer, value.data, (gssize)value.size);
}

/* Returns the value at `*position`, which borrows from the buffer, and advances past it. */
static inline struct value value_buffer_read(const char **position)
{
	const uint8_t *byte = (const uint8_t *)*position;
	struct value value = { .type = (enum value_type)byte[0] };
	uint64_t number = 0;
	unsigned int shift = 0;

	do {
		byte++;
		number |= (uint64_t)(*byte & 0x7f) << shift;
		shift += 7;
	} while (*byte & 0x80);
	*position = (const char *)byte + 1;
	if (value.type == VALUE_TEXT || value.type == VALUE_BLOB) {
		value.data = *position;
		value.size = number;
		*position += number;
	} else {
		value.integer = (int64_t)number;
	}
	return value;
}
