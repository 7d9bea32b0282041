/*
 * The text of a trace's events, from the database alone.
 *
 *	g_autoptr(EventText) texts = event_text_create(trace, error);
 *	event_text_add(texts, scan, type, NULL, error);
 *	for (const struct scan_row *row; (row = scan_next(scan));)
 *		event_text_append(out, texts, row, EVENT_PRINTED);
 *	return scan_finish(scan, error) && event_text_finish(texts, error);
 */
#pragma once

#include "store/read/scan.h"
#include "store/read/stack_table.h"

enum event_style {
	EVENT_PRINTED, /* by its print format; EVENT_FIELDS if that is missing or unsupported */
	EVENT_FIELDS,  /* name=value */
};

struct event_text;

struct event_text *event_text_create(struct trace *trace, GError **error);
void event_text_destroy(struct event_text *texts);

typedef struct event_text EventText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventText, event_text_destroy)

/* Calls scan_add_where() with the columns that the text of an event, switch or loss needs. */
bool event_text_add(struct event_text *texts, struct scan *scan, const struct stored_type *type,
		    const struct scan_condition *condition, GError **error);

/* The text may hold any byte but NUL. */
void event_text_append(GString *out, struct event_text *texts, const struct scan_row *row,
		       enum event_style style);

/* As print_format_append_field(). Returns false if the event has no supported print format. */
bool event_text_append_field(GString *out, struct event_text *texts, const struct scan_row *row,
			     const char *name);

/* Appends text such as "0x401136 main (/usr/bin/app)". */
void event_text_append_frame(GString *out, uint64_t ip, const struct frame *frame);

/* The id of the event's stack, or 0. */
int64_t event_text_get_stack_id(const struct scan_row *row);

/* Returns the stack table of `texts`, so that callers can share its caches. */
struct stack_table *event_text_get_stack_table(struct event_text *texts);

/* Fails if a name could not be read. */
bool event_text_finish(struct event_text *texts, GError **error);
