/* Parses writes to trace_marker in the format of Android's atrace. */
#pragma once

#include <stddef.h>

enum marker_type {
	MARKER_INSTANT,	    /* I|pid|name, or any text that is none of the others */
	MARKER_BEGIN,	    /* B|pid|name */
	MARKER_END,	    /* E, E|pid or E|pid|name */
	MARKER_ASYNC_BEGIN, /* S|pid|name|cookie */
	MARKER_ASYNC_END,   /* F|pid|name|cookie */
	MARKER_COUNTER,	    /* C|pid|name|value */
};

/* Part of the parsed text; not NUL-terminated. */
struct marker_text {
	const char *start;
	size_t length;
};

struct marker {
	enum marker_type type;
	struct marker_text name;     /* `start` is NULL for a MARKER_END without a name */
	struct marker_text cookie;   /* for the asynchronous types */
	struct marker_text identity; /* "pid|name|cookie", likewise */
	double value;		     /* for MARKER_COUNTER */
};

/* A NULL `text` is parsed as an empty one. */
struct marker marker_parse(const char *text);
