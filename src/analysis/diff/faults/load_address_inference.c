#include "analysis/diff/faults/load_address_inference.h"

#include "base/cleanup.h"
#include "import/clocks/alignment.h"

#include <math.h>

#define PAGE 4096

/* A new load address needs MIN_VOTES locations, and a chance probability of at most CHANCE_MAX. */
#define MIN_VOTES 3
#define CHANCE_MAX 1e-3

/* Faulting IPs tend to be aligned, which makes coincidences this many times more frequent. */
#define ALIGNMENT_BIAS 4

/* Two locations further apart than this may be in different functions with the same name. */
#define MAX_FUNCTION_SIZE 8192

struct voter {
	struct known_binary *binary;
	uint64_t offset;
};

static void binary_destroy(void *data)
{
	struct known_binary *binary = data;

	g_array_unref(binary->locations);
	idmap_deinit(&binary->bases);
	g_free(binary);
}

struct location_catalog *location_catalog_create(void)
{
	struct location_catalog *catalog = g_new0(struct location_catalog, 1);

	catalog->binaries = g_hash_table_new_full(NULL, NULL, NULL, binary_destroy);
	return catalog;
}

void location_catalog_destroy(struct location_catalog *catalog)
{
	for (size_t i = 0; i < PAGE; i++)
		g_clear_pointer(&catalog->by_page_offset[i], g_array_unref);
	g_hash_table_unref(catalog->binaries);
	idmap_deinit(&catalog->seen);
	g_free(catalog);
}

static struct known_binary *get_or_add_binary(struct location_catalog *catalog,
					      const struct frame *frame)
{
	struct known_binary *binary = g_hash_table_lookup(catalog->binaries, frame->dso);

	if (binary)
		return binary;
	binary = g_new(struct known_binary, 1);
	*binary = (struct known_binary){
		.frame = frame,
		.dso_frame = NULL,
		.first = UINT64_MAX,
		.end = 0,
		.locations = g_array_new(FALSE, FALSE, sizeof(struct known_location)),
	};
	g_hash_table_insert(catalog->binaries, (void *)frame->dso, binary);
	return binary;
}

void location_catalog_add(struct location_catalog *catalog, const struct frame *frame, uint64_t ip,
			  uint64_t base, uint64_t start, uint64_t end)
{
	struct known_binary *binary = get_or_add_binary(catalog, frame);
	const struct known_location location = { .offset = ip - base, .frame = frame };
	const struct voter voter = { .binary = binary, .offset = location.offset };
	const uint64_t key = key_mix((uintptr_t)binary, location.offset);
	GArray **voters = &catalog->by_page_offset[location.offset % PAGE];

	if (frame->build_id && binary->frame->build_id &&
	    frame->build_id != binary->frame->build_id)
		return; /* the file was replaced during the recording */
	idmap_put(&binary->bases, base, 1);
	if (idmap_get(&catalog->seen, key))
		return;
	idmap_put(&catalog->seen, key, 1);
	binary->first = MIN(binary->first, start - base);
	binary->end = MAX(binary->end, end - base);
	g_array_append_val(binary->locations, location);
	if (!*voters)
		*voters = g_array_new(FALSE, FALSE, sizeof(struct voter));
	g_array_append_val(*voters, voter);
}

/* Compares any items that start with a uint64_t. */
static int compare_addresses(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

size_t addresses_lower_bound(const void *items, size_t count, size_t size, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (compare_addresses((const char *)items + middle * size, &address) < 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

void addresses_sort_unique(GArray *addresses)
{
	uint64_t *items = (uint64_t *)(void *)addresses->data;
	guint kept = 0;

	g_array_sort(addresses, compare_addresses);
	for (size_t i = 0; i < addresses->len; i++) {
		if (!kept || items[kept - 1] != items[i])
			items[kept++] = items[i];
	}
	g_array_set_size(addresses, kept);
}

void location_catalog_finalize(struct location_catalog *catalog)
{
	g_autoptr(GList) binaries = g_hash_table_get_values(catalog->binaries);

	for (const GList *item = binaries; item; item = item->next)
		g_array_sort(((struct known_binary *)item->data)->locations, compare_addresses);
}

static GArray *count_votes(const struct location_catalog *catalog, const uint64_t *ips,
			   size_t count)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct placement));
	CLEANUP(idmap_deinit) struct idmap numbers = { 0 };

	for (const uint64_t *ip = ips; ip < ips + count; ip++) {
		const GArray *voters = catalog->by_page_offset[*ip % PAGE];

		for (size_t i = 0; voters && i < voters->len; i++) {
			const struct voter *voter = &g_array_index(voters, struct voter, i);
			const struct placement candidate = { .binary = voter->binary,
							     .base = *ip - voter->offset };
			const uint64_t key = key_mix((uintptr_t)candidate.binary, candidate.base);

			if (!idmap_get(&numbers, key))
				idmap_put(&numbers, key,
					  g_array_append_val(candidates, candidate)->len);
			g_array_index(candidates, struct placement, idmap_get(&numbers, key) - 1)
				.votes++;
		}
	}
	return candidates;
}

