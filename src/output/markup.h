/*
 * Escapes text from a recording for HTML and SVG. Control characters and invalid UTF-8, which XML
 * cannot represent, are escaped as on a terminal.
 */
#pragma once

#include "base/rows.h"

/* For an element's content, or an attribute's value in double quotes. */
void markup_append(GString *out, const char *text);
void markup_append_len(GString *out, const char *data, size_t size);

/* Appends <TAG>text</TAG>. Attributes may follow the name in `tag`. */
void markup_append_element(GString *out, const char *tag, const char *text);

/* Appends a JSON string that is safe in an HTML or SVG script element. NULL becomes "". */
void markup_append_json(GString *out, const char *text);

/* Appends a human-readable number. A UNIT_PLAIN integer gets thousands separators. */
void markup_append_number(GString *out, const struct value *number, enum column_unit unit);

/* Delimiters of JSON data, which a script looks up inside the SVG element that it describes. */
#define MARKUP_DATA_BEGIN "<script type=\"application/json\">"
#define MARKUP_DATA_END "</script>\n"
