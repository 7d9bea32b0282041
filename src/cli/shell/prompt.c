/* The interactive prompt, on libedit. */
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "cli/shell/shell.h"
#include "cli/shell/sql_completion.h"
#include "cli/shell/sql_tokens.h"

#include <histedit.h>
#include <locale.h>
#include <stdio.h>

#define HISTORY_SIZE 1000
#define LISTED_MAX 200

struct prompt {
	struct shell *shell;
	FILE *screen;
	EditLine *editor;
	History *history;
	char *history_path;
	GString *pending; /* the lines of an incomplete statement */
};

static struct prompt *get_prompt(EditLine *editor)
{
	void *prompt = NULL;

	el_get(editor, EL_CLIENTDATA, &prompt);
	return prompt;
}

static const char *get_prompt_text(EditLine *editor)
{
	return get_prompt(editor)->pending->len ? "    ...> " : "tracedb> ";
}

static void list_names(const struct prompt *prompt, const GPtrArray *names)
{
	const size_t count = MIN(names->len, LISTED_MAX);
	g_autoptr(GString) text = g_string_new(NULL);
	size_t width = 0;

	for (size_t i = 0; i < count; i++)
		width = MAX(width, strlen(names->pdata[i]));

	const size_t across = MAX((prompt->shell->call->out->width ?: 80) / (width + 2), 1);

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%s%-*s", i % across ? "  " : "\n", (int)width,
				       (const char *)names->pdata[i]);
	if (count < names->len)
		g_string_append_printf(text, "\nand %zu more", names->len - count);
	(void)fprintf(prompt->screen, "%s\n", text->str);
}

/* Extends the word to the candidates' common prefix, or lists them if that adds nothing. */
static unsigned char complete_word(EditLine *editor, int key G_GNUC_UNUSED)
{
	const struct prompt *prompt = get_prompt(editor);
	const LineInfo *line = el_line(editor);
	g_autofree char *text = g_strdup_printf("%s%.*s", prompt->pending->str,
						(int)(line->lastchar - line->buffer), line->buffer);
	size_t input, shared = 0;
	g_autoptr(GPtrArray) names =
		complete_sql_word(prompt->shell->db, text,
				  prompt->pending->len + (line->cursor - line->buffer), &input);

	if (!names->len)
		return CC_ERROR;

	char *first = names->pdata[0];
	const char *last = names->pdata[names->len - 1];

	while (first[shared] && g_ascii_tolower(first[shared]) == g_ascii_tolower(last[shared]))
		shared++;
	if (shared == input && names->len > 1) {
		list_names(prompt, names);
		return CC_REDISPLAY;
	}
	first[shared] = '\0';
	el_deletestr(editor, (int)input);
	el_insertstr(editor, first);
	return CC_REFRESH;
}

static void prompt_init(struct prompt *prompt, struct shell *shell)
{
	g_autofree char *directory = g_build_filename(g_get_user_data_dir(), "tracedb", NULL);
	HistEvent event;

	/* libedit drops non-ASCII input unless the locale has a multibyte encoding. */
	if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
		(void)setlocale(LC_CTYPE, "C.UTF-8");
	*prompt = (struct prompt){
		.shell = shell,
		.screen = isatty(STDOUT_FILENO) ? stdout : stderr,
		.history = history_init(),
		.history_path = g_build_filename(directory, "history", NULL),
		.pending = g_string_new(NULL),
	};
	g_mkdir_with_parents(directory, 0700);
	history(prompt->history, &event, H_SETSIZE, HISTORY_SIZE);
	history(prompt->history, &event, H_SETUNIQUE, 1);
	history(prompt->history, &event, H_LOAD, prompt->history_path);
}

