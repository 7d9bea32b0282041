/*
 * A persistent ring buffer holds the events of the previous boot, while the kallsyms and printk
 * formats saved with it are those of the current boot. A boot map translates between the two.
 */
#pragma once

#include "formats/kallsyms.h"

#include <stdbool.h>

struct boot_map_range {
	uint64_t first; /* the addresses in the previous boot, inclusive */
	uint64_t last;
	uint64_t shift; /* added to them, modulo 2^64 */
};

struct boot_map {
	GArray *ranges; /* of struct boot_map_range */
};

struct boot_map *boot_map_create(void);

/* `data` is a struct boot_map or NULL, as for a GDestroyNotify. */
void boot_map_destroy(void *data);

/* Whether the text of an instance's last_boot_info file describes a previous boot. */
bool last_boot_info_is_previous(const char *last_boot_info);

/*
 * Adds a range for the kernel image, and one for the text of each module that both boots loaded.
 * `proc_modules` is the current boot's /proc/modules, or NULL.
 */
void boot_map_add_ranges(struct boot_map *map, const char *last_boot_info, const char *proc_modules,
			 const struct kallsyms *kallsyms);

/* The address in the current boot, or 0 if it is unknown. A NULL `map` returns `address`. */
uint64_t boot_map_relocate(const struct boot_map *map, uint64_t address);

/* The inverse of boot_map_relocate(), for a `map` that is not NULL. */
uint64_t boot_map_get_previous_address(const struct boot_map *map, uint64_t address);
