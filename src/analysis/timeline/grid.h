/* Event counts over time for a chart: columns of equal duration, and rows in labelled bands. */
#pragma once

#include "base/idmap.h"
#include "model/filter_match.h"
#include "store/read/trace.h"

#define GRID_MAX_COLUMNS 320

/* Times are relative to the start of the trace, like +TIME in --time. */
struct time_axis {
	uint64_t from;
	uint64_t step; /* duration of a column, from choose_round_step() */
	uint32_t columns;
	bool ticks; /* the clock does not count nanoseconds */
};

struct grid_band {
	char *label;
	char *detail; /* may be NULL */
	uint32_t rows;
};

struct grid_cell {
	uint32_t row;
	uint16_t column;
	uint16_t series; /* category of the count; defined by the grid's creator */
	uint64_t count;
};

struct grid {
	struct time_axis axis;
	GArray *bands;	 /* of struct grid_band, from the top */
	GPtrArray *rows; /* description of each row, from the top */
	GArray *cells;	 /* of struct grid_cell, by row and column, without the empty ones */
};

/* Returns the smallest of 1, 2, 5, 10, 20 and so on that divides `span` into at most `parts`. */
uint64_t choose_round_step(uint64_t span, uint32_t parts);

/* Returns an axis that includes both `from` and `to`. */
struct time_axis time_axis_from_range(uint64_t from, uint64_t to, bool ticks);

/* Returns the axis for the part of `trace` within the time window of `filter`. */
struct time_axis time_axis_from_trace(const struct trace *trace, const struct filter *filter);

/* Wraps on overflow, since a corrupt database can hold any timestamp. */
static inline int64_t get_elapsed_time(int64_t start, int64_t ts)
{
	return (int64_t)((uint64_t)ts - (uint64_t)start);
}

/* A time outside the axis is clamped to the first or last column. */
static inline uint32_t time_axis_get_column(const struct time_axis *axis, int64_t since_start)
{
	if (since_start < 0 || (uint64_t)since_start < axis->from)
		return 0;
	return (uint32_t)MIN(((uint64_t)since_start - axis->from) / axis->step, axis->columns - 1);
}

struct grid *grid_create(struct time_axis axis);
void grid_destroy(struct grid *grid);

typedef struct grid Grid;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_destroy)

static inline const struct grid_cell *grid_get_cell(const struct grid *grid, size_t index)
{
	return &g_array_index(grid->cells, struct grid_cell, index);
}

/*
 * Both take ownership of their strings. grid_add_row() appends to the last band and returns the row
 * index.
 */
void grid_add_band(struct grid *grid, char *label, char *detail);
uint32_t grid_add_row(struct grid *grid, char *description);

/* Adds `cell` to the map `counts`, for use before the final rows are known. */
static inline void grid_accumulate_cell(struct idmap *counts, struct grid_cell cell)
{
	const uint64_t key = (uint64_t)cell.row << 32 | (uint64_t)cell.column << 16 | cell.series;

	idmap_put(counts, key, idmap_get(counts, key) + cell.count);
}

/* Returns a copy of `counts` in which row R is mapped to rows[R]. */
struct idmap grid_regroup(const struct idmap *counts, const uint32_t *rows);

/* Sets grid->cells from `counts`, mapping row R to rows[R]. */
void grid_fill(struct grid *grid, const struct idmap *counts, const uint32_t *rows);
