#include "cli/complete.h"

#include "base/cleanup.h"
#include "cli/arguments.h"
#include "cli/shell/schema_names.h"
#include "output/terminal.h"
#include "store/db_open.h"

/* Marks the cursor position, so that an empty last word is not dropped. */
#define CURSOR "\001"

struct candidates {
	const char *word;   /* the last word, up to the cursor */
	size_t prefix_size; /* the length of the prefix of `word` that is not being completed */
	enum completion completion;
	GPtrArray *names;
};

/* Splits `line` as the shell would. The last word may have an unclosed quote. */
static char **split_line(const char *line)
{
	static const char *const closers[] = { "", "'", "\"" };
	char **words = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(closers) && !words; i++) {
		g_autofree char *closed = g_strconcat(line, CURSOR, closers[i], NULL);

		g_shell_parse_argv(closed, NULL, &words, NULL);
	}
	return words;
}

static void add_database_names(struct candidates *candidates, const char *database)
{
	const bool in_home = g_str_has_prefix(database, "~/");
	g_autofree char *path =
		g_strconcat(in_home ? g_get_home_dir() : "", database + in_home, NULL);
	g_autoptr(sqlite3) db = db_open(path, DB_READ, NULL);

	if (!db)
		return;
	if (candidates->completion == COMPLETE_VIEW)
		names_add_views(db, candidates->names);
	else if (candidates->completion == COMPLETE_EVENT)
		names_add_query(db, "SELECT DISTINCT name FROM event_types", NULL,
				candidates->names);
	else
		names_add_query(db, "SELECT name FROM traces", NULL, candidates->names);
}

static void add_commands(struct candidates *candidates)
{
	for (const struct command *const *command = commands; *command; command++)
		g_ptr_array_add(candidates->names, g_strdup((*command)->name));
}

static void add_option_values(struct candidates *candidates, const struct cli_option *option)
{
	const char *comma = strrchr(candidates->word, ',');

	candidates->completion = option->completion;
	if (comma && (option->list || option->completion == COMPLETE_EVENT))
		candidates->prefix_size = comma + 1 - candidates->word;
	for (size_t i = 0; option->choices && option->choices[i]; i++)
		g_ptr_array_add(candidates->names, g_strdup(option->choices[i]));
}

/* Adds the candidates for the last word of the command line that `call` was parsed from. */
static void add_argument_candidates(struct candidates *candidates, const struct invocation *call)
{
	const struct parsed_option *last =
		call->given->len
			? &g_array_index(call->given, struct parsed_option, call->given->len - 1)
			: NULL;

	if (last && last->value && last->value >= candidates->word &&
	    last->value <= candidates->word + strlen(candidates->word)) {
		candidates->prefix_size = last->value - candidates->word;
		add_option_values(candidates, last->option);
	} else if (*candidates->word == '-') {
		g_autoptr(GPtrArray) options = command_list_options(call->command);

		for (size_t i = 0; i < options->len; i++) {
			const struct cli_option *option = options->pdata[i];

			g_ptr_array_add(candidates->names, g_strconcat("--", option->name, NULL));
		}
	} else if (call->operand_count <= call->command->max_operands) {
		candidates->completion = call->command->completion;
	}
}

static void find_candidates(struct candidates *candidates, char *const *words)
{
	const size_t index = arguments_find_command(words);
	CLEANUP(arguments_deinit) struct invocation call = { 0 };

	if (!words[index]) {
		candidates->completion = COMPLETE_FILE;
		return;
	}
	if (!words[index + 1]) {
		candidates->completion = COMPLETE_COMMAND;
		if (*candidates->word == '-') {
			g_ptr_array_add(candidates->names, g_strdup("--database"));
			g_ptr_array_add(candidates->names, g_strdup("--help"));
			g_ptr_array_add(candidates->names, g_strdup("--version"));
		}
	} else if ((call.command = command_find(words[index], NULL))) {
		arguments_parse(&call, words, index, NULL);
		add_argument_candidates(candidates, &call);
	}
	if (candidates->completion == COMPLETE_COMMAND)
		add_commands(candidates);
	else if (candidates->completion >= COMPLETE_TRACE)
		add_database_names(candidates,
				   option_get_text(&call, "database") ?: DEFAULT_DATABASE);
}

/* The shell breaks words at = and :, and replaces only the `tail` after them. */
static void append_matches(GString *text, const struct candidates *candidates, const char *tail)
{
	const size_t kept = g_str_has_suffix(candidates->word, tail)
				    ? strlen(candidates->word) - strlen(tail)
				    : 0;

	for (size_t i = 0; i < candidates->names->len; i++) {
		g_autofree char *whole =
			g_strdup_printf("%.*s%s", (int)candidates->prefix_size, candidates->word,
					(const char *)candidates->names->pdata[i]);

		if (g_str_has_prefix(whole, candidates->word)) {
			terminal_append_text(text, whole + kept);
			g_string_append_c(text, '\n');
		}
	}
}

bool complete_line(const char *line, const char *tail, struct stream *out, GError **error)
{
	g_auto(GStrv) words = split_line(line);
	g_autoptr(GPtrArray) names = names_new();

	if (!words || !words[1])
		return true;

	char *word = words[g_strv_length(words) - 1];
	struct candidates candidates = { .word = word, .names = names };

	*strchrnul(word, *CURSOR) = '\0';
	find_candidates(&candidates, words + 1);
	if (candidates.completion == COMPLETE_FILE ||
	    candidates.completion == COMPLETE_TRACE_OR_FILE)
		g_string_append(out->text, "files\n");
	else
		g_string_append(out->text, candidates.completion == COMPLETE_DIRECTORY
						   ? "directories\n"
						   : "words\n");
	append_matches(out->text, &candidates, tail);
	return stream_flush(out, error);
}
