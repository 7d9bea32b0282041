#include "import/stacks/frame_interner.h"

#include "symbolize/jit/jit_files.h"
#include "symbolize/kernel/ksyms.h"

#define CACHE_BITS 16
#define LOCATIONS_PER_BLOCK 1024

void frame_interner_init(struct frame_interner *interner, struct dso_table *dsos,
			 struct address_space_table *spaces)
{
	*interner = (struct frame_interner){
		.dsos = dsos,
		.spaces = spaces,
		.blocks = g_ptr_array_new_with_free_func(g_free),
		.cache = g_new0(struct location_cache_entry, 1 << CACHE_BITS),
	};
}

void frame_interner_deinit(struct frame_interner *interner)
{
	digest_table_deinit(&interner->index);
	g_ptr_array_unref(interner->blocks);
	g_free(interner->cache);
}

/* Applies the code loads of the process's jitdump up to the current time. */
static void advance_jitdump(struct frame_interner *interner, struct address_space *space)
{
	struct jit_symbol_table *jitdump = jit_files_load_jitdump(interner->dsos, space);
	const size_t load_count =
		jitdump ? jit_symbol_table_advance(jitdump, interner->current_ts) : 0;

	if (load_count != space->jitdump_load_count)
		address_spaces_bump_version(interner->spaces, space);
	space->jitdump_load_count = load_count;
}

struct lookup_scope frame_interner_get_scope(struct frame_interner *interner, int32_t pid,
					     enum context context)
{
	struct lookup_scope scope = { .context = context };
	uint64_t version = 0;

	if (context == CONTEXT_KERNEL) {
		scope.space = &interner->spaces->kernel;
		version = scope.space->version + ksyms_get_generation(interner->dsos->setup->ksyms);
	} else if (context == CONTEXT_USER) {
		scope.space = address_spaces_find(interner->spaces, pid);
		if (scope.space->jitdump)
			advance_jitdump(interner, scope.space);
		version = scope.space->version;
	}
	scope.tag = (version << 3 | context) << 1;
	return scope;
}

/* Returns the number of the first frame. */
static uint32_t emit_frames(struct frame_interner *interner, struct interned_location *location,
			    bool inferred)
{
	const struct resolver_setup *setup = interner->dsos->setup;
	const uint32_t first_frame = interner->last_frame + 1;
	struct frame frames[MAX_FRAMES_PER_LOCATION];

	location->frame_count = (uint8_t)code_location_get_frames(
		&location->code, !setup->options->no_inline, frames);
	for (size_t i = 0; i < location->frame_count; i++) {
		frames[i].inferred = inferred;
		setup->sink->frame(setup->sink, ++interner->last_frame, &frames[i]);
	}
	return first_frame;
}

static struct interned_location *get_location(const struct frame_interner *interner, size_t index)
{
	return (struct interned_location *)interner->blocks->pdata[index / LOCATIONS_PER_BLOCK] +
	       index % LOCATIONS_PER_BLOCK;
}

static struct interned_location *intern_location(struct frame_interner *interner,
						 const struct lookup_scope *scope, uint64_t ip,
						 bool is_return_address)
{
	struct dso *missing_dso;
	const struct code_location code = code_location_from_address(
		interner->dsos, scope->space, scope->context, ip, is_return_address, &missing_dso);
	const uint64_t key[] = { code.ip, (uintptr_t)code.dso, (uintptr_t)code.symbol,
				 code.context << 2 | code.is_return_address << 1 | code.in_binary };
	uint32_t *number =
		digest_table_find_or_insert(&interner->index, digest_compute(key, sizeof(key), 0));

	if (*number)
		return get_location(interner, *number - 1);
	*number = interner->index.count;
	if ((*number - 1) % LOCATIONS_PER_BLOCK == 0)
		g_ptr_array_add(interner->blocks,
				g_new(struct interned_location, LOCATIONS_PER_BLOCK));

	struct interned_location *location = get_location(interner, *number - 1);

	*location = (struct interned_location){ .code = code };
	if (missing_dso)
		missing_dso->unresolved_count++;
	if (code.in_binary)
		code_location_symbolize(&location->code, interner->dsos);
	location->first_frame = emit_frames(interner, location, false);
	return location;
}

struct interned_location *frame_interner_add_address(struct frame_interner *interner,
						     const struct lookup_scope *scope, uint64_t ip,
						     bool is_return_address)
{
	const uint64_t tag = scope->tag | is_return_address;
	struct location_cache_entry *entry =
		&interner->cache[(ip ^ tag << 40) * 0x9e3779b97f4a7c15U >> (64 - CACHE_BITS)];

	if (entry->ip != ip || entry->tag != tag || !entry->location)
		*entry = (struct location_cache_entry){
			.ip = ip,
			.tag = tag,
			.location = intern_location(interner, scope, ip, is_return_address),
		};
	return entry->location;
}

void frame_interner_append_inferred(struct frame_interner *interner,
				    struct interned_location *location, GArray *frames)
{
	if (!location->first_inferred_frame)
		location->first_inferred_frame = emit_frames(interner, location, true);

	const uint32_t first = location->first_inferred_frame;

	for (uint32_t number = first; number < first + location->frame_count; number++)
		g_array_append_val(frames, number);
}
