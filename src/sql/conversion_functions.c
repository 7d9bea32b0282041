#include "sql/conversion_functions.h"

#include "model/errno_names.h"
#include "model/filter.h"

#include <math.h>

/* The kernel's dev_t has a 12-bit major and a 20-bit minor number, unlike that of stat(2). */
#define MINOR_BITS 20

/* Below 2^22 s, doubles are under 0.5 ns apart, so rounding recovers a literal's nine decimals. */
#define MAX_EXACT_SECONDS 4194304.0

/* Returns false after setting the result: NULL for NULL, or `message` for a non-integer. */
static bool get_integer_argument(sqlite3_context *context, sqlite3_value *argument,
				 const char *message, int64_t *value)
{
	const int type = sqlite3_value_numeric_type(argument);

	if (type != SQLITE_INTEGER && type != SQLITE_NULL)
		sqlite3_result_error(context, message, -1);
	*value = sqlite3_value_int64(argument);
	return type == SQLITE_INTEGER;
}

static void sql_format_errno(sqlite3_context *context, G_GNUC_UNUSED int count,
			     sqlite3_value **arguments)
{
	int64_t ret;

	if (!get_integer_argument(context, arguments[0],
				  "format_errno() takes an integer return value", &ret))
		return;
	if (ret >= 0 || ret < -MAX_ERRNO)
		return;

	const char *name = errno_get_name(-ret);

	if (name)
		sqlite3_result_text(context, name, -1, SQLITE_STATIC);
	else
		sqlite3_result_text(context, g_strdup_printf("errno %d", (int)-ret), -1, g_free);
}

static void sql_format_device(sqlite3_context *context, G_GNUC_UNUSED int count,
			      sqlite3_value **arguments)
{
	int64_t value;

	if (!get_integer_argument(context, arguments[0], "format_device() takes an integer dev_t",
				  &value))
		return;
	/* A tracepoint may store a dev_t in a signed 32-bit field. */
	if (value < INT32_MIN || value > UINT32_MAX)
		return;

	const uint32_t device = (uint32_t)value;
	char *text =
		g_strdup_printf("%u:%u", device >> MINOR_BITS, device & ((1U << MINOR_BITS) - 1));

	sqlite3_result_text(context, text, -1, g_free);
}

static bool parse_timestamp(sqlite3_value *value, int64_t *nanoseconds, GError **error)
{
	char decimal[G_ASCII_DTOSTR_BUF_SIZE];
	const char *source = decimal;

	if (sqlite3_value_type(value) != SQLITE_FLOAT)
		source = (const char *)sqlite3_value_text(value);
	else if (fabs(sqlite3_value_double(value)) < MAX_EXACT_SECONDS)
		g_ascii_formatd(decimal, sizeof(decimal), "%.9f", sqlite3_value_double(value));
	else
		return fail(
			error,
			"a real of %.0f seconds or more loses nanoseconds; put it in single quotes",
			MAX_EXACT_SECONDS);

	g_autofree char *text = g_strstrip(g_strdup(source ? source : ""));
	const bool negative = *text == '-';

	if (!duration_parse(text + negative, nanoseconds, error))
		return false;
	if (negative)
		*nanoseconds = -*nanoseconds;
	return true;
}

static void sql_parse_ts(sqlite3_context *context, G_GNUC_UNUSED int count,
			 sqlite3_value **arguments)
{
	g_autoptr(GError) error = NULL;
	int64_t nanoseconds = 0;

	if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	if (parse_timestamp(arguments[0], &nanoseconds, &error)) {
		sqlite3_result_int64(context, nanoseconds);
		return;
	}
	g_prefix_error(&error, "parse_ts(): ");
	sqlite3_result_error(context, error->message, -1);
}

int functions_conversion_register(sqlite3 *db)
{
	static const struct {
		const char *name;
		void (*function)(sqlite3_context *, int, sqlite3_value **);
	} functions[] = {
		{ .name = "format_errno", .function = sql_format_errno },
		{ .name = "format_device", .function = sql_format_device },
		{ .name = "parse_ts", .function = sql_parse_ts },
	};
	int status = SQLITE_OK;

	for (size_t i = 0; i < G_N_ELEMENTS(functions) && !status; i++)
		status = sqlite3_create_function(db, functions[i].name, 1,
						 SQLITE_UTF8 | SQLITE_DETERMINISTIC |
							 SQLITE_INNOCUOUS,
						 NULL, functions[i].function, NULL, NULL);
	return status;
}
