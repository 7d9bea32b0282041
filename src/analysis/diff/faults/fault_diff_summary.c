/* The text summary of a fault diff. */
#include "analysis/diff/coverage_text.h"
#include "analysis/diff/faults/fault_diff.h"
#include "analysis/diff/faults/unmatched_summary.h"
#include "analysis/faults/fault_report.h"
#include "base/text.h"

#define MAX_LISTED_COMMS 8

/* The threads that have one comm. */
struct comm_group {
	const char *comm;
	const struct diff_thread *first;
	uint64_t threads;
	uint64_t faults;
};

const char *fault_diff_explain(const struct fault_diff *diff, enum fault_cause cause)
{
	static const char *const explanations[CAUSE_COUNT] = {
		[CAUSE_MATCHED] = "the same instruction faulted in both runs",
		[CAUSE_OTHER_PROCESS] = "in a process that the other side did not record",
		[CAUSE_BEFORE_START] = "before the other side started recording the command",
		[CAUSE_AFTER_END] = "after the other side stopped recording",
		[CAUSE_TRACER] = "caused by a tracer reading the user stack",
		[CAUSE_MODE_EXCLUDED] = "in a CPU mode that the other side did not record",
		[CAUSE_KERNEL_ADDRESS] = "on a kernel address, which only the tracepoints record",
		[CAUSE_NOT_COMPLETED] =
			"not handled: a SIGSEGV, or a copy with page faults disabled",
		[CAUSE_SAMPLED] = "compared by estimate, since one side is sampled",
		[CAUSE_LOST] = "while the other side lost events",
		[CAUSE_UNMATCHED] = "in one run only",
	};

	if (diff->relation == RUNS_SHARED && cause == CAUSE_MATCHED)
		return "the same fault, recorded by both sides";
	if (diff->relation == RUNS_SHARED && cause == CAUSE_UNMATCHED)
		return "no cause found in the recordings";
	return explanations[cause];
}

static void append_change(GString *text, uint64_t a, uint64_t b)
{
	if (a && a != b)
		g_string_append_printf(text, " (%+.1f%%)",
				       100 * ((double)b - (double)a) / (double)a);
}

static void append_outcome(GString *text, const struct fault_diff *diff)
{
	const struct diff_side *a = &diff->sides[0], *b = &diff->sides[1];
	const uint64_t unmatched_a = a->by_cause[CAUSE_UNMATCHED],
		       unmatched_b = b->by_cause[CAUSE_UNMATCHED];
	const uint64_t comparable_a = diff_side_count(a, CAUSES_COMPARABLE);
	const uint64_t comparable_b = diff_side_count(b, CAUSES_COMPARABLE);
	const uint64_t explained = a->total - comparable_a + b->total - comparable_b;

	if (diff_is_sampled(diff)) {
		g_string_append(
			text,
			"A side is sampled, so counts are estimates and faults are not matched.\n");
	} else if (!unmatched_a && !unmatched_b) {
		TEXT_APPEND_COUNTS(
			text,
			explained ? "%u faults match, and the other %u all have a known cause.\n"
				  : "All %u faults match.\n",
			comparable_a, explained);
		return;
	} else {
		TEXT_APPEND_COUNTS(text,
				   explained ? "%u faults match, and %u more have a known cause."
					     : "%u faults match.",
				   a->by_cause[CAUSE_MATCHED], explained);
		TEXT_APPEND_COUNTS(text, " Unmatched: %u in A and %u in B.\n", unmatched_a,
				   unmatched_b);
	}
	TEXT_APPEND_COUNTS(text, "Comparable faults: %u in A and %u in B", comparable_a,
			   comparable_b);
	append_change(text, comparable_a, comparable_b);
	g_string_append(text, ".\n");
}

/* Whether under 10% of the faults match, so that the commands have only their names in common. */
static bool has_unrelated_code(const struct fault_diff *diff)
{
	const uint64_t a = diff_side_count(&diff->sides[0], CAUSES_COMPARABLE);
	const uint64_t b = diff_side_count(&diff->sides[1], CAUSES_COMPARABLE);

	return diff->relation == RUNS_SEPARATE && !diff_is_sampled(diff) &&
	       diff->sides[0].by_cause[CAUSE_MATCHED] * 10 < MIN(a, b);
}

static void append_headline(GString *text, const struct fault_diff *diff)
{
	const struct diff_side *a = &diff->sides[0], *b = &diff->sides[1];

	if (diff->relation == RUNS_UNRELATED) {
		g_string_append(
			text,
			"These recordings are unrelated: they ran different commands, so no fault is matched.\n");
		return;
	}
	if (has_unrelated_code(diff))
		g_string_append(
			text,
			"The commands have the same name, but their code appears unrelated. ");
	else
		g_string_append(text, diff->relation == RUNS_SHARED ? "One run, recorded twice. "
								    : "Separate runs. ");
	if (a->total || b->total)
		append_outcome(text, diff);
	else
		g_string_append(text, "No fault of either side passes the filters.\n");
	if (!has_unrelated_code(diff) && unmatched_faults_exceed_noise(diff))
		unmatched_faults_append_locations(diff, text);
}

static void append_side(GString *text, const struct diff_side *side, char letter)
{
	g_string_append_printf(text, "%c: %s, %s", letter, side->trace->name,
			       side->method->sampled ? "about " : "");
	TEXT_APPEND_COUNTS(text, side->total == 1 ? "%u fault (" : "%u faults (", side->total);
	fault_method_append(text, side->trace, side->method);
	coverage_append(text, &side->coverage);
	g_string_append(text, ")\n");
}

