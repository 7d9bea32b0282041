/*
 * A trace.dat with a persistent ring buffer contains events of the previous boot, and possibly of
 * the current one. Each boot has its own kernel addresses and threads.
 */
#pragma once

#include "import/importer.h"

struct boots;

/* NULL unless an instance of the recording holds a previous boot. */
struct boots *boots_create(struct importer *importer);
void boots_destroy(struct boots *boots);

/* Computes the boot maps. Call it once `kallsyms` has been validated. */
void boots_load_maps(struct boots *boots, const struct kallsyms *kallsyms);

/* Switches the importer's kernel symbols and threads to the boot that wrote `buffer`. */
void boots_select_buffer(struct boots *boots, uint32_t buffer);

/* After the last record: adds diagnostics, and corrects symbols->kernel_start. */
void boots_finish(struct boots *boots, struct kernel_symbols *symbols);

/* Stores the boot map of each buffer that has events. */
bool boots_store(const struct boots *boots, int64_t trace_id, GError **error);
