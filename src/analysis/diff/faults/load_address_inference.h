/*
 * Infers the load addresses of binaries in a process for which only IPs are known.
 *
 * ASLR moves a binary by whole pages. So an IP and a known location with the same low 12 bits vote
 * for one load address. The true address gets the vote of every location that both runs reached.
 */
#pragma once

#include "base/idmap.h"
#include "model/frame.h"

/* An instruction of a binary at which the recording that has maps recorded a fault. */
struct known_location {
	uint64_t offset; /* in the file */
	const struct frame *frame;
};

struct known_binary {
	const struct frame *frame; /* any frame in the binary, for its path and build id */
	struct frame *dso_frame;   /* the caller's cached frame without a symbol */
	uint64_t first;		   /* [first, end) are the file offsets of its code */
	uint64_t end;
	GArray *locations;  /* struct known_location; sorted by location_catalog_finalize() */
	struct idmap bases; /* set of recorded or inferred load addresses */
};

struct location_catalog {
	GHashTable *binaries; /* keyed by the interned path pointer */
	struct idmap seen;    /* set of (binary, offset) hashes */
	GArray *by_page_offset[4096];
};

struct placement {
	struct known_binary *binary;
	uint64_t base; /* the address of its offset 0 */
	uint32_t votes;
};

struct location_catalog *location_catalog_create(void);
void location_catalog_destroy(struct location_catalog *catalog);

typedef struct location_catalog LocationCatalog;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocationCatalog, location_catalog_destroy)

/* Adds `ip`, in the map [start, end) of the binary of `frame`, which is loaded at `base`. */
void location_catalog_add(struct location_catalog *catalog, const struct frame *frame, uint64_t ip,
			  uint64_t base, uint64_t start, uint64_t end);

/* Call after the last location_catalog_add(). */
void location_catalog_finalize(struct location_catalog *catalog);

/*
 * Returns the non-overlapping placements for which `ips`, sorted and distinct, are strong evidence.
 * `catalog` stores them, and requires fewer votes for a stored load address.
 */
GArray *location_catalog_infer_placements(struct location_catalog *catalog, const uint64_t *ips,
					  size_t count);

/* Returns the placement whose code contains `ip`, or NULL. */
const struct placement *placements_find(const GArray *placements, uint64_t ip);

/* Returns the location at `offset`, or else one in the same function, or else NULL. */
const struct known_location *known_binary_find_location(const struct known_binary *binary,
							uint64_t offset);

/* Sorts a GArray of uint64_t and removes duplicates. */
void addresses_sort_unique(GArray *addresses);

/*
 * Returns the number of `items` below `address`. They are sorted, and each starts with a uint64_t.
 */
size_t addresses_lower_bound(const void *items, size_t count, size_t size, uint64_t address);
