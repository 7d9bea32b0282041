#include "analysis/profile/profile_histogram.h"

struct profile_histogram *profile_histogram_create(void)
{
	struct profile_histogram *histogram = g_new0(struct profile_histogram, 1);

	histogram->entries = g_array_new(FALSE, FALSE, sizeof(struct histogram_entry));
	histogram->comms = g_string_chunk_new(1 << 10);
	histogram->paths = g_array_new(FALSE, FALSE, sizeof(struct call_path));
	histogram->path_frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	return histogram;
}

void profile_histogram_destroy(struct profile_histogram *histogram)
{
	g_array_unref(histogram->entries);
	digest_table_deinit(&histogram->index);
	g_free(histogram->group_of_task);
	g_string_chunk_free(histogram->comms);
	g_array_unref(histogram->paths);
	g_array_unref(histogram->path_frames);
	dense_array_deinit(&histogram->irq_by_function);
	dense_array_deinit(&histogram->entry_by_stack);
	g_free(histogram);
}

struct histogram_key histogram_key_from_task(const struct profile *profile,
					     const struct stored_task *task, int32_t cpu)
{
	return (struct histogram_key){
		.task = profile->histogram->group_of_task[task->index],
		.cpu = (int16_t)(profile->split & SPLIT_CPU ? MAX(cpu, -1) : -1),
	};
}

struct histogram_key histogram_key_from_row(const struct profile *profile,
					    const struct scan_row *row)
{
	struct histogram_key key = histogram_key_from_task(profile, row->task, row->context.cpu);
	const bool has_flags = row->type->system || !row->type->sampled;

	if (profile->split & SPLIT_IRQ && has_flags)
		key.irq = irq_level_from_flags(row->context.flags);
	return key;
}

static uint32_t *find_entry_slot(struct profile_histogram *histogram,
				 const struct histogram_key *key)
{
	const uint64_t index = key->stack - histogram->first_stack;
	uint32_t *first = index < DENSE_ARRAY_MAX_LENGTH
				  ? dense_array_get(&histogram->entry_by_stack, uint32_t, index)
				  : NULL;

	if (first && (!*first || !memcmp(&profile_histogram_get_entry(histogram, *first - 1)->key,
					 key, sizeof(*key))))
		return first;
	return digest_table_find_or_insert(&histogram->index, digest_compute(key, sizeof(*key), 0));
}

static void flush_pending(struct profile_histogram *histogram)
{
	for (size_t i = 0; i < histogram->pending_count; i++) {
		const struct histogram_entry *pending = &histogram->pending[i];
		uint32_t *slot = find_entry_slot(histogram, &pending->key);

		if (*slot) {
			profile_histogram_get_entry(histogram, *slot - 1)->weight +=
				pending->weight;
			profile_histogram_get_entry(histogram, *slot - 1)->samples++;
		} else {
			*slot = g_array_append_vals(histogram->entries, pending, 1)->len;
		}
	}
	histogram->pending_count = 0;
}

/* Rows are added in batches, so that their cache misses overlap. */
void profile_histogram_add(struct profile_histogram *histogram, struct histogram_key key,
			   uint64_t weight)
{
	histogram->pending[histogram->pending_count++] =
		(struct histogram_entry){ .key = key, .weight = weight, .samples = 1 };
	if (histogram->pending_count == G_N_ELEMENTS(histogram->pending))
		flush_pending(histogram);
}

static gint compare_stacks(gconstpointer left, gconstpointer right)
{
	const uint32_t a = ((const struct histogram_entry *)left)->key.stack;
	const uint32_t b = ((const struct histogram_entry *)right)->key.stack;

	return (a > b) - (a < b);
}

void profile_histogram_finalize(struct profile *profile)
{
	struct profile_histogram *histogram = profile->histogram;
	bool sorted = true;

	flush_pending(histogram);
	digest_table_deinit(&histogram->index);
	dense_array_deinit(&histogram->entry_by_stack);
	profile->count = histogram->entries->len;
	for (size_t i = 0; i < profile->count; i++) {
		profile->weight += profile_histogram_get_entry(histogram, i)->weight;
		profile->samples += profile_histogram_get_entry(histogram, i)->samples;
		sorted &= !i || profile_histogram_get_entry(histogram, i - 1)->key.stack <=
					profile_histogram_get_entry(histogram, i)->key.stack;
	}
	if (!sorted)
		g_array_sort(histogram->entries, compare_stacks);
}
