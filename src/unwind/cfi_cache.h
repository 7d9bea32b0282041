/*
 * The unwinder's only mutable state: CFI rows by address. One thread owns a cache. A hit reads
 * nothing else; a miss loads parts of a binary through the DSO table, which is not thread-safe.
 */
#pragma once

#include "base/digest_table.h"
#include "symbolize/code_location.h"
#include "unwind/cfi_row.h"

#define CFI_CACHE_BITS 16

/* The unwind information for one run-time address. A zeroed entry is an unmapped address. */
struct cfi_cache_entry {
	uint64_t ip;
	uint64_t tag;		    /* address space version << 1 | is_return_address */
	const struct cfi_row *row;  /* or NULL */
	uint8_t ending_without_row; /* an enum stack_ending */
	bool is_mapped;
	bool is_vdso;
	bool is_root; /* computed only where it stops a frame pointer walk */
	bool has_frame_pointer;
};

struct cfi_cache {
	struct dso_table *dsos;
	struct cfi_cache_entry *entries; /* direct-mapped */
	struct digest_table by_location; /* binary and ELF address to 1-based index in `rows` */
	struct digest_table by_contents; /* deduplicates `rows` */
	GPtrArray *rows;		 /* the first element is NULL */
};

void cfi_cache_init(struct cfi_cache *cache, struct dso_table *dsos);
void cfi_cache_deinit(struct cfi_cache *cache);

/* Returns NULL if `location` is not in a binary, or if the binary has no row for it. */
const struct cfi_row *cfi_cache_find_row(struct cfi_cache *cache,
					 const struct code_location *location);

/* The miss path of cfi_cache_lookup(). */
void cfi_cache_fill_entry(struct cfi_cache *cache, const struct address_space_snapshot *space,
			  struct cfi_cache_entry *entry, uint64_t ip, uint64_t tag);

/* The result is valid until the next lookup. */
static inline const struct cfi_cache_entry *
cfi_cache_lookup(struct cfi_cache *cache, const struct address_space_snapshot *space, uint64_t ip,
		 bool is_return_address)
{
	const uint64_t tag = space->version << 1 | is_return_address;
	struct cfi_cache_entry *entry =
		&cache->entries[(ip ^ tag << 40) * 0x9e3779b97f4a7c15U >> (64 - CFI_CACHE_BITS)];

	if (entry->ip != ip || entry->tag != tag)
		cfi_cache_fill_entry(cache, space, entry, ip, tag);
	return entry;
}
