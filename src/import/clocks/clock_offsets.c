#include "import/clocks/clock_offsets.h"

#include "base/cleanup.h"
#include "import/clocks/clock_relation.h"
#include "store/schema/clock_offset_store.h"

static bool have_common_time(const struct clock_relation *relation, const struct trace *trace,
			     const struct trace *reference)
{
	return clock_relation_convert(relation, trace->first_ts) <= reference->last_ts &&
	       clock_relation_convert(relation, trace->last_ts) >= reference->first_ts;
}

static bool derive_offset(struct trace *trace, const char *reference_name, GError **error)
{
	g_autoptr(Trace) reference = trace_open(trace->db, reference_name, error);
	CLEANUP(clock_relation_deinit) struct clock_relation relation = { 0 };

	if (!reference)
		return false;
	if (!clock_relation_init(&relation, trace, reference, error))
		return false;
	if (!relation.method || !have_common_time(&relation, trace, reference))
		return true;

	const struct stored_clock_offset row = {
		.trace_id = trace->id,
		.reference_id = reference->id,
		.offset = relation.offset,
		.uncertainty = value_integer_or_null(
			relation.uncertainty != CLOCK_UNCERTAINTY_UNKNOWN, relation.uncertainty),
		.method = clock_method_get_name(relation.method),
	};

	return clock_offset_store_add(trace->db, &row, error);
}

bool clock_offsets_derive(sqlite3 *db, const char *trace_name, GError **error)
{
	g_autoptr(GPtrArray) names = clock_offset_store_list_candidates(db, trace_name, error);

	if (!names)
		return false;
	if (!names->len)
		return true;

	g_autoptr(Trace) trace = trace_open(db, trace_name, error);

	if (!trace)
		return false;
	for (size_t i = 0; i < names->len; i++) {
		if (!derive_offset(trace, names->pdata[i], error))
			return false;
	}
	return true;
}
