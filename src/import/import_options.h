/* The options of an import, which all its stages read. */
#pragma once

#include "import/stacks/resolver.h"
#include "model/filter.h"

struct import_progress {
	const char *name;
	uint64_t records;
	uint64_t bytes;
	uint64_t total_bytes; /* 0 if unknown */
};

struct import_options {
	const char *name; /* for a single file; NULL to use each file's base name */
	bool replace;
	bool strict;	      /* fail if a recording is corrupt or truncated */
	const char *kallsyms; /* kallsyms, vmlinux and formats are paths, or NULL */
	const char *vmlinux;
	const char *formats;
	struct symbol_options symbols;
	const struct filter *filter;					      /* or NULL */
	void (*progress)(const struct import_progress *progress, void *data); /* or NULL */
	void *progress_data;
};
