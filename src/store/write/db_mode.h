/* Restricts the mode of a shared database's files before private data is written to them. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

#define DB_FILE_COUNT 4

/* The suffixes that SQLite appends to a database's resolved path for its files. The first is "". */
extern const char *const db_file_suffixes[DB_FILE_COUNT];

/* Must be zero-initialized. */
struct db_mode_change {
	mode_t old_mode; /* of the main file; 0 if it was not changed */
	mode_t new_mode;
};

/* Removes the permissions of users who cannot read `source`. A pipe counts as private. */
bool db_mode_restrict(struct db_mode_change *change, const char *db_path, const struct stat *source,
		      GError **error);

/* The caller holds the write lock, and has removed the private data from all the files. */
bool db_mode_restore(const struct db_mode_change *change, const char *db_path);
