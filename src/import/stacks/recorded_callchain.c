#include "import/stacks/recorded_callchain.h"

#include "symbolize/root_frames.h"

#define DEFAULT_MAX_STACK 127 /* kernel.perf_event_max_stack */
#define FTRACE_USER_FRAMES 8

static const struct code_location *get_code(const struct callchain_cursor *cursor, uint32_t index)
{
	return &cursor->entries[index].location->code;
}

/* A return address is bogus if no call precedes it and its callee has no frame pointer. */
static bool is_bogus_caller(struct cfi_cache *cfi_cache, const struct code_location *callee,
			    const struct code_location *caller)
{
	if (!caller->in_binary || !caller->is_return_address ||
	    may_follow_call(caller->dso->binary, caller->ip))
		return false;

	const struct cfi_row *row = cfi_cache_find_row(cfi_cache, callee);

	return row &&
	       row->cfa.base == abi_from_elf_machine(binary_get_machine(callee->dso->binary))->sp;
}

/* Returns the index of the first entry after `leaf` that is unmapped or bogus, or cursor->count. */
static uint32_t find_first_untrusted(const struct callchain_cursor *cursor,
				     struct cfi_cache *cfi_cache, uint32_t leaf)
{
	uint32_t end = leaf + 1;

	while (end < cursor->count && get_code(cursor, end)->dso)
		end++;

	/* Reaching a root frame validates its callees, but not its callers. */
	uint32_t root = end - 1;

	while (root > leaf && !get_code(cursor, root)->is_root)
		root--;
	for (uint32_t i = root + 1; i < end; i++) {
		if (is_bogus_caller(cfi_cache, get_code(cursor, i - 1), get_code(cursor, i)))
			return i;
	}
	return end;
}

static bool is_binary_missing(const struct code_location *code)
{
	return code->dso && code->dso->type == DSO_FILE && !code->is_jit && !code->dso->binary &&
	       !code->dso->failure.is_not_elf;
}

static void classify_user_ending(struct callchain_cursor *cursor, struct cfi_cache *cfi_cache,
				 uint32_t leaf, bool at_limit)
{
	/* Addresses cannot be validated without the maps of the process. */
	const bool mapped = get_code(cursor, leaf)->dso;

	cursor->trusted = mapped ? find_first_untrusted(cursor, cfi_cache, leaf) : cursor->count;
	if (callchain_cursor_has_root(cursor, leaf, cursor->trusted))
		cursor->ending = ENDING_COMPLETE;
	else if (at_limit && cursor->trusted == cursor->count)
		cursor->ending = ENDING_MAX_DEPTH;
	else if (!mapped)
		cursor->ending = ENDING_UNKNOWN;
	else if (is_binary_missing(get_code(cursor, cursor->trusted - 1)))
		cursor->ending = ENDING_MISSING_BINARY;
	else
		cursor->ending = ENDING_NO_FRAME_POINTER;
}

/*
 * On arm64, the callchain omits the caller of a leaf that has not saved the link register. Returns
 * the return address in that case, and otherwise 0.
 */
static uint64_t find_omitted_caller(const struct callchain_context *context,
				    const struct code_location *leaf)
{
	const struct unwind_state *state = context->user_state;

	if (!state || !unwind_state_has_register(state, state->abi->link))
		return 0;

	const struct cfi_row *row = cfi_cache_find_row(context->cfi_cache, leaf);

	if (!row || row->outermost || row->return_register != state->abi->link)
		return 0;
	for (size_t i = 0; i < row->count; i++) {
		if (row->rules[i].target == state->abi->link)
			return 0;
	}
	return state->registers.values[state->abi->link] & state->abi->pc_mask;
}

static const struct code_location *append_address(struct callchain_cursor *cursor,
						  struct frame_interner *frames,
						  const struct lookup_scope *scope, uint64_t ip,
						  bool is_return_address)
{
	struct interned_location *location =
		frame_interner_add_address(frames, scope, ip, is_return_address);

	callchain_cursor_append(cursor, location, 0);
	return &location->code;
}

