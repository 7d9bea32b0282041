#include "formats/ftrace/marker.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define TYPE_PREFIX_LENGTH 2 /* "B|" */

/* Returns the text after "X|pid|", or NULL. */
static const char *skip_prefix(const char *text)
{
	if (!*text || text[1] != '|')
		return NULL;

	const char *pid = text + TYPE_PREFIX_LENGTH;
	const size_t digit_count = strspn(pid, "0123456789");

	return digit_count && pid[digit_count] == '|' ? pid + digit_count + 1 : NULL;
}

static struct marker make_marker(enum marker_type type, const char *name)
{
	return (struct marker){ .type = type,
				.name = { .start = name, .length = name ? strlen(name) : 0 } };
}

/* `name` points to "name|number" in `text`. */
static struct marker parse_with_number(enum marker_type type, const char *text, const char *name)
{
	const char *separator = strchr(name, '|');
	const char *pid = text + TYPE_PREFIX_LENGTH;
	char *end;

	if (!separator)
		return make_marker(MARKER_INSTANT, text);

	const double value = g_ascii_strtod(separator + 1, &end);

	if (end == separator + 1 || (*end && *end != '|') || !isfinite(value))
		return make_marker(MARKER_INSTANT, text);
	return (struct marker){
		.type = type,
		.name = { .start = name, .length = separator - name },
		.cookie = { .start = separator + 1, .length = end - (separator + 1) },
		.identity = { .start = pid, .length = end - pid },
		.value = value,
	};
}

struct marker marker_parse(const char *text)
{
	if (!text)
		return make_marker(MARKER_INSTANT, "");

	const char *name = skip_prefix(text);

	if (*text == 'E' && (!text[1] || text[1] == '|'))
		return make_marker(MARKER_END, name);
	if (!name)
		return make_marker(MARKER_INSTANT, text);
	switch (*text) {
	case 'B':
		return make_marker(MARKER_BEGIN, name);
	case 'I':
		return make_marker(MARKER_INSTANT, name);
	case 'S':
		return parse_with_number(MARKER_ASYNC_BEGIN, text, name);
	case 'F':
		return parse_with_number(MARKER_ASYNC_END, text, name);
	case 'C':
		return parse_with_number(MARKER_COUNTER, text, name);
	default:
		return make_marker(MARKER_INSTANT, text);
	}
}
