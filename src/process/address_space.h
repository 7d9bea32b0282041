/* The address space of each process, updated by fork, exec, mmap and exit records. */
#pragma once

#include "model/resolver_sink.h"
#include "process/dso.h"
#include "process/map_tree.h"

struct address_space {
	int32_t pid;
	uint32_t id;	      /* greater than that of any earlier address space */
	uint64_t version;     /* unique in the table; changes whenever the mapped code may have */
	struct map_tree maps; /* each object is a struct dso */
	int32_t ancestor_pid; /* the nearest ancestor that called exec; may be the process itself */
	bool has_jit_code;
	struct map program_text; /* the largest executable map of the first file with code */
	bool has_remapped_text;
	struct dso *jitdump;
	int32_t jitdump_pid;	   /* the process that mapped it */
	size_t jitdump_load_count; /* the number of code loads that `version` reflects */
	struct dso *perf_map;	   /* NULL until the first lookup */
	uint32_t thread_count;	   /* threads known to be alive, excluding the leader */
	bool leader_exited;
	bool referenced;  /* looked up since it was appended to the exited queue */
	uint64_t exit_ts; /* 0 while the process is alive */
	GList exited_link;
};

/*
 * The state of an address space that unwinding reads. `maps` is borrowed until the next record;
 * map_tree_copy() retains it in O(1).
 */
struct address_space_snapshot {
	struct map_tree maps;
	uint64_t version;
	bool has_jit_code;
	struct map program_text;
	const struct dso *jitdump;
};

struct address_space_table {
	struct resolver_sink *sink; /* receives each mapping when its lifetime ends */
	struct address_space kernel;
	struct address_space unknown;
	GHashTable *by_pid;
	GHashTable *space_ids_by_tid; /* of live threads */
	GQueue exited;
	struct address_space *last_found;
	uint32_t last_id;
	uint64_t last_version;
};

void address_spaces_init(struct address_space_table *spaces, struct resolver_sink *sink);
void address_spaces_deinit(struct address_space_table *spaces);

/* Applies a non-empty kernel or user RECORD_MAP, which maps `dso`. */
void address_spaces_add_map(struct address_space_table *spaces, const struct record *record,
			    struct dso *dso);

/* Applies a RECORD_FORK, RECORD_EXIT or RECORD_COMM, and ignores other types. */
void address_spaces_process_task_record(struct address_space_table *spaces,
					const struct record *record);

/* Never NULL: an unknown pid has an empty address space. */
struct address_space *address_spaces_find(struct address_space_table *spaces, int32_t pid);

/* Invalidates the lookups that are cached for `space`. */
void address_spaces_bump_version(struct address_space_table *spaces, struct address_space *space);

/* Passes the remaining mappings to the sink. */
void address_spaces_finish(struct address_space_table *spaces);

/* The path of the map that contains `address`, "[anon]" for anonymous memory, or NULL. */
const char *address_space_find_region(const struct address_space *space, uint64_t address);

static inline struct address_space_snapshot
address_space_get_snapshot(const struct address_space *space)
{
	return (struct address_space_snapshot){ .maps = space->maps,
						.version = space->version,
						.has_jit_code = space->has_jit_code,
						.program_text = space->program_text,
						.jitdump = space->jitdump };
}
