/* Recognizes the views that format version 1 generated. */
#pragma once

#include "store/db.h"

/* Fills in _views.sql. A redefined view keeps NULL there, which the next refresh reports. */
bool version_1_views_record_sql(sqlite3 *db, GError **error);
