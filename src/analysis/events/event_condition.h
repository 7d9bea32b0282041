/*
 * A --where condition on events. Names resolve to the columns of the event type's own view, then to
 * those of `events` and `samples`, then to `text`. A column that only other types have is NULL.
 */
#pragma once

#include "store/read/scan.h"

struct event_condition;

/* `layouts` holds the layouts of all event types to which the condition will be applied. */
struct event_condition *event_condition_create(const char *condition, const GPtrArray *layouts);
void event_condition_destroy(struct event_condition *where);

typedef struct event_condition EventCondition;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventCondition, event_condition_destroy)

/* Returns the condition for `layout`. The caller frees its `names` member. */
struct scan_condition event_condition_bind_layout(const struct event_condition *where,
						  const struct layout *layout);

/* Converts an SQLite error in the condition to ERROR_USAGE, with a spelling suggestion. */
void event_condition_explain_error(const struct event_condition *where, GError **error);
