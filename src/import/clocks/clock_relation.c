#include "import/clocks/clock_relation.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "import/clocks/clock_fit.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)

/* NTP changes a clock's rate by at most 500 ppm. */
#define MAX_DRIFT 500e-6

/* Bound on the difference, apart from drift, between two clocks that count from the boot. */
#define MAX_BOOT_SKEW (2000 * MILLISECOND)

/* Forks, execs and exits reach perf and ftrace at different points of the kernel's code. */
static const struct clock_fit_request fit_requests[] = {
	[CLOCK_METHOD_TRACEPOINTS] = { .read_evidence = clock_evidence_read_tracepoints,
				       .min_pair_count = 8,
				       .tolerance = 250 * MICROSECOND,
				       .latency = 100 * MICROSECOND },
	[CLOCK_METHOD_FAULTS] = { .read_evidence = clock_evidence_read_faults,
				  .min_pair_count = 8,
				  .tolerance = 250 * MICROSECOND,
				  .latency = 100 * MICROSECOND },
	[CLOCK_METHOD_FORKS] = { .read_evidence = clock_evidence_read_forks,
				 .min_pair_count = 1,
				 .tolerance = 100 * MICROSECOND,
				 .latency = 100 * MICROSECOND },
	[CLOCK_METHOD_TASKS] = { .read_evidence = clock_evidence_read_tasks,
				 .min_pair_count = 2,
				 .tolerance = 5 * MILLISECOND,
				 .latency = 5 * MILLISECOND },
};

const char *clock_method_get_name(enum clock_method method)
{
	static const char *const names[] = {
		[CLOCK_METHOD_SAME_CLOCK] = "same-clock",
		[CLOCK_METHOD_TRACEPOINTS] = "tracepoints",
		[CLOCK_METHOD_FAULTS] = "faults",
		[CLOCK_METHOD_FORKS] = "forks",
		[CLOCK_METHOD_TASKS] = "tasks",
		[CLOCK_METHOD_WALL_CLOCK] = "wall-clock",
	};

	return names[method];
}

/* ftrace's `global` and perf's default both add the kernel's sched_clock offset to `local`. */
static const char *get_clock_name(const struct trace *trace)
{
	if (!trace->clock)
		return "local";
	return g_str_equal(trace->clock, "global") ? "perf" : trace->clock;
}

static bool has_clock_in(const struct trace *trace, const char *first, const char *second)
{
	return g_str_equal(get_clock_name(trace), first) ||
	       g_str_equal(get_clock_name(trace), second);
}

static bool have_same_clock(const struct trace *a, const struct trace *b)
{
	return g_str_equal(get_clock_name(a), get_clock_name(b)) && a->ticks == b->ticks;
}

static bool have_different_boots(const struct trace *a, const struct trace *b)
{
	return text_differs(a->hostname, b->hostname) || !kernel_releases_match(a, b) ||
	       (a->kernel_start && b->kernel_start && a->kernel_start != b->kernel_start);
}

/* Returns the offset from `a` to `b` if their clocks had equal readings. */
static int64_t get_nominal_offset(const struct trace *a, const struct trace *b)
{
	return subtract_times(b->time_offset, a->time_offset);
}

/* Returns a bound on the difference between the true and the nominal offset. */
static double get_max_skew(const struct trace *a, const struct trace *b)
{
	if (have_same_clock(a, b))
		return 0;
	/* Only these count from the boot and stop during a suspend. */
	for (int side = 0; side < 2; side++) {
		const struct trace *trace = side ? b : a;

		if (!has_clock_in(trace, "local", "perf") &&
		    !has_clock_in(trace, "mono", "mono_raw"))
			return 0x1p64;
	}
	return (double)MAX_BOOT_SKEW +
	       MAX_DRIFT * (double)get_time_distance(a->last_ts, a->time_offset);
}

