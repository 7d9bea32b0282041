/* Descriptions of the built-in views and their columns, from column_docs.tsv. */
#pragma once

#include "base/rows.h"

struct column_doc {
	const char *text; /* NULL if there is none; not NUL-terminated */
	size_t size;
	enum column_unit unit;
};

/* Returns the description of `column`, or of the view itself if `column` is "". */
struct column_doc column_doc_find(const char *view, const char *column);

/* Returns "address", "timestamp" or "duration", or NULL for other units. */
const char *unit_get_name(enum column_unit unit);
