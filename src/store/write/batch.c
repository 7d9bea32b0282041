#include "store/write/batch.h"

/* Minimum row count at which constant columns justify preparing a specialized statement. */
#define MIN_SPECIALIZED_ROWS 512

struct batch *batch_create(void)
{
	struct batch *batch = g_new0(struct batch, 1);

	batch->parts = g_array_new(FALSE, FALSE, sizeof(struct batch_part));
	batch->patches = g_array_new(FALSE, FALSE, sizeof(struct batch_patch));
	batch->text = g_string_new(NULL);
	batch->chunks = g_ptr_array_new_with_free_func(g_free);
	return batch;
}

void batch_destroy(struct batch *batch)
{
	g_array_unref(batch->parts);
	g_array_unref(batch->patches);
	g_string_free(batch->text, TRUE);
	g_ptr_array_unref(batch->chunks);
	g_free(batch);
}

void batch_clear(struct batch *batch)
{
	g_array_set_size(batch->parts, 0);
	g_array_set_size(batch->patches, 0);
	g_string_truncate(batch->text, 0);
	batch->chunks_used = 0;
}

void batch_extend(struct batch *batch, struct bulk_table *table)
{
	if (batch->chunks_used == batch->chunks->len)
		g_ptr_array_add(batch->chunks, g_new(struct batch_chunk, 1));

	struct batch_chunk *chunk = batch->chunks->pdata[batch->chunks_used++];
	const struct batch_part part = { table, chunk };

	/* One memset of the chunk is much faster than a cache miss for each row. */
	memset(chunk, 0, sizeof(*chunk));
	if (table->last)
		table->last->next = chunk;
	else
		g_array_append_val(batch->parts, part);
	table->last = chunk;
}

/* Sets bits in `differences` wherever a row of `chunk` differs from the row `first`. */
static void compare_chunk(const struct bulk_table *table, const struct batch_chunk *chunk,
			  const int64_t *first, int64_t *restrict differences)
{
	const size_t stride = table->stride;

	for (const int64_t *row = chunk->values; row < chunk->values + chunk->used; row += stride) {
		for (size_t i = 0; i < stride; i++)
			differences[i] |= row[i] ^ first[i];
	}
}

/* Sets the id to NULL where SQLite would assign the same rowid, which saves a b-tree search. */
static void clear_implicit_ids(struct bulk_table *table, struct batch_chunk *chunk)
{
	for (int64_t *row = chunk->values; row < chunk->values + chunk->used;
	     row += table->stride) {
		if (table->last_id && row[0] == table->last_id + 1)
			row_get_types(table, row)[0] = CELL_NULL;
		table->last_id = MAX(table->last_id, row[0]);
	}
}

static void seal_part(struct batch_part *part)
{
	struct bulk_table *table = part->table;
	g_autofree int64_t *differences = g_new0(int64_t, table->stride);
	const uint8_t *type_differences = row_get_types(table, differences);
	const uint8_t *types = row_get_types(table, part->first->values);
	size_t used = 0;

	table->last = NULL;
	for (struct batch_chunk *chunk = part->first; chunk; chunk = chunk->next) {
		clear_implicit_ids(table, chunk);
		compare_chunk(table, chunk, part->first->values, differences);
		used += chunk->used;
	}
	for (size_t i = 0;
	     used / table->stride >= MIN_SPECIALIZED_ROWS && i < MIN(table->columns, 64); i++) {
		if (!type_differences[i] &&
		    (types[i] == CELL_NULL || (types[i] == CELL_INTEGER && !differences[i])))
			part->constant |= UINT64_C(1) << i;
	}
}

void batch_seal(struct batch *batch)
{
	for (size_t i = 0; i < batch->parts->len; i++)
		seal_part(&g_array_index(batch->parts, struct batch_part, i));
}
