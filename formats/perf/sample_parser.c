/* The fields of a sample come in the order of perf_output_sample() in kernel/events/core.c. */
#include "formats/perf/sample_parser.h"

#include "formats/format_limits.h"
#include "formats/perf/attr.h"
#include "formats/perf/callchain_parser.h"
#include "formats/perf/framing.h"
#include "formats/perf/off_cpu.h"

#include <xxhash.h>

#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)
#define REGS_ABI_SIMD (1U << 2)

/* The values of PERF_SAMPLE_READ. */
struct counters {
	uint64_t count;
	struct cursor values;
};

static uint64_t read_optional_u64(struct cursor *body, uint64_t present)
{
	return present ? cursor_read_u64(body) : 0;
}

static size_t count_format_words(uint64_t read_format, uint64_t mask)
{
	return __builtin_popcountll(read_format & mask);
}

static struct counters read_counters(struct cursor *body, uint64_t format)
{
	const size_t times = count_format_words(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
								PERF_FORMAT_TOTAL_TIME_RUNNING);
	const size_t words_per_counter =
		1 + count_format_words(format, PERF_FORMAT_ID | FORMAT_LOST);

	if (!(format & PERF_FORMAT_GROUP))
		return (struct counters){ 1, cursor_split(body, 8 * (words_per_counter + times)) };

	const uint64_t count = cursor_read_u64(body);

	cursor_skip(body, 8 * times);
	return (struct counters){ count, cursor_split(body, 8 * words_per_counter *
								    MIN(count, MAX_RECORD_SIZE)) };
}

static void read_branches(struct perf_session *perf, const struct attr *attr, struct cursor *body,
			  struct sample *sample)
{
	const uint64_t count = cursor_read_u64(body);

	read_optional_u64(body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);

	const struct bytes words = cursor_read_array(body, count, 24);
	struct cursor entries = cursor_from_buffer(words.data, words.size, body->big_endian);

	sample->branches = perf->branches;
	while (cursor_get_remaining(&entries)) {
		struct branch *branch = &perf->branches[sample->branch_count++];

		branch->from = cursor_read_u64(&entries);
		branch->to = cursor_read_u64(&entries);

		/* Bit fields: mispred, predicted, in_tx, abort, then 16 bits of cycles. */
		const uint64_t flags = cursor_read_u64(&entries);

		branch->mispredicted = flags >> (body->big_endian ? 63 : 0) & 1;
		branch->predicted = flags >> (body->big_endian ? 62 : 1) & 1;
		branch->cycles = (uint16_t)(flags >> (body->big_endian ? 44 : 4));
	}
	if (attr->branch_sample_type & BRANCH_COUNTERS) {
		cursor_read_array(body, count, 8);
		perf->dropped[DROPPED_BRANCH_COUNTERS] += count > 0;
	}
}

/* With REGS_ABI_SIMD in `abi`, vector and predicate registers follow the general ones. */
static void skip_simd_registers(struct perf_session *perf, struct cursor *body, uint64_t abi)
{
	if (!(abi & REGS_ABI_SIMD))
		return;

	const uint64_t vector_count = cursor_read_u64(body);
	const uint64_t vector_words = cursor_read_u64(body);
	const uint64_t predicate_count = cursor_read_u64(body);
	const uint64_t predicate_words = cursor_read_u64(body);
	/* Each factor is clamped to a value that overruns the record, so the sum cannot wrap. */
	const uint64_t word_count =
		MIN(vector_count, MAX_RECORD_SIZE) * MIN(vector_words, MAX_RECORD_SIZE) +
		MIN(predicate_count, MAX_RECORD_SIZE) * MIN(predicate_words, MAX_RECORD_SIZE);

	cursor_read_array(body, word_count, 8);
	perf->dropped[DROPPED_SIMD_REGISTERS] += word_count > 0;
}

/* DWARF unwinding uses the registers. So does `perf record -g` on arm64, which adds only LR. */
static bool uses_user_registers(const struct sampling *sampling)
{
	return sampling->user_stack_size ||
	       (sampling->user_callchain && __builtin_popcountll(sampling->user_regs_mask) == 1);
}

static void read_snapshot(struct perf_session *perf, const struct sampling *sampling,
			  struct cursor *body, struct user_snapshot *user)
{
	const uint64_t abi = read_optional_u64(body, sampling->sample_type & PERF_SAMPLE_REGS_USER);

	if (abi) {
		user->word_size = abi & PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
		user->regs = perf->regs;
		for (int i = 0; i < __builtin_popcountll(sampling->user_regs_mask); i++)
			perf->regs[i] = cursor_read_u64(body);
		skip_simd_registers(perf, body, abi);
		perf->dropped[DROPPED_USER_REGISTERS] += !uses_user_registers(sampling);
	}

	const uint64_t stack_capacity =
		read_optional_u64(body, sampling->sample_type & PERF_SAMPLE_STACK_USER);

	if (stack_capacity) {
		user->stack = cursor_read_bytes(body, stack_capacity);
		user->stack_capacity = user->stack.size;

		const uint64_t copied = cursor_read_u64(body);

		user->stack.size = MIN(user->stack.size, copied);
	}
}

