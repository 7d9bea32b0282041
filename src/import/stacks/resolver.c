#include "import/stacks/resolver.h"

#include "import/stacks/recorded_callchain.h"
#include "import/stacks/stack_interner.h"
#include "symbolize/dso_diagnostics.h"
#include "unwind/unwind_stack.h"

#define CALLCHAIN_CACHE_SIZE (1 << 16)

struct resolver {
	struct resolver_setup setup;
	struct dso_table dsos;
	struct address_space_table spaces;
	struct cfi_cache cfi_cache;
	struct frame_interner frames;
	struct stack_interner stacks;
	struct digest *callchain_cache; /* direct-mapped: recorded callchain to stack number */
	struct callchain_cursor *cursor;
	struct unwound_frame *unwound_frames;
	uint64_t not_unwound_count;
};

struct resolver *resolver_create(const struct resolver_setup *setup)
{
	struct resolver *resolver = g_new0(struct resolver, 1);

	resolver->setup = *setup;
	dso_table_init(&resolver->dsos, &resolver->setup);
	address_spaces_init(&resolver->spaces, setup->sink);
	cfi_cache_init(&resolver->cfi_cache, &resolver->dsos);
	frame_interner_init(&resolver->frames, &resolver->dsos, &resolver->spaces);
	stack_interner_init(&resolver->stacks, &resolver->setup, &resolver->frames);
	resolver->callchain_cache = g_new0(struct digest, CALLCHAIN_CACHE_SIZE);
	resolver->cursor = g_new(struct callchain_cursor, 1);
	resolver->unwound_frames = g_new(struct unwound_frame, MAX_CALLCHAIN_DEPTH + 1);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	g_free(resolver->unwound_frames);
	g_free(resolver->cursor);
	g_free(resolver->callchain_cache);
	stack_interner_deinit(&resolver->stacks);
	frame_interner_deinit(&resolver->frames);
	cfi_cache_deinit(&resolver->cfi_cache);
	address_spaces_deinit(&resolver->spaces);
	dso_table_deinit(&resolver->dsos);
	g_free(resolver);
}

void resolver_process_record(struct resolver *resolver, const struct record *record)
{
	if (record->type == RECORD_MAP) {
		struct dso *dso = dso_table_intern_map(&resolver->dsos, record);

		if (dso)
			address_spaces_add_map(&resolver->spaces, record, dso);
		return;
	}
	address_spaces_process_task_record(&resolver->spaces, record);
	if (record->type == RECORD_FORK)
		stack_interner_reset_thread(&resolver->stacks,
					    address_spaces_find(&resolver->spaces, record->pid),
					    record->tid);
}

void resolver_set_time(struct resolver *resolver, uint64_t ts)
{
	resolver->frames.current_ts = ts;
}

uint32_t resolver_resolve_frame(struct resolver *resolver, int32_t pid, enum context context,
				uint64_t ip)
{
	const struct lookup_scope scope = frame_interner_get_scope(&resolver->frames, pid, context);
	const struct interned_location *location =
		frame_interner_add_address(&resolver->frames, &scope, ip, false);

	return location->first_frame + location->frame_count - 1;
}

/* The digest covers every input of callchain_cursor_load_recorded(). */
static struct digest hash_callchain(const struct callchain_context *context)
{
	const struct stack_request *request = context->request;
	const struct unwind_state *state = context->user_state;
	const bool has_link = state && unwind_state_has_register(state, state->abi->link);
	const uint64_t link = has_link ? state->registers.values[state->abi->link] : 0;
	struct digest hash = { .low = request->sampling ? request->sampling->max_stack + 1U : 0 };

	hash.low ^= link << 17 | link >> 47;
	for (uint32_t i = 0; i < request->callchain->count; i++) {
		const struct callchain_segment *segment = &request->callchain->segments[i];
		const struct lookup_scope scope =
			frame_interner_get_scope(context->frames, request->pid, segment->context);
		const struct digest digest = digest_compute(
			segment->addresses, segment->count * sizeof(uint64_t), scope.tag);

		hash.low = hash.low * 0x9e3779b97f4a7c15U + digest.low;
		hash.high = hash.high * 31 + digest.high;
	}
	return hash;
}

static uint32_t resolve_recorded_stack(struct resolver *resolver,
				       const struct callchain_context *context)
{
	const struct digest digest = hash_callchain(context);
	struct digest *cached = &resolver->callchain_cache[digest.high % CALLCHAIN_CACHE_SIZE];

	if (cached->low != digest.low || cached->high != digest.high) {
		callchain_cursor_load_recorded(resolver->cursor, context, true);
		*cached = digest;
		cached->number = stack_interner_add(&resolver->stacks, resolver->cursor);
	}
	return cached->number;
}

