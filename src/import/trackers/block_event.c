#include "import/trackers/block_event.h"

#define SECTOR_SIZE 512

/* `error` was `errors` before Linux 4.12. */
#define BLOCK_EVENT_COLUMNS                                                                        \
	SCAN_COLUMNS("stack", "f_dev", "f_sector", "f_nr_sector", "f_bytes", "f_rwbs", "f_error",  \
		     "f_errors")

/* Indexes of BLOCK_EVENT_COLUMNS. */
enum block_field {
	BLOCK_FIELD_STACK,
	BLOCK_FIELD_DEV,
	BLOCK_FIELD_SECTOR,
	BLOCK_FIELD_NR_SECTOR,
	BLOCK_FIELD_BYTES,
	BLOCK_FIELD_RWBS,
	BLOCK_FIELD_ERROR,
	BLOCK_FIELD_ERRORS,
};

static const char *const event_names[STEP_COUNT] = {
	[STEP_INSERT] = "block_rq_insert",
	[STEP_ISSUE] = "block_rq_issue",
	[STEP_REQUEUE] = "block_rq_requeue",
	[STEP_COMPLETE] = "block_rq_complete",
};

/* Returns STEP_COUNT for any other type. */
static enum request_step get_step(const struct stored_type *type)
{
	enum request_step step = 0;

	while (step < STEP_COUNT && g_strcmp0(type->name, event_names[step]))
		step++;
	return type->layout && type->rows && !g_strcmp0(type->system, "block") ? step : STEP_COUNT;
}

void block_types_init(struct block_types *types, const struct trace *trace)
{
	*types = (struct block_types){ .all = g_ptr_array_new(), .completions = g_ptr_array_new() };
	for (size_t i = 0; i < trace->types->len; i++) {
		struct stored_type *type = trace->types->pdata[i];
		const enum request_step step = get_step(type);

		if (step == STEP_COUNT)
			continue;
		types->row_counts[step] += type->rows;
		g_ptr_array_add(types->all, type);
		if (step == STEP_COMPLETE)
			g_ptr_array_add(types->completions, type);
	}
}

void block_types_deinit(struct block_types *types)
{
	g_ptr_array_unref(types->all);
	g_ptr_array_unref(types->completions);
}

struct scan *block_scan_create(struct trace *trace, const GPtrArray *types, GError **error)
{
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return NULL;
	for (size_t i = 0; i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];

		if (!scan_add(scan, type, BLOCK_EVENT_COLUMNS, GINT_TO_POINTER(get_step(type)),
			      error))
			return NULL;
	}
	return g_steal_pointer(&scan);
}

/*
 * blk_fill_rwbs() writes F for a preflush, then the operation, then flags. A flush is FF, or a
 * preflush with an empty write before Linux 4.8.
 */
static enum block_operation parse_operation(const char *rwbs, uint32_t sector_count)
{
	if (*rwbs == 'F' && !sector_count)
		return BLOCK_FLUSH;
	if (*rwbs == 'F')
		rwbs++;
	if (g_str_has_prefix(rwbs, "ZA"))
		return BLOCK_ZONE_APPEND;
	switch (*rwbs) {
	case 'R':
		return BLOCK_READ;
	case 'W':
		return BLOCK_WRITE;
	case 'D':
		return BLOCK_DISCARD;
	default:
		return BLOCK_OTHER;
	}
}

struct block_event block_event_decode(const struct scan_row *row)
{
	const char *rwbs = scan_get_text(row, BLOCK_FIELD_RWBS);
	const uint32_t sector_count = (uint32_t)scan_get_integer(row, BLOCK_FIELD_NR_SECTOR);
	const int64_t byte_count = scan_get_integer(row, BLOCK_FIELD_BYTES);
	const bool has_error = !scan_is_null(row, BLOCK_FIELD_ERROR);
	struct request request = {
		.dev = (uint32_t)scan_get_integer(row, BLOCK_FIELD_DEV),
		.operation = parse_operation(rwbs ? rwbs : "", sector_count),
		.sector = scan_get_integer(row, BLOCK_FIELD_SECTOR),
		.sector_count = sector_count,
		.id = row->id,
		.ts = row->ts,
		.error = scan_get_integer(row, has_error ? BLOCK_FIELD_ERROR : BLOCK_FIELD_ERRORS),
	};

	/* A flush or a passthrough request is issued as "0 + 0", and completes at sector -1. */
	if ((!request.sector && !sector_count) || request.sector == NO_SECTOR ||
	    request.operation == BLOCK_FLUSH) {
		request.sector = NO_SECTOR;
		request.sector_count = 0;
	}
	return (struct block_event){
		.step = (enum request_step)GPOINTER_TO_INT(row->tag),
		.request = request,
		.stack_id = scan_get_integer(row, BLOCK_FIELD_STACK),
		/* Before Linux 4.11, `bytes` was set only for passthrough requests. */
		.byte_count = byte_count ? byte_count : (int64_t)sector_count * SECTOR_SIZE,
		.rwbs = rwbs,
	};
}

const char *block_operation_get_name(enum block_operation operation)
{
	static const char *const names[] = {
		[BLOCK_READ] = "read",	 [BLOCK_WRITE] = "write",     [BLOCK_ZONE_APPEND] = "write",
		[BLOCK_FLUSH] = "flush", [BLOCK_DISCARD] = "discard", [BLOCK_OTHER] = "other",
	};

	return names[operation];
}
