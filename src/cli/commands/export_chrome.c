/* tracedb export --to chrome */
#include "base/choices.h"
#include "cli/commands/export_formats.h"
#include "output/export/chrome.h"

#include <inttypes.h>

/* The approximate number of events that Perfetto's UI can load in a browser. */
#define MANY_ITEMS 3000000

static bool read_parts(const struct invocation *call, unsigned int *parts, GError **error)
{
	g_autofree const char **lists = option_get_texts(call, "tracks");
	g_autoptr(GArray) chosen = choices_parse(lists, track_part_names, "tracks", error);

	*parts = *lists ? 0 : ~0U;
	for (size_t i = 0; chosen && i < chosen->len; i++)
		*parts |= 1U << g_array_index(chosen, unsigned int, i);
	return chosen;
}

bool export_chrome_check(const struct invocation *call, GError **error)
{
	const struct cli_option *const groups[] = { profile_options, split_options };
	unsigned int parts;

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
		for (const struct cli_option *option = groups[i]; option->name; option++) {
			if (option_is_set(call, option->name))
				return fail_with_code(
					error, ERROR_USAGE,
					"--%s applies to a profile; for --to chrome, see --tracks",
					option->name);
		}
	}
	return read_parts(call, &parts, error);
}

bool export_chrome(struct invocation *call, struct trace *trace, GError **error)
{
	CLEANUP(chrome_writer_deinit) struct chrome_writer writer = { 0 };
	unsigned int parts;

	if (!read_parts(call, &parts, error) || !trace_load_threads(trace, error))
		return false;
	chrome_writer_init(&writer, call->out, trace);
	if (!tracks_walk(trace, &call->filter, parts, &writer.sink, error))
		return false;
	chrome_writer_finish(&writer);
	if (!writer.items)
		invocation_print_note(call, "the trace has nothing for these tracks and filters");
	if (writer.items > MANY_ITEMS)
		invocation_print_note(call,
				      "%" PRIu64
				      " events may be too many for a browser; choose fewer "
				      "with --time, --event or --tracks",
				      writer.items);
	if (writer.origin)
		invocation_print_note(call,
				      "times count from %" PRId64
				      " s, so that viewers keep their nanoseconds",
				      writer.origin / 1000000000);
	if (trace->ticks)
		invocation_print_note(
			call, "the clock is not a time; each tick is shown as a nanosecond");
	return true;
}
