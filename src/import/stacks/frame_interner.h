/* Symbolizes each distinct code location once, numbers its frames and passes them to the sink. */
#pragma once

#include "base/digest_table.h"
#include "symbolize/code_location.h"

struct location_cache_entry {
	uint64_t ip;
	uint64_t tag; /* lookup_scope.tag, with is_return_address in bit 0 */
	struct interned_location *location;
};

struct interned_location {
	struct code_location code;
	uint32_t first_frame;	       /* the frames have consecutive numbers, innermost first */
	uint32_t first_inferred_frame; /* likewise for their copies with `inferred` set; or 0 */
	uint8_t frame_count;
	struct location_cache_entry last_caller;
};

/* The context and address space in which addresses are looked up, at the current time. */
struct lookup_scope {
	enum context context;
	struct address_space *space;
	uint64_t tag; /* scopes with equal tags resolve an address to the same location */
};

struct frame_interner {
	struct dso_table *dsos;
	struct address_space_table *spaces;
	struct digest_table index;
	GPtrArray *blocks; /* arrays of struct interned_location, in order of number in `index` */
	struct location_cache_entry *cache; /* direct-mapped */
	uint32_t last_frame;
	uint64_t current_ts;
};

void frame_interner_init(struct frame_interner *interner, struct dso_table *dsos,
			 struct address_space_table *spaces);
void frame_interner_deinit(struct frame_interner *interner);

struct lookup_scope frame_interner_get_scope(struct frame_interner *interner, int32_t pid,
					     enum context context);

/* Never NULL. The result is valid until the interner is deinitialized. */
struct interned_location *frame_interner_add_address(struct frame_interner *interner,
						     const struct lookup_scope *scope, uint64_t ip,
						     bool is_return_address);

/* As frame_interner_add_address(), but first tries the previous caller of `callee`. */
static inline struct interned_location *
frame_interner_add_caller(struct frame_interner *interner, const struct lookup_scope *scope,
			  struct interned_location *callee, uint64_t ip, bool is_return_address)
{
	struct location_cache_entry *entry = &callee->last_caller;
	const uint64_t tag = scope->tag | is_return_address;

	if (entry->ip != ip || entry->tag != tag || !entry->location)
		*entry = (struct location_cache_entry){
			.ip = ip,
			.tag = tag,
			.location =
				frame_interner_add_address(interner, scope, ip, is_return_address),
		};
	return entry->location;
}

/* Appends the numbers of the inferred frames of `location` to `frames`, an array of uint32_t. */
void frame_interner_append_inferred(struct frame_interner *interner,
				    struct interned_location *location, GArray *frames);
