#include "sql/math_functions.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define DEFAULT_PAGE_SIZE 4096

/*
 * Returns whether `value` is numeric. Otherwise the SQL result is NULL for NULL, and an error for
 * other types. A double would round wall-clock timestamps to 256 ns, hence long double.
 */
static bool get_number(sqlite3_context *context, sqlite3_value *value, long double *number)
{
	const int type = sqlite3_value_numeric_type(value);

	if (type == SQLITE_TEXT || type == SQLITE_BLOB)
		sqlite3_result_error(context, "a statistic was given text in place of a number",
				     -1);
	*number = type == SQLITE_INTEGER ? (long double)sqlite3_value_int64(value)
					 : sqlite3_value_double(value);
	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* Percentiles are exact, so every value of the group is kept. */
struct population {
	long double *values; /* not allocated by SQLite, which aligns to only 8 bytes */
	size_t count;
	size_t capacity;
	double percent;
};

static bool reserve_value(struct population *population)
{
	if (population->count < population->capacity)
		return true;

	const size_t capacity = 2 * population->capacity + 16;
	long double *values = g_try_realloc_n(population->values, capacity, sizeof(*values));

	if (!values)
		return false;
	population->values = values;
	population->capacity = capacity;
	return true;
}

static void percentile_step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct population *population = sqlite3_aggregate_context(context, sizeof(*population));
	long double percent = 50, number;

	if (!population || !reserve_value(population)) {
		sqlite3_result_error_nomem(context);
	} else if ((count > 1 && !get_number(context, arguments[1], &percent)) || percent < 0 ||
		   percent > 100 || (population->count && (double)percent != population->percent)) {
		sqlite3_result_error(context, "percentile() takes one percentage, from 0 to 100",
				     -1);
	} else if (get_number(context, arguments[0], &number)) {
		population->percent = (double)percent;
		population->values[population->count++] = number;
	}
}

static int compare_numbers(const void *a, const void *b)
{
	const long double left = *(const long double *)a, right = *(const long double *)b;

	return (left > right) - (left < right);
}

/* Returns an integer result if a double would lose precision. */
static void return_number(sqlite3_context *context, long double number)
{
	if (fabsl(number) > 0x1p53L && fabsl(number) < 0x1p63L)
		sqlite3_result_int64(context, llroundl(number));
	else
		sqlite3_result_double(context, (double)number);
}

static void percentile_final(sqlite3_context *context)
{
	struct population *population = sqlite3_aggregate_context(context, 0);

	if (!population)
		return;
	if (population->count) {
		const long double *values = population->values;
		const double rank = population->percent * (double)(population->count - 1) / 100;
		const size_t below = (size_t)rank, above = (size_t)ceil(rank);

		qsort(population->values, population->count, sizeof(*values), compare_numbers);
		return_number(context, values[below] == values[above]
					       ? values[below]
					       : values[below] + (values[above] - values[below]) *
									 (rank - (double)below));
	}
	g_free(population->values);
}

/* State of Welford's algorithm, which stays accurate for large, close values such as timestamps. */
struct variance_state {
	double origin; /* the first value, which is subtracted from all values */
	double count;
	double mean;
	double squares;
};

static void stddev_step(sqlite3_context *context, int count G_GNUC_UNUSED,
			sqlite3_value **arguments)
{
	struct variance_state *variance = sqlite3_aggregate_context(context, sizeof(*variance));
	long double number;

	if (!variance) {
		sqlite3_result_error_nomem(context);
	} else if (get_number(context, arguments[0], &number)) {
		if (!variance->count)
			variance->origin = (double)number;

		const double offset = (double)(number - variance->origin);
		const double distance = offset - variance->mean;

		variance->mean += distance / ++variance->count;
		variance->squares += distance * (offset - variance->mean);
	}
}

static void stddev_final(sqlite3_context *context)
{
	const struct variance_state *variance = sqlite3_aggregate_context(context, 0);

	if (variance && variance->count > 1)
		sqlite3_result_double(context, sqrt(variance->squares / (variance->count - 1)));
}

