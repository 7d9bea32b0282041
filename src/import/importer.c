#include "import/importer.h"

static void mark_duplicate(struct event_type_stats *stats, struct row row)
{
	row_set(row, AT_CTX, row.values[AT_CTX] | CTX_DUPLICATE_BIT);
	stats->rows--;
}

const struct event_copy *importer_match_copy(struct importer *importer,
					     struct event_type_stats *stats,
					     const struct event_context *event_context,
					     struct row row, uint64_t payload_hash)
{
	const struct record *record = event_context->record;
	const struct event_type *event_type = record->event.type;
	const struct sampling *sampling =
		record->event.sample ? record->event.sample->sampling : NULL;
	struct event_copy copy = {
		.event_type = event_type->index,
		.source = sampling ? sampling->repeat_index : (uint8_t)record->buffer,
		.flags = event_context->flags,
		.cpu = record->cpu,
		.tid = record->tid,
		.ts = record->ts,
		/* An event of the previous boot never duplicates one of the current boot. */
		.payload_hash = importer->boot_map ? ~payload_hash : payload_hash,
		.has_stack = sampling && sampling->has_stacks,
	};

	/* This sample's period covers hits that another attr has recorded individually. */
	if (sampling && sampling_skips_hits(sampling) &&
	    !sampling_skips_hits(event_type->sampling)) {
		mark_duplicate(stats, row);
		return NULL;
	}
	if (row.values) {
		copy.row = bulk_make_row_ref(importer->bulk, stats->table->bulk, row);
		copy.ctx = row.values[AT_CTX];
	}

	const struct event_copy *first = duplicate_detector_match(&importer->duplicates, &copy);

	if (first && row.values)
		mark_duplicate(stats, row);
	return first;
}
