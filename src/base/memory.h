#pragma once

#include <stddef.h>

/* Populates newly allocated memory that is about to be written, to avoid a fault per page. */
void memory_prefault(void *start, size_t size);
