/* Downloads from the servers in $DEBUGINFOD_URLS. This is the program's only use of the network. */
#pragma once

#include "model/record.h"

/* Returns the reason why downloads are unavailable, or NULL. */
const char *debuginfod_get_unavailable_reason(void);

/* Returns a descriptor of the binary, or with `debug` of its debug file; negative on failure. */
int debuginfod_fetch(const struct build_id *id, bool debug);