/* Symbolizes the result of unwind_stack() and appends it to the cursor. */
static void append_unwound_frames(struct resolver *resolver, const struct lookup_scope *scope,
				  const struct unwind_result *result)
{
	struct callchain_cursor *cursor = resolver->cursor;
	const struct unwound_frame *frames = resolver->unwound_frames;
	struct interned_location *location =
		frame_interner_add_address(&resolver->frames, scope, frames[0].ip, false);

	cursor->user_start = cursor->count;
	for (uint32_t i = 1; i <= result->depth; i++) {
		callchain_cursor_append(cursor, location, frames[i - 1].sp);
		if (i < result->depth || result->has_rejected_frame)
			location = frame_interner_add_caller(&resolver->frames, scope, location,
							     frames[i].ip,
							     frames[i].is_return_address);
	}
	cursor->trusted = cursor->count;
	cursor->failed_read_end = result->failed_read_end;
	cursor->ending = callchain_cursor_has_root(cursor, cursor->user_start, cursor->count)
				 ? ENDING_COMPLETE
				 : result->ending;
}

static uint32_t resolve_dwarf_stack(struct resolver *resolver,
				    const struct callchain_context *context)
{
	const struct stack_request *request = context->request;

	callchain_cursor_load_recorded(resolver->cursor, context, false);

	const struct lookup_scope scope =
		frame_interner_get_scope(&resolver->frames, request->pid, CONTEXT_USER);
	const struct address_space_snapshot snapshot = address_space_get_snapshot(scope.space);
	const struct unwind_result result = unwind_stack(
		context->user_state, &snapshot, &resolver->cfi_cache, resolver->unwound_frames,
		MAX_CALLCHAIN_DEPTH - resolver->cursor->count);

	append_unwound_frames(resolver, &scope, &result);
	return stack_interner_add_unwound(&resolver->stacks, resolver->cursor, scope.space,
					  request->tid);
}

/* Returns false if `request` has no user registers, or if their architecture is unsupported. */
static bool load_user_state(struct unwind_state *state, const struct resolver_setup *setup,
			    const struct stack_request *request)
{
	if (!request->sample || !request->sampling || !request->sample->user.word_size)
		return false;

	const struct user_snapshot *snapshot = &request->sample->user;
	const uint64_t mask = request->sampling->user_regs_mask;
	const struct abi *abi = abi_from_sample(setup->arch, mask, snapshot->word_size);

	if (abi)
		unwind_state_init(state, abi, mask, snapshot, setup->big_endian);
	return abi;
}

uint32_t resolver_resolve_stack(struct resolver *resolver, const struct stack_request *request)
{
	const struct sampling *sampling = request->sample ? request->sampling : NULL;
	struct unwind_state state;
	const bool has_registers = load_user_state(&state, &resolver->setup, request);
	const struct callchain_context context = {
		.frames = &resolver->frames,
		.cfi_cache = &resolver->cfi_cache,
		.request = request,
		.user_state = has_registers ? &state : NULL,
	};

	if (sampling && sampling->lbr_call_stack && request->sample->branch_count) {
		callchain_cursor_load_recorded(resolver->cursor, &context, false);
		callchain_cursor_append_branches(resolver->cursor, &context);
		return stack_interner_add(&resolver->stacks, resolver->cursor);
	}
	if (sampling && sampling->user_stack_size && request->sample->user.word_size) {
		if (has_registers && unwind_state_has_register(&state, REGISTER_PC) &&
		    unwind_state_has_register(&state, state.abi->sp))
			return resolve_dwarf_stack(resolver, &context);
		resolver->not_unwound_count++;
	}
	return resolve_recorded_stack(resolver, &context);
}

const char *resolver_find_region(struct resolver *resolver, int32_t pid, uint64_t address)
{
	return address_space_find_region(address_spaces_find(&resolver->spaces, pid), address);
}

void resolver_finish(struct resolver *resolver)
{
	stack_interner_finish(&resolver->stacks, resolver->cursor);
	address_spaces_finish(&resolver->spaces);
	dso_table_report_unresolved(&resolver->dsos);
	if (resolver->not_unwound_count)
		diagnostics_add(
			resolver->setup.diagnostics, DIAGNOSTIC_NOT_UNWOUND,
			resolver->not_unwound_count,
			"user stacks cannot be unwound for this processor or these registers");
}
