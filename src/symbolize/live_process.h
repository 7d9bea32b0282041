/* Reads the files of a recorded process that is still running, through its own namespaces. */
#pragma once

#include "symbolize/resolver_setup.h"

/* Opens `path` in the mount namespace of `pid`. Returns -1 if the process or the file is gone. */
int live_process_open_file(const struct resolver_setup *setup, int32_t pid, const char *path);

/* Returns the pid that the process has in its own pid namespace, or 0 if it is gone. */
int32_t live_process_get_namespace_pid(const struct resolver_setup *setup, int32_t pid);
