/* Limits on the contents of a recording. doc/limits.md states the same values. */
#pragma once

#define MAX_CPUS 8192
#define MAX_BUFFERS 255	      /* ftrace instances, the top one included */
#define MAX_EVENT_TYPES 10000 /* per recording */
#define MAX_FIELDS 400	      /* in one format */
#define MAX_NAME_SIZE 512     /* of a system, event or field */
#define MAX_FORMAT_SIZE (1 << 20)
#define MAX_SECTION_SIZE (256 << 20) /* of metadata or a kallsyms, once decompressed */
#define MAX_SUBBUFFER_SIZE (8 << 20)
#define MAX_CHUNK_SIZE (80 << 20)    /* of trace.dat CPU data, once decompressed */
#define MAX_CHUNK_MEMORY (512 << 20) /* for one chunk or sub-buffer of every CPU at once */
#define MAX_CALL_DEPTH 4096	     /* of function_graph */
