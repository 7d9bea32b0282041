/*
 * The classification of a trace's page fault event types, as the fault tracker stored it. One fault
 * can be recorded by a tracepoint, by page-faults, and by minor-faults or major-faults. In each CPU
 * mode it counts once, from the type with the lowest rank.
 */
#pragma once

#include "model/filter.h"
#include "store/read/stack_table.h"
#include "store/schema/fault_schema.h"

struct fault_type {
	const struct stored_type *type;
	unsigned int recorded_modes; /* this and counted_modes are masks of enum fault_mode */
	unsigned int counted_modes;
	enum fault_outcome outcome; /* of a fault without a row in _faults */
	bool only_counts;	    /* a group read, whose location is the leader's */
	uint64_t kernel_floor;	    /* the lowest kernel address; 0 if unknown */
	int64_t code_mask;	    /* the bits of an error code that _fault_codes is keyed by */
};

/* Whether every occurrence of the event was recorded, rather than a sample of them. */
static inline bool stored_type_is_complete(const struct stored_type *type)
{
	return !type->sampled || (type->sampling.period == 1 && !type->sampling.frequency_mode);
}

/*
 * Returns an array of struct fault_type in order of rank, without the types that `filter` excludes
 * by name. Other types count in their place. `filter` may be NULL.
 */
GArray *fault_types_load(const struct trace *trace, const struct filter *filter, GError **error);

/* Sets counted_modes of `types`, which are in order of rank, so that no fault counts twice. */
void fault_types_assign_modes(GArray *types);

/* `frame` is the row's value of fault_columns.frame. */
enum fault_mode fault_type_get_mode(const struct fault_type *type, const struct frame *frame);

static inline bool fault_type_is_kernel_address(const struct fault_type *type, uint64_t address)
{
	return type->kernel_floor && address >= type->kernel_floor;
}

static inline struct fault_type *fault_types_get(const GArray *types, size_t index)
{
	return &g_array_index(types, struct fault_type, index);
}
