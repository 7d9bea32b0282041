#include "analysis/graph/graph_call.h"

#include "base/text.h"
#include "symbolize/kernel/kernel_symbol_class.h"

#include <inttypes.h>

enum {
	PARENT,
	DEPTH,
	FRAME,
	DUR,
	SELF,
	SPAN,
	EXIT,
	RETVAL,
	CALLER,
	ARGS
};

static bool matches_any_glob(const char *const *globs, const char *name)
{
	for (; globs && *globs; globs++) {
		if (glob_matches(*globs, name))
			return true;
	}
	return false;
}

void graph_functions_deinit(struct graph_functions *functions)
{
	idmap_deinit(&functions->by_frame);
	g_clear_pointer(&functions->by_name, g_hash_table_unref);
}

static struct graph_function *add_function(struct graph_functions *functions, int64_t frame_id)
{
	const struct frame *frame = stack_table_get_frame(functions->names, frame_id);
	g_autofree char *name =
		frame->symbol ? g_strdup(frame->symbol) : g_strdup_printf("0x%" PRIx64, frame->ip);

	if (!functions->by_name)
		functions->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	struct graph_function *function = g_hash_table_lookup(functions->by_name, name);

	if (!function) {
		function = g_new(struct graph_function, 1);
		*function = (struct graph_function){
			.name = name,
			.index = g_hash_table_size(functions->by_name),
			.matches = matches_any_glob(functions->globs, name),
			.starts_irq = kernel_symbol_has_class(name, KSYM_GRAPH_IRQ_ENTRY),
		};
		functions->any_matches |= function->matches;
		g_hash_table_insert(functions->by_name, g_steal_pointer(&name), function);
	}
	idmap_put_pointer(&functions->by_frame, frame_id, function);
	return function;
}

bool graph_call_add(struct scan *scan, const struct stored_type *type, bool details, GError **error)
{
	return scan_add(scan, type,
			SCAN_COLUMNS("parent", "depth", "frame", "dur", "self", "span", "exit",
				     details ? "retval" : NULL, "caller", "args"),
			GINT_TO_POINTER(details), error);
}

static void read_details(struct graph_call *call, const struct scan_row *row,
			 struct stack_table *names)
{
	call->has_retval = !scan_is_null(row, RETVAL);
	call->retval = scan_get_integer(row, RETVAL);
	call->caller = stack_table_get_frame(names, scan_get_integer(row, CALLER))->symbol;
	call->args = scan_get_text(row, ARGS);
}

void graph_call_read(struct graph_call *call, const struct scan_row *row,
		     struct graph_functions *functions)
{
	const int64_t frame_id = scan_get_integer(row, FRAME), exit = scan_get_integer(row, EXIT);
	const int64_t self = scan_get_integer(row, SELF), depth = scan_get_integer(row, DEPTH);
	struct graph_function *function = idmap_get_pointer(&functions->by_frame, frame_id);

	/* Assign each member: zeroing the whole struct would cost 10% of a summary's run time. */
	call->id = row->id;
	call->parent_id = scan_get_integer(row, PARENT);
	call->ts = row->ts;
	call->end = (int64_t)((uint64_t)row->ts + scan_get_integer(row, SPAN));
	call->dur = scan_get_integer(row, DUR);
	call->self = self || !scan_is_null(row, SELF) ? decode_self_time(self) : -1;
	call->function = function ? function : add_function(functions, frame_id);
	call->task = row->task;
	call->context = row->context;
	call->depth = (int32_t)CLAMP(depth, INT32_MIN / 2, INT32_MAX / 2);
	call->exit_cpu = (int32_t)(exit >> 1 & CTX_CPU_MASK);
	call->entered = !(exit & 1);
	call->returned = call->dur || !scan_is_null(row, DUR);
	call->asleep = -1;
	if (row->tag)
		read_details(call, row, functions->names);
}
