/*
 * perf names the kernel's map "[kernel.kallsyms]" and a symbol, and gives that symbol's address as
 * the map's offset. Since perf 4.17 the map ends at _etext, and since 6.10 at _edata if it is
 * listed.
 */
#include "symbolize/kernel/kernel_layout.h"

#include "base/text.h"

#define KERNEL_MAP "[kernel.kallsyms]"
#define MIN_PAGE_SIZE 4096
#define MAX_IMAGE_SIZE (256 << 20)

struct module_range {
	uint64_t start;
	uint64_t size;
};

/* Converts "/lib/modules/.../snd-pcm.ko.xz" or "[snd_pcm]" to "snd_pcm". */
static char *module_name_from_path(const char *path)
{
	const char *name = text_get_basename(path + (*path == '['));

	return g_strdelimit(g_strndup(name, strcspn(name, ".]")), "-", '_');
}

void kernel_layout_add_map(struct kernel_layout *layout, const struct map_record *map)
{
	if (g_str_has_prefix(map->path, KERNEL_MAP)) {
		if (layout->reference || !map->offset || !map->path[strlen(KERNEL_MAP)])
			return;
		layout->reference = g_strdup(map->path + strlen(KERNEL_MAP));
		layout->reference_address = map->offset;
		layout->end = map->start + map->size;
	} else if (*map->path == '[' || strstr(map->path, ".ko")) {
		const struct module_range module = { map->start, map->size };

		if (!layout->modules)
			layout->modules =
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		g_hash_table_insert(layout->modules, module_name_from_path(map->path),
				    g_memdup2(&module, sizeof(module)));
		/* Older perf extended the kernel's map to the first module. */
		if (map->start == layout->end)
			layout->end = 0;
	}
}

void kernel_layout_deinit(struct kernel_layout *layout)
{
	g_free(layout->reference);
	g_clear_pointer(&layout->modules, g_hash_table_unref);
}

/* Without KASLR the kernel's load address is the same in every boot, but those of modules vary. */
static bool module_addresses_match(const struct kernel_layout *layout,
				   const struct kallsyms *kallsyms)
{
	g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; layout->modules && i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);
		struct module_range *module =
			line->module && g_ascii_tolower(line->type) == 't'
				? g_hash_table_lookup(layout->modules, line->module)
				: NULL;

		if (!module || !module->start)
			continue;
		g_hash_table_add(listed, module);
		if (line->address >= module->start && line->address - module->start < module->size)
			g_hash_table_add(matched, module);
	}
	return g_hash_table_size(matched) == g_hash_table_size(listed);
}

static bool has_addresses(const struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		if (kallsyms_get_line(kallsyms, i)->address)
			return true;
	}
	return false;
}

static bool check_image_size(const struct kernel_layout *layout, const struct kallsyms *kallsyms,
			     struct kernel_match *fit, GError **error)
{
	const uint64_t end = layout->end - fit->placement.shift;
	const uint64_t text_end = kallsyms_find_address(kallsyms, "_etext");

	if (!text_end || layout->end - layout->reference_address - 1 >= MAX_IMAGE_SIZE)
		return true;
	fit->same_size = end == text_end || end == kallsyms_find_address(kallsyms, "_edata");
	return fit->same_size || fail(error, "it is from another kernel: the text size differs");
}

bool kernel_layout_match(const struct kernel_layout *layout, const struct kallsyms *kallsyms,
			 struct kernel_match *fit, GError **error)
{
	*fit = (struct kernel_match){ .has_reference = layout->reference };
	if (!has_addresses(kallsyms))
		return fail(
			error,
			"its addresses are all zeros, because kptr_restrict hides them from non-root users");
	if (layout->reference) {
		const uint64_t reference = kallsyms_find_address(kallsyms, layout->reference);

		if (!reference)
			return fail(error,
				    "it lacks %s, the recording's relocation reference symbol",
				    layout->reference);
		fit->placement.shift = layout->reference_address - reference;
		if (fit->placement.shift % MIN_PAGE_SIZE)
			return fail(error,
				    "it is from another kernel: the page offset of %s differs",
				    layout->reference);
		if (!check_image_size(layout, kallsyms, fit, error))
			return false;
	}
	fit->placement.with_modules =
		!fit->placement.shift && module_addresses_match(layout, kallsyms);
	return true;
}
