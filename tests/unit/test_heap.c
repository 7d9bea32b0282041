/* Tests of the min-heap. */
#include "base/heap.h"

#include "unit.h"

TEST(pops_by_key_and_then_by_tie)
{
	struct heap heap = { 0 };

	/* 37 is coprime to 1000, so this pushes each number once, out of order. */
	for (uint64_t i = 0; i < 1000; i++) {
		const uint64_t rank = i * 37 % 1000;

		heap_push(&heap, (struct heap_entry){ rank / 10, rank % 10, NULL });
	}
	for (uint64_t rank = 0; rank < 1000; rank++) {
		assert_int_equal(heap.entries[0].key, rank / 10);
		assert_int_equal(heap.entries[0].tie, rank % 10);
		heap_pop(&heap);
	}
	assert_int_equal(heap.count, 0);
	heap_deinit(&heap);
}

TEST(rekeying_merges_streams)
{
	struct heap heap = { 0 };
	int streams[7];

	for (uint64_t i = 0; i < 7; i++)
		heap_push(&heap, (struct heap_entry){ i, i, &streams[i] });
	for (uint64_t key = 0; key < 100; key++) {
		assert_int_equal(heap.entries[0].key, key);
		assert_ptr_equal(heap.entries[0].item, &streams[key % 7]);
		heap_rekey_top(&heap, key + 7);
	}
	heap_deinit(&heap);
}

RUN_TESTS(cmocka_unit_test(pops_by_key_and_then_by_tie), cmocka_unit_test(rekeying_merges_streams))
