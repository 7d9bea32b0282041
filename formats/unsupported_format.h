#pragma once

#include "base/cursor.h"

/* Returns a message with the file type that the bytes of `start` indicate, and a remedy. */
const char *describe_unsupported_format(struct bytes start);
