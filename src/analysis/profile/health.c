#include "analysis/profile/health.h"

#include "base/cleanup.h"
#include "base/idmap.h"
#include "model/jit_runtime.h"

#define MAX_SNAPSHOT 65528 /* perf's limit for `--call-graph dwarf,N` */
#define SNAPSHOT_STEP 4096
#define MAX_BINARIES_NAMED 3

#define NO_STACK ENDING_COUNT

static struct truncation_point *get_truncation_point(const struct ending_health *health,
						     size_t index)
{
	return &g_array_index(health->truncation_points, struct truncation_point, index);
}

/*
 * A callchain that stops at its leaf says nothing about the leaf's DSO: even with frame pointers,
 * compilers omit the frame of a small leaf function. So only caller frames count as evidence.
 */
enum chain_evidence {
	CHAIN_PASSES = 1,
	CHAIN_STOPS = 2
};

static void record_chain_evidence(struct idmap *by_dso, const struct display_stack *stack)
{
	const uint32_t depth = stack->depth - stack->truncated;
	bool past_leaf = false;

	for (uint32_t i = 0; i < depth; i++) {
		const struct frame *frame = &stack->frames[i]->frame;
		const uintptr_t dso = (uintptr_t)frame->dso;

		if (frame->context != CONTEXT_USER || frame->inlined)
			continue;
		if (past_leaf && (i + 1 < depth || stack->truncated))
			idmap_put(by_dso, dso,
				  idmap_get(by_dso, dso) |
					  (i + 1 < depth ? CHAIN_PASSES : CHAIN_STOPS));
		past_leaf = true;
	}
}

static bool is_jit_frame(const struct frame *frame)
{
	return frame->dso && (g_pattern_match_simple("/tmp/perf-*.map", frame->dso) ||
			      g_pattern_match_simple("*/jitted-*.so", frame->dso));
}

/* No compiler flag fixes JIT code, so the remedy differs if most stacks are truncated in it. */
static bool is_mostly_truncated_in_jit(const struct ending_health *health)
{
	uint64_t samples = 0;

	if (health->ending != ENDING_NO_FRAME_POINTER && health->ending != ENDING_NO_UNWIND_INFO)
		return false;
	for (size_t i = 0; i < health->truncation_points->len; i++) {
		if (is_jit_frame(&get_truncation_point(health, i)->frame->frame))
			samples += get_truncation_point(health, i)->samples;
	}
	return samples > health->samples / 2;
}

/* Returns the DSOs in which the most stacks are truncated, as "a, b and others". */
static char *format_truncating_dsos(const struct ending_health *health,
				    const struct idmap *evidence)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const bool uses_frame_pointers = health->ending == ENDING_NO_FRAME_POINTER;
	bool more = false;

	for (size_t i = 0; i < health->truncation_points->len; i++) {
		const struct frame *frame = &get_truncation_point(health, i)->frame->frame;

		if (!frame->dso || frame->context != CONTEXT_USER || is_jit_frame(frame) ||
		    g_ptr_array_find(names, frame->dso, NULL) ||
		    (uses_frame_pointers &&
		     idmap_get(evidence, (uintptr_t)frame->dso) == CHAIN_PASSES))
			continue;
		more = names->len == MAX_BINARIES_NAMED;
		if (more)
			break;
		g_ptr_array_add(names, (void *)frame->dso);
	}
	if (!names->len)
		return g_strdup(uses_frame_pointers && health->truncation_points->len
					? "the callers of these functions"
					: "the program");
	g_ptr_array_add(names, NULL);

	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);

	return g_strconcat(list, more ? " and others" : NULL, NULL);
}

