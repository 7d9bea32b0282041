/* Tests of the integer hash map. */
#include "base/idmap.h"

#include "unit.h"

TEST(accepts_any_key_and_replaces_values)
{
	struct idmap map = { 0 };

	assert_int_equal(idmap_get(&map, 0), 0);
	idmap_put(&map, 0, 1);
	idmap_put(&map, UINT64_MAX, 2);
	idmap_put_pointer(&map, 0, &map);
	assert_ptr_equal(idmap_get_pointer(&map, 0), &map);
	assert_int_equal(idmap_get(&map, UINT64_MAX), 2);
	assert_int_equal(map.count, 2);
	idmap_deinit(&map);
}

TEST(resize_preserves_all_keys)
{
	for (unsigned int shift = 0; shift <= 48; shift += 12) {
		struct idmap map = { 0 };

		for (uint64_t i = 1; i < 20000; i += 2)
			idmap_put(&map, i << shift, i);
		for (uint64_t i = 0; i < 20000; i++)
			assert_int_equal(idmap_get(&map, i << shift), i % 2 ? i : 0);
		idmap_deinit(&map);
	}
}

RUN_TESTS(cmocka_unit_test(accepts_any_key_and_replaces_values),
	  cmocka_unit_test(resize_preserves_all_keys))
