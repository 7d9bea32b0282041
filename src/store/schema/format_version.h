/* The header values that identify a tracedb database. */
#pragma once

#define DB_APPLICATION_ID 0x74726462 /* "trdb" */

/* Each increment needs an entry in migration.c, so that every released version still opens. */
#define DB_FORMAT_VERSION 2