static void skip_interrupt_registers(struct perf_session *perf, const struct attr *attr,
				     struct cursor *body)
{
	const uint64_t abi = cursor_read_u64(body);

	if (!abi)
		return;
	cursor_read_array(body, __builtin_popcountll(attr->intr_regs_mask), 8);
	skip_simd_registers(perf, body, abi);
	perf->dropped[DROPPED_INTERRUPT_REGISTERS]++;
}

static void read_trailing_fields(struct perf_session *perf, const struct attr *attr,
				 struct cursor *body, uint64_t *values)
{
	const uint64_t type = attr->sampling.sample_type;
	const uint64_t weight =
		read_optional_u64(body, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));

	values[EVENT_WEIGHT] = type & PERF_SAMPLE_WEIGHT_STRUCT ? (uint32_t)weight : weight;
	values[EVENT_WEIGHT2] = (uint16_t)(weight >> 32);
	values[EVENT_WEIGHT3] = weight >> 48;
	values[EVENT_DATA_SOURCE] = read_optional_u64(body, type & PERF_SAMPLE_DATA_SRC);
	values[EVENT_TRANSACTION] = read_optional_u64(body, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		skip_interrupt_registers(perf, attr, body);
	values[EVENT_PHYSICAL_ADDRESS] = read_optional_u64(body, type & PERF_SAMPLE_PHYS_ADDR);
	values[EVENT_CGROUP] = read_optional_u64(body, type & PERF_SAMPLE_CGROUP);
	values[EVENT_DATA_PAGE_SIZE] = read_optional_u64(body, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	values[EVENT_CODE_PAGE_SIZE] = read_optional_u64(body, type & PERF_SAMPLE_CODE_PAGE_SIZE);

	const uint64_t aux_size = read_optional_u64(body, type & PERF_SAMPLE_AUX);

	cursor_skip(body, aux_size);
	perf->dropped[DROPPED_AUX_SAMPLE] += aux_size > 0;
}

static void read_leading_fields(const struct sampling *sampling, struct cursor *body,
				struct record *record, uint64_t *values)
{
	const uint64_t type = sampling->sample_type;

	read_optional_u64(body, type & PERF_SAMPLE_IDENTIFIER);
	values[EVENT_IP] = read_optional_u64(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		record->pid = (int32_t)cursor_read_u32(body);
		record->tid = (int32_t)cursor_read_u32(body);
	}
	record->ts = read_optional_u64(body, type & PERF_SAMPLE_TIME);
	values[EVENT_ADDRESS] = read_optional_u64(body, type & PERF_SAMPLE_ADDR);
	read_optional_u64(body, type & PERF_SAMPLE_ID);
	read_optional_u64(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		const uint32_t cpu = cursor_read_u32(body);

		record->cpu = cpu < MAX_CPUS ? (int32_t)cpu : UNKNOWN_ID;
		cursor_skip(body, 4);
	}
	values[EVENT_PERIOD] = type & PERF_SAMPLE_PERIOD ? cursor_read_u64(body) : sampling->period;
}

static bool deliver_event(struct perf_session *perf, struct attr *attr, struct record *record,
			  GError **error)
{
	record->event.type = attr_get_event_type(perf, attr, error);
	attr->delivered = true;
	if (!record->event.type)
		return false;
	return perf->sink->deliver(perf->sink, record, error);
}

/* An inherited counter counts separately for each thread. */
static uint64_t get_counter_key(const struct attr *attr, uint64_t id, int32_t tid)
{
	return attr->inherit ? XXH3_64bits_withSeed(&id, sizeof(id), tid) : id;
}

/* Stores `lost_count`, and returns whether it has changed since the counter's last sample. */
static bool update_lost_count(struct perf_session *perf, uint64_t key, uint64_t lost_count)
{
	if (idmap_get(&perf->lost_counts, key) == lost_count)
		return false;
	idmap_put(&perf->lost_counts, key, lost_count);
	return true;
}

/* Stores `value`, and returns the counter's increase since its last sample. */
static uint64_t update_counter(struct perf_session *perf, uint64_t key, uint64_t value)
{
	const uint64_t stored = idmap_get(&perf->counts, key), before = stored ? stored - 1 : 0;

	idmap_put(&perf->counts, key, MAX(value + 1, 1));
	return value >= before ? value - before : value;
}

static bool deliver_counters(struct perf_session *perf, struct attr *leader,
			     struct counters counters, struct record *record, struct sample *sample,
			     GError **error)
{
	const uint64_t format = leader->read_format;
	const struct bytes raw = record->event.raw;
	/* An inherited event's losses count on its parent, which samples do not read. */
	const bool has_own_lost_count = format & FORMAT_LOST && !leader->inherit;
	uint64_t lost_count = perf->lost_in_rings;

	for (uint64_t i = 0; i < counters.count; i++) {
		const uint64_t value = cursor_read_u64(&counters.values);

		if (!(format & PERF_FORMAT_GROUP)) {
			read_optional_u64(&counters.values,
					  format & PERF_FORMAT_TOTAL_TIME_ENABLED);
			read_optional_u64(&counters.values,
					  format & PERF_FORMAT_TOTAL_TIME_RUNNING);
		}

		const uint64_t id = cursor_read_u64(&counters.values);
		struct attr *member = idmap_get_pointer(&perf->attr_by_id, id);
		const uint64_t own_lost_count =
			read_optional_u64(&counters.values, format & FORMAT_LOST);
		const uint64_t key = get_counter_key(leader, id, record->tid);

		if (i == 0 && has_own_lost_count)
			lost_count = own_lost_count;
		if (!member) {
			diagnostics_add(
				&perf->recording->diagnostics, DIAGNOSTIC_UNKNOWN_EVENTS, 1,
				"a sample read a counter that the recording does not describe");
			continue;
		}
		/*
		 * A group member has its leader's sample fields, regardless of its own sample_type.
		 */
		if (!member->delivered && attr_get_event_type(perf, member, error))
			member->event_type->values =
				attr_get_value_mask(leader) | 1U << EVENT_PERIOD;
		sample->values[EVENT_PERIOD] = update_counter(perf, key, value);
		sample->period_unknown = update_lost_count(perf, key, lost_count);
		record->event.raw = member == leader ? raw : (struct bytes){ 0 };
		if (!member->event_type ||
		    (sample->values[EVENT_PERIOD] && !deliver_event(perf, member, record, error)))
			return false;
	}
	return true;
}

/*
 * When several counters sample one software event, a kernel such as 6.12 prepares the sample once,
 * and writes each copy with the first counter's id. A copy is assigned to the next duplicate attr
 * that does not exclude its CPU mode.
 */
static struct attr *select_duplicate_attr(struct perf_session *perf, struct attr *attr,
					  struct perf_record record)
{
	const uint64_t digest = XXH3_64bits_withSeed(
		record.body.position, cursor_get_remaining(&record.body), (uintptr_t)attr);
	const bool kernel = perf_get_context(record.misc) == CONTEXT_KERNEL;
	struct attr *owner = attr;

	if (perf->duplicate_owner && digest == perf->duplicate_digest) {
		owner = perf->duplicate_owner->next_duplicate;
		while (owner != attr && owner != perf->duplicate_owner &&
		       (kernel ? owner->sampling.exclude_kernel : owner->sampling.exclude_user))
			owner = owner->next_duplicate;
	}
	perf->duplicate_digest = digest;
	perf->duplicate_owner = owner;
	return owner;
}

/* With PERF_SAMPLE_RAW, the kernel writes 4 zero bytes for an event that has no raw data. */
static bool has_raw_data(struct bytes raw)
{
	return raw.size > 4 || (raw.size == 4 && load_uint(raw.data, 4, false));
}

bool sample_deliver(struct perf_session *perf, struct attr *attr, struct perf_record record,
		    GError **error)
{
	const uint64_t type = attr->sampling.sample_type;

	if (attr->next_duplicate && type & PERF_SAMPLE_TIME)
		attr = select_duplicate_attr(perf, attr, record);

	struct cursor *body = &record.body;
	struct sample sample = {
		.context = perf_get_context(record.misc),
		.sampling = &attr->sampling,
		.untimed = !(type & PERF_SAMPLE_TIME),
	};
	struct record event = { RECORD_EVENT, .cpu = UNKNOWN_ID, .pid = UNKNOWN_ID,
				.tid = UNKNOWN_ID, .event.sample = &sample };
	struct counters counters = { 0 };

	read_leading_fields(&attr->sampling, body, &event, sample.values);
	if (type & PERF_SAMPLE_READ)
		counters = read_counters(body, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample_read_callchain(perf, body, &sample);
	if (type & PERF_SAMPLE_RAW)
		event.event.raw = cursor_read_bytes(body, cursor_read_u32(body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		read_branches(perf, attr, body, &sample);
	read_snapshot(perf, &attr->sampling, body, &sample.user);
	read_trailing_fields(perf, attr, body, sample.values);
	if (attr->is_off_cpu && !off_cpu_decode_sample(perf, &event, &sample))
		body->overrun = true;
	if (body->overrun) {
		framing_report_bad_record(perf,
					  "a sample is shorter than its fields, and was left out");
		return true;
	}
	if (cursor_get_remaining(body) >= RECORD_HEADER_SIZE && framing_can_resync(perf, *body))
		framing_report_bad_record(perf,
					  "a sample's size covers later records, which are lost");
	perf->has_samples = true;
	if (attr->sampling.type != PERF_TYPE_TRACEPOINT)
		perf->dropped[DROPPED_RAW_DATA] += has_raw_data(event.event.raw);
	if (counters.count && attr->read_format & PERF_FORMAT_ID)
		return deliver_counters(perf, attr, counters, &event, &sample, error);
	perf->dropped[DROPPED_COUNTER_VALUES] += counters.count > 0;
	return deliver_event(perf, attr, &event, error);
}
