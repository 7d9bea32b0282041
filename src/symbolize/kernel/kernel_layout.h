/* The recorded load addresses of the kernel and its modules, and their match with a kallsyms. */
#pragma once

#include "base/error.h"
#include "symbolize/kernel/ksyms.h"

/* A zeroed struct is empty. */
struct kernel_layout {
	char *reference; /* the symbol at `reference_address`, or NULL */
	uint64_t reference_address;
	uint64_t end;
	GHashTable *modules; /* name to its start and size */
};

void kernel_layout_add_map(struct kernel_layout *layout, const struct map_record *map);
void kernel_layout_deinit(struct kernel_layout *layout);

struct kernel_match {
	struct ksyms_relocation placement;
	bool has_reference; /* the layout has a reference, so the shift is known */
	bool same_size;	    /* the layout's end address matches _etext or _edata */
};

/* Fails, with the reason, if `kallsyms` cannot be from the recorded kernel. */
bool kernel_layout_match(const struct kernel_layout *layout, const struct kallsyms *kallsyms,
			 struct kernel_match *fit, GError **error);
