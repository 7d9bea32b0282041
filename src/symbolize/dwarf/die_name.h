/* Gives a function's DIE the name that its symbol would have after demangling. */
#pragma once

#include "symbolize/name_pool.h"

#include <elfutils/libdw.h>

struct die_name_cache {
	struct name_pool *names;
	struct idmap by_declaration; /* DIE address to qualified name */
	GHashTable *scopes;	     /* DIE address to a GArray of struct child_scope */
	size_t scope_count;
};

void die_name_cache_init(struct die_name_cache *cache, struct name_pool *names);
void die_name_cache_deinit(struct die_name_cache *cache);

/* Returns the name of the subprogram or inlined subroutine `die`, or NULL. */
const char *die_name_cache_lookup(struct die_name_cache *cache, Dwarf_Die *die);
