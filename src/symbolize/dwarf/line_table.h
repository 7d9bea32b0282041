/*
 * One compilation unit's table of files and lines, in DWARF 2 to 5. libdw's reader is not used: it
 * never frees a table, and it sorts the rows of discarded functions in among those of real ones.
 */
#pragma once

#include "base/cursor.h"
#include "symbolize/name_pool.h"

struct line_sections {
	struct bytes lines;
	struct bytes strings; /* NUL-terminated or empty, as is `line_strings` */
	struct bytes line_strings;
	bool big_endian;
	uint64_t code_start; /* rows that begin below this describe discarded code */
};

struct line_table;

/* Reads the table at `offset`. If it is corrupt, lookups fail for the rows after the corruption. */
struct line_table *line_table_create(const struct line_sections *sections, uint64_t offset,
				     const char *compile_dir);
void line_table_destroy(struct line_table *table);

/* Gets the file index and the line of the instruction at `address`. */
bool line_table_find(const struct line_table *table, uint64_t address, uint64_t *file,
		     uint32_t *line);

/* The path of a file, or NULL. */
const char *line_table_get_path(struct line_table *table, uint64_t file, struct name_pool *names);
