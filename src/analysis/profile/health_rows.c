#include "analysis/profile/health.h"

#define BASE_COLUMN_COUNT 3

char *truncation_point_format(const struct truncation_point *point)
{
	const struct frame *frame = &point->frame->frame;

	if (!frame->dso)
		return g_strdup(point->frame->name);
	return g_strdup_printf("%s in %s", frame->symbol ?: "unsymbolized code", frame->dso);
}

bool health_write_rows(const GPtrArray *endings, bool advice, struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "ending" }, { "samples" }, { "percent", UNIT_PERCENT },
		{ "symbol" }, { "dso" },     { "needed_bytes" },
		{ "remedy" },
	};
	bool ok = sink->begin(sink, columns, advice ? G_N_ELEMENTS(columns) : BASE_COLUMN_COUNT,
			      error);

	for (size_t i = 0; ok && i < endings->len; i++) {
		const struct ending_health *health = endings->pdata[i];
		const struct frame *frame = health->truncation_points->len
						    ? &g_array_index(health->truncation_points,
								     struct truncation_point, 0)
							       .frame->frame
						    : &(struct frame){ 0 };
		const struct value values[] = {
			value_text(health->name),
			value_integer((int64_t)health->samples),
			value_real(health->percent),
			value_text(frame->symbol),
			value_text(frame->dso),
			value_integer_or_null(health->needed_bytes, health->needed_bytes),
			value_text(health->remedy),
		};

		ok = sink->row(sink, values, error);
	}
	return ok;
}

bool health_write_truncation_rows(const struct profile *profile, const GPtrArray *endings,
				  struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "ending" }, { "samples" }, { "percent", UNIT_PERCENT }, { "symbol" }, { "dso" },
	};
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (size_t i = 0; i < endings->len; i++) {
		const struct ending_health *health = endings->pdata[i];

		for (size_t j = 0; ok && j < health->truncation_points->len; j++) {
			const struct truncation_point *point = &g_array_index(
				health->truncation_points, struct truncation_point, j);
			const struct value values[] = {
				value_text(health->name),
				value_integer((int64_t)point->samples),
				value_real(100.0 * (double)point->samples /
					   (double)profile->samples),
				value_text(point->frame->frame.symbol),
				value_text(point->frame->frame.dso),
			};

			ok = sink->row(sink, values, error);
		}
	}
	return ok;
}
