/*
 * The reader for all input bytes. Every read checks bounds and converts byte order. A read past the
 * end returns zero and sets the sticky `overrun` flag, so a parser checks once after several reads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const uint8_t *data;
	size_t size;
};

/* The result excludes the terminating NUL. */
static inline struct bytes bytes_from_string(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

struct cursor {
	const uint8_t *position;
	const uint8_t *end;
	bool big_endian;
	bool overrun;
};

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Loads an unsigned integer of 1, 2, 4 or 8 bytes. The caller has checked the bounds. */
static inline uint64_t load_uint(const uint8_t *data, size_t size, bool big_endian)
{
	const bool swap = big_endian != HOST_BIG_ENDIAN;
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;

	switch (size) {
	case 1:
		return *data;
	case 2:
		memcpy(&u16, data, sizeof(u16));
		return swap ? __builtin_bswap16(u16) : u16;
	case 4:
		memcpy(&u32, data, sizeof(u32));
		return swap ? __builtin_bswap32(u32) : u32;
	default:
		memcpy(&u64, data, sizeof(u64));
		return swap ? __builtin_bswap64(u64) : u64;
	}
}

static inline int64_t sign_extend(uint64_t value, size_t size)
{
	const unsigned int unused = 64 - 8 * (unsigned int)size;

	return (int64_t)(value << unused) >> unused;
}

static inline struct cursor cursor_from_buffer(const void *data, size_t size, bool big_endian)
{
	const uint8_t *start = data ? data : (const void *)"";

	return (struct cursor){ .position = start, .end = start + size, .big_endian = big_endian };
}

static inline size_t cursor_get_remaining(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->position);
}

/* Consumes and returns `size` bytes. On overrun, the result's `data` is NULL. */
static inline struct bytes cursor_read_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->position;

	if (__builtin_expect(size > cursor_get_remaining(cursor), 0)) {
		cursor->position = cursor->end;
		cursor->overrun = true;
		return (struct bytes){ 0 };
	}
	cursor->position += size;
	return (struct bytes){ start, size };
}

/* As cursor_read_bytes(), for a count from the input that could overflow when multiplied. */
static inline struct bytes cursor_read_array(struct cursor *cursor, uint64_t count,
					     size_t item_size)
{
	uint64_t size;

	return cursor_read_bytes(
		cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_read_bytes(cursor, size);
}

/* Consumes `size` bytes and returns a cursor limited to them. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const struct bytes part = cursor_read_bytes(cursor, size);
	struct cursor inner = cursor_from_buffer(part.data, part.size, cursor->big_endian);

	inner.overrun = cursor->overrun;
	return inner;
}

static inline uint64_t cursor_read_uint(struct cursor *cursor, size_t size)
{
	const struct bytes word = cursor_read_bytes(cursor, size);

	if (!word.size)
		return 0;
	/* The static analyzer cannot deduce that `data` is non-NULL when `size` is nonzero. */
	if (!word.data)
		__builtin_unreachable();
	return load_uint(word.data, size, cursor->big_endian);
}

static inline uint8_t cursor_read_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_read_uint(cursor, 1);
}

static inline uint16_t cursor_read_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_read_uint(cursor, 2);
}

static inline uint32_t cursor_read_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_read_uint(cursor, 4);
}

static inline uint64_t cursor_read_u64(struct cursor *cursor)
{
	return cursor_read_uint(cursor, 8);
}

/* Consumes a NUL-terminated string. If there is no NUL, sets `overrun` and returns "". */
static inline const char *cursor_read_string(struct cursor *cursor)
{
	const uint8_t *nul = memchr(cursor->position, 0, cursor_get_remaining(cursor));
	const struct bytes text =
		cursor_read_bytes(cursor, nul ? (size_t)(nul - cursor->position) + 1 : UINT64_MAX);

	return text.data ? (const char *)text.data : "";
}
