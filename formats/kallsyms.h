/* The lines of a /proc/kallsyms or System.map, as they were saved. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kallsyms_line {
	uint64_t address;
	const char *name;
	const char *module; /* NULL for a symbol of vmlinux */
	char type;
};

struct kallsyms {
	GArray *lines;	       /* of struct kallsyms_line, in the file's order */
	GStringChunk *strings; /* for lines that do not point into `text` */
	GString *text;
	size_t malformed; /* number of lines that were skipped */
};

/* Relocates a kallsyms to the recorded boot. */
struct ksyms_relocation {
	uint64_t shift; /* added to the addresses of the kernel image */
	bool with_modules;
};

struct kallsyms *kallsyms_create(void);
void kallsyms_destroy(struct kallsyms *kallsyms);

typedef struct kallsyms Kallsyms;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_destroy)

/* Takes ownership of `text`. Accepts CR and CRLF, blank lines and a byte-order mark. */
struct kallsyms *kallsyms_parse(GString *text);

static inline const struct kallsyms_line *kallsyms_get_line(const struct kallsyms *kallsyms,
							    size_t i)
{
	return &g_array_index(kallsyms->lines, struct kallsyms_line, i);
}

/* Adds a line, with copies of its strings. */
void kallsyms_add(struct kallsyms *kallsyms, struct kallsyms_line line);

/* The address of a vmlinux symbol of any type, or 0 if there is none. */
uint64_t kallsyms_find_address(const struct kallsyms *kallsyms, const char *name);
