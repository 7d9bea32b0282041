/*
 * Since Linux 6.15, last_boot_info is "# Current", or has the previous addresses of _text and of
 * each module's text:
 *
 *	ffffffff9c000000	[kernel]
 *	ffffffffc0817000	ext4
 *
 * Linux 6.12 to 6.14 give only "text delta:", the current address of the kernel minus the previous.
 * A module's data is allocated apart from its text, so its previous address is never known.
 */
#include "formats/boot_map.h"

#include <string.h>

#define KERNEL_ENTRY "[kernel]"
#define TEXT_DELTA_LABEL "text delta:"
#define MIN_PAGE_MASK 4095

struct boot_map *boot_map_create(void)
{
	struct boot_map *map = g_new(struct boot_map, 1);

	map->ranges = g_array_new(FALSE, FALSE, sizeof(struct boot_map_range));
	return map;
}

void boot_map_destroy(void *data)
{
	struct boot_map *map = data;

	if (!map)
		return;
	g_array_unref(map->ranges);
	g_free(map);
}

static uint64_t parse_text_delta(const char *last_boot_info)
{
	const char *label = strstr(last_boot_info, TEXT_DELTA_LABEL);

	return label ? (uint64_t)g_ascii_strtoll(label + strlen(TEXT_DELTA_LABEL), NULL, 10) : 0;
}

bool last_boot_info_is_previous(const char *last_boot_info)
{
	return strstr(last_boot_info, KERNEL_ENTRY) || parse_text_delta(last_boot_info);
}

/* The current extent of the kernel image or of one module's text. */
struct image_extent {
	uint64_t start;
	uint64_t last_symbol;
};

/* Lines are "NAME SIZE USE_COUNT USERS STATE 0xADDRESS". */
static void parse_proc_modules(GHashTable *extents, const char *proc_modules)
{
	g_auto(GStrv) lines = g_strsplit(proc_modules, "\n", 0);

	for (char **line = lines; *line; line++) {
		const char *address = strstr(*line, " 0x");

		if (!address)
			continue;

		const struct image_extent extent = { .start = g_ascii_strtoull(address, NULL, 16) };

		g_hash_table_insert(extents, g_strndup(*line, strcspn(*line, " ")),
				    g_memdup2(&extent, sizeof(extent)));
	}
}

/* Maps KERNEL_ENTRY and each module's name to its struct image_extent. */
static GHashTable *find_extents(const char *proc_modules, const struct kallsyms *kallsyms)
{
	GHashTable *extents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct image_extent *kernel = g_new0(struct image_extent, 1);

	if (proc_modules)
		parse_proc_modules(extents, proc_modules);
	kernel->start = kallsyms_find_address(kallsyms, "_text");
	g_hash_table_insert(extents, g_strdup(KERNEL_ENTRY), kernel);
	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);
		struct image_extent *extent =
			line->module ? g_hash_table_lookup(extents, line->module) : kernel;

		if (extent && strchr(line->module ? "TtWw" : "TtWwRrDdBb", line->type))
			extent->last_symbol = MAX(extent->last_symbol, line->address);
	}
	return extents;
}

/* An address of 0 was hidden by kptr_restrict, or never saved. */
static void add_range(struct boot_map *map, const struct image_extent *extent,
		      uint64_t previous_start)
{
	if (!extent || !extent->start || !previous_start || extent->last_symbol < extent->start)
		return;

	const uint64_t shift = extent->start - previous_start;
	const struct boot_map_range range = {
		.first = previous_start,
		.last = (extent->last_symbol | MIN_PAGE_MASK) - shift,
		.shift = shift,
	};

	g_array_append_val(map->ranges, range);
}

void boot_map_add_ranges(struct boot_map *map, const char *last_boot_info, const char *proc_modules,
			 const struct kallsyms *kallsyms)
{
	g_autoptr(GHashTable) extents = find_extents(proc_modules, kallsyms);
	g_auto(GStrv) lines = g_strsplit(last_boot_info, "\n", 0);
	const struct image_extent *kernel = g_hash_table_lookup(extents, KERNEL_ENTRY);
	const uint64_t text_delta = parse_text_delta(last_boot_info);

	if (text_delta)
		add_range(map, kernel, kernel->start - text_delta);
	for (char **line = lines; *line; line++) {
		char *name;
		const uint64_t previous_start = g_ascii_strtoull(*line, &name, 16);

		add_range(map, g_hash_table_lookup(extents, g_strstrip(name)), previous_start);
		/* Only the first entry of a name counts, which bounds the number of ranges. */
		g_hash_table_remove(extents, name);
	}
}

uint64_t boot_map_relocate(const struct boot_map *map, uint64_t address)
{
	uint64_t relocated = 0;

	if (!map)
		return address;
	for (size_t i = 0; i < map->ranges->len; i++) {
		const struct boot_map_range *range =
			&g_array_index(map->ranges, struct boot_map_range, i);

		if (address < range->first || address > range->last)
			continue;
		/* Ambiguous: one module was unloaded, and another loaded at its address. */
		if (relocated)
			return 0;
		relocated = address + range->shift;
	}
	return relocated;
}

uint64_t boot_map_get_previous_address(const struct boot_map *map, uint64_t address)
{
	for (size_t i = 0; i < map->ranges->len; i++) {
		const struct boot_map_range *range =
			&g_array_index(map->ranges, struct boot_map_range, i);
		const uint64_t previous = address - range->shift;

		if (previous >= range->first && previous <= range->last)
			return previous;
	}
	return 0;
}
