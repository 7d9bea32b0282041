/* The runtimes that generate code, and the options that make that code visible to a profiler. */
#pragma once

struct jit_runtime {
	const char *const *file_globs; /* the base names of its binaries; NULL-terminated */
	const char *symbol_advice;     /* how to make it write a perf map */
	const char *stack_advice;      /* how to get stacks through its code, or NULL */
};

/* Returns the runtime that the binary at `path` implements, or NULL. `path` may be NULL. */
const struct jit_runtime *jit_runtime_from_path(const char *path);
