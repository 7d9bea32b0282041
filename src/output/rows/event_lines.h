/* Formats events as text lines in the layout of trace-cmd report. */
#pragma once

#include "analysis/events/event_listing.h"
#include "output/stream.h"

/* The task, CPU and timestamp at the start of a line. */
struct line_prefix {
	const struct trace *trace;
	const struct stored_task *task; /* NULL for lost events, which have no thread */
	struct row_context context;
	int64_t ts;
};

/* The column settings shared by all lines of a listing. */
struct line_layout {
	size_t trace_width;  /* 0 if there is only one trace */
	size_t buffer_width; /* 0 if there are no instances */
	bool flags;	     /* show the interrupt and preemption flags */
};

/* Widens the columns for the trace's instance names and, if `show_name`, its own name. */
void line_layout_add(struct line_layout *layout, const struct trace *trace, bool show_name);

/* "     kworker/0:1-17      [000]    51.200000123: " */
void line_append_prefix(GString *text, const struct line_layout *layout,
			const struct line_prefix *line);

/* Appends an event's text as one line, with control characters escaped. */
void line_append_text(GString *text, const char *data);

/* Writes the remaining events of `listing`. */
bool event_lines_write(struct stream *out, struct event_listing *listing,
		       const struct line_layout *layout, GError **error);
