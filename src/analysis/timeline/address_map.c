#include "analysis/timeline/address_map.h"

#include "base/cleanup.h"

#include <inttypes.h>
#include <math.h>

#define PAGE_BITS 12
#define MAX_CELLS 390000 /* just under where an idmap of 8 MiB would double */
#define MAX_GRID_CELLS 100000
#define MAX_BANDS 16
#define ROW_BUDGET 140
#define WIDE_HOLE (1 << 20)
#define MAX_REGION_SPLIT_SPAN (UINT64_C(1) << 32)

/* The region name of a block or row that spans more than one region. */
static const char several_regions[] = "several regions";

struct address_block {
	uint64_t low, high; /* lowest and highest accessed address */
	const char *region; /* interned; NULL if unknown */
	uint32_t number;    /* its row in address_map.counts */
};

struct address_map {
	struct time_axis axis;
	unsigned int block_bits;
	GArray *blocks;	      /* indexed by address_block.number */
	struct idmap numbers; /* maps address >> block_bits to the block number plus one */
	struct idmap counts;  /* filled by grid_accumulate_cell() */
	GStringChunk *regions;
};

struct address_map *address_map_create(struct time_axis axis)
{
	struct address_map *map = g_new(struct address_map, 1);

	*map = (struct address_map){
		.axis = axis,
		.block_bits = PAGE_BITS,
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct address_block)),
		.regions = g_string_chunk_new(1024),
	};
	return map;
}

void address_map_destroy(struct address_map *map)
{
	g_array_unref(map->blocks);
	idmap_deinit(&map->numbers);
	idmap_deinit(&map->counts);
	g_string_chunk_free(map->regions);
	g_free(map);
}

static void merge_block(struct address_block *block, const struct address_block *other)
{
	block->low = MIN(block->low, other->low);
	block->high = MAX(block->high, other->high);
	if (other->region && other->region != block->region)
		block->region = block->region ? several_regions : other->region;
}

/* Merges `part` into the block that contains it, and returns the number of that block. */
static uint32_t add_block(struct address_map *map, struct address_block part)
{
	const uint64_t key = part.low >> map->block_bits, known = idmap_get(&map->numbers, key);

	if (known) {
		merge_block(&g_array_index(map->blocks, struct address_block, known - 1), &part);
		return (uint32_t)known - 1;
	}
	part.number = map->blocks->len;
	g_array_append_val(map->blocks, part);
	idmap_put(&map->numbers, key, map->blocks->len);
	return part.number;
}

static void increase_block_size(struct address_map *map)
{
	g_autoptr(GArray) blocks = map->blocks;
	g_autofree uint32_t *numbers = g_new(uint32_t, blocks->len);
	CLEANUP(idmap_deinit) struct idmap counts = map->counts;

	map->block_bits += 2;
	map->blocks = g_array_new(FALSE, FALSE, sizeof(struct address_block));
	idmap_deinit(&map->numbers);
	for (uint32_t i = 0; i < blocks->len; i++)
		numbers[i] = add_block(map, g_array_index(blocks, struct address_block, i));
	map->counts = grid_regroup(&counts, numbers);
}

void address_map_add(struct address_map *map, int64_t since_start, uint64_t address,
		     uint16_t series, const char *region)
{
	const struct address_block part = {
		.low = address,
		.high = address,
		.region = region ? g_string_chunk_insert_const(map->regions, region) : NULL
	};

	grid_accumulate_cell(&map->counts,
			     (struct grid_cell){
				     .row = add_block(map, part),
				     .column = time_axis_get_column(&map->axis, since_start),
				     .series = series,
				     .count = 1,
			     });
	while (map->counts.count > MAX_CELLS && map->block_bits < 60)
		increase_block_size(map);
}

/* Consecutive blocks, in display order. */
struct block_range {
	const struct address_block *blocks;
	uint32_t count;
};

static int compare_blocks(const void *a, const void *b)
{
	const struct address_block *left = a, *right = b;

	return (left->low < right->low) - (left->low > right->low);
}

/*
 * Returns the size of the hole before block `index` of `band`, or 0 if the band must not be split
 * there. With many processes the maps are spread evenly: no hole is dominant, and regions
 * alternate.
 */
static uint64_t get_hole_size(const struct block_range *band, uint32_t index)
{
	const struct address_block *above = &band->blocks[index - 1], *below = above + 1;
	const uint64_t span = band->blocks->high - band->blocks[band->count - 1].low;
	const uint64_t hole = above->low - below->high;
	const bool differ = above->region && below->region && above->region != below->region;

	return (differ && span <= MAX_REGION_SPLIT_SPAN) || hole >= MAX(WIDE_HOLE, span / 6) ? hole
											     : 0;
}

