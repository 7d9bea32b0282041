/* The layout of a trace.dat: the file range and the statistics of each CPU buffer. */
#pragma once

#include "formats/ftrace/block_decompressor.h"
#include "formats/ftrace/trace_clock.h"
#include "formats/recording.h"

/* One CPU's pages in one buffer. */
struct cpu_data {
	uint32_t buffer;
	uint32_t cpu;
	uint32_t page_size;
	bool compressed;
	bool has_tod_clock;
	bool unnumbered; /* the CPU number is unknown; `cpu` is its index in the file */
	uint64_t offset;
	uint64_t size;
};

/* The kernel's statistics for one CPU of one buffer. */
struct cpu_statistics {
	uint32_t buffer; /* 0 for the top instance; others count from 1 in file order */
	uint32_t cpu;
	uint64_t events;
	uint64_t overwritten;
};

struct dat_file {
	struct recording *recording;
	struct block_decompressor decompressor;
	struct clock_options clock;
	GArray *cpu_data;	     /* of struct cpu_data */
	GArray *statistics;	     /* of struct cpu_statistics */
	GPtrArray *statistics_names; /* of the buffers after the top one */
	char *process_maps;	     /* the text of trace-cmd's --proc-map, or NULL */
};

/* `container` must be zeroed. */
void dat_file_init(struct dat_file *container, struct recording *recording);
void dat_file_deinit(struct dat_file *container);

/* The name of the buffer that has this number in the statistics, or NULL if that is unknown. */
const char *dat_file_get_buffer_name(const struct dat_file *container, uint32_t number);

/* Returns NULL if the file has no statistics for the CPU of `data`. */
const struct cpu_statistics *dat_file_find_statistics(const struct dat_file *container,
						      const struct cpu_data *data);

/* Reads `size` bytes at `offset`, or fewer at the end of the file. */
GByteArray *dat_file_read_range(const struct dat_file *container, uint64_t offset, uint64_t size);
struct cursor dat_file_make_cursor(const struct dat_file *container, const GByteArray *range);

/* Sets `data->buffer`. The top buffer's name is empty, and `clock` may be NULL. */
bool dat_file_add_buffer(struct dat_file *container, const char *name, const char *clock,
			 struct cpu_data *data, GError **error);

/*
 * Adds the CPUs of `table`. If `numbered`, each entry starts with its CPU; else its index is the
 * CPU.
 */
bool dat_file_add_cpus(struct dat_file *container, struct cursor *table, uint32_t count,
		       bool numbered, struct cpu_data data, GError **error);
