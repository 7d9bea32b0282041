/*
 * Options and operands may come in any order. getopt_long() is not used: it accepts prefixes that a
 * new option would break, and would parse SQL that starts with a "--" comment as an option.
 */
#include "cli/arguments.h"

#include "base/choices.h"
#include "base/suggestion.h"

size_t arguments_find_command(char *const *words)
{
	size_t i = 0;

	while (words[i] &&
	       (g_str_has_prefix(words[i], "-d") || g_str_has_prefix(words[i], "--database"))) {
		const bool has_value = strchr(words[i], '=') || (words[i][1] == 'd' && words[i][2]);

		i += has_value || !words[i + 1] ? 1 : 2;
	}
	return i;
}

static bool is_option(const char *word)
{
	if (word[0] != '-' || !word[1])
		return false;
	return word[1] != '-' || strcspn(word, "= \t\r\n") == strcspn(word, "=");
}

static const struct cli_option *find_option(const GPtrArray *options, const char *word,
					    GError **error)
{
	g_autofree char *typed = g_strndup(word, strcspn(word, "="));
	struct suggestion suggestion = { .typed = typed + strspn(typed, "-") };
	const bool is_long = word[1] == '-';

	for (size_t i = 0; i < options->len; i++) {
		const struct cli_option *option = options->pdata[i];

		if (is_long ? !strcmp(typed + 2, option->name) : word[1] == option->letter)
			return option;
		suggestion_add_candidate(&suggestion, option->name);
	}
	if (!strcmp(typed, "-i") || !strcmp(typed, "--input"))
		fail_with_code(error, ERROR_USAGE,
			       "unknown option '%s'; give a recording's path as a plain argument",
			       typed);
	else
		fail_with_code(error, ERROR_USAGE, "unknown option '%s'%s%s%s", typed,
			       suggestion.count ? "; did you mean '--" : "", suggestion.names[0],
			       suggestion.count ? "'?" : "");
	return NULL;
}

/* Parses the option at words[*index], and advances `index` if its value is a separate word. */
static bool parse_option(struct invocation *call, const GPtrArray *options, char *const *words,
			 size_t *index, GError **error)
{
	const char *word = words[*index], *equals = strchr(word, '=');
	struct parsed_option given = { find_option(options, word, error) };

	if (!given.option)
		return false;
	if (word[1] == '-')
		given.value = equals ? equals + 1 : NULL;
	else
		given.value = word[2] ? word + 2 : NULL;
	if (given.value && !given.option->value)
		return fail_with_code(error, ERROR_USAGE, "--%s takes no value",
				      given.option->name);
	if (!given.value && given.option->value) {
		if (!words[*index + 1])
			return fail_with_code(error, ERROR_USAGE, "%s needs a value, %s", word,
					      given.option->value);
		given.value = words[++*index];
	}
	g_array_append_val(call->given, given);
	return true;
}

bool arguments_parse(struct invocation *call, char *const *words, size_t command_index,
		     GError **error)
{
	g_autoptr(GPtrArray) options = command_list_options(call->command);
	bool only_operands = false;

	call->given = g_array_new(false, false, sizeof(struct parsed_option));
	call->operands = g_new0(const char *, g_strv_length((char **)words) + 1);
	for (size_t i = 0; words[i]; i++) {
		if (i == command_index)
			continue;
		if (only_operands || !is_option(words[i]))
			call->operands[call->operand_count++] = words[i];
		else if (!strcmp(words[i], "--"))
			only_operands = true;
		else if (!parse_option(call, options, words, &i, error))
			return false;
	}
	return true;
}

void arguments_deinit(struct invocation *call)
{
	g_clear_pointer(&call->given, g_array_unref);
	g_clear_pointer(&call->operands, g_free);
	filter_deinit(&call->filter);
}

/* perf's --sort accepts the keys of tracedb's --by. */
static bool is_grouping_key(const struct command *command, const char *value)
{
	g_autoptr(GPtrArray) options = command_list_options(command);
	g_autofree char *first = g_strndup(value, strcspn(value, ","));

	for (size_t i = 0; i < options->len; i++) {
		const struct cli_option *option = options->pdata[i];

		if (!strcmp(option->name, "by"))
			return g_strv_contains(option->choices, first);
	}
	return false;
}

static bool check_choice(const struct command *command, const struct parsed_option *given,
			 GError **error)
{
	const struct cli_option *option = given->option;

	if (!option->choices || option->list)
		return true;
	if (!strcmp(option->name, "sort") && is_grouping_key(command, given->value))
		return fail_with_code(error, ERROR_USAGE,
				      "it expects a column name; to group by it, use --by %s",
				      given->value);
	return choice_find_index(given->value, option->choices, NULL, error) >= 0;
}

static bool apply_filter(struct filter *filter, const struct parsed_option *given, GError **error)
{
	for (enum filter_key key = 0; filter_options[key].name; key++) {
		if (!strcmp(given->option->name, filter_options[key].name))
			return filter_add(filter, key, given->value, error);
	}
	return true;
}

bool arguments_apply(struct invocation *call, GError **error)
{
	const struct command *command = call->command;

	for (size_t i = 0; i < call->given->len; i++) {
		const struct parsed_option *given =
			&g_array_index(call->given, struct parsed_option, i);

		if (!check_choice(command, given, error) ||
		    !apply_filter(&call->filter, given, error)) {
			g_prefix_error(error, "--%s: ", given->option->name);
			return false;
		}
	}
	if (call->operand_count < command->min_operands)
		return fail_with_code(error, ERROR_USAGE, "%s needs %s", command->name,
				      command->usage);
	if (call->operand_count > command->max_operands)
		return fail_with_code(error, ERROR_USAGE, "unexpected argument '%s'",
				      call->operands[command->max_operands]);
	call->database = option_get_text(call, "database") ?: DEFAULT_DATABASE;
	call->format = option_get_choice(call, "format");
	call->limit = INT64_MAX;
	return option_get_integer(call, "limit", 0, INT64_MAX, (int64_t *)&call->limit, error);
}