static char *format_full_snapshot_remedy(uint32_t needed)
{
	const uint32_t rounded = (needed + SNAPSHOT_STEP - 1) / SNAPSHOT_STEP * SNAPSHOT_STEP;

	if (needed > MAX_SNAPSHOT)
		return g_strdup_printf("The deepest stack needs %u bytes, and perf copies at most "
				       "%u. Record with '--call-graph dwarf,%u', or with -g and "
				       "frame pointers, or import with --stitch.",
				       needed, MAX_SNAPSHOT, MAX_SNAPSHOT);
	return g_strdup_printf("The stack is larger than perf's stack dump size. Record with "
			       "'--call-graph dwarf,%u'%s, or import with --stitch.",
			       needed ? MIN(rounded, MAX_SNAPSHOT) : MAX_SNAPSHOT,
			       needed ? "" : " (the maximum; the required size is unknown)");
}

static const char *get_max_depth_remedy(const struct stored_type *type)
{
	if (!type->sampled)
		return "ftrace keeps only 8 frames of a user stack. Record with 'perf record -g'.";
	if (type->sampling.lbr_call_stack)
		return "The stack is deeper than the processor's LBR. Record with -g, or with "
		       "'--call-graph dwarf'.";
	return "The stack reached the frame limit. Raise the sysctl "
	       "kernel.perf_event_max_stack, and any limit given to 'perf record'.";
}

static const char *get_unknown_ending_remedy(const struct profile *profile,
					     const struct ending_health *health)
{
	if (profile->source == PROFILE_CALLS)
		return "The callers began before the recording, or their records were lost.";
	if (health->truncation_points->len)
		return "A return address is outside all known maps, as during an exec, or the chain continues on "
		       "another stack, as after sigaltstack() and in Go; -g follows those. "
		       "'tracedb info' shows whether mmap records were lost.";
	if (!profile->type->sampled)
		return "Only the kernel stack was recorded. For the user stack, record with "
		       "'trace-cmd record -O userstacktrace'.";
	return "Only the kernel stack was recorded. A few such samples are normal while a process starts or exits. If there are many, record with '--call-graph dwarf'.";
}

/* Returns the runtime of the first of its binaries in the stacks with this ending, or NULL. */
static const struct jit_runtime *find_jit_runtime(struct profile *profile, enum stack_ending ending)
{
	const struct jit_runtime *runtime = NULL;

	for (size_t i = 0; i < profile->count && !runtime; i++) {
		const struct display_stack *stack = &profile_get_item(profile, i)->stack;

		for (uint32_t j = 0; j < stack->depth && stack->ending == ending && !runtime; j++)
			runtime = jit_runtime_from_path(stack->frames[j]->frame.dso);
	}
	return runtime;
}

static char *format_jit_remedy(struct profile *profile, const struct ending_health *health)
{
	const struct jit_runtime *runtime = find_jit_runtime(profile, health->ending);
	const char *advice = runtime ? runtime->stack_advice
				     : "Have the JIT compiler keep them, as with "
				       "'java -XX:+PreserveFramePointer'.";

	return g_strjoin(
		" ", "Generated code without unwinding records is unwound by its frame pointers.",
		advice, NULL);
}

static char *format_remedy(struct profile *profile, const struct ending_health *health,
			   const struct idmap *evidence)
{
	g_autofree char *binaries = format_truncating_dsos(health, evidence);

	if (!health->name)
		return g_strdup_printf("These samples have no stack. Record with '%s'.",
				       profile_format_record_command(profile));
	if (is_mostly_truncated_in_jit(health))
		return format_jit_remedy(profile, health);
	switch (health->ending) {
	case ENDING_COMPLETE:
		return NULL;
	case ENDING_NO_FRAME_POINTER:
		return g_strdup_printf("The chain of frame pointers is broken. Rebuild %s with "
				       "-fno-omit-frame-pointer, or record with 'perf record "
				       "--call-graph dwarf'.",
				       binaries);
	case ENDING_SNAPSHOT_FULL:
		return format_full_snapshot_remedy(health->needed_bytes);
	case ENDING_SNAPSHOT_SHORT:
		return g_strdup(
			"The stack dump ended early, at a page that was "
			"never touched or was swapped out, so a larger size would not help. "
			"Record with -g and frame pointers, or import with --stitch.");
	case ENDING_MAX_DEPTH:
		return g_strdup(get_max_depth_remedy(profile->type));
	case ENDING_MISSING_BINARY:
		return g_strdup_printf(
			"Not found, or changed since the recording: %s. Import "
			"again with --symfs DIR, where DIR holds the recorded files.",
			binaries);
	case ENDING_NO_UNWIND_INFO:
		return g_strdup_printf("The code has no unwind tables. Rebuild %s with "
				       "-fasynchronous-unwind-tables, or install its debug file.",
				       binaries);
	default:
		return g_strdup(get_unknown_ending_remedy(profile, health));
	}
}

