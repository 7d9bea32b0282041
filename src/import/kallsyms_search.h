/* Finds symbols for the recorded kernel, and verifies that they match it. */
#pragma once

#include "import/import_options.h"
#include "store/write/catalog.h"
#include "store/write/transaction.h"
#include "symbolize/kernel/kernel_layout.h"

/* The search state shared by all recordings of one command. */
struct kernel_search {
	const struct import_options *options;
	const char *const *paths;
	struct transaction *transaction;
	GString *given_kallsyms;  /* read once, since it may be a pipe */
	GQueue candidate_paths;	  /* the elements of `paths` not known to lack a kallsyms */
	bool database_restricted; /* to the modes of all inputs */
};

/* Fails if the argument of --kallsyms, --vmlinux or --symfs is unusable. */
bool kernel_search_check(struct kernel_search *search, GError **error);
void kernel_search_deinit(struct kernel_search *search);

/* Selects the best available source, and adds any warnings to the recording's diagnostics. */
void kernel_symbols_find(struct kernel_symbols *symbols, struct kernel_search *search,
			 struct recording *recording, const struct kernel_layout *layout);
void kernel_symbols_deinit(struct kernel_symbols *symbols);

/* Warns that the recording has kernel addresses, but no symbol source was found. */
void kernel_symbols_report_missing(struct recording *recording);

/* Compares the running kernel's build id or, if none was recorded, its release and hostname. */
bool kernel_is_running(const struct recording *recording);
