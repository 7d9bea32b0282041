#include "sql/stack_functions.h"

/* Returns NULL if there is no such stack, or after setting an error result. */
static const struct cached_stack *get_stack_argument(sqlite3_context *context, sqlite3_value *id)
{
	g_autoptr(GError) error = NULL;
	const struct cached_stack *stack =
		open_traces_get_stack(sqlite3_user_data(context), id, NULL, &error);

	if (error)
		function_fail(context, error);
	return stack;
}

static void append_name(GString *text, const struct frame *frame)
{
	g_autofree char *placeholder = frame->symbol ? NULL : frame_format_placeholder(frame);

	g_string_append(text, placeholder ?: frame->symbol);
}

/* Implements stack_text(stack_id [, separator]). */
static void sql_stack_text(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const char *separator = count > 1 ? (const char *)sqlite3_value_text(arguments[1]) : ";";
	const struct cached_stack *stack =
		separator ? get_stack_argument(context, arguments[0]) : NULL;

	if (!stack)
		return;

	GString *text = g_string_new(stack->truncated ? TRUNCATED_ROOT_NAME : "");

	for (uint32_t i = stack->trusted; i--;) {
		if (stack->truncated || i + 1 < stack->trusted)
			g_string_append(text, separator);
		append_name(text, stack->frames[i]);
	}

	const size_t size = text->len;

	sqlite3_result_text64(context, g_string_free(text, FALSE), size, g_free, SQLITE_UTF8);
}

/* Implements stack_has(stack_id, glob). */
static void sql_stack_has(sqlite3_context *context, G_GNUC_UNUSED int count,
			  sqlite3_value **arguments)
{
	const char *glob = (const char *)sqlite3_value_text(arguments[1]);
	const struct cached_stack *stack = glob ? get_stack_argument(context, arguments[0]) : NULL;
	bool found = false;

	if (!stack)
		return;
	for (uint32_t i = 0; !found && i < stack->trusted; i++) {
		const char *symbol = stack->frames[i]->symbol;

		/* A C++ name such as "operator[]" does not match itself as a glob. */
		found = symbol && (!strcmp(glob, symbol) || !sqlite3_strglob(glob, symbol));
	}
	sqlite3_result_int(context, found);
}

/* Implements stack_entry(stack_id [, dso_glob]). */
static void sql_stack_entry(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const char *glob = count > 1 ? (const char *)sqlite3_value_text(arguments[1]) : "*";
	const struct cached_stack *stack = glob ? get_stack_argument(context, arguments[0]) : NULL;

	if (!stack || !stack->depth || stack->frames[0]->context != CONTEXT_KERNEL)
		return;
	for (uint32_t i = 1; i < stack->trusted; i++) {
		const struct frame *frame = stack->frames[i];

		if (frame->context == CONTEXT_USER && !frame->inlined &&
		    !sqlite3_strglob(glob, frame->dso ?: "")) {
			sqlite3_result_text(context, frame->symbol, -1, SQLITE_TRANSIENT);
			return;
		}
	}
}

int functions_stack_register(struct open_traces *traces)
{
	static const struct {
		const char *name;
		int arguments;
		void (*function)(sqlite3_context *, int, sqlite3_value **);
	} functions[] = {
		{ "stack_text", 1, sql_stack_text },   { "stack_text", 2, sql_stack_text },
		{ "stack_has", 2, sql_stack_has },     { "stack_entry", 1, sql_stack_entry },
		{ "stack_entry", 2, sql_stack_entry },
	};
	int status = SQLITE_OK;

	for (size_t i = 0; !status && i < G_N_ELEMENTS(functions); i++)
		status = open_traces_add_function(traces, functions[i].name, functions[i].arguments,
						  functions[i].function);
	return status;
}
