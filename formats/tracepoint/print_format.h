/* Renders an event by the "print fmt:" of its format file. Formats and records are untrusted. */
#pragma once

#include "formats/tracepoint/expression.h"

struct print_format;

/* Returns NULL if the print format is absent or cannot be evaluated outside the kernel. */
struct print_format *print_format_create(const struct event_format *format, uint8_t long_size,
					 bool big_endian);
void print_format_destroy(struct print_format *print);

/* Appends the text, with ? for each value that the record does not determine. */
void print_format_append(GString *out, const struct print_format *print,
			 const struct print_record *record);

/*
 * Appends the part of the text that prints the field `name`, or that has the label `name`. Returns
 * false if there is no such part or the record does not determine it; `out` is then unspecified.
 */
bool print_format_append_field(GString *out, const struct print_format *print, const char *name,
			       const struct print_record *record);
