#include "formats/perf/record_decoder.h"

#include "formats/format_limits.h"
#include "formats/perf/attr.h"
#include "formats/perf/callchain_parser.h"
#include "formats/perf/framing.h"
#include "formats/perf/off_cpu.h"
#include "formats/perf/sample_parser.h"
#include "model/arch.h"

#define MISC_LOST_SAMPLES_BPF (1 << 15)
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* With sample_id_all, a record ends in some of the fields of a sample. */
static void read_trailer(const struct attr *attr, const struct cursor *body, struct record *record)
{
	const uint64_t type = attr && attr->sample_id_all ? attr->sampling.sample_type : 0;
	const size_t size = type ? 8 * attr_count_words(attr, TRAILER_FIELDS) : 0;

	if (size > cursor_get_remaining(body))
		return;

	struct cursor trailer = cursor_from_buffer(body->end - size, size, body->big_endian);

	if (type & PERF_SAMPLE_TID) {
		record->pid = (int32_t)cursor_read_u32(&trailer);
		record->tid = (int32_t)cursor_read_u32(&trailer);
	}
	if (type & PERF_SAMPLE_TIME)
		record->ts = cursor_read_u64(&trailer);
	if (type & PERF_SAMPLE_CPU) {
		cursor_skip(&trailer,
			    8 * attr_count_words(attr, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));

		const uint32_t cpu = cursor_read_u32(&trailer);

		record->cpu = cpu < MAX_CPUS ? (int32_t)cpu : UNKNOWN_ID;
	}
}

void decode_record_time(void *perf, struct bytes bytes, uint64_t *ts)
{
	struct perf_record raw =
		perf_record_from_bytes(bytes, ((struct perf_session *)perf)->recording->big_endian);
	const struct attr *attr = attr_find_for_record(perf, &raw);

	if (!attr || !(attr->sampling.sample_type & PERF_SAMPLE_TIME))
		return;
	if (raw.type == PERF_RECORD_SAMPLE) {
		cursor_skip(&raw.body,
			    8 * attr_count_words(attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							       PERF_SAMPLE_TID));
		*ts = cursor_read_u64(&raw.body);
	} else if (raw.type <= TYPE_CALLCHAIN_DEFERRED) {
		struct record record = { .ts = *ts };

		read_trailer(attr, &raw.body, &record);
		*ts = record.ts == UINT64_MAX ? 0 : record.ts;
	}
}

static void read_thread(struct cursor *body, struct record *record)
{
	record->pid = (int32_t)cursor_read_u32(body);
	record->tid = (int32_t)cursor_read_u32(body);
}

/* Every vDSO is mapped as [vdso], but a 64-bit perf lists that of 32-bit programs as [vdso32]. */
static const struct build_id *find_listed_build_id(const struct perf_session *perf,
						   const struct map_record *map)
{
	const bool is_compat = map->start <= UINT32_MAX && !strcmp(map->path, "[vdso]") &&
			       arch_from_machine(perf->recording->machine) == ARCH_X86_64;

	return g_hash_table_lookup(perf->build_ids, is_compat ? "[vdso32]" : map->path);
}

