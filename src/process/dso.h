/* The object behind a map: a file, or memory without one. symbolize/dso_loader.c creates these. */
#pragma once

#include "model/record.h"

#define KERNEL_NAME "[kernel.kallsyms]"

#define DELETED_MARK " (deleted)" /* the kernel appends it to the path of an unlinked file */
#define MAX_CODE_EXTENTS 8

/* Each member is 0 if it is unknown. */
struct file_inode {
	uint64_t number;
	uint64_t generation;
};

/* The recorded attributes that identify a file. */
struct binary_identity {
	char *path;
	struct build_id build_id;
	struct file_inode inode; /* unknown if there is a build id */
	bool overwritten;	 /* the inode may have had other contents when it was mapped */
	bool deleted;		 /* there is no build id, and the path had been unlinked */

	/* From the maps seen so far. These locate and select a copy, and are not compared. */
	int32_t last_pid;
	struct file_inode last_inode;
	uint32_t code_extent_count;
	struct code_extent {
		uint64_t offset;
		uint64_t size;
	} code_extents[MAX_CODE_EXTENTS]; /* the distinct file ranges of the executable maps */
};

/* Why the search for a binary failed. */
struct search_failure {
	char *stale_reason; /* why a candidate was rejected, or NULL */
	char *tried_paths;  /* comma-separated, or NULL */
	bool is_not_elf;    /* the recorded file exists, but has another format */
	bool is_ambiguous;  /* files with different code have the build id */
};

enum dso_type {
	DSO_FILE,
	DSO_VDSO,
	DSO_ANONYMOUS, /* any code in it is JIT-compiled */
	DSO_SPECIAL,   /* such as [vsyscall] */
};

struct dso {
	struct binary_identity identity;
	enum dso_type type;
	bool is_injected_jit; /* a jitted-PID-N.so, which perf inject --jit wrote */
	char *build_id;	      /* as recorded, in hex; or NULL */

	/* Loaded on demand, and opaque to this layer. */
	bool has_file_times; /* created_during_recording and overwrite_time are valid */
	bool created_during_recording;
	int64_t overwrite_time; /* 0 unless the file was overwritten during the recording */
	bool load_attempted;
	struct binary *binary;
	struct jit_symbol_table *jit_symbols; /* if the file is a perf map or a jitdump */
	struct search_failure failure;
	bool is_perf_map;
	const struct jit_runtime *jit_runtime; /* that did not write this perf map, or NULL */
	/* Locations without a symbol because the file is missing or its symbols are ambiguous. */
	uint64_t unresolved_count;
	uint64_t stripped_count; /* sampled locations without a symbol, in a stripped binary */
};
