#include "model/event_name.h"

#include "base/cleanup.h"
#include "base/text.h"

/* Modifiers that restrict an event to CPU modes, to the host or guests, or to non-idle time. */
#define SCOPE_MODIFIERS "ukhGHI"

static bool is_core_pmu(const char *pmu)
{
	static const char *const globs[] = { "cpu",	     "cpu_core",   "cpu_atom",
					     "cpu_lowpower", "armv[6-9]*", "apple_*_pmu" };

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++) {
		if (glob_matches(globs[i], pmu))
			return true;
	}
	return false;
}

/* These terms of perf-record(1) configure the sampling, and do not change what is counted. */
static bool is_sampling_term(const char *term)
{
	static const char *const keys[] = {
		"period",      "freq",	       "time",	     "call-graph",	"stack-size",
		"max-stack",   "nr",	       "inherit",    "no-inherit",	"overwrite",
		"branch_type", "no-overwrite", "aux-output", "aux-sample-size", "name",
		NULL,
	};
	g_autofree char *key = g_strndup(term, strcspn(term, "="));

	return g_strv_contains(keys, key);
}

/* Truncates `text` at the first `separator`, and returns the rest. */
static char *split_at(char *text, char separator)
{
	char *end = strchrnul(text, separator);

	if (!*end)
		return end;
	*end = '\0';
	return end + 1;
}

/* Sets name->terms, and name->event if a term has no value, as an event's name has none. */
static void parse_terms(struct event_name *name, const char *list)
{
	g_auto(GStrv) terms = g_strsplit(list, ",", -1);
	GString *retained = g_string_new(NULL);

	for (char **term = terms; *term; term++) {
		if (!**term || is_sampling_term(*term))
			continue;
		if (!name->event && !strchr(*term, '='))
			name->event = g_strdup(*term);
		else
			g_string_append_printf(retained, "%s%s", retained->len ? "," : "", *term);
	}
	name->terms = g_string_free(retained, FALSE);
}

void event_name_init(struct event_name *name, const char *text)
{
	g_autofree char *head = g_strndup(text, strcspn(text, "#"));
	const char separator = head[strcspn(head, ":/")];
	char *list = split_at(head, separator);

	*name = (struct event_name){ 0 };
	if (separator == '/') {
		const char *outer_modifiers = split_at(list, '/');
		const char *inner_modifiers = split_at(list, ':');

		outer_modifiers += *outer_modifiers == ':';
		name->modifiers = g_strconcat(inner_modifiers, outer_modifiers, NULL);
		parse_terms(name, list);
	} else {
		name->modifiers = g_strdup(list);
		name->terms = g_strdup("");
	}

	/* A raw event, such as cpu/event=0xc0/, has only its terms for a name. */
	if (!name->event && *name->terms && is_core_pmu(head)) {
		name->event = name->terms;
		name->terms = g_strdup("");
	}
	name->pmu = g_strdup(name->event ? head : "");
	if (!name->event)
		name->event = g_strdup(head);
}

void event_name_deinit(struct event_name *name)
{
	g_free(name->pmu);
	g_free(name->event);
	g_free(name->terms);
	g_free(name->modifiers);
}

char *event_name_format_without_pmu(const struct event_name *name)
{
	if (*name->terms)
		return g_strdup_printf("%s/%s/%s", name->event, name->terms, name->modifiers);
	return g_strconcat(name->event, *name->modifiers ? ":" : "", name->modifiers, NULL);
}

bool event_name_has_core_pmu(const struct event_name *name)
{
	return is_core_pmu(name->pmu);
}

static bool have_same_scope(const struct event_name *left, const struct event_name *right)
{
	/* A breakpoint has its address and access type in place of modifiers. */
	if (!strcmp(left->event, "mem"))
		return !strcmp(left->modifiers, right->modifiers);
	for (const char *modifier = SCOPE_MODIFIERS; *modifier; modifier++) {
		if (!strchr(left->modifiers, *modifier) != !strchr(right->modifiers, *modifier))
			return false;
	}
	return true;
}

static const char *get_uncore_pmu(const struct event_name *name)
{
	return event_name_has_core_pmu(name) ? "" : name->pmu;
}

bool event_names_are_equivalent(const char *left_text, const char *right_text)
{
	CLEANUP(event_name_deinit) struct event_name left = { 0 };
	CLEANUP(event_name_deinit) struct event_name right = { 0 };

	event_name_init(&left, left_text);
	event_name_init(&right, right_text);
	return !strcmp(left.event, right.event) && !strcmp(left.terms, right.terms) &&
	       !strcmp(get_uncore_pmu(&left), get_uncore_pmu(&right)) &&
	       have_same_scope(&left, &right);
}
