/* Parses and formats the conversion specifications of the kernel's printf (lib/vsprintf.c). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct printf_conversion {
	const char *start;	     /* at the % */
	const char *qualifier_start; /* after the flags, width and precision */
	const char *end;
	char qualifier; /* 'H' for hh, 'h', 'l' for l, z and t, 'L' for ll and L; or 0 */
	char letter;
	char extension; /* the first character after %p, or 0 */

	bool left, zero, alternate;
	char sign; /* '+', ' ' or 0 */
	int width;
	int precision;			   /* -1 if none */
	bool takes_width, takes_precision; /* from the arguments, in this order */
};

/* Finds the next conversion from `text` on, "%%" included. */
bool conversion_find_next(const char *text, struct printf_conversion *conversion);

/* %ps, %pS, %pB, or %pf and %pF as kernels before 5.5 had them. */
bool conversion_is_symbol(const struct printf_conversion *conversion);

/* %d, %i, %o, %u, %x, %X or %c. */
bool conversion_is_number(const struct printf_conversion *conversion);

/* The size in bytes of a numeric conversion's argument. */
size_t conversion_get_size(const struct printf_conversion *conversion, uint8_t long_size);

/* Setters for a width or precision that * takes from the arguments. */
void conversion_set_width(struct printf_conversion *conversion, int32_t width);
void conversion_set_precision(struct printf_conversion *conversion, int32_t precision);

/* Only the low `size` bytes of `value` are used. */
void conversion_append_number(GString *out, const struct printf_conversion *conversion,
			      uint64_t value, size_t size);

/*
 * `symbol` may be NULL. `offset` is printed if the conversion requires it and it is not negative.
 */
void conversion_append_pointer(GString *out, const struct printf_conversion *conversion,
			       uint64_t address, const char *symbol, int64_t offset);

/* Truncates and pads the text of `out` from `start`, as %s does. */
void conversion_apply_width(GString *out, const struct printf_conversion *conversion, size_t start);
