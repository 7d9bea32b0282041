/* Reads the settings of perf that affect the search for binaries. */
#pragma once

/* Returns the directory of perf's build-id cache. The caller frees the result. */
char *perf_config_get_build_id_cache(void);
