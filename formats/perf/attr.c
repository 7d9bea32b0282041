#include "formats/perf/attr.h"

#include "formats/format_limits.h"
#include "formats/perf/event_names.h"
#include "formats/perf/off_cpu.h"

/* Positions in the attr's bit field. */
enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQ = 10,
	FLAG_ENABLE_ON_EXEC = 12,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_EXCLUDE_CALLCHAIN_USER = 22,
	FLAG_USE_CLOCKID = 25,
	FLAG_WRITE_BACKWARD = 27,
};

/* A big-endian compiler allocates bit fields from the most significant bit. */
static bool has_flag(uint64_t flags, enum attr_flag position, bool big_endian)
{
	return flags >> (big_endian ? 63 - position : position) & 1;
}

static void apply_flags(struct attr *attr, uint64_t flags, bool big_endian)
{
	struct sampling *sampling = &attr->sampling;
	const uint64_t type = sampling->sample_type;
	const bool chain = type & PERF_SAMPLE_CALLCHAIN;

	attr->inherit = has_flag(flags, FLAG_INHERIT, big_endian);
	attr->overwrites = has_flag(flags, FLAG_WRITE_BACKWARD, big_endian);
	attr->sample_id_all = has_flag(flags, FLAG_SAMPLE_ID_ALL, big_endian);
	sampling->frequency_mode = has_flag(flags, FLAG_FREQ, big_endian);
	sampling->exclude_user = has_flag(flags, FLAG_EXCLUDE_USER, big_endian);
	sampling->exclude_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, big_endian);
	sampling->starts_at_exec = has_flag(flags, FLAG_ENABLE_ON_EXEC, big_endian);
	sampling->user_callchain =
		chain && !has_flag(flags, FLAG_EXCLUDE_CALLCHAIN_USER, big_endian);
	sampling->has_branches = type & PERF_SAMPLE_BRANCH_STACK;
	sampling->lbr_call_stack =
		sampling->has_branches && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	if (!(type & PERF_SAMPLE_STACK_USER))
		sampling->user_stack_size = 0;
	sampling->has_stacks = chain || sampling->lbr_call_stack || sampling->user_stack_size;
}

static void link_duplicate_attrs(const struct perf_session *perf, struct attr *attr)
{
	for (size_t i = 0; attr->sampling.type == PERF_TYPE_SOFTWARE && i < perf->attrs->len; i++) {
		struct attr *other = perf->attrs->pdata[i];

		if (other->sampling.type == PERF_TYPE_SOFTWARE &&
		    other->sampling.config == attr->sampling.config &&
		    other->sampling.sample_type == attr->sampling.sample_type) {
			attr->next_duplicate =
				other->next_duplicate ? other->next_duplicate : other;
			other->next_duplicate = attr;
			return;
		}
	}
}

/* Members past the end of a short attr read as 0, as in the kernel. */
struct attr *attr_add(struct perf_session *perf, struct cursor data, GError **error)
{
	if (perf->attrs->len == MAX_EVENT_TYPES) {
		fail(error, "more than the limit of %d event types", MAX_EVENT_TYPES);
		return NULL;
	}

	struct attr *attr = g_new0(struct attr, 1);
	struct sampling *sampling = &attr->sampling;

	sampling->type = cursor_read_u32(&data);
	cursor_skip(&data, 4); /* size */
	sampling->config = cursor_read_u64(&data);
	sampling->period = cursor_read_u64(&data);
	sampling->sample_type = cursor_read_u64(&data);
	attr->read_format = cursor_read_u64(&data);

	const uint64_t flags = cursor_read_u64(&data);

	cursor_skip(&data, 24); /* wakeup_events, bp_type, config1, config2 */
	attr->branch_sample_type = cursor_read_u64(&data);
	sampling->user_regs_mask = cursor_read_u64(&data);
	sampling->user_stack_size = cursor_read_u32(&data);

	const uint32_t clock_id = cursor_read_u32(&data);

