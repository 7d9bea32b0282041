/* Tests of the filter options' arguments. */
#include "model/filter.h"

#include "base/cleanup.h"

#include "unit.h"

static int64_t parse_nanoseconds(const char *text)
{
	int64_t nanoseconds;

	return duration_parse(text, &nanoseconds, NULL) ? nanoseconds : -1;
}

static bool is_rejected(enum filter_key key, const char *argument)
{
	CLEANUP(filter_deinit) struct filter filter = { 0 };
	g_autoptr(GError) error = NULL;

	return !filter_add(&filter, key, argument, &error) && error_has_code(error, ERROR_USAGE);
}

TEST(parses_times_exactly)
{
	assert_int_equal(parse_nanoseconds("1798912345.000000001"), 1798912345000000001);
	assert_int_equal(parse_nanoseconds("9223372036.854775807"), INT64_MAX);
	assert_int_equal(parse_nanoseconds("1.5ms"), 1500000);
	assert_int_equal(parse_nanoseconds(".25 us"), 250);
	assert_int_equal(parse_nanoseconds("7.000ns"), 7);
	assert_int_equal(parse_nanoseconds("12s"), 12000000000);
}

TEST(rejects_invalid_times)
{
	static const char *const texts[] = {
		"",
		".",
		"ms",
		"-1",
		"1e3",
		"1m",
		"1.2.3",
		"0.5ns",
		"9223372036.854775808",
		"99999999999",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_int_equal(parse_nanoseconds(texts[i]), -1);
}

TEST(parses_open_and_relative_windows)
{
	struct filter filter = { 0 };

	assert_true(filter_add(&filter, FILTER_TIME, ", +2ms", NULL));
	assert_false(filter.from.set);
	assert_true(filter.to.set && filter.to.relative);
	assert_int_equal(filter.to.value, 2000000);
	assert_false(filter_add(&filter, FILTER_TIME, "1,", NULL));
	assert_true(is_rejected(FILTER_TIME, "1"));
	assert_true(is_rejected(FILTER_TIME, "2,1"));
	assert_true(is_rejected(FILTER_TIME, "1,2,3"));
	assert_true(is_rejected(FILTER_TIME, "+,"));
	assert_false(is_rejected(FILTER_TIME, "2,+1"));
}

TEST(parses_number_and_range_lists)
{
	static const int32_t expected[] = { -1, 2, 3, 4, INT32_MAX };
	CLEANUP(filter_deinit) struct filter filter = { 0 };

	assert_true(filter_add(&filter, FILTER_TID, "-1, 2-4", NULL));
	assert_true(filter_add(&filter, FILTER_TID, "2147483647", NULL));
	assert_int_equal(filter.tids->len, G_N_ELEMENTS(expected));
	assert_memory_equal(filter.tids->data, expected, sizeof(expected));
	assert_true(is_rejected(FILTER_CPU, "-1"));
	assert_true(is_rejected(FILTER_CPU, "3-2"));
	assert_true(is_rejected(FILTER_CPU, "1,"));
	assert_true(is_rejected(FILTER_PID, ""));
	assert_true(is_rejected(FILTER_PID, "bash"));
	assert_true(is_rejected(FILTER_PID, "0-2000000000"));
}

TEST(accepts_comma_in_name)
{
	CLEANUP(filter_deinit) struct filter filter = { 0 };

	assert_true(filter_add(&filter, FILTER_COMM, "a\\,b, c*", NULL));
	assert_int_equal(filter.comms->len, 2);
	assert_string_equal(filter.comms->pdata[0], "a,b");
	assert_string_equal(filter.comms->pdata[1], " c*");
	assert_true(is_rejected(FILTER_EVENT, "a,"));
}

RUN_TESTS(cmocka_unit_test(parses_times_exactly), cmocka_unit_test(rejects_invalid_times),
	  cmocka_unit_test(parses_open_and_relative_windows),
	  cmocka_unit_test(parses_number_and_range_lists), cmocka_unit_test(accepts_comma_in_name))
