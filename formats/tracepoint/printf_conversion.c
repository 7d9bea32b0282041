#include "formats/tracepoint/printf_conversion.h"

#include "base/cursor.h"
#include "base/text.h"

#define MAX_WIDTH 1024
#define MAX_DIGITS 22 /* of 64 bits in octal */

static const char *read_flags(const char *position, struct printf_conversion *conversion)
{
	for (; *position && strchr("-+ #0", *position); position++) {
		conversion->left |= *position == '-';
		conversion->zero |= *position == '0';
		conversion->alternate |= *position == '#';
		if (*position == '+' || (*position == ' ' && !conversion->sign))
			conversion->sign = *position;
	}
	return position;
}

static const char *read_width(const char *position, int *width, bool *from_argument)
{
	*width = 0;
	*from_argument = *position == '*';
	if (*from_argument)
		return position + 1;
	for (; g_ascii_isdigit(*position); position++)
		*width = MIN(*width * 10 + (*position - '0'), MAX_WIDTH);
	return position;
}

static const char *read_qualifier(const char *position, char *qualifier)
{
	if (!*position || !strchr("hlLzZt", *position))
		return position;
	if (position[0] == position[1] && (*position == 'h' || *position == 'l')) {
		*qualifier = g_ascii_toupper(*position);
		return position + 2;
	}
	*qualifier = *position;
	if (*position != 'h' && *position != 'L')
		*qualifier = 'l';
	return position + 1;
}

bool conversion_find_next(const char *text, struct printf_conversion *conversion)
{
	const char *position = strchr(text, '%');

	if (!position)
		return false;
	*conversion = (struct printf_conversion){ .start = position, .precision = -1 };
	position = read_flags(position + 1, conversion);
	position = read_width(position, &conversion->width, &conversion->takes_width);
	if (*position == '.')
		position = read_width(position + 1, &conversion->precision,
				      &conversion->takes_precision);
	conversion->qualifier_start = position;
	position = read_qualifier(position, &conversion->qualifier);
	if (!*position)
		return false;
	conversion->letter = *position++;
	if (conversion->letter == 'p' && g_ascii_isalnum(*position)) {
		conversion->extension = *position;
		while (g_ascii_isalnum(*position))
			position++;
	}
	conversion->end = position;
	return true;
}

bool conversion_is_symbol(const struct printf_conversion *conversion)
{
	return conversion->extension && strchr("sSfFB", conversion->extension) &&
	       !g_str_has_prefix(conversion->qualifier_start, "pfw");
}

bool conversion_is_number(const struct printf_conversion *conversion)
{
	return strchr("diouxXc", conversion->letter);
}

size_t conversion_get_size(const struct printf_conversion *conversion, uint8_t long_size)
{
	switch (conversion->letter == 'c' ? 'H' : conversion->qualifier) {
	case 'H':
		return 1;
	case 'h':
		return 2;
	case 'l':
		return long_size;
	case 'L':
		return 8;
	default:
		return 4;
	}
}

void conversion_set_width(struct printf_conversion *conversion, int32_t width)
{
	conversion->left |= width < 0;
	conversion->width = ABS(CLAMP(width, -MAX_WIDTH, MAX_WIDTH));
}

void conversion_set_precision(struct printf_conversion *conversion, int32_t precision)
{
	conversion->precision = MAX(precision, 0);
}

static void pad_to_width(GString *out, const struct printf_conversion *conversion, size_t start)
{
	const size_t size = out->len - start;

	if (size >= (size_t)conversion->width)
		return;

	const size_t spaces = conversion->width - size;
	char *text = g_string_set_size(out, out->len + spaces)->str + start;

	if (!conversion->left)
		memmove(text + spaces, text, size);
	memset(text + (conversion->left ? size : 0), ' ', spaces);
}

void conversion_apply_width(GString *out, const struct printf_conversion *conversion, size_t start)
{
	if (conversion->precision >= 0)
		g_string_truncate(out, start + conversion->precision);
	pad_to_width(out, conversion, start);
}

static char *write_digits(char *position, uint64_t value, char letter)
{
	const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	const unsigned int bits = letter == 'o' ? 3 : 4;

	if (letter == 'd' || letter == 'i' || letter == 'u') {
		if (value <= INT64_MAX)
			return format_decimal(position, (int64_t)value);
		position = format_decimal(position, (int64_t)(value / 10));
		*position = digits[value % 10];
		return position + 1;
	}

	char *const end = position + (63 - (unsigned int)__builtin_clzll(value | 1)) / bits + 1;

	for (char *digit = end; digit > position; value >>= bits)
		*--digit = digits[value & ((1U << bits) - 1)];
	return end;
}

/* Writes a sign or a radix, and leaves the magnitude in `*value`. */
static char *write_prefix(char *position, const struct printf_conversion *conversion,
			  uint64_t *value, size_t size)
{
	const char letter = conversion->letter;
	const bool is_signed = letter == 'd' || letter == 'i';

	if (is_signed && sign_extend(*value, size) < 0) {
		*value = -(uint64_t)sign_extend(*value, size);
		*position++ = '-';
	} else if (is_signed && conversion->sign) {
		*position++ = conversion->sign;
	} else if (!is_signed && conversion->alternate && letter != 'u' && *value) {
		*position++ = '0';
		if (letter != 'o')
			*position++ = letter;
	}
	return position;
}

static void append_integer(GString *out, const struct printf_conversion *conversion, uint64_t value,
			   size_t size)
{
	char *const start = text_reserve(out, 2 + MAX_WIDTH + MAX_DIGITS);
	char *const digits = write_prefix(start, conversion, &value, size);
	char *end = write_digits(digits, value, conversion->letter);
	const ptrdiff_t zero_pad_width =
		conversion->zero && !conversion->left ? conversion->width - (digits - start) : 0;
	const ptrdiff_t zeros =
		MAX(zero_pad_width, MIN(conversion->precision, MAX_WIDTH)) - (end - digits);

	if (zeros > 0) {
		memmove(digits + zeros, digits, end - digits);
		memset(digits, '0', zeros);
		end += zeros;
	}
	text_commit(out, end);
}

void conversion_append_number(GString *out, const struct printf_conversion *conversion,
			      uint64_t value, size_t size)
{
	const size_t start = out->len;

	value &= UINT64_MAX >> (64 - 8 * size);
	if (conversion->letter != 'c')
		append_integer(out, conversion, value, size);
	else if (value)
		g_string_append_c(out, (char)value);
	pad_to_width(out, conversion, start);
}

static void append_hex(GString *out, uint64_t value)
{
	char *position = text_reserve(out, 2 + MAX_DIGITS);

	*position++ = '0';
	*position++ = 'x';
	text_commit(out, write_digits(position, value, 'x'));
}

void conversion_append_pointer(GString *out, const struct printf_conversion *conversion,
			       uint64_t address, const char *symbol, int64_t offset)
{
	const size_t start = out->len;

	if (symbol)
		g_string_append(out, symbol);
	else if (address || conversion_is_symbol(conversion))
		append_hex(out, address);
	else
		g_string_append(out, "(nil)");
	if (symbol && offset >= 0 && g_ascii_isupper(conversion->extension)) {
		g_string_append_c(out, '+');
		append_hex(out, offset);
	}
	pad_to_width(out, conversion, start);
}