/* Uses a Chernoff bound on the probability that unrelated code gives any address these votes. */
static bool is_possible_coincidence(const struct placement *candidate, size_t ip_count)
{
	const struct known_binary *binary = candidate->binary;
	const double size = (double)(binary->end - binary->first);
	const double expected = (double)ip_count * ALIGNMENT_BIAS * binary->locations->len / size;

	return size / PAGE * pow(expected * M_E / candidate->votes, candidate->votes) > CHANCE_MAX;
}

/* Half of the `ips` within the binary, or half of its known locations, must have voted. */
static bool has_enough_votes(const struct placement *candidate, const uint64_t *ips, size_t count)
{
	const struct known_binary *binary = candidate->binary;
	const bool is_known_base = idmap_get(&binary->bases, candidate->base);

	if (!is_known_base && candidate->votes < MIN_VOTES)
		return false;

	const size_t ip_count =
		addresses_lower_bound(ips, count, sizeof(*ips), candidate->base + binary->end) -
		addresses_lower_bound(ips, count, sizeof(*ips), candidate->base + binary->first);

	return 2 * (size_t)candidate->votes >= MIN(ip_count, binary->locations->len) &&
	       (is_known_base || !is_possible_coincidence(candidate, ip_count));
}

static bool placements_overlap(const struct placement *a, const struct placement *b)
{
	return a->base + a->binary->first < b->base + b->binary->end &&
	       b->base + b->binary->first < a->base + a->binary->end;
}

/* A placement needs at least twice the votes of every placement that overlaps it. */
static bool is_ambiguous(const GArray *supported, const struct placement *candidate)
{
	for (size_t i = 0; i < supported->len; i++) {
		const struct placement *other = &g_array_index(supported, struct placement, i);

		if (other != candidate && other->votes * 2 > candidate->votes &&
		    placements_overlap(other, candidate))
			return true;
	}
	return false;
}

GArray *location_catalog_infer_placements(struct location_catalog *catalog, const uint64_t *ips,
					  size_t count)
{
	g_autoptr(GArray) candidates = count_votes(catalog, ips, count);
	g_autoptr(GArray) supported = g_array_new(FALSE, FALSE, sizeof(struct placement));
	GArray *selected = g_array_new(FALSE, FALSE, sizeof(struct placement));

	for (size_t i = 0; i < candidates->len; i++) {
		const struct placement *candidate = &g_array_index(candidates, struct placement, i);

		if (has_enough_votes(candidate, ips, count))
			g_array_append_vals(supported, candidate, 1);
	}
	for (size_t i = 0; i < supported->len; i++) {
		const struct placement *candidate = &g_array_index(supported, struct placement, i);

		if (is_ambiguous(supported, candidate))
			continue;
		g_array_append_vals(selected, candidate, 1);
		idmap_put(&candidate->binary->bases, candidate->base, 1);
	}
	return selected;
}

const struct placement *placements_find(const GArray *placements, uint64_t ip)
{
	for (size_t i = 0; i < placements->len; i++) {
		const struct placement *placement = &g_array_index(placements, struct placement, i);
		const uint64_t offset = ip - placement->base;

		if (offset >= placement->binary->first && offset < placement->binary->end)
			return placement;
	}
	return NULL;
}

const struct known_location *known_binary_find_location(const struct known_binary *binary,
							uint64_t offset)
{
	const struct known_location *locations =
		(const struct known_location *)(void *)binary->locations->data;
	const size_t index = addresses_lower_bound(locations, binary->locations->len,
						   sizeof(*locations), offset);

	if (index == binary->locations->len)
		return NULL;
	if (locations[index].offset == offset)
		return &locations[index];
	return index && locations[index - 1].frame->symbol == locations[index].frame->symbol &&
			       locations[index].offset - locations[index - 1].offset <=
				       MAX_FUNCTION_SIZE
		       ? &locations[index]
		       : NULL;
}
