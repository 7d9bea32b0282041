/* Keeps the user's SQL from modifying the database, and interrupts it on Ctrl-C. */
#pragma once

#include "store/db.h"

struct column_read {
	char *view;
	char *column;
};

struct authorizer {
	sqlite3 *db;
	bool writable;
	bool refused; /* an action was denied since this flag was last cleared */
	/* If not NULL, receives a struct column_read for each column that a statement reads. */
	GArray *reads;
};

void authorizer_init(struct authorizer *authorizer, sqlite3 *db, bool writable);
void authorizer_deinit(struct authorizer *authorizer);

/* An empty array for `reads`. */
GArray *column_reads_new(void);
