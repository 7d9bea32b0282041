/* Tests of the checked byte cursor. */
#include "base/cursor.h"

#include "unit.h"

static const uint8_t ascending_bytes[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

TEST(reads_either_byte_order_at_any_alignment)
{
	struct cursor little = cursor_from_buffer(ascending_bytes, sizeof(ascending_bytes), false);
	struct cursor big = cursor_from_buffer(ascending_bytes, sizeof(ascending_bytes), true);

	assert_int_equal(cursor_read_u8(&little), 0x01);
	assert_int_equal(cursor_read_u16(&little), 0x0302);
	assert_int_equal(cursor_read_u32(&little), 0x07060504);
	assert_int_equal(cursor_read_u64(&little), 0x0f0e0d0c0b0a0908);
	assert_int_equal(cursor_read_u8(&big), 0x01);
	assert_int_equal(cursor_read_u16(&big), 0x0203);
	assert_int_equal(cursor_read_u32(&big), 0x04050607);
	assert_int_equal(cursor_read_u64(&big), 0x08090a0b0c0d0e0f);
	assert_false(little.overrun || big.overrun);
}

TEST(overrun_returns_zero_and_is_sticky)
{
	struct cursor cursor = cursor_from_buffer(ascending_bytes, 3, false);

	assert_int_equal(cursor_read_u32(&cursor), 0);
	assert_int_equal(cursor_read_u8(&cursor), 0);
	cursor_skip(&cursor, 0);
	assert_true(cursor.overrun);
	assert_true(cursor_split(&cursor, 0).overrun);
}

TEST(array_size_does_not_overflow)
{
	struct cursor cursor = cursor_from_buffer(ascending_bytes, sizeof(ascending_bytes), false);

	assert_int_equal(cursor_read_array(&cursor, 2, 3).size, 6);
	assert_null(cursor_read_array(&cursor, (UINT64_C(1) << 61) + 1, 8).data);
	assert_true(cursor.overrun);
}

TEST(split_cursor_stops_at_its_end)
{
	struct cursor outer = cursor_from_buffer(ascending_bytes, sizeof(ascending_bytes), true);
	struct cursor inner = cursor_split(&outer, 2);

	assert_int_equal(cursor_read_u16(&inner), 0x0102);
	assert_int_equal(cursor_read_u8(&inner), 0);
	assert_true(inner.overrun);
	assert_int_equal(cursor_read_u8(&outer), 3);
	assert_false(outer.overrun);
}

TEST(unterminated_string_overruns)
{
	struct cursor cursor = cursor_from_buffer("one\0two", 7, false);
	struct cursor empty = cursor_from_buffer(NULL, 0, false);

	assert_string_equal(cursor_read_string(&cursor), "one");
	assert_false(cursor.overrun);
	assert_string_equal(cursor_read_string(&cursor), "");
	assert_string_equal(cursor_read_string(&empty), "");
	assert_true(cursor.overrun && empty.overrun);
}

TEST(sign_extends_each_size)
{
	assert_int_equal(sign_extend(0x7f, 1), 127);
	assert_int_equal(sign_extend(0x80, 1), -128);
	assert_int_equal(sign_extend(0xfffe, 2), -2);
	assert_int_equal(sign_extend(0xffffff9c, 4), -100);
	assert_int_equal(sign_extend(0xffffff9c, 8), 0xffffff9c);
}

RUN_TESTS(cmocka_unit_test(reads_either_byte_order_at_any_alignment),
	  cmocka_unit_test(overrun_returns_zero_and_is_sticky),
	  cmocka_unit_test(array_size_does_not_overflow),
	  cmocka_unit_test(split_cursor_stops_at_its_end),
	  cmocka_unit_test(unterminated_string_overruns), cmocka_unit_test(sign_extends_each_size))
