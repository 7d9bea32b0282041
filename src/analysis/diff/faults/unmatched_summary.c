#include "analysis/diff/faults/unmatched_summary.h"

#include "analysis/diff/faults/fault_diff_rows.h"

#define MAX_NOISE_FAULTS 16
#define MAX_NOISE_PERCENT 10 /* of the matched faults */
#define MAX_LOCATIONS 3
#define MIN_LOCATION_PERCENT 10 /* of the first location's difference */

/* The columns of fault_diff_write_key_rows() for location_keys. */
enum location_column {
	LOCATION_SYMBOL,
	LOCATION_DSO,
	LOCATION_REGION,
	LOCATION_A,
	LOCATION_B,
	LOCATION_DELTA,
};

struct location_sink {
	struct row_sink sink;
	GString *text;
	int64_t max_delta;
};

static const struct fault_keys location_keys = {
	.list = { FAULT_KEY_SYMBOL, FAULT_KEY_DSO, FAULT_KEY_REGION },
	.count = 3,
};

/* ASLR leaves a small share of the faults unmatched, and about equally many on both sides. */
bool unmatched_faults_exceed_noise(const struct fault_diff *diff)
{
	const uint64_t a = diff->sides[0].by_cause[CAUSE_UNMATCHED];
	const uint64_t b = diff->sides[1].by_cause[CAUSE_UNMATCHED];
	const uint64_t matched = diff->sides[0].by_cause[CAUSE_MATCHED];
	const uint64_t excess = MAX(a, b) - MIN(a, b);

	return excess > MAX(MAX_NOISE_FAULTS, MIN(a, b)) ||
	       MAX(a, b) > MAX_NOISE_FAULTS + matched * MAX_NOISE_PERCENT / 100;
}

static bool ignore_columns(G_GNUC_UNUSED struct row_sink *sink,
			   G_GNUC_UNUSED const struct column *columns, G_GNUC_UNUSED size_t count,
			   G_GNUC_UNUSED GError **error)
{
	return true;
}

static bool append_location(struct row_sink *sink, const struct value *values,
			    G_GNUC_UNUSED GError **error)
{
	struct location_sink *locations = (struct location_sink *)sink;
	const char *symbol = values[LOCATION_SYMBOL].data;
	const char *dso = values[LOCATION_DSO].data;
	const char *region = values[LOCATION_REGION].data;
	const int64_t delta = ABS(values[LOCATION_DELTA].integer);
	GString *text = locations->text;

	locations->max_delta = MAX(locations->max_delta, delta);
	if (!delta || delta * 100 < locations->max_delta * MIN_LOCATION_PERCENT)
		return true;
	g_string_append_printf(text, "Unmatched in %s", symbol ?: "an unknown function");
	if (dso)
		g_string_append_printf(text, " (%s)", text_get_basename(dso));
	if (region)
		g_string_append_printf(text, ", region %s", region);
	TEXT_APPEND_COUNTS(text, ": %u in A and %u in B.\n", values[LOCATION_A].integer,
			   values[LOCATION_B].integer);
	return true;
}

void unmatched_faults_append_locations(const struct fault_diff *diff, GString *text)
{
	struct location_sink locations = {
		.sink = { .begin = ignore_columns, .row = append_location },
		.text = text,
	};

	/* Only the sink could fail. */
	fault_diff_write_key_rows(diff, &location_keys, 1U << CAUSE_UNMATCHED, MAX_LOCATIONS,
				  &locations.sink, NULL);
}
