/* The user mappings that a trace recorded, to be looked up by thread, address and time. */
#pragma once

#include "store/read/stack_table.h"

struct stored_map {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	const char *path; /* from the stack table */
	int64_t first_ts;
	int64_t last_ts; /* 0 if no unmapping was recorded */
	bool forbidden;	 /* mapped with PROT_NONE */
};

struct stored_maps {
	GHashTable *by_pid; /* maps a pid to a GArray of struct stored_map */
};

enum map_selection {
	MAPS_ALL,
	MAPS_EXECUTABLE,
	MAPS_PROT_NONE,
};

/* Loads the selected mappings. Their paths belong to `names`. */
bool stored_maps_init(struct stored_maps *maps, const struct trace *trace,
		      struct stack_table *names, enum map_selection selection, GError **error);

/* May be called after a failed stored_maps_init(), and on a zeroed struct. */
void stored_maps_deinit(struct stored_maps *maps);

/* Returns the own or inherited map of the thread's process at `address` and time `ts`, or NULL. */
const struct stored_map *stored_maps_find(const struct stored_maps *maps,
					  const struct stored_thread *thread, uint64_t address,
					  int64_t ts);
