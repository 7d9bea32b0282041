#include "symbolize/address_range.h"

#define MAX_STEPS_BACK 64

static gint compare_starts(gconstpointer left, gconstpointer right)
{
	const struct address_range *a = left;
	const struct address_range *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void address_ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, compare_starts);
}

static struct address_range *get_range(const GArray *ranges, size_t element_size, size_t i)
{
	return (void *)(ranges->data + i * element_size);
}

size_t address_ranges_upper_bound(GArray *ranges, uint64_t address)
{
	const size_t size = g_array_get_element_size(ranges);
	size_t low = 0;

	for (size_t high = ranges->len; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (get_range(ranges, size, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *address_ranges_find(GArray *ranges, uint64_t address)
{
	const size_t size = g_array_get_element_size(ranges);
	const size_t upper_bound = address_ranges_upper_bound(ranges, address);

	for (size_t back = 1; back <= MIN(upper_bound, MAX_STEPS_BACK); back++) {
		struct address_range *range = get_range(ranges, size, upper_bound - back);

		if (address < range->end)
			return range;
	}
	return NULL;
}
