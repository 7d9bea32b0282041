#include "import/event_rows.h"

#include "base/text.h"

#include <linux/perf_event.h>
#include <xxhash.h>

static const struct {
	const char *name;
	enum column_type type;
} value_columns[EVENT_VALUE_COUNT] = {
	[EVENT_PERIOD] = { "period" },
	[EVENT_IP] = { "ip", COLUMN_ADDRESS },
	[EVENT_ADDRESS] = { "address", COLUMN_ADDRESS },
	[EVENT_WEIGHT] = { "weight" },
	[EVENT_WEIGHT2] = { "weight2" },
	[EVENT_WEIGHT3] = { "weight3" },
	[EVENT_DATA_SOURCE] = { "data_source", COLUMN_ADDRESS },
	[EVENT_TRANSACTION] = { "transaction_flags" },
	[EVENT_PHYSICAL_ADDRESS] = { "physical_address", COLUMN_ADDRESS },
	[EVENT_CGROUP] = { "cgroup" },
	[EVENT_DATA_PAGE_SIZE] = { "data_page_size" },
	[EVENT_CODE_PAGE_SIZE] = { "code_page_size" },
};

static enum fault_source get_fault_source(const struct event_type *event_type)
{
	if (!g_strcmp0(event_type->system, "exceptions") &&
	    !strcmp(event_type->name, "page_fault_user"))
		return FAULT_USER;
	if (!g_strcmp0(event_type->system, "exceptions") &&
	    !strcmp(event_type->name, "page_fault_kernel"))
		return FAULT_KERNEL;
	if (!event_type->sampling || event_type->sampling->type != PERF_TYPE_SOFTWARE)
		return FAULT_NONE;
	switch (event_type->sampling->config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return FAULT_ANY;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return FAULT_MINOR;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return FAULT_MAJOR;
	default:
		return FAULT_NONE;
	}
}

static void add_sample_columns(struct event_rows *rows, const struct event_type *event_type,
			       struct layout *layout)
{
	const uint32_t memory_values = 1U << EVENT_ADDRESS | 1U << EVENT_DATA_SOURCE;

	layout->sampled = true;
	for (unsigned int i = 0; i < EVENT_VALUE_COUNT; i++) {
		if (!(event_type->values & 1U << i))
			continue;
		rows->values[rows->value_count].value = i;
		rows->values[rows->value_count++].column =
			layout_add(layout, value_columns[i].name, value_columns[i].type);
	}
	if (event_type->values & 1U << EVENT_IP)
		rows->frame_column = layout_add(layout, "frame", COLUMN_INTEGER);
	if (event_type->values & 1U << EVENT_CGROUP)
		rows->cgroup_path_column = layout_add(layout, "cgroup_path", COLUMN_INTEGER);
	if (event_type->sampling->has_branches)
		rows->branches_column = layout_add(layout, "branches", COLUMN_TEXT);
	if (rows->fault < FAULT_USER && event_type->values & 1U << EVENT_ADDRESS &&
	    (rows->fault || (event_type->values & memory_values) == memory_values))
		rows->region_column = layout_add(layout, "region", COLUMN_INTEGER);
}

void event_rows_init(struct event_rows *rows, struct importer *importer,
		     struct event_type_stats *stats)
{
	const struct event_type *event_type = stats->type;
	struct layout *layout = layout_create(ROLE_EVENT, event_type->system, event_type->name);

	*rows = (struct event_rows){ .count = stats, .fault = get_fault_source(event_type) };
	layout->fault = rows->fault;
	layout_add(layout, "stack", COLUMN_INTEGER);
	if (event_type->sampling)
		add_sample_columns(rows, event_type, layout);
	if (rows->fault >= FAULT_USER) {
		rows->fault_ip = event_format_find_field(event_type->format, "ip", FIELD_INTEGER);
		rows->fault_address =
			event_format_find_field(event_type->format, "address", FIELD_INTEGER);
		rows->site_column = layout_add(layout, "site", COLUMN_INTEGER);
		rows->region_column = layout_add(layout, "region", COLUMN_INTEGER);
	}
	rows->first_field_column = layout->columns->len;
	if (event_type->format)
		field_plan_init(&rows->fields, event_type->format, layout);
	stats->table = trace_writer_get_table(importer->writer, layout);
	layout_destroy(layout);
}

void event_rows_deinit(struct event_rows *rows)
{
	field_plan_deinit(&rows->fields);
}

/* A branch may cross into the kernel, so each end's context is derived from its address. */
static int64_t get_branch_frame_id(struct importer *importer, int32_t pid, uint64_t ip)
{
	const bool kernel = (int64_t)ip < 0 || ksyms_find_code(importer->ksyms, ip).name;

	return importer_get_frame_id(importer, pid, kernel ? CONTEXT_KERNEL : CONTEXT_USER, ip);
}

/* Writes JSON with [from, to, from frame, to frame, mispredicted, cycles] for each branch. */
static void set_branches(struct importer *importer, const struct sample *sample, int32_t pid,
			 struct row row, unsigned int column)
{
	g_autoptr(GString) json = g_string_sized_new(80 * (size_t)sample->branch_count);