static void add_truncation_point(struct ending_health *health, struct idmap *positions,
				 const struct profile_item *item)
{
	const struct display_frame *frame = item->stack.frames[item->stack.depth - 2];
	const uint64_t key = (uint64_t)frame->function << 8 | health->ending;
	uint64_t position = idmap_get(positions, key);

	if (!position) {
		position = g_array_append_vals(health->truncation_points,
					       &(struct truncation_point){ .frame = frame }, 1)
				   ->len;
		idmap_put(positions, key, position);
	}
	get_truncation_point(health, position - 1)->samples += item->samples;
	health->needed_bytes = MAX(health->needed_bytes, item->stack.needed_bytes);
}

static void ending_health_destroy(void *data)
{
	struct ending_health *health = data;

	g_array_unref(health->truncation_points);
	g_free(health->remedy);
	g_free(health);
}

static struct ending_health *add_ending(GPtrArray *endings, const struct display_stack *stack)
{
	struct ending_health *health = g_new(struct ending_health, 1);

	*health = (struct ending_health){
		.name = stack->recorded ? stack_ending_get_name(stack->ending) : NULL,
		.ending = stack->ending,
		.truncation_points = g_array_new(FALSE, FALSE, sizeof(struct truncation_point)),
	};
	g_ptr_array_add(endings, health);
	return health;
}

static gint compare_truncation_points(gconstpointer left, gconstpointer right)
{
	const struct truncation_point *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples)
		       ?: strcmp(a->frame->name, b->frame->name);
}

static gint compare_endings(gconstpointer left, gconstpointer right)
{
	const struct ending_health *a = *(const struct ending_health *const *)left;
	const struct ending_health *b = *(const struct ending_health *const *)right;

	return (a->samples < b->samples) - (a->samples > b->samples) ?: g_strcmp0(a->name, b->name);
}

GPtrArray *health_check(struct profile *profile, GError **error)
{
	g_autoptr(GPtrArray) endings = g_ptr_array_new_with_free_func(ending_health_destroy);
	struct ending_health *by_ending[NO_STACK + 1] = { 0 };
	CLEANUP(idmap_deinit) struct idmap positions = { 0 };
	CLEANUP(idmap_deinit) struct idmap evidence = { 0 };

	for (size_t i = 0; i < profile->count; i++) {
		const struct profile_item *item = profile_get_item(profile, i);
		struct ending_health **health =
			&by_ending[item->stack.recorded ? item->stack.ending : NO_STACK];

		*health = *health ?: add_ending(endings, &item->stack);
		(*health)->samples += item->samples;
		record_chain_evidence(&evidence, &item->stack);
		if (item->stack.truncated)
			add_truncation_point(*health, &positions, item);
	}
	for (size_t i = 0; i < endings->len; i++) {
		struct ending_health *health = endings->pdata[i];

		g_array_sort(health->truncation_points, compare_truncation_points);
		health->percent = 100.0 * (double)health->samples / (double)profile->samples;
		health->remedy = format_remedy(profile, health, &evidence);
	}
	g_ptr_array_sort(endings, compare_endings);
	if (!profile_finish(profile, error))
		return NULL;
	return g_steal_pointer(&endings);
}
