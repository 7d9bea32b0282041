/*
 * A recording's formats by id. A recording lists thousands and uses few, so they are parsed lazily.
 */
#pragma once

#include "base/idmap.h"
#include "formats/tracepoint/event_format.h"
#include "model/diagnostics.h"

struct format_set {
	struct idmap by_id;
	GPtrArray *entries;
	GStringChunk *strings;
};

void format_set_init(struct format_set *set);
void format_set_deinit(struct format_set *set);

/* Copies `text`. A format with a duplicate id is ignored. */
void format_set_add(struct format_set *set, const char *system, struct bytes text);

/* Adds each SYSTEM/EVENT/format under `directory`: a copy of tracefs or of its events directory. */
bool format_set_add_directory(struct format_set *set, const char *directory, GError **error);

/* As format_set_find(), but by name, with a linear search. */
const struct event_format *format_set_find_named(struct format_set *set, const char *system,
						 const char *name, uint8_t long_size,
						 struct diagnostics *diagnostics);

/* Returns NULL if `id` has no format or an invalid one. The latter is reported once. */
const struct event_format *format_set_find(struct format_set *set, uint64_t id, uint8_t long_size,
					   struct diagnostics *diagnostics);
