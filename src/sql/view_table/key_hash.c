#include "sql/view_table/key_hash.h"

#include <xxhash.h>

/* Adding zero turns -0.0 into 0.0. */
static uint64_t hash_number(double number)
{
	const double normalized = number + 0.0;

	return XXH3_64bits(&normalized, sizeof(normalized));
}

/* Text that starts like a number is hashed as that number, since a comparison may convert it. */
static uint64_t hash_text(struct value value)
{
	char prefix[G_ASCII_DTOSTR_BUF_SIZE] = { 0 };
	char *end = prefix;
	double number = 0;

	if (value.size && !g_ascii_isalpha(*value.data)) {
		memcpy(prefix, value.data, MIN(value.size, sizeof(prefix) - 1));
		number = g_ascii_strtod(prefix, &end);
	}
	return end == prefix ? XXH3_64bits(value.data, value.size) : hash_number(number);
}

uint64_t key_hash_add(uint64_t hash, struct value value)
{
	hash *= UINT64_C(0x9e3779b97f4a7c15);
	switch (value.type) {
	case VALUE_INTEGER:
		return hash + hash_number((double)value.integer);
	case VALUE_REAL:
		return hash + hash_number(value.real);
	case VALUE_NULL:
		return hash + 1;
	default:
		return hash + hash_text(value);
	}
}
