#include "store/views/span_views.h"

#include "store/schema/row_context.h"

static const char spans_sql[] = {
#include "store/views/static/spans.sql.inc"
};
static const char block_requests_sql[] = {
#include "store/views/static/block_requests.sql.inc"
};
static const char syscalls_sql[] = {
#include "store/views/static/syscalls.sql.inc"
};
static const char irqs_sql[] = {
#include "store/views/static/irqs.sql.inc"
};

/* In `template`, $trace, $cpu, $pid, $comm and $buffer stand for those parts of the column ctx. */
static void add_view(struct view_set *set, const char *name, const char *template)
{
	g_autoptr(GString) sql = g_string_new(template);

	g_string_replace(sql, "$trace", CTX_TASK("trace"), 0);
	g_string_replace(sql, "$cpu", CTX_CPU, 0);
	g_string_replace(sql, "$pid", CTX_TASK("pid"), 0);
	g_string_replace(sql, "$comm", CTX_TASK("comm"), 0);
	g_string_replace(sql, "$buffer", CTX_BUFFER, 0);
	g_string_replace(sql, "%s", "ctx", 0);
	view_set_add(set, name, sql->str);
}

void span_views_add(struct view_set *set)
{
	add_view(set, "spans", spans_sql);
	add_view(set, "block_requests", block_requests_sql);
	add_view(set, "syscalls", syscalls_sql);
	add_view(set, "irqs", irqs_sql);
}
