#include "output/units.h"

#include "base/text.h"

#include <math.h>

/* Below this, a double holds every integer and has 15 digits or fewer. */
#define EXACT_MAX 1e15

static const char hex_digits[] = "0123456789abcdef";

void units_append_address(GString *text, uint64_t address)
{
	char digits[sizeof("0x") + 16];
	char *const end = digits + sizeof(digits);
	char *position = end;

	do
		*--position = hex_digits[address & 15];
	while (address >>= 4);
	*--position = 'x';
	*--position = '0';
	g_string_append_len(text, position, end - position);
}

void units_append_bytes(GString *text, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		g_string_append_c(text, hex_digits[(unsigned char)data[i] >> 4]);
		g_string_append_c(text, hex_digits[data[i] & 15]);
	}
}

/* Appends `scaled` / `scale` in fixed-point notation. `scale` is a power of ten, at least 10. */
static void append_fixed(GString *text, int64_t scaled, int64_t scale)
{
	char digits[2 * DECIMAL_MAX];
	char *point = digits;

	if (scaled < 0)
		*point++ = '-';
	point = format_decimal(point, ABS(scaled / scale));

	/* Adding `scale` keeps the fraction's leading zeros; its leading 1 becomes the point. */
	const char *end = format_decimal(point, scale + ABS(scaled % scale));

	*point = '.';
	g_string_append_len(text, digits, end - digits);
}

void units_append_timestamp(GString *text, int64_t nanoseconds)
{
	append_fixed(text, nanoseconds, 1000000000);
}

static int64_t divide_rounding(int64_t value, int64_t divisor)
{
	return value / divisor + 2 * (value % divisor) / divisor;
}

void units_append_microseconds(GString *text, int64_t nanoseconds)
{
	append_fixed(text, nanoseconds, 1000);
}

void units_append_duration(GString *text, int64_t nanoseconds)
{
	static const char *const names[] = { " us", " ms", " s" };
	int64_t thousandths = nanoseconds;
	size_t unit = 0;

	if (nanoseconds > -1000 && nanoseconds < 1000) {
		text_append_decimal(text, nanoseconds);
		g_string_append(text, " ns");
		return;
	}
	for (int64_t step = 1000; thousandths / 1000000 && unit + 1 < G_N_ELEMENTS(names);
	     step *= 1000, unit++)
		thousandths = divide_rounding(nanoseconds, step);
	append_fixed(text, thousandths, 1000);
	g_string_append(text, names[unit]);
}

/* "12.34%" for 12.34 */
static void units_append_percent(GString *text, double percent)
{
	g_string_append_printf(text, "%.2f%%", percent);
}

/* Most reals are short decimals, which need no printf. */
static bool append_short_real(GString *text, double real)
{
	const double millionths = round(real * 1e6);

	if (!(fabs(millionths) < EXACT_MAX) || millionths / 1e6 != real)
		return false;
	append_fixed(text, (int64_t)millionths, 1000000);
	while (text->str[text->len - 1] == '0' && text->str[text->len - 2] != '.')
		g_string_truncate(text, text->len - 1);
	return true;
}

/* Appends a representation that round-trips, always with a point or an exponent. */
static void units_append_real(GString *text, double real)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	if (append_short_real(text, real))
		return;
	for (int precision = 15; precision <= 17; precision++) {
		g_snprintf(digits, sizeof(digits), "%.*g", precision, real);
		if (g_ascii_strtod(digits, NULL) == real)
			break;
	}
	g_string_append(text, digits);
	if (isfinite(real) && !strpbrk(digits, ".e"))
		g_string_append(text, ".0");
}

void units_append_exact(GString *text, const struct value *number, enum column_unit unit)
{
	if (number->type == VALUE_REAL)
		units_append_real(text, number->real);
	else if (unit == UNIT_ADDRESS)
		units_append_address(text, number->integer);
	else
		text_append_decimal(text, number->integer);
}

void units_append_readable(GString *text, const struct value *number, enum column_unit unit)
{
	const bool real = number->type == VALUE_REAL;
	const bool time = unit == UNIT_DURATION || unit == UNIT_TIMESTAMP;

	if (unit == UNIT_PERCENT) {
		units_append_percent(text, real ? number->real : (double)number->integer);
	} else if (time && (!real || fabs(number->real) < 0x1p63)) {
		const int64_t nanoseconds = real ? llround(number->real) : number->integer;

		if (unit == UNIT_DURATION)
			units_append_duration(text, nanoseconds);
		else
			units_append_timestamp(text, nanoseconds);
	} else {
		units_append_exact(text, number, unit);
	}
}
