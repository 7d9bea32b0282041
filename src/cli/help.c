/* tracedb help, and --help. */
#include "cli/help.h"

#define LINE_WIDTH 80
#define OPTION_WIDTH 26

/*
 * Appends wrapped text and a newline. The output is at column `indent`, where later lines start
 * too.
 */
static void append_wrapped(GString *text, const char *words, size_t indent)
{
	size_t column = indent;

	while (*words) {
		const size_t size = strcspn(words + 1, " \n") + 1;
		const bool breaks = *words == '\n' || (*words == ' ' && column + size > LINE_WIDTH);

		if (breaks) {
			g_string_append_c(text, '\n');
			text_append_spaces(text, indent);
			column = indent;
		}
		g_string_append_len(text, words + breaks, (gssize)(size - breaks));
		column += size - breaks;
		words += size;
	}
	g_string_append_c(text, '\n');
}

static void append_option(GString *text, const struct cli_option *option)
{
	g_autoptr(GString) help = g_string_new(option->help);
	const size_t start = text->len;

	if (option->letter)
		g_string_append_printf(text, "  -%c, --%s", option->letter, option->name);
	else
		g_string_append_printf(text, "      --%s", option->name);
	if (option->value)
		g_string_append_printf(text, " %s", option->value);
	if (text->len - start + 2 > OPTION_WIDTH)
		g_string_append_printf(text, "\n%*s", OPTION_WIDTH, "");
	else
		text_append_spaces(text, OPTION_WIDTH - (text->len - start));
	for (size_t i = 0; option->choices && option->choices[i]; i++)
		g_string_append_printf(help, "%s %s", i ? "," : ":", option->choices[i]);
	append_wrapped(text, help->str, OPTION_WIDTH);
}

void help_append_command(GString *text, const struct command *command)
{
	g_autoptr(GPtrArray) options = command_list_options(command);
	g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);

	g_string_append_printf(text, "Usage: tracedb %s [OPTION]... %s\n\n%c%s.\n", command->name,
			       command->usage, g_ascii_toupper(*command->summary),
			       command->summary + 1);
	if (command->description) {
		g_string_append_c(text, '\n');
		append_wrapped(text, command->description, 0);
	}
	g_string_append(text, "\nOptions:\n");
	for (size_t i = 0; i < options->len; i++)
		append_option(text, options->pdata[i]);
	g_string_append(text, g_strv_length(examples) > 1 ? "\nExamples:\n" : "\nExample:\n");
	for (char **line = examples; *line; line++)
		g_string_append_printf(text, "  %s\n", *line);
}

void help_append_overview(GString *text)
{
	g_string_append(text, "Usage: tracedb [-d FILE] COMMAND [OPTION]... [ARGUMENT]...\n\n"
			      "Import perf.data and trace.dat recordings into SQLite, "
			      "and analyze them.\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++) {
		g_string_append_printf(text, "  %-9s", (*command)->name);
		append_wrapped(text, (*command)->summary, 11);
	}
	g_string_append(text, "\nOptions:\n"
			      "  -d, --database FILE     the database (default: trace.db)\n"
			      "  -h, --help              show this help\n"
			      "  -V, --version           show the version\n"
			      "\nExamples:\n"
			      "  tracedb import perf.data trace.dat\n"
			      "  tracedb query \"SELECT trace, event, count(*) FROM events "
			      "GROUP BY 1, 2\"\n"
			      "  tracedb help query\n");
}

static bool run_help(struct invocation *call, GError **error)
{
	if (!call->operand_count) {
		help_append_overview(call->out->text);
		return true;
	}

	const struct command *command = command_find(call->operands[0], error);

	if (command)
		help_append_command(call->out->text, command);
	return command;
}

const struct command help_command = {
	.name = "help",
	.usage = "[COMMAND]",
	.summary = "show a command's options and examples",
	.example = "tracedb help query",
	.max_operands = 1,
	.completion = COMPLETE_COMMAND,
	.run = run_help,
};
