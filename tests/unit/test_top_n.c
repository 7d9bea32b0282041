/* Tests of top-N selection. */
#include "base/top_n.h"

#include "unit.h"

/* Inserts 0 to 99 out of order, with value / 10 as the key. */
static GPtrArray *select_top_values(size_t limit)
{
	struct top_n ranking = { limit, sizeof(int) };

	for (int i = 0; i < 100; i++) {
		const int number = i * 37 % 100;

		top_n_insert(&ranking, number / 10, number, &number);
	}
	GPtrArray *items = top_n_extract_sorted(&ranking);

	top_n_deinit(&ranking);
	return items;
}

TEST(keeps_largest_keys_and_breaks_ties_by_order)
{
	g_autoptr(GPtrArray) items = select_top_values(13);

	assert_int_equal(items->len, 13);
	for (int i = 0; i < 13; i++)
		assert_int_equal(*(int *)items->pdata[i], i < 10 ? 90 + i : 70 + i);
}

TEST(accepts_zero_or_excessive_limit)
{
	g_autoptr(GPtrArray) none = select_top_values(0);
	g_autoptr(GPtrArray) all = select_top_values(SIZE_MAX);

	assert_int_equal(none->len, 0);
	assert_int_equal(all->len, 100);
}

RUN_TESTS(cmocka_unit_test(keeps_largest_keys_and_breaks_ties_by_order),
	  cmocka_unit_test(accepts_zero_or_excessive_limit))