static void sql_log2_bucket(sqlite3_context *context, int count G_GNUC_UNUSED,
			    sqlite3_value **arguments)
{
	long double number;

	if (!get_number(context, arguments[0], &number) || number < 0)
		return;

	const int64_t whole = sqlite3_value_int64(arguments[0]);

	sqlite3_result_int64(context, whole ? INT64_C(1) << (63 - __builtin_clzll(whole)) : 0);
}

/*
 * Returns whether all arguments are integers. Otherwise the SQL result is NULL for NULL, and an
 * error for other types.
 */
static bool get_addresses(sqlite3_context *context, int count, sqlite3_value **arguments,
			  uint64_t *addresses)
{
	for (int i = 0; i < count; i++) {
		const int type = sqlite3_value_type(arguments[i]);

		if (type != SQLITE_INTEGER && type != SQLITE_NULL)
			sqlite3_result_error(
				context,
				"an address must be an integer; write it as 0x..., or read text with addr()",
				-1);
		if (type != SQLITE_INTEGER)
			return false;
		addresses[i] = sqlite3_value_int64(arguments[i]);
	}
	return true;
}

static void sql_addr(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
	if (sqlite3_value_type(arguments[0]) == SQLITE_INTEGER) {
		sqlite3_result_value(context, arguments[0]);
		return;
	}

	const char *text = (const char *)sqlite3_value_text(arguments[0]);
	char *end;

	if (!text || !isxdigit((unsigned char)*text))
		return;
	errno = 0;

	const uint64_t address = strtoull(text, &end, 16);

	if (!errno && !*end)
		sqlite3_result_int64(context, (int64_t)address);
}

static void sql_addr_hex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	char text[sizeof("0x") + 16];
	uint64_t address = 0;

	if (!get_addresses(context, count, arguments, &address))
		return;
	sqlite3_snprintf(sizeof(text), text, "0x%llx", (sqlite3_uint64)address);
	sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

static void sql_addr_cmp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t pair[2] = { 0 };

	if (get_addresses(context, count, arguments, pair))
		sqlite3_result_int(context, (pair[0] > pair[1]) - (pair[0] < pair[1]));
}

static void sql_addr_in(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t values[3] = { 0 };

	if (get_addresses(context, count, arguments, values))
		sqlite3_result_int(context, values[0] >= values[1] && values[0] < values[2]);
}

static void sql_addr_order(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t address = 0;

	if (get_addresses(context, count, arguments, &address))
		sqlite3_result_int64(context, (int64_t)(address ^ UINT64_C(1) << 63));
}

static void sql_addr_page(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t values[2] = { 0, DEFAULT_PAGE_SIZE };

	if (!get_addresses(context, count, arguments, values))
		return;
	if (__builtin_popcountll(values[1]) == 1)
		sqlite3_result_int64(context, (int64_t)(values[0] & -values[1]));
	else
		sqlite3_result_error(context, "addr_page() takes a size that is a power of two",
				     -1);
}

int functions_math_register(sqlite3 *db)
{
	static const struct {
		const char *name;
		int count;
		void (*scalar)(sqlite3_context *, int, sqlite3_value **);
		void (*step)(sqlite3_context *, int, sqlite3_value **);
		void (*final)(sqlite3_context *);
	} functions[] = {
		{ "percentile", 2, NULL, percentile_step, percentile_final },
		{ "median", 1, NULL, percentile_step, percentile_final },
		{ "stddev", 1, NULL, stddev_step, stddev_final },
		{ "log2_bucket", 1, sql_log2_bucket },
		{ "addr", 1, sql_addr },
		{ "addr_hex", 1, sql_addr_hex },
		{ "addr_cmp", 2, sql_addr_cmp },
		{ "addr_in", 3, sql_addr_in },
		{ "addr_order", 1, sql_addr_order },
		{ "addr_page", 1, sql_addr_page },
		{ "addr_page", 2, sql_addr_page },
	};
	int status = SQLITE_OK;

	for (size_t i = 0; i < G_N_ELEMENTS(functions) && !status; i++) {
		status = sqlite3_create_function(
			db, functions[i].name, functions[i].count,
			SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
			functions[i].scalar, functions[i].step, functions[i].final);
		/*
		 * Under SQL's load_extension(), an existing function such as median() cannot be
		 * replaced.
		 */
		status = status == SQLITE_BUSY ? SQLITE_OK : status;
	}
	return status;
}
