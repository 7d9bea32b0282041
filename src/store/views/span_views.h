/* The views over _spans and _syscalls. */
#pragma once

#include "store/views/view_set.h"

void span_views_add(struct view_set *set);
