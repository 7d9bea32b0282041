#include "import/boots.h"

#include "formats/format_limits.h"
#include "store/schema/boot_map_store.h"

struct boot_buffer {
	const char *last_boot_info; /* it and `map` are NULL for the current boot */
	struct boot_map *map;
	bool has_events;
};

struct boots {
	struct importer *importer;
	struct boot_buffer buffers[MAX_BUFFERS];
	bool is_previous_selected;
	struct thread_lookup unselected_threads;
	struct idmap previous_saved_comms; /* empty: saved_cmdlines does not survive a reboot */
};

/* The option is "INSTANCE:" and the file's text. */
static const char *find_last_boot_info(const struct recording *recording, const char *instance)
{
	g_autofree char *prefix = g_strconcat(instance, ":", NULL);

	for (size_t i = 0; i < recording->last_boot_options->len; i++) {
		const char *option = recording->last_boot_options->pdata[i];

		if (g_str_has_prefix(option, prefix) &&
		    last_boot_info_is_previous(option + strlen(prefix)))
			return option + strlen(prefix);
	}
	return NULL;
}

struct boots *boots_create(struct importer *importer)
{
	const struct recording *recording = importer->recording;
	g_autofree struct boots *boots = g_new0(struct boots, 1);
	bool has_previous_boot = false;

	boots->importer = importer;
	boots->unselected_threads.saved_comms = &boots->previous_saved_comms;
	for (size_t i = 1; i < recording->buffers->len; i++) {
		struct boot_buffer *buffer = &boots->buffers[i];

		buffer->last_boot_info =
			find_last_boot_info(recording, recording->buffers->pdata[i]);
		if (!buffer->last_boot_info)
			continue;
		buffer->map = boot_map_create();
		has_previous_boot = true;
	}
	return has_previous_boot ? g_steal_pointer(&boots) : NULL;
}

void boots_destroy(struct boots *boots)
{
	if (!boots)
		return;
	for (size_t i = 0; i < MAX_BUFFERS; i++)
		boot_map_destroy(boots->buffers[i].map);
	idmap_deinit(&boots->unselected_threads.by_tid);
	idmap_deinit(&boots->unselected_threads.by_pid_and_tid);
	g_free(boots);
}

void boots_load_maps(struct boots *boots, const struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < MAX_BUFFERS; i++) {
		const struct boot_buffer *buffer = &boots->buffers[i];

		if (buffer->map)
			boot_map_add_ranges(buffer->map, buffer->last_boot_info,
					    boots->importer->recording->proc_modules, kallsyms);
	}
}

void boots_select_buffer(struct boots *boots, uint32_t buffer)
{
	struct importer *importer = boots->importer;
	const struct boot_map *map = boots->buffers[buffer].map;
	const bool is_previous = map != NULL;

	boots->buffers[buffer].has_events = true;
	importer->boot_map = map;
	ksyms_set_boot_map(importer->ksyms, map);
	if (is_previous != boots->is_previous_selected)
		thread_table_swap_lookup(&importer->threads, &boots->unselected_threads);
	boots->is_previous_selected = is_previous;
}

void boots_finish(struct boots *boots, struct kernel_symbols *symbols)
{
	struct recording *recording = boots->importer->recording;
	const struct boot_map *previous_map = NULL;
	bool has_current_events = false;

	for (size_t i = 0; i < MAX_BUFFERS; i++) {
		const struct boot_buffer *buffer = &boots->buffers[i];

		has_current_events |= buffer->has_events && !buffer->map;
		if (!buffer->has_events || !buffer->map)
			continue;
		previous_map = buffer->map;
		if (symbols->usable && !buffer->map->ranges->len)
			diagnostics_add(
				&recording->diagnostics, DIAGNOSTIC_KERNEL_SYMBOLS, 1,
				"buffer '%s' is from a previous boot whose kernel load address is unknown, so its addresses have no names",
				(const char *)recording->buffers->pdata[i]);
	}
	if (previous_map && has_current_events)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_MIXED_CLOCKS, 1,
			"a persistent buffer is from a previous boot, so its times and thread ids cannot be compared with those of the other buffers");
	else if (previous_map)
		symbols->kernel_start =
			boot_map_get_previous_address(previous_map, symbols->kernel_start);
}

bool boots_store(const struct boots *boots, int64_t trace_id, GError **error)
{
	for (uint32_t i = 0; i < MAX_BUFFERS; i++) {
		const struct boot_buffer *buffer = &boots->buffers[i];

		if (!buffer->has_events)
			continue;
		if (!boot_map_store(boots->importer->writer->db, trace_id, i, buffer->map, error))
			return false;
	}
	return true;
}
