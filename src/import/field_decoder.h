/* Decodes a tracepoint's raw data into columns, according to its format file. */
#pragma once

#include "import/importer.h"

#define SYMBOL_CACHE_SIZE 4096

struct field_step;

/* The decoding steps for one event format. */
struct field_plan {
	const struct event_format *format;
	struct field_step *steps;
	size_t count;
	uint64_t short_records;
};

/* Per-recording state. Initialize it with zeros and `importer`. */
struct field_decoder {
	struct importer *importer;
	uint32_t generation;
	struct {
		uint64_t address;
		int64_t name;
	} symbols[SYMBOL_CACHE_SIZE];
};

/* Adds the format's columns to the layout. */
void field_plan_init(struct field_plan *plan, const struct event_format *format,
		     struct layout *layout);
void field_plan_deinit(struct field_plan *plan);

/* A field that the record does not contain stays NULL. */
void fields_decode(struct field_decoder *decoder, struct field_plan *plan, struct bytes raw,
		   struct row row);

/* Sets a column to the elements of an array, as JSON. */
void fields_set_array(struct importer *importer, const struct field *field, struct bytes data,
		      struct row row, unsigned int column);
