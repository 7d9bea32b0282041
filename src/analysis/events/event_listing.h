/*
 * The events of one or more traces in time order, with their text, and the losses between them.
 *
 *	g_autoptr(EventListing) listing = event_listing_create(traces, &request, error);
 *	for (const struct listed_event *event; (event = event_listing_next(listing));)
 *		...
 *	return event_listing_finish(listing, error);
 */
#pragma once

#include "analysis/events/event_text.h"
#include "import/clocks/clock_relation.h"

struct events_request {
	const struct filter *filter;
	const char *where; /* a condition for event_condition_create(), or NULL */
	enum event_style style;
	bool stacks;
	bool switches; /* include perf's context switch records */
	/*
	 * For each trace, its relation to the clock of the first, by which they are merged. If
	 * NULL, each trace is listed in turn, with its own +TIME origin.
	 */
	const struct clock_relation *clocks;
	uint64_t limit; /* maximum number of events, not counting losses */
};

struct listed_event {
	const struct trace *trace;
	const struct scan_row *row; /* row->type->role is ROLE_LOSS for a loss */
	int64_t ts; /* row->ts, on the first trace's clock if the listing is merged */
	const char *text;
	const char *stack; /* one line per frame, leaf first; NULL if absent or not requested */
};

struct event_listing;

/* The request must outlive the listing. */
struct event_listing *event_listing_create(const GPtrArray *traces,
					   const struct events_request *request, GError **error);
void event_listing_destroy(struct event_listing *listing);

typedef struct event_listing EventListing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventListing, event_listing_destroy)

/* Returns NULL at the end or after a failure. The event is valid until the next call. */
const struct listed_event *event_listing_next(struct event_listing *listing);

/* Returns the number of events returned so far, not counting losses. */
uint64_t event_listing_get_count(const struct event_listing *listing);

/* Fails if event_listing_next() had a read error. */
bool event_listing_finish(struct event_listing *listing, GError **error);

/* Writes the remaining events of `listing` as rows. */
bool event_listing_write_rows(struct event_listing *listing, struct row_sink *sink, GError **error);