	attr->intr_regs_mask = cursor_read_u64(&data);
	cursor_skip(&data, 4); /* aux_watermark */
	sampling->max_stack = cursor_read_u16(&data);
	apply_flags(attr, flags, data.big_endian);
	if (!perf->recording->clock)
		perf->recording->clock = has_flag(flags, FLAG_USE_CLOCKID, data.big_endian)
						 ? perf_get_clock_name(clock_id)
						 : g_strdup("perf");
	if (attr->inherit)
		perf->recording->features |= TRACE_INHERITED;
	if (sampling->type == PERF_TYPE_SOFTWARE &&
	    sampling->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		perf->recording->features |= TRACE_MAJOR_FAULTS_ENABLED;
	link_duplicate_attrs(perf, attr);
	g_ptr_array_add(perf->attrs, attr);
	return attr;
}

void attr_destroy(void *attr)
{
	g_free(((struct attr *)attr)->name);
	g_free(attr);
}

void attr_add_ids(struct perf_session *perf, struct attr *attr, struct cursor ids)
{
	while (cursor_get_remaining(&ids) >= 8)
		idmap_put_pointer(&perf->attr_by_id, cursor_read_u64(&ids), attr);
}

void attr_set_name(struct attr *attr, struct bytes name)
{
	name.size = MIN(name.size, MAX_NAME_SIZE);
	if (name.size && *name.data)
		recording_set_text(&attr->name, name);
	off_cpu_configure_attr(attr);
}

/* perf puts the id at the same offset for all events, so the first attr gives the offset. */
struct attr *attr_find_for_record(const struct perf_session *perf, const struct perf_record *record)
{
	if (perf->attrs->len <= 1)
		return perf->attrs->len ? perf->attrs->pdata[0] : NULL;

	struct attr *first = perf->attrs->pdata[0];
	const bool identifier = first->sampling.sample_type & PERF_SAMPLE_IDENTIFIER;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct cursor body = record->body;

	if (!attr_count_words(first, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) ||
	    (!is_sample && !first->sample_id_all))
		return first;
	if (!is_sample) {
		const size_t after =
			identifier
				? 0
				: attr_count_words(first, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);

		cursor_skip(&body, cursor_get_remaining(&body) - 8 * (after + 1));
	} else if (!identifier) {
		cursor_skip(&body, 8 * attr_count_words(first, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
								       PERF_SAMPLE_TIME |
								       PERF_SAMPLE_ADDR));
	}

	const uint64_t id = cursor_read_u64(&body);
	struct attr *attr = idmap_get_pointer(&perf->attr_by_id, id);

