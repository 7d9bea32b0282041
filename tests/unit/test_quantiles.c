#include "base/quantiles.h"

#include "unit.h"

#include <glib.h>

TEST(interpolates_between_ranks)
{
	static const int64_t numbers[] = { INT64_MAX, 300, 0, 100, 100 };
	struct quantiles quantiles = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		quantiles_add(&quantiles, numbers[i], true);
	assert_int_equal(quantiles_get_percentile(&quantiles, 0), 0);
	assert_int_equal(quantiles_get_percentile(&quantiles, 50), 100);
	assert_int_equal(quantiles_get_percentile(&quantiles, 60), 180);
	assert_int_equal(quantiles_get_percentile(&quantiles, 100), INT64_MAX);
	quantiles_deinit(&quantiles);
}

/* The cubes of 0 to 100,000, shuffled by a multiplier that is coprime to 100,001. */
static void check_cubes(bool limit_memory, int64_t tolerance_permille)
{
	struct quantiles quantiles = { 0 };

	for (int64_t i = 0; i <= 100000; i++) {
		const int64_t root = i * 7919 % 100001;

		quantiles_add(&quantiles, root * root * root, limit_memory);
	}
	assert_int_equal(quantiles.is_histogram, limit_memory);
	for (int64_t percent = 0; percent <= 100; percent++) {
		const int64_t cube = percent * percent * percent * 1000000000;
		const int64_t slack = cube / 1000 * tolerance_permille;

		assert_in_range(quantiles_get_percentile(&quantiles, percent), cube - slack,
				cube + slack);
	}
	quantiles_deinit(&quantiles);
}

TEST(stored_numbers_give_exact_percentiles)
{
	check_cubes(false, 0);
}

TEST(histogram_error_is_bounded)
{
	check_cubes(true, 4);
}

RUN_TESTS(cmocka_unit_test(interpolates_between_ranks),
	  cmocka_unit_test(stored_numbers_give_exact_percentiles),
	  cmocka_unit_test(histogram_error_is_bounded))
