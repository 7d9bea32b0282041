#include "analysis/timeline/grid.h"

#include "base/cleanup.h"

uint64_t choose_round_step(uint64_t span, uint32_t parts)
{
	const uint64_t min_step = span / parts + (span % parts != 0);
	uint64_t power = 1;

	while (power * 5 < min_step)
		power *= 10;
	return power >= min_step ? power : power * 2 >= min_step ? power * 2 : power * 5;
}

struct time_axis time_axis_from_range(uint64_t from, uint64_t to, bool ticks)
{
	const uint64_t step = choose_round_step(MAX(from, to) - from, GRID_MAX_COLUMNS - 2);
	const uint64_t first = from / step, last = MAX(from, to) / step;

	return (struct time_axis){
		.from = first * step,
		.step = step,
		.columns = (uint32_t)(last - first + 1),
		.ticks = ticks,
	};
}

struct time_axis time_axis_from_trace(const struct trace *trace, const struct filter *filter)
{
	const struct time_window window = filter_get_window(filter, trace->first_ts);
	const int64_t first = trace->first_ts, last = MAX(first, trace->last_ts);

	return time_axis_from_range((uint64_t)CLAMP(window.from, first, last) - (uint64_t)first,
				    (uint64_t)CLAMP(window.to, first, last) - (uint64_t)first,
				    trace->ticks);
}

static void clear_band(void *data)
{
	struct grid_band *band = data;

	g_free(band->label);
	g_free(band->detail);
}

struct grid *grid_create(struct time_axis axis)
{
	struct grid *grid = g_new(struct grid, 1);

	*grid = (struct grid){
		.axis = axis,
		.bands = g_array_new(FALSE, FALSE, sizeof(struct grid_band)),
		.rows = g_ptr_array_new_with_free_func(g_free),
		.cells = g_array_new(FALSE, FALSE, sizeof(struct grid_cell)),
	};
	g_array_set_clear_func(grid->bands, clear_band);
	return grid;
}

void grid_destroy(struct grid *grid)
{
	g_array_unref(grid->bands);
	g_ptr_array_unref(grid->rows);
	g_array_unref(grid->cells);
	g_free(grid);
}

void grid_add_band(struct grid *grid, char *label, char *detail)
{
	struct grid_band band = { 0 };

	band.label = label;
	band.detail = detail;
	g_array_append_val(grid->bands, band);
}

uint32_t grid_add_row(struct grid *grid, char *description)
{
	g_array_index(grid->bands, struct grid_band, grid->bands->len - 1).rows++;
	g_ptr_array_add(grid->rows, description);
	return grid->rows->len - 1;
}

static struct grid_cell grid_cell_from_slot(const struct idmap_slot *slot)
{
	return (struct grid_cell){
		.row = (uint32_t)(slot->key >> 32),
		.column = (uint16_t)(slot->key >> 16),
		.series = (uint16_t)slot->key,
		.count = slot->value,
	};
}

struct idmap grid_regroup(const struct idmap *counts, const uint32_t *rows)
{
	struct idmap result = { 0 };

	for (size_t i = 0; i < counts->capacity; i++) {
		struct grid_cell cell = grid_cell_from_slot(&counts->slots[i]);

		if (cell.count) {
			cell.row = rows[cell.row];
			grid_accumulate_cell(&result, cell);
		}
	}
	return result;
}

static int compare_cells(const void *a, const void *b)
{
	const struct grid_cell *left = a, *right = b;

	if (left->row != right->row)
		return left->row < right->row ? -1 : 1;
	return left->column - right->column ?: left->series - right->series;
}

void grid_fill(struct grid *grid, const struct idmap *counts, const uint32_t *rows)
{
	CLEANUP(idmap_deinit) struct idmap cells = grid_regroup(counts, rows);

	for (size_t i = 0; i < cells.capacity; i++) {
		const struct grid_cell cell = grid_cell_from_slot(&cells.slots[i]);

		if (cell.count)
			g_array_append_val(grid->cells, cell);
	}
	g_array_sort(grid->cells, compare_cells);
}