static void append_segment(struct callchain_cursor *cursor, const struct callchain_context *context,
			   const struct callchain_segment *segment)
{
	const struct lookup_scope scope =
		frame_interner_get_scope(context->frames, context->request->pid, segment->context);
	/* ftrace captures a kernel stack inside the tracer, so it starts with a return address. */
	bool is_return_address = !context->request->sample && segment->context == CONTEXT_KERNEL;

	for (uint32_t i = 0; i < segment->count; i++) {
		const struct code_location *code = append_address(
			cursor, context->frames, &scope, segment->addresses[i], is_return_address);
		const bool is_user_leaf = !i && segment->context == CONTEXT_USER;
		const uint64_t caller = is_user_leaf ? find_omitted_caller(context, code) : 0;

		if (caller && (segment->count == 1 || caller != segment->addresses[1]))
			append_address(cursor, context->frames, &scope, caller, true);
		is_return_address = !code->is_exception_entry;
	}
}

void callchain_cursor_load_recorded(struct callchain_cursor *cursor,
				    const struct callchain_context *context, bool with_user)
{
	const struct callchain *callchain = context->request->callchain;
	const struct sampling *sampling = context->request->sampling;
	const uint32_t limit =
		sampling && sampling->max_stack ? sampling->max_stack : DEFAULT_MAX_STACK;
	uint32_t user_leaf = UINT32_MAX;
	uint64_t recorded_count = 0;

	cursor->count = 0;
	for (uint32_t i = 0; i < callchain->count; i++) {
		const struct callchain_segment *segment = &callchain->segments[i];

		if (!segment->count || (segment->context == CONTEXT_USER && !with_user))
			continue;
		user_leaf = segment->context == CONTEXT_USER ? cursor->count : UINT32_MAX;
		recorded_count += segment->count;
		append_segment(cursor, context, segment);
	}

	/* A callchain longer than `limit` was recorded with a higher perf_event_max_stack. */
	const bool at_limit =
		(sampling && recorded_count == limit) || cursor->count == MAX_CALLCHAIN_DEPTH;

	cursor->trusted = cursor->count;
	if (user_leaf < cursor->count)
		classify_user_ending(
			cursor, context->cfi_cache, user_leaf,
			at_limit || (!sampling && cursor->count - user_leaf >= FTRACE_USER_FRAMES));
	else if (callchain_cursor_has_root(cursor, 0, cursor->count))
		cursor->ending = ENDING_COMPLETE;
	else
		cursor->ending = at_limit ? ENDING_MAX_DEPTH : ENDING_UNKNOWN;
}

/* Returns the user-space IP of the sample, or else the target of its last call. */
static uint64_t get_user_ip(const struct stack_request *request)
{
	for (uint32_t i = 0; i < request->callchain->count; i++) {
		const struct callchain_segment *segment = &request->callchain->segments[i];

		if (segment->context == CONTEXT_USER && segment->count)
			return segment->addresses[0];
	}
	if (request->sample->context == CONTEXT_USER && request->sample->values[EVENT_IP])
		return request->sample->values[EVENT_IP];
	return request->sample->branches[0].to;
}

void callchain_cursor_append_branches(struct callchain_cursor *cursor,
				      const struct callchain_context *context)
{
	const struct stack_request *request = context->request;
	const struct lookup_scope scope =
		frame_interner_get_scope(context->frames, request->pid, CONTEXT_USER);
	const uint32_t count = request->sample->branch_count;
	const uint32_t leaf = cursor->count;

	append_address(cursor, context->frames, &scope, get_user_ip(request), false);
	/* `from` is the address of the call instruction, not a return address. */
	for (uint32_t i = 0; i < count && request->sample->branches[i].from; i++)
		append_address(cursor, context->frames, &scope, request->sample->branches[i].from,
			       false);
	cursor->trusted = cursor->count;
	if (callchain_cursor_has_root(cursor, leaf, cursor->count))
		cursor->ending = ENDING_COMPLETE;
	else /* the LBR has 16 or 32 entries */
		cursor->ending = count == 16 || count >= 32 ? ENDING_MAX_DEPTH : ENDING_UNKNOWN;
}
