/*
 * The traces that one connection's SQL functions have opened. They hold no statement between calls,
 * and are closed when the database's data version changes.
 */
#pragma once

#include "import/clocks/clock_relation.h"
#include "sql/stack_cache.h"

/* Reference-counted: each registered function or module holds a reference. */
struct open_traces;

struct open_traces *open_traces_create(sqlite3 *db);
void open_traces_release(void *traces);

/* Returns the trace `name`, which is opened at the first call. */
struct trace *open_traces_get(struct open_traces *traces, const char *name, GError **error);

/*
 * Returns the trace whose range in `space` contains `id`; NULL without an error if there is none.
 */
struct trace *open_traces_find_owner(struct open_traces *traces, enum id_space space, int64_t id,
				     GError **error);

/* Returns how the trace `name` converts to `reference_name`, which is measured at the first call.
 */
const struct clock_relation *open_traces_get_clock_relation(struct open_traces *traces,
							    const char *name,
							    const char *reference_name,
							    GError **error);

/* Adds a function whose sqlite3_user_data() is `traces`. */
int open_traces_add_function(struct open_traces *traces, const char *name, int argument_count,
			     void (*function)(sqlite3_context *, int, sqlite3_value **));

/* Adds a table-valued function whose client data is `traces`. */
int open_traces_add_module(struct open_traces *traces, const char *name,
			   const sqlite3_module *module);

/* Returns the stack for the SQL argument `id`, as stack_cache_get() does. `cache` may be NULL. */
struct cached_stack *open_traces_get_stack(struct open_traces *traces, sqlite3_value *id,
					   struct stack_cache **cache, GError **error);

/* Sets the result of an SQL function to `error`. */
static inline void function_fail(sqlite3_context *context, const GError *error)
{
	sqlite3_result_error(context, error->message, -1);
}

/* Sets a function's or a column's result. Text is copied. */
static inline void function_return(sqlite3_context *context, struct value value)
{
	if (value.type == VALUE_INTEGER)
		sqlite3_result_int64(context, value.integer);
	else if (value.type == VALUE_REAL)
		sqlite3_result_double(context, value.real);
	else if (value.type == VALUE_TEXT)
		sqlite3_result_text64(context, value.data, value.size, SQLITE_TRANSIENT,
				      SQLITE_UTF8);
}
