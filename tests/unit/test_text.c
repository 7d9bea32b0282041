/* Tests of number and JSON formatting. */
#include "base/text.h"

#include "unit.h"

#include <inttypes.h>

static void check_decimal(int64_t value)
{
	g_autoptr(GString) text = g_string_new("");
	g_autofree char *expected = g_strdup_printf("%" PRId64, value);

	text_append_decimal(text, value);
	assert_string_equal(text->str, expected);
}

TEST(decimals_match_printf_around_powers_of_ten)
{
	for (int64_t base = 2; base <= 10; base += 8) {
		int64_t power = 1;

		do {
			check_decimal(power - 1);
			check_decimal(power);
			check_decimal(-power);
		} while (!__builtin_mul_overflow(power, base, &power));
	}
	check_decimal(INT64_MAX);
	check_decimal(INT64_MIN);
}

static void check_json(const char *data, size_t size, const char *expected)
{
	g_autoptr(GString) text = g_string_new("");

	text_append_json(text, data, size);
	assert_string_equal(text->str, expected);
}

TEST(json_strings_are_valid_for_any_bytes)
{
	check_json("", 0, "\"\"");
	check_json("a\"b\\", 4, "\"a\\\"b\\\\\"");
	check_json("\0\x1b", 2, "\"\\u0000\\u001b\"");
	check_json("é", 2, "\"é\"");
	check_json("é", 1, "\"\ufffd\"");
	check_json("\xff\"", 2, "\"\ufffd\\\"\"");
}

TEST(json_strings_escape_a_byte_at_any_offset)
{
	static const char *const cases[][2] = {
		{ "\"", "\\\"" },      { "\\", "\\\\" },     { "\x1f", "\\u001f" },
		{ "\x7f", "\\u007f" }, { "\x80", "\ufffd" }, { "\xff", "\ufffd" },
		{ " ", " " },	       { "~", "~" },
	};
	static const char plain[] = "abcdefghijklmnopqrst";

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		for (int before = 0; before < 20; before++) {
			for (int after = 0; after < 20; after++) {
				g_autofree char *data = g_strdup_printf("%.*s%s%.*s", before, plain,
									cases[i][0], after, plain);
				g_autofree char *json = g_strdup_printf(
					"\"%.*s%s%.*s\"", before, plain, cases[i][1], after, plain);

				check_json(data, strlen(data), json);
			}
		}
	}
}

RUN_TESTS(cmocka_unit_test(json_strings_escape_a_byte_at_any_offset),
	  cmocka_unit_test(decimals_match_printf_around_powers_of_ten),
	  cmocka_unit_test(json_strings_are_valid_for_any_bytes))
