/* Numbers as text, without printf where it matters. Each function appends to `text`. */
#pragma once

#include "base/rows.h"

/* "0xffffffff81000000" */
void units_append_address(GString *text, uint64_t address);

/* Seconds with nine decimals, which --time parses without loss. */
void units_append_timestamp(GString *text, int64_t nanoseconds);

/* "1250.000" for 1,250,000 */
void units_append_microseconds(GString *text, int64_t nanoseconds);

/* "950 ns", "1.250 us", "12.345 ms" or "3.000 s", rounded to the nearest. */
void units_append_duration(GString *text, int64_t nanoseconds);

/* Two hex digits per byte. */
void units_append_bytes(GString *text, const char *data, size_t size);

/* Appends a number in machine-readable form: exact, and in hex if it is an address. */
void units_append_exact(GString *text, const struct value *number, enum column_unit unit);

/* Appends a number in human-readable form, according to `unit`. */
void units_append_readable(GString *text, const struct value *number, enum column_unit unit);
