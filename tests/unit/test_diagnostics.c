/* Tests of the list of problems. */
#include "model/diagnostics.h"

#include "unit.h"

static const struct diagnostic *at(const struct diagnostics *problems, size_t index)
{
	return &g_array_index(problems->list, struct diagnostic, index);
}

TEST(counts_add_up_by_kind_and_detail_and_never_wrap)
{
	struct diagnostics problems;

	diagnostics_init(&problems);
	diagnostics_add(&problems, DIAGNOSTIC_LOST_EVENTS, 2, "CPU %d", 0);
	diagnostics_add(&problems, DIAGNOSTIC_LOST_EVENTS, UINT64_MAX, "CPU %d", 1);
	diagnostics_add(&problems, DIAGNOSTIC_GAPS, 1, "CPU %d", 0);
	diagnostics_add(&problems, DIAGNOSTIC_LOST_EVENTS, 3, "CPU %d", 0);
	diagnostics_add(&problems, DIAGNOSTIC_LOST_EVENTS, UINT64_MAX, "CPU %d", 1);
	assert_int_equal(problems.list->len, 3);
	assert_string_equal(at(&problems, 0)->detail, "CPU 0");
	assert_int_equal(at(&problems, 0)->count, 5);
	assert_int_equal(at(&problems, 1)->count, INT64_MAX);
	diagnostics_deinit(&problems);
}

TEST(endless_details_share_an_entry_and_keep_their_count)
{
	struct diagnostics problems;
	uint64_t total = 0;

	diagnostics_init(&problems);
	for (int i = 0; i < 10000; i++)
		diagnostics_add(&problems, DIAGNOSTIC_DAMAGED, 1, "at %d", i);
	for (size_t i = 0; i < problems.list->len; i++)
		total += at(&problems, i)->count;
	assert_in_range(problems.list->len, 2, 1000);
	assert_int_equal(total, 10000);
	diagnostics_deinit(&problems);
}

TEST(an_unrecognized_stored_name_is_kept)
{
	struct diagnostics diagnostics;

	diagnostics_init(&diagnostics);
	diagnostics_add_stored(&diagnostics, "from-the-future", 2, "detail");
	diagnostics_add_stored(&diagnostics, "gaps", 3, "detail");

	const struct diagnostic *entry = &g_array_index(diagnostics.list, struct diagnostic, 0);

	assert_string_equal(entry->name, "from-the-future");
	assert_false(diagnostic_is_incomplete(entry->type));
	assert_int_equal(diagnostics_get_count(&diagnostics, DIAGNOSTIC_GAPS), 3);
	diagnostics_deinit(&diagnostics);
}

RUN_TESTS(cmocka_unit_test(an_unrecognized_stored_name_is_kept),
	  cmocka_unit_test(counts_add_up_by_kind_and_detail_and_never_wrap),
	  cmocka_unit_test(endless_details_share_an_entry_and_keep_their_count))
