#include "analysis/diff/faults/address_shifts.h"

#include "analysis/diff/faults/load_address_inference.h"
#include "base/cleanup.h"

#define MIN_VOTES 3

/* In a large program, many shifts get a few votes by chance. A shift needs 1/20 of the maximum. */
#define MAX_VOTE_RATIO 20

/* Bounds the quadratic cost of code that repeats on every page, which is no evidence anyway. */
#define MAX_CANDIDATES 64

struct shifts {
	struct idmap votes;
	struct idmap *trusted; /* set of shifts already accepted, for any thread */
	uint64_t best;
};

static void shifts_deinit(struct shifts *shifts)
{
	idmap_deinit(&shifts->votes);
}

static bool lacks_location(const struct diff_side *side, const uint64_t *location_keys,
			   uint32_t index)
{
	return is_unclassified(&side->faults[index]) && !side->faults[index].fault.kernel_mode &&
	       !location_keys[index];
}

/* Moves the page offset to the high bits, so that sorting groups the IPs by page offset. */
static uint64_t rotate_ip(uint64_t ip)
{
	return ip << 52 | ip >> 12;
}

static GArray *collect_rotated_ips(const struct diff_side *side, const struct diff_thread *thread,
				   const uint64_t *location_keys)
{
	GArray *ips = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t last = 0;

	for (size_t i = 0; i < thread->count; i++) {
		const uint64_t ip = rotate_ip(diff_thread_get_fault(side, thread, i)->fault.ip);

		if (ip != last && lacks_location(side, location_keys, thread->faults[i]))
			g_array_append_val(ips, ip);
		last = ip;
	}
	addresses_sort_unique(ips);
	return ips;
}

/* Finds the `ips` with the same page offset as the rotated `ip`, and returns their count. */
static size_t find_candidates(const GArray *ips, uint64_t ip, const uint64_t **first)
{
	const uint64_t *items = (const uint64_t *)(void *)ips->data;
	size_t start = addresses_lower_bound(items, ips->len, sizeof(*items), ip >> 52 << 52),
	       count = 0;

	while (start + count < ips->len && items[start + count] >> 52 == ip >> 52 &&
	       count < MAX_CANDIDATES)
		count++;
	*first = count ? items + start : NULL;
	return count;
}

static void count_votes(struct shifts *shifts, const GArray *a, const GArray *b)
{
	for (size_t i = 0; i < b->len; i++) {
		const uint64_t ip = g_array_index(b, uint64_t, i), *candidates;

		for (size_t j = find_candidates(a, ip, &candidates); j--;) {
			const uint64_t votes = idmap_get(&shifts->votes, ip - candidates[j]) + 1;

			idmap_put(&shifts->votes, ip - candidates[j], votes);
			shifts->best = MAX(shifts->best, votes);
		}
	}
}

/* Translates the rotated `ip` of B to A. Returns `ip` if no accepted shift applies. */
static uint64_t translate_ip(struct shifts *shifts, const GArray *a, uint64_t ip)
{
	uint64_t found = ip, max_votes = 0;
	const uint64_t *candidates;

	for (size_t j = find_candidates(a, ip, &candidates); j--;) {
		const uint64_t shift = ip - candidates[j], votes = idmap_get(&shifts->votes, shift);

		if (votes >= MIN_VOTES && votes * MAX_VOTE_RATIO >= shifts->best)
			idmap_put(shifts->trusted, shift, 1);
		if (votes > max_votes && idmap_get(shifts->trusted, shift)) {
			found = candidates[j];
			max_votes = votes;
		}
	}
	return found;
}

static void locate_thread_pair(const struct fault_diff *diff, const struct diff_thread *thread,
			       uint64_t *const location_keys[2], struct idmap *trusted)
{
	const struct diff_side *side = &diff->sides[1];
	g_autoptr(GArray) a =
		collect_rotated_ips(&diff->sides[0], thread->partner, location_keys[0]);
	g_autoptr(GArray) b = collect_rotated_ips(side, thread, location_keys[1]);
	CLEANUP(shifts_deinit) struct shifts shifts = { .trusted = trusted };

	count_votes(&shifts, a, b);
	for (size_t i = 0; i < thread->count; i++) {
		const uint32_t index = thread->faults[i];

		if (lacks_location(side, location_keys[1], index))
			location_keys[1][index] =
				key_mix(1, translate_ip(&shifts, a,
							rotate_ip(side->faults[index].fault.ip)));
	}
}

void locate_by_shifts(const struct fault_diff *diff, uint64_t *const location_keys[2])
{
	CLEANUP(idmap_deinit) struct idmap trusted = { 0 };
	const struct diff_side *a = &diff->sides[0], *b = &diff->sides[1];

	for (size_t i = 0; i < b->trace->thread_count; i++) {
		if (b->threads[i].partner)
			locate_thread_pair(diff, &b->threads[i], location_keys, &trusted);
	}
	for (uint32_t i = 0; i < a->count; i++) {
		if (lacks_location(a, location_keys[0], i))
			location_keys[0][i] = key_mix(1, rotate_ip(a->faults[i].fault.ip));
	}
}
