/* Methods and error reporting that the virtual tables share. */
#pragma once

#include <glib.h>
#include <sqlite3.h>

/* The xDisconnect of a table that is one g_malloc() allocation. */
static inline int virtual_table_free(sqlite3_vtab *table)
{
	g_free(table);
	return SQLITE_OK;
}

/* Sets the table's error message. Returns SQLITE_ERROR. */
static inline int virtual_table_fail(sqlite3_vtab *table, const char *message)
{
	sqlite3_free(table->zErrMsg);
	table->zErrMsg = sqlite3_mprintf("%s", message);
	return SQLITE_ERROR;
}
