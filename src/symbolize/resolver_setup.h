/* The options and the properties of a recording that address resolution depends on. */
#pragma once

#include "model/arch.h"
#include "model/diagnostics.h"
#include "model/resolver_sink.h"

struct ksyms;

struct symbol_options {
	const char *symfs;	    /* or NULL */
	const char *build_id_cache; /* perf's, such as ~/.debug; or NULL */
	bool no_inline;
	bool debuginfod;
	bool stitch;
	unsigned int jobs; /* maximum number of concurrently running threads */
};

struct resolver_setup {
	const struct symbol_options *options;
	enum arch arch; /* may be ARCH_UNKNOWN, as in old pipe-mode recordings */
	bool big_endian;
	bool monotonic_clock;	   /* timestamps are CLOCK_MONOTONIC, like those of a jitdump */
	bool recorded_here;	   /* recorded on this host, under the running kernel */
	int64_t recorded_from;	   /* birth time of the recording's file, or 0 */
	int64_t recorded_until;	   /* modification time of the recording's file, or 0 */
	const struct ksyms *ksyms; /* never NULL, but may be empty */
	struct resolver_sink *sink;
	struct diagnostics *diagnostics;
};