static gint compare_comm_groups(gconstpointer left, gconstpointer right)
{
	const struct comm_group *a = left, *b = right;

	return (a->faults < b->faults) - (a->faults > b->faults);
}

static bool is_paired(const struct diff_thread *thread)
{
	return thread->partner;
}

static bool is_compared_without_partner(const struct diff_thread *thread)
{
	return thread->compared && !thread->partner;
}

static bool is_excluded(const struct diff_thread *thread)
{
	return !thread->compared;
}

static GArray *group_threads_by_comm(const struct diff_side *side,
				     bool (*is_selected)(const struct diff_thread *))
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct comm_group));

	for (size_t i = 0; i < side->trace->thread_count; i++) {
		const struct diff_thread *thread = &side->threads[i];
		const struct comm_group new_group = { .comm = thread->thread->comm ?: "unnamed",
						      .first = thread };

		if (!(thread->count || (thread->partner && thread->partner->count)) ||
		    !is_selected(thread))
			continue;
		if (!g_hash_table_contains(numbers, new_group.comm))
			g_hash_table_insert(
				numbers, (char *)new_group.comm,
				GUINT_TO_POINTER(g_array_append_val(groups, new_group)->len));

		struct comm_group *group = &g_array_index(
			groups, struct comm_group,
			GPOINTER_TO_UINT(g_hash_table_lookup(numbers, new_group.comm)) - 1);

		group->threads++;
		group->faults += thread->count;
	}
	g_array_sort(groups, compare_comm_groups);
	return groups;
}

static void append_comm_group(GString *text, const struct comm_group *group)
{
	const int32_t tid = group->first->thread->tid;
	const struct diff_thread *partner = group->first->partner;

	g_string_append_printf(text, "%s (tid %d", group->comm, tid);
	if (partner && partner->thread->tid != tid)
		g_string_append_printf(text, " in A, tid %d in B", partner->thread->tid);
	if (group->threads > 1)
		TEXT_APPEND_COUNTS(text,
				   group->threads == 2 ? "; %u more thread" : "; %u more threads",
				   group->threads - 1);
	g_string_append_c(text, ')');
}

static void append_threads(GString *text, const char *label, const struct diff_side *side,
			   bool (*is_selected)(const struct diff_thread *))
{
	g_autoptr(GArray) groups = group_threads_by_comm(side, is_selected);

	for (size_t i = 0; i < MIN(groups->len, MAX_LISTED_COMMS); i++) {
		g_string_append(text, i ? ", " : label);
		append_comm_group(text, &g_array_index(groups, struct comm_group, i));
	}
	if (groups->len > MAX_LISTED_COMMS)
		TEXT_APPEND_COUNTS(text,
				   groups->len == MAX_LISTED_COMMS + 1 ? ", and %u other command"
								       : ", and %u other commands",
				   groups->len - MAX_LISTED_COMMS);
	g_string_append(text, groups->len ? "\n" : "");
}

static void append_inferences(GString *text, const struct diff_side *side, char letter)
{
	uint64_t inferred = 0;

	for (size_t i = 0; i < side->count; i++)
		inferred += side->faults[i].inferred;
	if (!inferred)
		return;
	TEXT_APPEND_COUNTS(text, "The symbols of %u faults of ", inferred);
	g_string_append_printf(text, "%c are inferred from the known binaries.\n", letter);
}

/* Returns the workload from perf's command line, or a placeholder. */
static const char *get_workload(const struct fault_diff *diff)
{
	for (int s = 0; s < 2; s++) {
		const char *command = diff->sides[s].trace->command;
		const char *dashes = command ? strstr(command, " -- ") : NULL;

		if (dashes && !diff->sides[s].coverage.system_wide)
			return dashes + strlen(" -- ");
	}
	return "COMMAND";
}

static void append_advice(GString *text, const struct fault_diff *diff)
{
	const struct diff_side *a = &diff->sides[0], *b = &diff->sides[1];
	const bool addresses = a->method->has_addresses && b->method->has_addresses;

	if (diff->relation == RUNS_SEPARATE && !has_unrelated_code(diff) &&
	    !unmatched_faults_exceed_noise(diff) &&
	    a->by_cause[CAUSE_UNMATCHED] + b->by_cause[CAUSE_UNMATCHED])
		g_string_append(
			text,
			"A few faults differ between any two runs, since ASLR moves the stack and the fault-around windows.\n");
	if (addresses && !diff_is_sampled(diff))
		return;
	if (!addresses)
		g_string_append_printf(text,
				       "%s recorded without -d, so data addresses are missing.\n",
				       a->method->has_addresses	  ? "B was"
				       : b->method->has_addresses ? "A was"
								  : "Both were");
	g_string_append_printf(
		text,
		"To record a comparable pair:\n"
		"  perf record -e page-faults -c 1 -d -g -- %s\n"
		"  trace-cmd record -e exceptions -e 'sched:sched_process_*' -c -F %s\n",
		get_workload(diff), get_workload(diff));
}

void fault_diff_append_summary(const struct fault_diff *diff, GString *text)
{
	const struct diff_side *a = &diff->sides[0], *b = &diff->sides[1];

	append_headline(text, diff);
	g_string_append_c(text, '\n');
	append_side(text, a, 'A');
	append_side(text, b, 'B');
	append_threads(text, "Compared: ", a, is_paired);
	append_threads(text, "Only in A: ", a, is_compared_without_partner);
	append_threads(text, "Only in B: ", b, is_compared_without_partner);
	append_threads(text, "Not compared, in A: ", a, is_excluded);
	append_threads(text, "Not compared, in B: ", b, is_excluded);
	append_inferences(text, a, 'A');
	append_inferences(text, b, 'B');
	append_advice(text, diff);
}
