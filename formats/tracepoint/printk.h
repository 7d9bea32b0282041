/* trace_printk: the kernel's table of constant strings, and the expansion of binary arguments. */
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "formats/boot_map.h"

#include <glib.h>

struct printk_strings {
	struct idmap by_address; /* to const char * */
	GStringChunk *text;
};

void printk_strings_init(struct printk_strings *strings);
void printk_strings_deinit(struct printk_strings *strings);

/* Adds the lines of tracefs's printk_formats. */
void printk_strings_parse(struct printk_strings *strings, struct bytes text);

/* `boot_map` is NULL unless `address` is from a previous boot. */
static inline const char *printk_strings_find(const struct printk_strings *strings,
					      const struct boot_map *boot_map, uint64_t address)
{
	return idmap_get_pointer(&strings->by_address, boot_map_relocate(boot_map, address));
}

struct printk_machine {
	uint8_t long_size;
	/* Returns the symbol at a kernel address and sets `*offset`, or returns NULL. */
	const char *(*symbol)(const void *data, uint64_t address, uint64_t *offset);
	const void *data;
};

/* Appends the message. Returns false if the arguments end before the format does. */
bool printk_expand(GString *out, const char *format, struct cursor arguments,
		   const struct printk_machine *machine);
