/*
 * A BPF program measures each sleep (tools/perf/util/bpf_skel/off_cpu.bpf.c). When the recording
 * ends, perf writes one summary sample for each thread and stack, with a placeholder time and CPU.
 * Newer versions also emit a direct sample at the end of each sleep above --off-cpu-thresh. They
 * store the thread, period, callchain and cgroup of both sample types in the raw data.
 */
#include "formats/perf/off_cpu.h"

#include "formats/perf/callchain_parser.h"

#define FIRST_SUMMARY_TS 0xffffffff00000000 /* OFF_CPU_TIMESTAMP in util/bpf_off_cpu.c */
#define BPF_MAX_STACK 32		    /* MAX_STACKS in util/off_cpu.h */

void off_cpu_configure_attr(struct attr *attr)
{
	struct sampling *sampling = &attr->sampling;

	attr->is_off_cpu = sampling_is_off_cpu(sampling, attr->name);
	if (!attr->is_off_cpu ||
	    !(sampling->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)))
		return;
	sampling->has_stacks = true;
	sampling->user_callchain = true;
	sampling->max_stack = BPF_MAX_STACK;
}

void off_cpu_track_thread(struct perf_session *perf, const struct record *record)
{
	idmap_put(&perf->pid_by_tid, (uint32_t)record->tid, (uint32_t)record->pid + UINT64_C(1));
}

static bool is_thread_of(const struct perf_session *perf, int32_t tid, int32_t pid)
{
	return idmap_get(&perf->pid_by_tid, (uint32_t)tid) == (uint32_t)pid + UINT64_C(1);
}

/* Some perf versions swap pid and tid in direct samples, so COMM and FORK records decide. */
static void correct_thread_ids(const struct perf_session *perf, struct record *record)
{
	const int32_t pid = record->pid, tid = record->tid;

	if (is_thread_of(perf, pid, tid) && !is_thread_of(perf, tid, pid)) {
		record->pid = tid;
		record->tid = pid;
	}
}

static bool decode_raw_data(struct perf_session *perf, struct record *record, struct sample *sample)
{
	const struct bytes raw = record->event.raw;
	struct cursor data = cursor_from_buffer(raw.data, raw.size, perf->recording->big_endian);
	const uint64_t thread_ids = cursor_read_u64(&data);

	record->pid = (int32_t)(uint32_t)thread_ids;
	record->tid = (int32_t)(thread_ids >> 32);
	record->event.raw = (struct bytes){ 0 };
	/* The header of a direct sample has the mode of the BPF program. */
	sample->context = CONTEXT_USER;
	sample->values[EVENT_PERIOD] = cursor_read_u64(&data);
	sample->callchain = (struct callchain){ 0 };
	sample_read_callchain(perf, &data, sample);
	sample->values[EVENT_IP] =
		sample->callchain.count ? sample->callchain.segments[0].addresses[0] : 0;
	sample->values[EVENT_CGROUP] = cursor_read_u64(&data);
	return !data.overrun;
}

bool off_cpu_decode_sample(struct perf_session *perf, struct record *record, struct sample *sample)
{
	if (record->ts >= FIRST_SUMMARY_TS) {
		sample->untimed = true;
		record->ts = 0;
		record->cpu = UNKNOWN_ID;
	}
	if (sample->sampling->sample_type & PERF_SAMPLE_RAW &&
	    !decode_raw_data(perf, record, sample))
		return false;
	correct_thread_ids(perf, record);
	return true;
}
