#include "formats/perf/event_names.h"

#include <inttypes.h>

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static const char *get_modifier_suffix(const struct attr *attr)
{
	if (attr->sampling.exclude_kernel)
		return attr->sampling.exclude_user ? ":h" : ":u";
	return attr->sampling.exclude_user ? ":k" : "";
}

char *perf_get_event_name(const struct attr *attr)
{
	const uint32_t type = attr->sampling.type;
	const uint64_t config = attr->sampling.config;

	if (attr->name)
		return g_strdup(attr->name);
	/* On hybrid machines the upper half of a hardware config names the PMU. */
	if (type == PERF_TYPE_HARDWARE && (uint32_t)config < G_N_ELEMENTS(hardware_names))
		return g_strconcat(hardware_names[(uint32_t)config], get_modifier_suffix(attr),
				   NULL);
	if (type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software_names))
		return g_strconcat(software_names[config], get_modifier_suffix(attr), NULL);
	if (type == PERF_TYPE_TRACEPOINT)
		return g_strdup_printf("tracepoint_%" PRIu64, config);
	if (type == PERF_TYPE_RAW)
		return g_strdup_printf("r%" PRIx64 "%s", config, get_modifier_suffix(attr));
	return g_strdup_printf("type%" PRIu32 "/config=0x%" PRIx64 "/", type, config);
}

char *perf_get_clock_name(uint32_t clock_id)
{
	static const char *const names[] = {
		[0] = "realtime", [1] = "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai",
	};

	if (clock_id < G_N_ELEMENTS(names) && names[clock_id])
		return g_strdup(names[clock_id]);
	return g_strdup_printf("clockid-%" PRIu32, clock_id);
}