	g_string_append_c(json, '[');
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		const int64_t numbers[] = { (int64_t)branch->from, (int64_t)branch->to,
					    get_branch_frame_id(importer, pid, branch->from),
					    get_branch_frame_id(importer, pid, branch->to) };

		g_string_append(json, i ? ",[" : "[");
		for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++) {
			text_append_decimal(json, numbers[j]);
			g_string_append_c(json, ',');
		}
		g_string_append(json, branch->mispredicted ? "1,"
				      : branch->predicted  ? "0,"
							   : "null,");
		if (branch->cycles)
			text_append_decimal(json, branch->cycles);
		g_string_append(json, branch->cycles ? "]" : "null]");
	}
	g_string_append_c(json, ']');
	row_set_bytes(importer->bulk, row, column, json->str, json->len);
}

static void set_region(struct event_rows *rows, struct importer *importer, int32_t pid,
		       uint64_t address, struct row row)
{
	const char *region = resolver_find_region(importer->resolver, pid, address);

	if (region != rows->last_region) {
		rows->last_region = region;
		rows->last_region_id = trace_writer_intern_name(importer->writer, region);
	}
	row_set_unless(row, rows->region_column, rows->last_region_id, 0);
}

static void set_cgroup_path(const struct event_rows *rows, struct importer *importer,
			    uint64_t cgroup, struct row row)
{
	const char *path = idmap_get_pointer(&importer->recording->cgroup_paths, cgroup);

	row_set_unless(row, rows->cgroup_path_column,
		       trace_writer_intern_name(importer->writer, path), 0);
}

static void add_sample(struct event_rows *rows, struct importer *importer,
		       const struct sample *sample, int32_t pid, struct row row)
{
	for (size_t i = 0; i < rows->value_count; i++)
		row_set(row, rows->values[i].column,
			(int64_t)sample->values[rows->values[i].value]);
	/* A group read always has a period, which is the first of the values. */
	if (sample->period_unknown)
		row_set_unless(row, rows->values[0].column, 0, 0);
	for (size_t i = 0; sample->sampling->absent_values && i < rows->value_count; i++) {
		if (sample->sampling->absent_values & 1U << rows->values[i].value)
			row.types[rows->values[i].column] = CELL_NULL;
	}
	if (rows->frame_column)
		row_set_unless(row, rows->frame_column,
			       importer_get_frame_id(importer, pid, sample->context,
						     sample->values[EVENT_IP]),
			       0);
	if (rows->cgroup_path_column)
		set_cgroup_path(rows, importer, sample->values[EVENT_CGROUP], row);
	if (rows->branches_column)
		set_branches(importer, sample, pid, row, rows->branches_column);
	if (rows->region_column && !rows->site_column)
		set_region(rows, importer, pid, sample->values[EVENT_ADDRESS], row);
}

static void add_fault(struct event_rows *rows, struct importer *importer, struct bytes raw,
		      int32_t pid, struct row row)
{
	const bool big_endian = importer->recording->big_endian;
	const enum context context = rows->fault == FAULT_USER ? CONTEXT_USER : CONTEXT_KERNEL;

	if (!rows->fault_ip || raw.size < rows->fields.format->fixed_size)
		return;
	row_set_unless(row, rows->site_column,
		       importer_get_frame_id(importer, pid, context,
					     field_get_integer(rows->fault_ip, raw, big_endian, 0)),
		       0);
	set_region(rows, importer, pid, field_get_integer(rows->fault_address, raw, big_endian, 0),
		   row);
}

struct row event_rows_add(struct event_rows *rows, struct field_decoder *decoder,
			  const struct event_context *event_context)
{
	struct importer *importer = decoder->importer;
	const struct event_record *event = &event_context->record->event;
	const struct row row = importer_add_row(importer, rows->count, event_context);

	if (event->sample)
		add_sample(rows, importer, event->sample,
			   thread_get_process_key(event_context->thread), row);
	if (rows->site_column)
		add_fault(rows, importer, event->raw, thread_get_process_key(event_context->thread),
			  row);
	if (event->raw.size)
		fields_decode(decoder, &rows->fields, event->raw, row);
	return row;
}

uint64_t event_rows_hash_fields(const struct event_rows *rows, struct bulk *bulk, struct row row)
{
	uint64_t hash = 0;

	for (size_t i = rows->first_field_column; i < rows->count->table->bulk->columns; i++) {
		const int64_t value = row.types[i] == CELL_NULL ? 0 : row.values[i];

		if (row.types[i] == CELL_TEXT || row.types[i] == CELL_BLOB)
			hash = XXH3_64bits_withSeed(bulk_get_text_buffer(bulk)->str + (value >> 32),
						    (size_t)(value & INT32_MAX), hash);
		else
			hash = XXH3_64bits_withSeed(&value, sizeof(value), hash);
	}
	return hash;
}
