/* frames(stack_id): the rows that the view stack_frames has for one stack. */
#include "sql/stack_functions.h"
#include "sql/virtual_table.h"

enum frames_column {
	FRAMES_DEPTH,
	FRAMES_CONTEXT,
	FRAMES_IP,
	FRAMES_SYMBOL,
	FRAMES_DSO,
	FRAMES_BUILD_ID,
	FRAMES_INLINED,
	FRAMES_INFERRED,
	FRAMES_FILE,
	FRAMES_LINE,
	FRAMES_TRUSTED,
	FRAMES_ARGUMENT,
};

/*
 * The hidden argument is named `stack`: `stack_id` would be ambiguous in `FROM samples,
 * frames(stack_id)`.
 */
static const char declaration[] =
	"CREATE TABLE x (depth INTEGER, context TEXT, ip ADDRESS INTEGER, symbol TEXT, dso TEXT, "
	"build_id TEXT, inlined INTEGER, inferred INTEGER, file TEXT, line INTEGER, "
	"trusted INTEGER, stack HIDDEN)";

struct frames_table {
	sqlite3_vtab base;
	struct open_traces *traces;
};

struct frames_cursor {
	sqlite3_vtab_cursor base;
	int64_t id;
	struct stack_cache *cache;
	struct cached_stack *stack;
	uint32_t depth;
};

static int frames_connect(sqlite3 *db, void *traces, G_GNUC_UNUSED int count,
			  G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **result,
			  G_GNUC_UNUSED char **message)
{
	const int status = sqlite3_declare_vtab(db, declaration);

	if (status)
		return status;

	struct frames_table *table = g_new0(struct frames_table, 1);

	table->traces = traces;
	*result = &table->base;
	return sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
}

static int frames_best_index(sqlite3_vtab *table, sqlite3_index_info *plan)
{
	bool given = false;

	for (int i = 0; i < plan->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];

		if (constraint->iColumn != FRAMES_ARGUMENT ||
		    constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
			continue;
		given = true;
		if (!constraint->usable)
			continue;
		plan->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){ 1, true };
		plan->estimatedCost = plan->estimatedRows = 20;
		return SQLITE_OK;
	}
	if (given)
		return SQLITE_CONSTRAINT;
	return virtual_table_fail(table, "frames() takes a stack_id");
}

static int frames_open(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	*result = g_malloc0(sizeof(struct frames_cursor));
	return SQLITE_OK;
}

static void release_stack(struct frames_cursor *cursor)
{
	g_clear_pointer(&cursor->stack, g_rc_box_release);
	g_clear_pointer(&cursor->cache, stack_cache_release);
}

static int frames_close(sqlite3_vtab_cursor *base)
{
	release_stack((struct frames_cursor *)base);
	g_free(base);
	return SQLITE_OK;
}

/* The cursor takes references, since other calls in the same query may empty the cache. */
static int frames_filter(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int plan,
			 G_GNUC_UNUSED const char *plan_text, G_GNUC_UNUSED int count,
			 sqlite3_value **arguments)
{
	struct frames_cursor *cursor = (struct frames_cursor *)base;
	struct frames_table *table = (struct frames_table *)base->pVtab;
	g_autoptr(GError) error = NULL;
	struct stack_cache *cache;
	struct cached_stack *stack =
		open_traces_get_stack(table->traces, arguments[0], &cache, &error);

	release_stack(cursor);
	if (stack)
		*cursor =
			(struct frames_cursor){ *base, sqlite3_value_int64(arguments[0]),
						g_rc_box_acquire(cache), g_rc_box_acquire(stack) };
	if (!error)
		return SQLITE_OK;
	return virtual_table_fail(&table->base, error->message);
}

static int frames_next(sqlite3_vtab_cursor *base)
{
	((struct frames_cursor *)base)->depth++;
	return SQLITE_OK;
}

static int frames_eof(sqlite3_vtab_cursor *base)
{
	const struct frames_cursor *cursor = (struct frames_cursor *)base;

	return !cursor->stack || cursor->depth >= cursor->stack->depth;
}

static struct value get_column_value(const struct frames_cursor *cursor, enum frames_column column)
{
	const struct frame *frame = cursor->stack->frames[cursor->depth];

	switch (column) {
	case FRAMES_DEPTH:
		return value_integer(cursor->depth);
	case FRAMES_CONTEXT:
		return value_text(context_get_name(frame->context));
	case FRAMES_IP:
		return value_integer((int64_t)frame->ip);
	case FRAMES_SYMBOL:
		return value_text(frame->symbol);
	case FRAMES_DSO:
		return value_text(frame->dso);
	case FRAMES_BUILD_ID:
		return value_text(frame->build_id);
	case FRAMES_INLINED:
		return value_integer(frame->inlined);
	case FRAMES_INFERRED:
		return value_integer(frame->inferred);
	case FRAMES_FILE:
		return value_text(frame->file);
	case FRAMES_LINE:
		return value_integer_or_null(frame->line, frame->line);
	case FRAMES_TRUSTED:
		return value_integer(cursor->depth < cursor->stack->trusted);
	default:
		return value_integer(cursor->id);
	}
}

static int frames_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	function_return(context, get_column_value((struct frames_cursor *)base, column));
	return SQLITE_OK;
}

static int frames_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = ((struct frames_cursor *)base)->depth;
	return SQLITE_OK;
}

int functions_frames_register(struct open_traces *traces)
{
	static const sqlite3_module module = {
		.xConnect = frames_connect,
		.xBestIndex = frames_best_index,
		.xDisconnect = virtual_table_free,
		.xOpen = frames_open,
		.xClose = frames_close,
		.xFilter = frames_filter,
		.xNext = frames_next,
		.xEof = frames_eof,
		.xColumn = frames_column,
		.xRowid = frames_rowid,
	};

	return open_traces_add_module(traces, "frames", &module);
}
