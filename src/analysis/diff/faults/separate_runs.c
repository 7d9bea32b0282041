#include "analysis/diff/faults/separate_runs.h"

#include "analysis/diff/faults/address_shifts.h"
#include "analysis/diff/faults/excluded_faults.h"
#include "analysis/diff/faults/failed_faults.h"
#include "analysis/diff/faults/fault_locations.h"
#include "analysis/diff/faults/fault_matching.h"
#include "analysis/diff/faults/thread_pairing.h"
#include "analysis/diff/faults/tracer_faults.h"
#include "analysis/diff/faults/window_causes.h"
#include "base/cleanup.h"
#include "base/text.h"

/*
 * What must be equal for a match. Each level applies to the faults that earlier ones left
 * unmatched.
 */
enum match_level {
	/* the data page offset too, so that the partner's region is the most likely one */
	SAME_LOCATION_AND_DATA,
	SAME_LOCATION,
	/* for modules, and maps whose offsets the tools compute differently */
	SAME_SYMBOL_AND_OFFSET,
	SAME_SYMBOL, /* only in rebuilt or JIT code */
	MATCH_LEVEL_COUNT,
};

struct matching {
	struct fault_diff *diff;
	uint64_t *location_keys[2];
	GHashTable *build_ids[2]; /* by a binary's base name */
	bool same_kernel;
};

static void matching_deinit(struct matching *matching)
{
	for (int s = 0; s < 2; s++) {
		g_free(matching->location_keys[s]);
		g_hash_table_unref(matching->build_ids[s]);
	}
}

/* KASLR loads the same kernel at a different address on each boot. */
static void locate_kernel_faults(struct matching *matching, int s)
{
	const struct diff_side *side = &matching->diff->sides[s];
	const uint64_t start =
		matching->diff->sides[!s].trace->kernel_start ? side->trace->kernel_start : 0;

	for (size_t i = 0; i < side->count && matching->same_kernel; i++) {
		if (side->faults[i].fault.kernel_mode)
			matching->location_keys[s][i] =
				key_mix(2, side->faults[i].fault.ip - start);
	}
}

static void collect_build_ids(struct matching *matching, int s)
{
	const struct diff_side *side = &matching->diff->sides[s];

	for (size_t i = 0; i < side->count; i++) {
		const struct frame *frame = side->faults[i].fault.frame;

		if (frame->dso && frame->build_id &&
		    (!i || frame != side->faults[i - 1].fault.frame))
			g_hash_table_insert(matching->build_ids[s],
					    (void *)get_binary_name(matching->diff, s, frame->dso),
					    (void *)frame->build_id);
	}
}

static bool was_rebuilt(const struct matching *matching, int s, const struct fault *fault)
{
	if (fault->kernel_mode)
		return !matching->same_kernel;
	if (!fault->frame->dso)
		return false;

	const char *name = get_binary_name(matching->diff, s, fault->frame->dso);
	const char *a = g_hash_table_lookup(matching->build_ids[0], name);
	const char *b = g_hash_table_lookup(matching->build_ids[1], name);

	return (a && b && strcmp(a, b) != 0) ||
	       !strcmp(name, text_get_basename(GENERATED_CODE_PATH));
}

/* Returns 0 if fault `i` cannot be matched at this level. */
static uint64_t get_code_key(const struct matching *matching, int s, size_t i,
			     enum match_level match_level)
{
	const struct fault *fault = &matching->diff->sides[s].faults[i].fault;
	const struct frame *frame = fault->frame;
	const uint64_t location_key = matching->location_keys[s][i];

	if (match_level <= SAME_LOCATION) {
		if (!location_key ||
		    (frame->symbol && !fault->kernel_mode && was_rebuilt(matching, s, fault)))
			return 0;
		return key_mix(location_key,
			       match_level == SAME_LOCATION ? 0 : PAGE_OFFSET(fault->address));
	}
	if (!frame->symbol || (match_level == SAME_SYMBOL && !was_rebuilt(matching, s, fault)))
		return 0;

	const char *binary = fault->kernel_mode || !frame->dso
				     ? NULL
				     : get_binary_name(matching->diff, s, frame->dso);

	return key_mix(key_mix_text(key_mix_text(0, binary), frame->symbol),
		       match_level == SAME_SYMBOL ? 0 : PAGE_OFFSET(fault->ip));
}

static uint64_t get_scope_key(const struct diff_thread *thread, int s, bool by_name)
{
	if (by_name)
		return key_mix_text(1, thread->name);
	return thread->partner ? (s ? thread->partner : thread)->thread->index + 1 : 0;
}

static void set_keys(const struct matching *matching, struct match_events *match_events, int s,
		     enum match_level match_level, bool by_name)
{
	const struct diff_side *side = &matching->diff->sides[s];

	for (size_t i = 0; i < side->count; i++) {
		const bool unpaired = is_unclassified(&side->faults[i]) &&
				      match_events->items[i].partner == NO_PARTNER;
		const uint64_t code = unpaired ? get_code_key(matching, s, i, match_level) : 0;
		const uint64_t scope =
			code ? get_scope_key(diff_get_thread(side, &side->faults[i]), s, by_name)
			     : 0;

		match_events->items[i].key = scope ? key_mix(code, scope) : 0;
	}
}

/* Which thread of a pool first accesses a page varies, so a second pass matches by comm. */
static void match_faults(struct matching *matching)
{
	CLEANUP(fault_match_events_deinit) struct fault_match_events match_events;

	fault_match_events_init(&match_events, matching->diff);
	for (int s = 0; s < 2; s++) {
		locate_kernel_faults(matching, s);
		collect_build_ids(matching, s);
	}
	for (int by_name = 0; by_name < 2; by_name++) {
		for (enum match_level match_level = 0; match_level < MATCH_LEVEL_COUNT;
		     match_level++) {
			set_keys(matching, &match_events.sides[0], 0, match_level, by_name);
			set_keys(matching, &match_events.sides[1], 1, match_level, by_name);
			pair_events_in_order(match_events.sides);
		}
	}
	fault_match_events_apply(&match_events, matching->diff);
}

bool diff_separate_runs(struct fault_diff *diff, GError **error)
{
	const struct trace *a = diff->sides[0].trace, *b = diff->sides[1].trace;
	CLEANUP(matching_deinit)
	struct matching matching = {
		.diff = diff,
		.location_keys = { g_new0(uint64_t, diff->sides[0].count),
				   g_new0(uint64_t, diff->sides[1].count) },
		.build_ids = { g_hash_table_new(g_str_hash, g_str_equal),
			       g_hash_table_new(g_str_hash, g_str_equal) },
		.same_kernel = kernel_releases_match(a, b),
	};

	clock_map_deinit(&diff->clocks);
	diff->relation = pair_threads(diff) ? RUNS_SEPARATE : RUNS_UNRELATED;
	for (int s = 0; s < 2; s++) {
		classify_other_processes(&diff->sides[s]);
		classify_tracer_faults(diff, s);
	}
	classify_before_exec(diff);
	if (!locate_faults(diff, matching.location_keys, error))
		return false;
	classify_before_entry(diff, matching.location_keys);
	locate_by_shifts(diff, matching.location_keys);
	classify_excluded_faults(diff, 0);
	classify_excluded_faults(diff, 1);
	if (diff_is_sampled(diff))
		return true;
	match_faults(&matching);
	for (int s = 0; s < 2; s++) {
		if (!classify_failed_faults(diff, s, error))
			return false;
		classify_atomic_copy_faults(diff, s);
		classify_missed_faults(diff, s);
	}
	return true;
}
