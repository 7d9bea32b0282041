/* Reads the arguments of the filter options. Times are exact: no floating point is involved. */
#include "model/filter.h"

#include <string.h>

/* A range is stored as a list of its members, so its length is limited. */
#define RANGE_MAX 65536

void filter_deinit(struct filter *filter)
{
	g_clear_pointer(&filter->span_sets, g_hash_table_unref);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->comms, g_ptr_array_unref);
	g_clear_pointer(&filter->events, g_ptr_array_unref);
}

/* The nanoseconds in a unit, or 0 if there is no such unit. */
static int64_t get_unit_nanoseconds(const char *name)
{
	static const struct {
		const char *name;
		int64_t size;
	} units[] = {
		{ "", 1000000000 }, { "s", 1000000000 }, { "ms", 1000000 }, { "us", 1000 },
		{ "µs", 1000 },	    { "μs", 1000 },	 { "ns", 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (!strcmp(name, units[i].name))
			return units[i].size;
	}
	return 0;
}

bool duration_parse(const char *text, int64_t *nanoseconds, GError **error)
{
	const size_t integer_digits = strspn(text, "0123456789");
	const char *fraction = text + integer_digits + (text[integer_digits] == '.');
	const size_t decimals = strspn(fraction, "0123456789");
	int64_t unit = get_unit_nanoseconds(fraction + decimals + strspn(fraction + decimals, " "));
	int64_t total = 0;
	bool overflow = false;

	if (!unit || integer_digits + decimals == 0)
		return fail_with_code(
			error, ERROR_USAGE,
			"'%s' is not a time; write seconds, or a number and s, ms, us or ns", text);
	for (size_t i = 0; i < integer_digits; i++) {
		overflow |= __builtin_mul_overflow(total, 10, &total);
		overflow |= __builtin_add_overflow(total, (text[i] - '0') * unit, &total);
	}
	for (size_t i = 0; i < decimals; i++) {
		unit /= 10;
		if (!unit && fraction[i] != '0')
			return fail_with_code(error, ERROR_USAGE, "'%s' is finer than a nanosecond",
					      text);
		overflow |= __builtin_add_overflow(total, (fraction[i] - '0') * unit, &total);
	}
	*nanoseconds = total;
	if (!overflow)
		return true;
	return fail_with_code(error, ERROR_USAGE, "'%s' is too large a time", text);
}

static bool parse_bound(char *text, struct time_bound *bound, GError **error)
{
	g_strstrip(text);
	*bound = (struct time_bound){ .set = *text, .relative = *text == '+' };
	if (!bound->set)
		return true;
	return duration_parse(text + bound->relative, &bound->value, error);
}

static bool set_window(struct filter *filter, const char *argument, GError **error)
{
	g_auto(GStrv) bounds = g_strsplit(argument, ",", -1);
	const struct time_bound *from = &filter->from, *to = &filter->to;

	if (from->set || to->set)
		return fail_with_code(error, ERROR_USAGE, "only one window can be given");
	if (g_strv_length(bounds) != 2)
		return fail_with_code(error, ERROR_USAGE,
				      "'%s' is not START,END; either may be empty", argument);
	if (!parse_bound(bounds[0], &filter->from, error))
		return false;
	if (!parse_bound(bounds[1], &filter->to, error))
		return false;
	if (from->set && to->set && from->relative == to->relative && from->value > to->value)
		return fail_with_code(error, ERROR_USAGE, "'%s' ends before it starts", argument);
	return true;
}

/* Adds "7" or "2-5". */
static bool add_range(GArray *list, char *text, int32_t minimum, GError **error)
{
	char *dash = *g_strstrip(text) ? strchr(text + 1, '-') : NULL;
	g_autofree char *head = dash ? g_strndup(text, dash - text) : g_strdup(text);
	gint64 first, last;

	if (!g_ascii_string_to_signed(head, 10, minimum, INT32_MAX, &first, NULL) ||
	    !g_ascii_string_to_signed(dash ? dash + 1 : head, 10, first, INT32_MAX, &last, NULL))
		return fail_with_code(error, ERROR_USAGE,
				      "'%s' is not a number or a range such as 2-5", text);
	if (last - first >= RANGE_MAX)
		return fail_with_code(error, ERROR_USAGE, "'%s' has more than %d members", text,
				      RANGE_MAX);
	for (; first <= last; first++) {
		const int32_t member = (int32_t)first;

		g_array_append_val(list, member);
	}
	return true;
}

static bool add_numbers(GArray **list, const char *argument, int32_t minimum, GError **error)
{
	g_auto(GStrv) items = g_strsplit(argument, ",", -1);

	if (!*list)
		*list = g_array_new(false, false, sizeof(int32_t));
	for (char **item = items; *item; item++) {
		if (!add_range(*list, *item, minimum, error))
			return false;
	}
	return true;
}

/*
 * Commas separate the names; "\," is a comma within one. With `has_terms`, so is a comma between
 * two slashes, as in cpu/mem-loads,ldlat=30/.
 */
static bool add_globs(GPtrArray **list, const char *argument, bool has_terms, GError **error)
{
	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	for (const char *position = argument;; position++) {
		g_autoptr(GString) glob = g_string_new(NULL);
		bool in_terms = false;

		for (; *position && (*position != ',' || in_terms); position++) {
			if (has_terms && *position == '/')
				in_terms = !in_terms && strchr(position + 1, '/');
			position += position[0] == '\\' && position[1] == ',';
			g_string_append_c(glob, *position);
		}
		if (!glob->len)
			return fail_with_code(error, ERROR_USAGE, "'%s' holds an empty name",
					      argument);
		g_ptr_array_add(*list, g_strdup(glob->str));
		if (!*position)
			return true;
	}
}

bool filter_add(struct filter *filter, enum filter_key key, const char *argument, GError **error)
{
	if (!*argument)
		return fail_with_code(error, ERROR_USAGE, "the value is empty");
	switch (key) {
	case FILTER_PID:
		return add_numbers(&filter->pids, argument, -1, error);
	case FILTER_TID:
		return add_numbers(&filter->tids, argument, -1, error);
	case FILTER_CPU:
		return add_numbers(&filter->cpus, argument, 0, error);
	case FILTER_COMM:
		return add_globs(&filter->comms, argument, false, error);
	case FILTER_EVENT:
		return add_globs(&filter->events, argument, true, error);
	default:
		return set_window(filter, argument, error);
	}
}
