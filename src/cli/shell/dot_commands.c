/* The dot commands, such as .tables and .schema. */
#include "cli/shell/column_units.h"
#include "cli/shell/schema_names.h"
#include "cli/shell/shell.h"
#include "store/views/column_docs.h"
#include "store/views/user_objects.h"

static struct row_sink *begin_text_rows(struct shell *shell, const char *const *names,
					GError **error)
{
	const size_t count = g_strv_length((char **)names);
	g_autofree struct column *columns = g_new0(struct column, count);
	struct row_sink *sink = invocation_begin_rows(shell->call);

	for (size_t i = 0; i < count; i++)
		columns[i].name = names[i];
	return sink->begin(sink, columns, count, error) ? sink : NULL;
}

/* The views that match a glob; all for "". */
static GPtrArray *find_views(sqlite3 *db, const char *glob, GError **error)
{
	g_autoptr(GPtrArray) all = names_new();
	g_autoptr(GPtrArray) found = names_new();

	names_add_views(db, all);
	for (size_t i = 0; i < all->len; i++) {
		if (!*glob || !sqlite3_stricmp(glob, all->pdata[i]) ||
		    !sqlite3_strglob(glob, all->pdata[i]))
			g_ptr_array_add(found, g_strdup(all->pdata[i]));
	}
	if (found->len || !*glob)
		return g_steal_pointer(&found);

	g_autofree char *nearest = sql_error_suggest_name(glob, all);

	fail(error, "no view matches '%s'%s", glob, nearest);
	return NULL;
}

struct tracepoint_view {
	char *event; /* SYSTEM:NAME */
	char *format;
};

static void tracepoint_view_destroy(void *data)
{
	struct tracepoint_view *view = data;

	g_free(view->event);
	g_free(view->format);
	g_free(view);
}

/* Maps both names of each tracepoint's view to a struct tracepoint_view of its first trace. */
static GHashTable *load_tracepoint_views(sqlite3 *db)
{
	GHashTable *views =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tracepoint_view_destroy);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db,
			   "SELECT system || ':' || name, format, view, system || '__' || name "
			   "FROM event_types WHERE system NOT NULL AND name NOT NULL",
			   DB_NO_VALUES, NULL);

	while (rows && db_step(rows)) {
		for (int column = 2; column <= 3; column++) {
			const char *name = db_get_text(rows, column);

			if (!name || g_hash_table_contains(views, name))
				continue;

			const struct tracepoint_view view = {
				.event = g_strdup(db_get_text(rows, 0)),
				.format = g_strdup(db_get_text(rows, 1)),
			};

			g_hash_table_insert(views, g_strdup(name), g_memdup2(&view, sizeof(view)));
		}
	}
	return views;
}

static char *get_view_description(GHashTable *tracepoints, const char *view)
{
	const struct column_doc meaning = column_doc_find(view, "");
	const struct tracepoint_view *tracepoint = g_hash_table_lookup(tracepoints, view);

	if (!meaning.text && tracepoint)
		return g_strconcat("an event of the tracepoint ", tracepoint->event, NULL);
	return g_strndup(meaning.text, meaning.size);
}

/* A tracepoint field is described by its declaration in `format`. */
static char *get_column_description(const char *view, const char *column, const char *format)
{
	const struct column_doc meaning = column_doc_find(view, column);

	if (meaning.text || !format)
		return g_strndup(meaning.text, meaning.size);

	g_autofree char *name = g_regex_escape_string(column, -1);
	g_autofree char *pattern = g_strdup_printf("field: ?([^;\\n]*\\b%s(\\[[^;\\n]*)?);", name);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (regex && g_regex_match(regex, format, 0, &match))
		return g_match_info_expand_references(match, "the kernel's field: \\1", NULL);
	if (g_str_has_suffix(column, "_symbol"))
		return g_strdup_printf("the kernel symbol at %.*s",
				       (int)(strrchr(column, '_') - column), column);
	return NULL;
}

static bool run_tables(struct shell *shell, const char *glob, GError **error)
{
	g_autoptr(GPtrArray) views = find_views(shell->db, glob, error);
	g_autoptr(GHashTable) tracepoints = load_tracepoint_views(shell->db);
	struct row_sink *sink =
		views ? begin_text_rows(shell, CHOICES("view", "meaning"), error) : NULL;

	for (size_t i = 0; sink && i < views->len; i++) {
		g_autofree char *meaning = get_view_description(tracepoints, views->pdata[i]);
		const struct value row[] = { value_text(views->pdata[i]), value_text(meaning) };

		if (!sink->row(sink, row, error))
			return false;
	}
	return sink;
}

static bool describe_view(sqlite3 *db, GHashTable *tracepoints, const char *view,
			  struct row_sink *sink, GError **error)
{
	const struct tracepoint_view *tracepoint = g_hash_table_lookup(tracepoints, view);
	const char *format = tracepoint ? tracepoint->format : NULL;
	g_autoptr(sqlite3_stmt) columns =
		db_prepare(db, "SELECT name, type FROM pragma_table_info(?)",
			   DB_VALUES(value_text(view)), error);