/* Whether the clock values of `a` and `b` allow that they were recorded at the same time. */
static bool traces_may_overlap(const struct trace *a, const struct trace *b)
{
	const int64_t offset = get_nominal_offset(a, b);
	const double max_skew = get_max_skew(a, b);

	return (double)subtract_times(add_times(a->first_ts, offset), b->last_ts) <= max_skew &&
	       (double)subtract_times(b->first_ts, add_times(a->last_ts, offset)) <= max_skew;
}

static bool fit_clocks(struct clock_fit *fit, struct trace *const traces[2],
		       enum clock_method method, GError **error)
{
	struct clock_fit_request request = fit_requests[method];
	const bool same_rate = have_same_clock(traces[0], traces[1]) ||
			       (has_clock_in(traces[0], "local", "perf") &&
				has_clock_in(traces[1], "local", "perf"));

	request.max_drift = same_rate ? 0 : MAX_DRIFT;
	if (!clock_fit_init(fit, traces, &request, error))
		return false;

	const int64_t ts = traces[0]->first_ts;
	const uint64_t skew =
		get_time_distance(clock_map_convert(&fit->map, 0, ts),
				  add_times(ts, get_nominal_offset(traces[0], traces[1])));

	if ((double)skew > get_max_skew(traces[0], traces[1]) + (double)request.tolerance)
		fit->is_consistent = false;
	return true;
}

/* Moves the map of `fit` to `relation`. */
static void apply_fit(struct clock_relation *relation, struct trace *const traces[2],
		      enum clock_method method, struct clock_fit *fit)
{
	const struct time_window overlap = clock_map_get_overlap(&fit->map, traces[0], traces[1]);
	const int64_t middle = overlap.from / 2 + overlap.to / 2;
	const int64_t offset = subtract_times(clock_map_convert(&fit->map, 0, middle), middle);

	relation->method = method;
	relation->offset = relation->side ? subtract_times(0, offset) : offset;
	relation->uncertainty = fit->uncertainty + clock_map_get_deviation(&fit->map, offset);
	relation->map = fit->map;
	fit->map = (struct clock_map){ 0 };
}

/* All transitions must agree. Forks are the most precise, so if any are shared they set the map. */
static bool measure_tasks(struct clock_relation *relation, struct trace *const traces[2],
			  GError **error)
{
	CLEANUP(clock_fit_deinit) struct clock_fit tasks = { 0 };
	CLEANUP(clock_fit_deinit) struct clock_fit forks = { 0 };

	if (!fit_clocks(&tasks, traces, CLOCK_METHOD_TASKS, error))
		return false;
	if (!tasks.is_consistent)
		return true;
	if (!fit_clocks(&forks, traces, CLOCK_METHOD_FORKS, error))
		return false;
	if (forks.is_consistent)
		apply_fit(relation, traces, CLOCK_METHOD_FORKS, &forks);
	else if (!forks.pair_count)
		apply_fit(relation, traces, CLOCK_METHOD_TASKS, &tasks);
	return true;
}

static bool measure_offset(struct clock_relation *relation, struct trace *const traces[2],
			   GError **error)
{
	static const enum clock_method methods[] = { CLOCK_METHOD_TRACEPOINTS,
						     CLOCK_METHOD_FAULTS };

	if (traces[0]->ticks || traces[1]->ticks || !traces_may_overlap(traces[0], traces[1]))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
		CLEANUP(clock_fit_deinit) struct clock_fit fit = { 0 };

		if (!fit_clocks(&fit, traces, methods[i], error))
			return false;
		if (fit.is_consistent) {
			apply_fit(relation, traces, methods[i], &fit);
			return true;
		}
	}
	return measure_tasks(relation, traces, error);
}

