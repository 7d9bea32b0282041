/* Opens a database for a command, and first upgrades it if its format version is older. */
#pragma once

#include "store/write/transaction.h"

/* As db_open(). With DB_READ, a read-only file of an older version yields a temporary copy. */
sqlite3 *upgrade_open_database(const char *path, enum db_access access, GError **error);

/* As transaction_begin(). The upgrade is committed separately, before `transaction` begins. */
bool upgrade_begin_transaction(struct transaction *transaction, const char *path,
			       enum db_access access, GError **error);