static void read_map(struct perf_session *perf, struct perf_record *raw, struct record *record)
{
	struct cursor *body = &raw->body;
	struct map_record *map = &record->map;

	record->type = RECORD_MAP;
	read_thread(body, record);
	map->context = perf_get_context(raw->misc);
	map->start = cursor_read_u64(body);
	map->size = cursor_read_u64(body);
	map->offset = cursor_read_u64(body);
	map->executable = !(raw->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (raw->type == PERF_RECORD_MMAP2) {
		const struct bytes identity = cursor_read_bytes(body, 4 + BUILD_ID_MAX);

		if (identity.data && raw->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			map->build_id.size = MIN(*identity.data, BUILD_ID_MAX);
			memcpy(map->build_id.bytes, identity.data + 4, map->build_id.size);
		} else if (identity.data) {
			map->inode = load_uint(identity.data + 8, 8, body->big_endian);
			map->inode_generation = load_uint(identity.data + 16, 8, body->big_endian);
		}
		map->protection = cursor_read_u32(body) % PROTECTION_KNOWN | PROTECTION_KNOWN;
		cursor_skip(body, 4); /* flags */
	}
	map->path = cursor_read_string(body);
	if (raw->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		diagnostics_add(
			&perf->recording->diagnostics, DIAGNOSTIC_TRUNCATED_MAPS, 1,
			"perf timed out reading /proc/%d/maps, so some addresses of that process have no binary; record with a larger --proc-map-timeout",
			record->pid);

	const struct build_id *listed = find_listed_build_id(perf, map);

	if (!map->build_id.size && listed)
		map->build_id = *listed;
	if (map->build_id.size && map->context == CONTEXT_KERNEL &&
	    g_str_has_prefix(map->path, "[kernel.kallsyms]"))
		perf->recording->kernel_build_id = map->build_id;
}

static void read_task(struct perf_record *raw, struct record *record)
{
	record->type = raw->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
	record->pid = (int32_t)cursor_read_u32(&raw->body);
	record->fork.parent_pid = (int32_t)cursor_read_u32(&raw->body);
	record->tid = (int32_t)cursor_read_u32(&raw->body);
	record->fork.parent_tid = (int32_t)cursor_read_u32(&raw->body);
	/* Before perf 4.20 flagged synthesized forks, they are identified by a zero timestamp. */
	record->fork.synthesized =
		raw->misc & PERF_RECORD_MISC_FORK_EXEC || !cursor_read_u64(&raw->body);
}

static void read_switch(struct perf_record *raw, struct record *record)
{
	const bool wide = raw->type == PERF_RECORD_SWITCH_CPU_WIDE;

	record->type = RECORD_SWITCH;
	record->switched.out = raw->misc & PERF_RECORD_MISC_SWITCH_OUT;
	record->switched.preempted = raw->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	record->switched.other_pid = wide ? (int32_t)cursor_read_u32(&raw->body) : UNKNOWN_ID;
	record->switched.other_tid = wide ? (int32_t)cursor_read_u32(&raw->body) : UNKNOWN_ID;
}

static void read_ksymbol(struct cursor *body, struct record *record)
{
	record->type = RECORD_KSYMBOL;
	record->ksymbol.address = cursor_read_u64(body);
	record->ksymbol.size = cursor_read_u32(body);
	record->ksymbol.is_bpf = cursor_read_u16(body) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	record->ksymbol.removed = cursor_read_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	record->ksymbol.name = cursor_read_string(body);
}

static void read_cgroup(struct perf_session *perf, struct cursor *body)
{
	struct recording *recording = perf->recording;
	const uint64_t id = cursor_read_u64(body);
	const char *path = cursor_read_string(body);

	if (body->overrun)
		framing_report_bad_record(perf, "a CGROUP record is shorter than its fields");
	else
		idmap_put_pointer(&recording->cgroup_paths, id,
				  recording_own_memory(recording, g_strdup(path)));
}

static void read_deferred_chain(struct perf_session *perf, struct cursor *body,
				struct record *record)
{
	struct sample sample = { .context = CONTEXT_USER };

	record->type = RECORD_DEFERRED_CHAIN;
	record->deferred.cookie = cursor_read_u64(body);
	sample_read_callchain(perf, body, &sample);
	record->deferred.user = sample.callchain.segments[0];
}

/*
 * At exit, perf writes each event's count of lost samples in a record without a timestamp. These
 * counts duplicate those of the LOST records.
 */
static void count_lost_samples(struct perf_session *perf, struct perf_record *raw, uint64_t ts)
{
	const uint64_t count = cursor_read_u64(&raw->body);

	if (raw->misc & MISC_LOST_SAMPLES_BPF)
		return; /* dropped by the user's own --filter */
	if (!ts)
		perf->lost_by_counters += count;
	else if (count)
		diagnostics_add(&perf->recording->diagnostics, DIAGNOSTIC_LOST_EVENTS, count,
				"the hardware dropped samples");
}

/* Counts a record that has no struct record equivalent, if its omission could mislead. */
static void count_unsupported_record(struct perf_session *perf, struct perf_record *raw,
				     uint64_t ts)
{
	struct diagnostics *diagnostics = &perf->recording->diagnostics;

	if (raw->type == PERF_RECORD_LOST_SAMPLES)
		count_lost_samples(perf, raw, ts);
	else if (raw->type == PERF_RECORD_THROTTLE)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_THROTTLED, 1,
			"the kernel paused sampling because it took too long; lower the frequency");
	else if (raw->type == PERF_RECORD_READ)
		perf->dropped[DROPPED_READ_RECORD]++;
	else if (raw->type == PERF_RECORD_NAMESPACES)
		perf->dropped[DROPPED_NAMESPACES_RECORD]++;
	else if (raw->type == PERF_RECORD_TEXT_POKE)
		perf->dropped[DROPPED_TEXT_POKE_RECORD]++;
	else if (!raw->type || raw->type > TYPE_CALLCHAIN_DEFERRED)
		diagnostics_add(diagnostics, DIAGNOSTIC_UNKNOWN_RECORDS, 1,
				"records of type %u were skipped", raw->type);
}

/* Returns false if `raw` has no struct record equivalent. */
static bool read_body(struct perf_session *perf, struct perf_record *raw, struct record *record)
{
	switch (raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(perf, raw, record);
		return true;
	case PERF_RECORD_COMM:
		record->type = RECORD_COMM;
		read_thread(&raw->body, record);
		record->comm.name = cursor_read_string(&raw->body);
		record->comm.exec = raw->misc & PERF_RECORD_MISC_COMM_EXEC;
		off_cpu_track_thread(perf, record);
		return true;
	case PERF_RECORD_FORK:
		read_task(raw, record);
		off_cpu_track_thread(perf, record);
		return true;
	case PERF_RECORD_EXIT:
		read_task(raw, record);
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		read_switch(raw, record);
		return true;
	case PERF_RECORD_KSYMBOL:
		read_ksymbol(&raw->body, record);
		return true;
	case PERF_RECORD_CGROUP:
		read_cgroup(perf, &raw->body);
		return false;
	case PERF_RECORD_LOST:
		record->type = RECORD_LOSS;
		cursor_skip(&raw->body, 8); /* the event's id */
		record->lost = cursor_read_u64(&raw->body);
		perf->lost_in_rings += record->lost;
		return record->lost;
	case TYPE_CALLCHAIN_DEFERRED:
		read_deferred_chain(perf, &raw->body, record);
		return true;
	default:
		count_unsupported_record(perf, raw, record->ts);
		return false;
	}
}

bool decode_record(void *state, const struct sorted_record *sorted, GError **error)
{
	struct perf_session *perf = state;
	struct diagnostics *diagnostics = &perf->recording->diagnostics;
	struct perf_record raw = perf_record_from_bytes(sorted->bytes, perf->recording->big_endian);
	struct attr *attr = attr_find_for_record(perf, &raw);

	perf->offset = sorted->offset;
	if (raw.type == PERF_RECORD_SAMPLE) {
		if (attr)
			return sample_deliver(perf, attr, raw, error);
		diagnostics_add(
			diagnostics, DIAGNOSTIC_UNKNOWN_EVENTS, 1,
			"samples of an event that the recording does not describe were left out");
		return true;
	}

	struct record record = { .cpu = UNKNOWN_ID, .pid = UNKNOWN_ID, .tid = UNKNOWN_ID };

	read_trailer(attr, &raw.body, &record);
	record.ts = sorted->ts;
	if (!read_body(perf, &raw, &record))
		return true;
	if (!raw.body.overrun)
		return perf->sink->deliver(perf->sink, &record, error);
	framing_report_bad_record(perf, "a record is shorter than its fields, and was left out");
	return true;
}

static bool has_overwrite_attr(const struct perf_session *perf)
{
	for (size_t i = 0; i < perf->attrs->len; i++) {
		if (((const struct attr *)perf->attrs->pdata[i])->overwrites)
			return true;
	}
	return false;
}

void decode_finish(struct perf_session *perf)
{
	dropped_report_counts(perf->dropped, &perf->recording->diagnostics);
	if (has_overwrite_attr(perf))
		diagnostics_add(
			&perf->recording->diagnostics, DIAGNOSTIC_OVERWRITTEN, 1,
			"with --overwrite a full buffer drops its oldest records uncounted, names and maps among them; record with a larger -m, or add --tail-synthesize");
	if (perf->lost_by_counters > perf->lost_in_rings)
		diagnostics_add(
			&perf->recording->diagnostics, DIAGNOSTIC_LOST_EVENTS,
			perf->lost_by_counters - perf->lost_in_rings,
			"the kernel counted these as lost, but not when or why; if a buffer was full, record with a larger -m");
}
