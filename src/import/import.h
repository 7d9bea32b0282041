/* Imports recordings into a database. */
#pragma once

#include "import/import_options.h"
#include "store/read/trace.h"
#include "store/write/transaction.h"

struct import_result {
	char *name;
	size_t operand_index; /* in `paths`; an archive can give several results */
	bool unchanged;	      /* the database already contained this recording */
};

/*
 * Imports the NULL-terminated `paths` within `transaction`, and returns a struct import_result for
 * each. After a failure the transaction must not be committed.
 */
GArray *import_files(struct transaction *transaction, const char *const *paths,
		     const struct import_options *options, GError **error);

/*
 * Sets `*is_current` to whether the recording at `path` is identical to the one that `trace` came
 * from. Fails if it cannot be read.
 */
bool import_check_current(const struct trace *trace, const char *path, bool *is_current,
			  GError **error);