	/* Records that perf synthesized have id 0. */
	return attr || id ? attr : first;
}

uint32_t attr_get_value_mask(const struct attr *attr)
{
	const struct sampling *sampling = &attr->sampling;
	static const uint64_t sources[EVENT_VALUE_COUNT] = {
		[EVENT_PERIOD] = PERF_SAMPLE_PERIOD,
		[EVENT_IP] = PERF_SAMPLE_IP,
		[EVENT_ADDRESS] = PERF_SAMPLE_ADDR,
		[EVENT_WEIGHT] = PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT,
		[EVENT_WEIGHT2] = PERF_SAMPLE_WEIGHT_STRUCT,
		[EVENT_WEIGHT3] = PERF_SAMPLE_WEIGHT_STRUCT,
		[EVENT_DATA_SOURCE] = PERF_SAMPLE_DATA_SRC,
		[EVENT_TRANSACTION] = PERF_SAMPLE_TRANSACTION,
		[EVENT_PHYSICAL_ADDRESS] = PERF_SAMPLE_PHYS_ADDR,
		[EVENT_CGROUP] = PERF_SAMPLE_CGROUP,
		[EVENT_DATA_PAGE_SIZE] = PERF_SAMPLE_DATA_PAGE_SIZE,
		[EVENT_CODE_PAGE_SIZE] = PERF_SAMPLE_CODE_PAGE_SIZE,
	};
	/* A fixed period is known without PERF_SAMPLE_PERIOD; in frequency mode it is not. */
	uint32_t values = sampling->frequency_mode ? 0 : 1U << EVENT_PERIOD;

	for (unsigned int i = 0; i < EVENT_VALUE_COUNT; i++)
		values |= (uint32_t)((sampling->sample_type & sources[i]) != 0) << i;
	return values;
}

/* With PERF_SAMPLE_READ a sample is a counter's reading, not one hit of the tracepoint. */
static bool is_same_tracepoint(const struct sampling *a, const struct sampling *b)
{
	return a->type == PERF_TYPE_TRACEPOINT && b->type == a->type && b->config == a->config &&
	       !((a->sample_type | b->sample_type) & PERF_SAMPLE_READ);
}

static unsigned int rank_sampling(const struct sampling *sampling)
{
	return 2 * !sampling_skips_hits(sampling) + sampling->has_stacks;
}

/*
 * Assigns the event type of `attr` to every attr of its tracepoint. The most complete one describes
 * it.
 */
static void share_event_type(struct perf_session *perf, const struct attr *attr)
{
	g_autoptr(GPtrArray) repeats = g_ptr_array_new();
	struct event_type *event_type = attr->event_type;

	for (size_t i = 0; i < perf->attrs->len; i++) {
		struct attr *other = perf->attrs->pdata[i];

		if (other != attr && other->event_type)
			continue;
		if (!is_same_tracepoint(&attr->sampling, &other->sampling))
			continue;
		g_ptr_array_add(repeats, other);
		event_type->values |= attr_get_value_mask(other);
		if (rank_sampling(&other->sampling) > rank_sampling(event_type->sampling))
			event_type->sampling = &other->sampling;
	}
	event_type->repeated = repeats->len > 1;
	for (size_t i = 0; event_type->repeated && i < repeats->len; i++) {
		struct attr *repeat = repeats->pdata[i];

		repeat->event_type = event_type;
		repeat->delivered = true;
		repeat->sampling.repeat_index = (uint8_t)i;
		repeat->sampling.absent_values = event_type->values & ~attr_get_value_mask(repeat);
	}
}

static void report_repeated_counter(struct perf_session *perf, const struct attr *attr,
				    const char *name)
{
	for (size_t i = 0; i < perf->attrs->len; i++) {
		const struct attr *other = perf->attrs->pdata[i];

		if (other->event_type && other->sampling.type == PERF_TYPE_TRACEPOINT &&
		    other->sampling.config == attr->sampling.config) {
			diagnostics_add(
				&perf->recording->diagnostics, DIAGNOSTIC_REPEATED_EVENT, 1,
				"perf was given %s again as a counter of a group read, so its "
				"readings are added to its samples; name it only once",
				name);
			return;
		}
	}
}

static struct event_type *add_tracepoint(struct perf_session *perf, const struct attr *attr,
					 GError **error)
{
	struct recording *recording = perf->recording;
	const struct event_format *format =
		format_set_find(&recording->formats, attr->sampling.config, recording->long_size,
				&recording->diagnostics);
	g_autofree char *name = perf_get_event_name(attr);
	g_auto(GStrv) parts = g_strsplit(name, ":", 3);
	const bool has_system = g_strv_length(parts) > 1;
	struct event_type *event_type =
		format ? recording_add_event_type(recording, format->system, format->name, error)
		       : recording_add_event_type(recording, has_system ? parts[0] : "unknown",
						  has_system ? parts[1] : name, error);

	if (event_type)
		event_type->format = format;
	report_repeated_counter(perf, attr, name);
	if (!format && attr->sampling.sample_type & PERF_SAMPLE_RAW)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_MISSING_FORMAT, 1,
			"%s has no format, so its fields are left out; supply it with --formats",
			name);
	return event_type;
}

/* Counters with equal names would be summed, so the second becomes NAME#2. */
static struct event_type *add_counter(struct recording *recording, const struct attr *attr,
				      GError **error)
{
	g_autofree char *name = perf_get_event_name(attr);
	const size_t size = strlen(name);
	unsigned int number = 1;

	for (size_t i = 0; i < recording->event_types->len; i++) {
		const struct event_type *event_type = recording->event_types->pdata[i];

		number += !event_type->system && !strncmp(event_type->name, name, size) &&
			  (!event_type->name[size] || event_type->name[size] == '#');
	}

	g_autofree char *numbered = number > 1 ? g_strdup_printf("%s#%u", name, number) : NULL;

	return recording_add_event_type(recording, NULL, numbered ? numbered : name, error);
}

static const struct event_type *create_event_type(struct perf_session *perf, struct attr *attr,
						  GError **error)
{
	if (attr->event_type)
		return attr->event_type;
	attr->event_type = attr->sampling.type == PERF_TYPE_TRACEPOINT
				   ? add_tracepoint(perf, attr, error)
				   : add_counter(perf->recording, attr, error);
	if (attr->event_type) {
		attr->event_type->sampling = &attr->sampling;
		attr->event_type->values = attr_get_value_mask(attr);
		share_event_type(perf, attr);
	}
	return attr->event_type;
}

/* Sampling events are numbered in command-line order, not in order of their first sample. */
const struct event_type *attr_get_event_type(struct perf_session *perf, struct attr *attr,
					     GError **error)
{
	for (size_t i = 0; !attr->event_type && i < perf->attrs->len; i++) {
		struct attr *other = perf->attrs->pdata[i];

		if (attr->sampling.type == PERF_TYPE_TRACEPOINT)
			break;
		if (other->sampling.type != PERF_TYPE_TRACEPOINT &&
		    !create_event_type(perf, other, error))
			return NULL;
	}
	return create_event_type(perf, attr, error);
}