	while (columns && db_step(columns)) {
		const char *column = db_get_text(columns, 0);
		const enum column_unit unit =
			get_column_unit(view, column, db_get_text(columns, 1));
		g_autofree char *meaning = get_column_description(view, column, format);
		const struct value row[] = { value_text(view), value_text(column),
					     value_text(unit_get_name(unit)), value_text(meaning) };

		if (!sink->row(sink, row, error))
			return false;
	}
	return columns && db_finish(columns, error);
}

static bool run_schema(struct shell *shell, const char *glob, GError **error)
{
	g_autoptr(GPtrArray) views = find_views(shell->db, glob, error);
	g_autoptr(GHashTable) tracepoints = load_tracepoint_views(shell->db);
	struct row_sink *sink =
		views ? begin_text_rows(shell, CHOICES("view", "column", "unit", "meaning"), error)
		      : NULL;

	for (size_t i = 0; sink && i < views->len; i++) {
		const char *view = views->pdata[i];
		g_autofree char *view_error = user_objects_find_view_error(shell->db, view);

		if (view_error && views->len == 1)
			return fail(error, "the view %s is invalid: %s", view, view_error);
		if (view_error)
			invocation_print_note(shell->call, "warning: the view %s is invalid: %s",
					      view, view_error);
		else if (!describe_view(shell->db, tracepoints, view, sink, error))
			return false;
	}
	return sink;
}

static bool run_format(struct shell *shell, const char *name, GError **error)
{
	for (enum row_format format = 0; row_format_names[format]; format++) {
		if (!strcmp(name, row_format_names[format])) {
			invocation_end_rows(shell->call);
			shell->call->format = format;
			return true;
		}
	}
	return fail(error, ".format takes table, csv, json or jsonl");
}

static bool parse_switch(const char *word, bool *on, GError **error)
{
	if (strcmp(word, "on") != 0 && strcmp(word, "off") != 0)
		return fail(error, "write 'on' or 'off'");
	*on = !strcmp(word, "on");
	return true;
}

static bool run_timer(struct shell *shell, const char *word, GError **error)
{
	return parse_switch(word, &shell->timer, error);
}

static bool run_wide(struct shell *shell, const char *word, GError **error)
{
	const bool parsed = parse_switch(word, &shell->call->out->wide, error);

	stream_update_width(shell->call->out);
	return parsed;
}

static bool run_quit(struct shell *shell, const char *argument G_GNUC_UNUSED,
		     GError **error G_GNUC_UNUSED)
{
	shell->quit = true;
	return true;
}

static bool run_help(struct shell *shell, const char *argument, GError **error);

static const struct dot_command {
	const char *name;
	const char *usage;
	const char *help;
	bool (*run)(struct shell *shell, const char *argument, GError **error);
} dot_commands[] = {
	{ ".tables", "[GLOB]", "list the views", run_tables },
	{ ".schema", "[GLOB]", "list their columns, and what each means", run_schema },
	{ ".format", "FORMAT", "print rows as table, csv, json or jsonl", run_format },
	{ ".wide", "on|off", "do not fit tables to the terminal", run_wide },
	{ ".timer", "on|off", "print each statement's run time", run_timer },
	{ ".help", "", "show this list", run_help },
	{ ".quit", "", "leave, as Ctrl-D does", run_quit },
	{ ".exit", "", "the same", run_quit },
};

static bool run_help(struct shell *shell, const char *argument G_GNUC_UNUSED, GError **error)
{
	struct row_sink *sink =
		begin_text_rows(shell, CHOICES("command", "argument", "meaning"), error);

	for (size_t i = 0; sink && i < G_N_ELEMENTS(dot_commands); i++) {
		const struct dot_command *command = &dot_commands[i];
		const struct value row[] = { value_text(command->name), value_text(command->usage),
					     value_text(command->help) };

		if (!sink->row(sink, row, error))
			return false;
	}
	return sink;
}

void shell_add_dot_names(GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(dot_commands); i++)
		g_ptr_array_add(names, g_strdup(dot_commands[i].name));
}

bool shell_run_dot(struct shell *shell, const struct script *script, const char *position,
		   GError **error)
{
	g_autofree char *name = g_strndup(position, strcspn(position, "; \t\r\n"));
	const char *rest = position + strlen(name);
	g_autofree char *argument = g_strstrip(g_strndup(rest, strcspn(rest, ";\n")));
	g_autoptr(GPtrArray) names = names_new();

	for (size_t i = 0; i < G_N_ELEMENTS(dot_commands); i++) {
		if (!strcmp(name, dot_commands[i].name))
			return dot_commands[i].run(shell, argument, error);
	}
	shell_add_dot_names(names);

	g_autofree char *nearest = sql_error_suggest_name(name, names);
	g_autofree char *message = g_strdup_printf(
		"unknown command '%s'%s", name, *nearest ? nearest : "; .help lists the commands");

	return sql_error_at_position(script, position, message, error);
}