static bool start_editor(struct prompt *prompt, GError **error)
{
	EditLine *editor = el_init("tracedb", stdin, prompt->screen, stderr);

	if (!editor)
		return fail(error, "cannot set up line editing");
	prompt->editor = editor;
	el_set(editor, EL_CLIENTDATA, prompt);
	el_set(editor, EL_PROMPT, get_prompt_text);
	el_set(editor, EL_EDITOR, "emacs");
	el_set(editor, EL_SIGNAL, 1);
	el_set(editor, EL_HIST, history, prompt->history);
	/* el_set(), unlike el_wset(), leaks its copies of these strings. */
	el_wset(editor, EL_ADDFN, L"complete", L"Complete a name", complete_word);
	el_set(editor, EL_BIND, "^I", "complete", NULL);
	el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
	el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
	el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
	el_set(editor, EL_BIND, "\\e[1;5C", "em-next-word", NULL);
	el_set(editor, EL_BIND, "\\e[1;5D", "ed-prev-word", NULL);
	el_source(editor, NULL);
	return true;
}

static void prompt_deinit(struct prompt *prompt)
{
	if (prompt->editor)
		el_end(prompt->editor);
	history_end(prompt->history);
	g_free(prompt->history_path);
	g_string_free(prompt->pending, true);
}

/* A statement is stored as one line, for easier editing, so its comments are removed. */
static void add_to_history(const struct prompt *prompt)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const char *position = prompt->pending->str;
	HistEvent event;

	for (struct token token; (token = token_next(position)).kind != TOKEN_END;
	     position = token.start + token.size) {
		if (line->len && token.start > position)
			g_string_append_c(line, ' ');
		g_string_append_len(line, token.start, (gssize)token.size);
	}
	if (!strcmp(line->str, ".quit") || !strcmp(line->str, ".exit"))
		return;
	history(prompt->history, &event, H_ENTER, line->str);
	history(prompt->history, &event, H_SAVE, prompt->history_path);
}

/* Returns false only for an error that ends the prompt. */
static bool run_pending(const struct prompt *prompt, GError **error)
{
	struct invocation *call = prompt->shell->call;
	const struct script script = { prompt->pending->str };
	g_autoptr(GError) failure = NULL;

	add_to_history(prompt);
	stream_update_width(call->out);
	if (!shell_run(prompt->shell, &script, &failure))
		interrupt_clear();
	invocation_end_rows(call);
	if (error_has_code(failure, ERROR_INTERRUPTED))
		g_string_truncate(call->out->text, 0);

	const bool written = stream_close_pager(call->out, error);

	if (failure && written && !error_has_code(failure, ERROR_CLOSED_PIPE))
		invocation_print_note(call, "%serror: %s",
				      error_has_code(failure, ERROR_INTERRUPTED) ? "\n" : "",
				      failure->message);
	return written;
}

/* Appends a line to the pending input, and runs the input once it is a complete statement. */
static bool process_line(const struct prompt *prompt, const char *line, GError **error)
{
	GString *pending = g_string_append(prompt->pending, line);
	const struct token first = token_next(pending->str);
	const bool alone = token_next(first.start + first.size).kind == TOKEN_END;

	if (alone && token_is(&first, "quit exit help")) {
		g_string_insert_c(pending, first.start - pending->str, '.');
	} else if (first.kind == TOKEN_END) {
		if (!strstr(pending->str, "/*"))
			g_string_truncate(pending, 0);
		return true;
	} else if (*first.start != '.' && !sqlite3_complete(pending->str)) {
		return true;
	}

	const bool fine = run_pending(prompt, error);

	g_string_truncate(pending, 0);
	return fine;
}

bool shell_run_prompt(struct shell *shell, GError **error)
{
	CLEANUP(prompt_deinit) struct prompt prompt;

	prompt_init(&prompt, shell);
	if (!start_editor(&prompt, error))
		return false;
	interrupt_install_handlers();
	invocation_print_note(
		shell->call,
		"End SQL with a semicolon. Try .tables and .help. Tab completes; Ctrl-D leaves.");
	while (!shell->quit) {
		int size;

		interrupt_clear();
		if (!interrupt_check(error))
			return false;

		const char *line = el_gets(prompt.editor, &size);

		if (line && !process_line(&prompt, line, error))
			return false;
		if (!line) {
			(void)fputc('\n', prompt.screen);
			g_string_truncate(prompt.pending, 0);
			shell->quit = !interrupt_get_signal();
		}
	}
	return true;
}
