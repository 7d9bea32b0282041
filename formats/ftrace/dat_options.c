#include "formats/ftrace/dat_options.h"

#include "formats/format_limits.h"

char *parse_selected_clock(struct bytes list)
{
	g_autofree char *text = g_strndup((const char *)list.data, list.size);
	const char *open = text ? strchr(text, '[') : NULL;

	return open ? g_utf8_make_valid(open + 1, (gssize)strcspn(open + 1, "]")) : NULL;
}

static void set_text(char **member, const char *text)
{
	recording_set_text(member, bytes_from_string(text));
}

/* --date alone makes timestamps Unix times, so --ts-offset moves them away from the wall clock. */
static void apply_time_offset(struct dat_file *container, uint64_t offset)
{
	struct recording *recording = container->recording;

	container->clock.offset += offset;
	recording->wall_clock_offset = (int64_t)((uint64_t)recording->wall_clock_offset - offset);
}

/* `text` is "Linux HOST RELEASE MACHINE". */ static void apply_uname(struct recording *recording,
								      const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 5);

	if (g_strv_length(words) != 4)
		return;
	set_text(&recording->hostname, words[1]);
	set_text(&recording->kernel, words[2]);
	set_text(&recording->machine, words[3]);
}

static uint64_t parse_statistic(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? g_ascii_strtoull(line + strlen(label), NULL, 10) : 0;
}

/* Pages flag overwritten events. Dropped events appear only in these statistics. */
static void report_dropped_events(struct recording *recording, const char *text)
{
	const uint64_t dropped = parse_statistic(text, "\ndropped events:") +
				 parse_statistic(text, "\ncommit overrun:");

	if (dropped)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_LOST_EVENTS, dropped,
			"the kernel dropped events while a buffer was full; record with a larger -b");
}

/* There is one CPUSTAT option per CPU, and one with the name before each instance's CPUs. */
static void apply_cpustat(struct dat_file *container, const char *text)
{
	const char *heading = "\nBuffer: ";
	const uint64_t cpu = parse_statistic(text, "CPU:");
	const struct cpu_statistics statistics = { container->statistics_names->len, cpu,
						   parse_statistic(text, "\nentries:") +
							   parse_statistic(text, "\nread events:"),
						   parse_statistic(text, "\noverrun:") };

	report_dropped_events(container->recording, text);
	if (g_str_has_prefix(text, heading))
		g_ptr_array_add(container->statistics_names,
				g_strchomp(g_strdup(text + strlen(heading))));
	else if (g_str_has_prefix(text, "CPU:") && cpu < MAX_CPUS)
		g_array_append_val(container->statistics, statistics);
}

static void apply_text_option(struct dat_file *container, enum option_id id, const char *text)
{
	struct recording *recording = container->recording;
	g_autofree char *joined = NULL;

	switch (id) {
	case OPTION_DATE: /* microseconds */
		container->clock.offset += (uint64_t)g_ascii_strtoll(text, NULL, 0) * 1000;
		recording->has_wall_clock = true;
		break;
	case OPTION_OFFSET:
		apply_time_offset(container, (uint64_t)g_ascii_strtoll(text, NULL, 0));
		break;
	case OPTION_CPUSTAT:
		apply_cpustat(container, text);
		break;
	case OPTION_UNAME:
		apply_uname(recording, text);
		break;
	case OPTION_VERSION:
		joined = g_strdup_printf("trace-cmd %.*s", (int)strcspn(text, " "), text);
		set_text(&recording->tool, joined);
		break;
	case OPTION_PROCMAPS:
		joined = container->process_maps;
		container->process_maps = g_strconcat(joined ? joined : "", text, "\n", NULL);
		break;
	case OPTION_LAST_BOOT_INFO:
		if (text)
			g_ptr_array_add(recording->last_boot_options, g_utf8_make_valid(text, -1));
		break;
	default:
		break;
	}
}

void dat_option_apply(struct dat_file *container, enum option_id id, struct cursor data)
{
	struct recording *recording = container->recording;
	g_autofree char *text = g_strndup((const char *)data.position, cursor_get_remaining(&data));
	bool valid = true;

	if (id == OPTION_TIME_SHIFT)
		valid = clock_read_time_shift(&container->clock, data);
	else if (id == OPTION_TSC2NSEC)
		valid = clock_read_tsc2nsec(&container->clock, data);
	else if (id == OPTION_CPUCOUNT &&
		 cursor_get_remaining(&data) == 4) /* gpuvis has text under this id */
		recording->cpus = cursor_read_u32(&data);
	else if (id == OPTION_TRACECLOCK && !recording->clock)
		recording->clock =
			parse_selected_clock(cursor_read_bytes(&data, cursor_get_remaining(&data)));
	else
		apply_text_option(container, id, text);
	if (!valid)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_DAMAGED, 1,
			"time option %u is malformed, so timestamps are not converted by it", id);
}
