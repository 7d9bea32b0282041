#include "formats/perf/framing.h"

#include "formats/perf/attr.h"

/* Reads the next record. Its body is marked as overrun if the record is truncated. */
static struct perf_record read_record(struct cursor *rest)
{
	struct cursor header = *rest;

	cursor_skip(&header, 6);

	const uint16_t size = cursor_read_u16(&header);

	return perf_record_from_bytes(cursor_read_bytes(rest, size), rest->big_endian);
}

static bool is_known_type_or_end(struct cursor rest)
{
	return cursor_get_remaining(&rest) < RECORD_HEADER_SIZE ||
	       framing_is_known_type(rest.position, rest.big_endian);
}

/* A record of an unknown type is accepted if a record of a known type follows. */
static bool is_record_start(struct cursor rest)
{
	if (is_known_type_or_end(rest))
		return true;

	const struct perf_record record = read_record(&rest);

	return record.type && record.type <= UINT16_MAX && !record.body.overrun &&
	       is_known_type_or_end(rest);
}

bool framing_has_complete_record(struct cursor rest)
{
	if (!is_record_start(rest))
		return false;

	const struct perf_record record = read_record(&rest);

	return !record.body.overrun && (perf_has_payload(&record) || is_record_start(rest));
}

static bool is_plausible_record(const struct perf_session *perf, const struct perf_record *record)
{
	const size_t size = cursor_get_remaining(&record->body);

	if (record->body.overrun || size % 8)
		return false;
	if (record->type == TYPE_FINISHED_ROUND)
		return !size;
	return size && record->type && record->type <= TYPE_CALLCHAIN_DEFERRED &&
	       attr_find_for_record(perf, record);
}

bool framing_can_resync(const struct perf_session *perf, struct cursor rest)
{
	for (int i = 0; i < FRAMING_RUN && cursor_get_remaining(&rest); i++) {
		const struct perf_record record = read_record(&rest);

		if (!is_plausible_record(perf, &record))
			return false;
	}
	return true;
}

void framing_report_bad_record(const struct perf_session *perf, const char *message)
{
	if (perf->offset != NO_OFFSET)
		recording_report_corruption(perf->recording, perf->offset, "%s", message);
	else
		diagnostics_add(&perf->recording->diagnostics, DIAGNOSTIC_DAMAGED, 1, "%s",
				message);
}