/* Splits a band at the widest hole of all `bands`. Returns false if there is no such hole. */
static bool split_at_widest_hole(GArray *bands)
{
	uint64_t widest = 0;
	uint32_t band_index = 0, block_index = 0;

	for (uint32_t i = 0; i < bands->len; i++) {
		const struct block_range *band = &g_array_index(bands, struct block_range, i);

		for (uint32_t j = 1; j < band->count; j++) {
			if (get_hole_size(band, j) <= widest)
				continue;
			widest = get_hole_size(band, j);
			band_index = i;
			block_index = j;
		}
	}
	if (!widest)
		return false;

	struct block_range *upper = &g_array_index(bands, struct block_range, band_index);
	const struct block_range lower = { .blocks = upper->blocks + block_index,
					   .count = upper->count - block_index };

	upper->count = block_index;
	g_array_insert_val(bands, band_index + 1, lower);
	return true;
}

static struct address_block merge_block_range(struct block_range range)
{
	struct address_block sum = range.blocks[0];

	for (uint32_t i = 1; i < range.count; i++)
		merge_block(&sum, &range.blocks[i]);
	return sum;
}

static char *describe_row(struct block_range row)
{
	const struct address_block sum = merge_block_range(row);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "0x%" PRIx64, sum.low);
	if (sum.high != sum.low)
		g_string_append_printf(text, " to 0x%" PRIx64, sum.high);
	if (sum.region)
		g_string_append_printf(text, ", %s", sum.region);
	return g_string_free(text, FALSE);
}

/* Stores the row of each block in `rows`. Returns the maximum number of blocks in a row. */
static uint32_t add_band(struct grid *grid, struct block_range band, uint32_t max_rows,
			 uint32_t *rows)
{
	const struct address_block sum = merge_block_range(band);
	const uint32_t per_row = (band.count + max_rows - 1) / max_rows;

	grid_add_band(grid, g_strdup_printf("0x%" PRIx64, sum.low >> PAGE_BITS << PAGE_BITS),
		      sum.region ? g_path_get_basename(sum.region) : NULL);
	for (uint32_t first = 0; first < band.count; first += per_row) {
		const struct block_range range = { .blocks = band.blocks + first,
						   .count = MIN(per_row, band.count - first) };
		const uint32_t row = grid_add_row(grid, describe_row(range));

		for (uint32_t i = 0; i < range.count; i++)
			rows[range.blocks[i].number] = row;
	}
	return per_row;
}

/*
 * A band's row count is proportional to the square root of its size, so that a large heap does not
 * use all rows.
 */
static struct grid *grid_from_bands(const struct address_map *map, const GArray *bands,
				    uint32_t budget, uint64_t *row_bytes)
{
	struct grid *grid = grid_create(map->axis);
	const struct block_range *ranges = (const struct block_range *)bands->data;
	g_autofree uint32_t *rows = g_new(uint32_t, map->blocks->len);
	double all = 0;

	*row_bytes = 0;
	for (uint32_t i = 0; i < bands->len; i++)
		all += sqrt(ranges[i].count);
	for (uint32_t i = 0; i < bands->len; i++) {
		const double share = ceil(budget * sqrt(ranges[i].count) / all);
		const uint64_t per_row = add_band(grid, ranges[i], (uint32_t)share, rows);

		*row_bytes = MAX(*row_bytes, per_row << map->block_bits);
	}
	grid_fill(grid, &map->counts, rows);
	return grid;
}

struct grid *address_map_build_grid(const struct address_map *map, uint64_t *row_bytes)
{
	g_autoptr(GArray) sorted = g_array_copy(map->blocks);
	g_autoptr(GArray) bands = g_array_new(FALSE, FALSE, sizeof(struct block_range));

	g_array_sort(sorted, compare_blocks);
	if (sorted->len)
		g_array_append_vals(
			bands,
			&(struct block_range){ .blocks = (struct address_block *)sorted->data,
					       .count = sorted->len },
			1);
	while (bands->len < MAX_BANDS && split_at_widest_hole(bands))
		;
	for (uint32_t budget = ROW_BUDGET;; budget /= 2) {
		g_autoptr(Grid) grid = grid_from_bands(map, bands, budget, row_bytes);

		if (grid->cells->len <= MAX_GRID_CELLS || budget == 1)
			return g_steal_pointer(&grid);
	}
}
