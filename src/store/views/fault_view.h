/* The `faults` view, which has each fault once however many events recorded it. */
#pragma once

#include "store/views/view_set.h"

void fault_view_add(struct view_set *set);
