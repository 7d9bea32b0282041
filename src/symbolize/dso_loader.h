/* Interns the DSOs of a recording, and loads their files on demand. Not thread-safe. */
#pragma once

#include "symbolize/binary.h"
#include "symbolize/jit/jit_symbol_table.h"

struct dso_table {
	const struct resolver_setup *setup;
	struct name_pool names;
	GHashTable *index;
	GPtrArray *all;
	struct build_id vdso_id; /* set if the recording is of the running kernel */
	uint64_t first_map_ts;
	int statm_fd; /* -1 until the first memory check */
	int64_t next_check_time;
	uint64_t pages_after_release;
};

void dso_table_init(struct dso_table *dsos, const struct resolver_setup *setup);
void dso_table_deinit(struct dso_table *dsos);

/* Returns the DSO of a RECORD_MAP, or NULL if the map is empty or belongs to a guest. */
struct dso *dso_table_intern_map(struct dso_table *dsos, const struct record *record);

/* Returns the DSO that is identified by `path` alone. */
struct dso *dso_table_intern_path(struct dso_table *dsos, const char *path);

/* Searches for the file on the first call. Returns NULL if it was not found. */
struct binary *dso_load_binary(struct dso_table *dsos, struct dso *dso);

/* Call after reading from a binary: bounds the resident pages of the mapped files. */
void dso_table_limit_memory(struct dso_table *dsos);