/* For traces with one clock: sets `*result` to whether they are known to be of the same boot. */
static bool check_same_boot(struct trace *const traces[2], bool *result, GError **error)
{
	CLEANUP(clock_relation_deinit) struct clock_relation measured = { 0 };
	CLEANUP(clock_fit_deinit) struct clock_fit forks = { 0 };

	if (!traces[0]->kernel_start || !traces[1]->kernel_start) {
		if (!measure_offset(&measured, traces, error))
			return false;
		*result = measured.method != CLOCK_METHOD_NONE;
		return true;
	}
	*result = true;
	if (traces[0]->ticks || !traces_may_overlap(traces[0], traces[1]))
		return true;
	/* Without KASLR two boots have one load address, but create a tid at different times. */
	if (!fit_clocks(&forks, traces, CLOCK_METHOD_FORKS, error))
		return false;
	*result = !forks.pair_count || forks.is_consistent;
	return true;
}

/* The precision of the references is not recorded, nor that of NTP between two machines. */
static void apply_wall_clock(struct clock_relation *relation, const struct trace *trace,
			     const struct trace *reference)
{
	if (have_same_clock(trace, reference) && has_clock_in(trace, "realtime", "tai"))
		relation->offset = get_nominal_offset(trace, reference);
	else if (trace->has_wall_clock && reference->has_wall_clock && !trace->ticks &&
		 !reference->ticks)
		relation->offset =
			subtract_times(trace->wall_clock_offset, reference->wall_clock_offset);
	else
		return;
	relation->method = CLOCK_METHOD_WALL_CLOCK;
	relation->uncertainty = CLOCK_UNCERTAINTY_UNKNOWN;
}

static char *format_conflict(const struct trace *a, const struct trace *b)
{
	if (have_different_boots(a, b))
		return g_strdup_printf("%s and %s are from different boots or machines", a->name,
				       b->name);
	if (have_same_clock(a, b))
		return g_strdup_printf("nothing shows that %s and %s are from the same boot",
				       a->name, b->name);
	return g_strdup_printf(
		"%s has the clock '%s', %s has '%s', and no common events give the offset", a->name,
		a->clock ? a->clock : "local", b->name, b->clock ? b->clock : "local");
}

static bool relate_within_boot(struct clock_relation *relation, struct trace *trace,
			       struct trace *reference, GError **error)
{
	/* A fixed order makes the conversions in both directions inverses of each other. */
	relation->side = strcmp(trace->name, reference->name) > 0;

	struct trace *const traces[] = { relation->side ? reference : trace,
					 relation->side ? trace : reference };
	bool is_same_boot;

	if (!have_same_clock(trace, reference))
		return measure_offset(relation, traces, error);
	if (!check_same_boot(traces, &is_same_boot, error))
		return false;
	if (is_same_boot) {
		relation->method = CLOCK_METHOD_SAME_CLOCK;
		relation->offset = get_nominal_offset(trace, reference);
	}
	return true;
}

bool clock_relation_init(struct clock_relation *relation, struct trace *trace,
			 struct trace *reference, GError **error)
{
	*relation = (struct clock_relation){ 0 };
	if (trace->db == reference->db && trace->id == reference->id) {
		relation->method = CLOCK_METHOD_SAME_CLOCK;
		return true;
	}
	if (!trace->first_ts || !reference->first_ts) {
		relation->conflict = g_strdup_printf("%s has no timestamps",
						     (trace->first_ts ? reference : trace)->name);
		return true;
	}
	if (!have_different_boots(trace, reference) &&
	    !relate_within_boot(relation, trace, reference, error))
		return false;
	if (!relation->method)
		apply_wall_clock(relation, trace, reference);
	if (!relation->method)
		relation->conflict = format_conflict(reference, trace);
	return true;
}

void clock_relation_deinit(struct clock_relation *relation)
{
	clock_map_deinit(&relation->map);
	g_clear_pointer(&relation->conflict, g_free);
}

int64_t clock_relation_convert(const struct clock_relation *relation, int64_t ts)
{
	if (relation->map.sync_points)
		return clock_map_convert(&relation->map, relation->side, ts);
	return add_times(ts, relation->offset);
}

int64_t clock_relation_convert_back(const struct clock_relation *relation, int64_t reference_ts)
{
	if (relation->map.sync_points)
		return clock_map_convert(&relation->map, !relation->side, reference_ts);
	return subtract_times(reference_ts, relation->offset);
}
