#include "store/views/column_docs.h"

static const char table[] = {
#include "store/views/column_docs.tsv.inc"
};

const char *unit_get_name(enum column_unit unit)
{
	switch (unit) {
	case UNIT_ADDRESS:
		return "address";
	case UNIT_DURATION:
		return "duration";
	case UNIT_TIMESTAMP:
		return "timestamp";
	default:
		return NULL;
	}
}

static struct column_doc find_line(const char *view, const char *column)
{
	g_autofree char *key = g_strdup_printf("\n%s\t%s\t", view, column);
	const char *line =
		strpbrk(view, "\t\n") || strpbrk(column, "\t\n") ? NULL : strstr(table, key);
	struct column_doc doc = { 0 };

	if (!line)
		return doc;

	const char *unit = line + strlen(key), *tab = unit + strcspn(unit, "\t\n");

	for (enum column_unit known = UNIT_ADDRESS; unit_get_name(known); known++) {
		if (*tab == '\t' && g_str_has_prefix(unit, unit_get_name(known)))
			doc.unit = known;
	}
	doc.text = *tab == '\t' ? tab + 1 : unit;
	doc.size = strcspn(doc.text, "\n");
	return doc;
}

struct column_doc column_doc_find(const char *view, const char *column)
{
	const struct column_doc specific = find_line(view, column);

	/* The "*" entries do not apply to a tracepoint's own fields or to a user's view. */
	if (specific.text || (!find_line(view, "").text && !g_str_has_prefix(column, "common_")))
		return specific;
	return find_line("*", column);
}
