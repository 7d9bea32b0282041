/* DWARF's variable-length integers. Bits above the 64th are discarded. */
#pragma once

#include "base/cursor.h"

static inline uint64_t cursor_read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	uint64_t shift = 0;
	uint8_t byte;

	do {
		byte = cursor_read_u8(cursor);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static inline uint64_t cursor_read_uleb128(struct cursor *cursor)
{
	return cursor_read_leb128(cursor, false);
}
