/* The views that do not depend on which _rows_N tables exist. Each has a file in static/. */
#pragma once

#include "store/views/view_set.h"

void static_views_add(struct view_set *set);
