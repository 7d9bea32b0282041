/* tracedb remove */
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "import/upgrade.h"
#include "store/read/trace.h"
#include "store/views/view_refresh.h"
#include "store/write/catalog.h"
#include "store/write/transaction.h"

#include <errno.h>

static bool remove_traces(struct invocation *call, GError **error)
{
	CLEANUP(transaction_deinit) struct transaction transaction = { 0 };

	interrupt_install_handlers();
	if (!upgrade_begin_transaction(&transaction, call->database, DB_WRITE, error))
		return false;
	for (size_t i = 0; i < call->operand_count; i++) {
		g_autoptr(Trace) trace = trace_open(transaction.db, call->operands[i], error);

		if (!trace || !catalog_remove_trace(transaction.db, trace->id, error))
			return false;
	}
	if (!views_refresh(transaction.db, error) || !transaction_commit(&transaction, error))
		return false;
	for (size_t i = 0; i < call->operand_count; i++)
		invocation_print_note(call, "%s: removed", call->operands[i]);
	return true;
}

/* The rollback journal holds at most one copy of each page of the database. */
static void report_required_space(struct invocation *call)
{
	struct stat status;

	if (stat(call->database, &status))
		return;

	g_autofree char *size = g_format_size_full(status.st_size, G_FORMAT_SIZE_IEC_UNITS);

	invocation_print_note(
		call, "a removal needs up to about %s of free space for its rollback journal",
		size);
}

static bool run_remove(struct invocation *call, GError **error)
{
	if (remove_traces(call, error))
		return true;
	if (strstr((*error)->message, g_strerror(ENOSPC)))
		report_required_space(call);
	return false;
}

const struct command remove_command = {
	.name = "remove",
	.usage = "TRACE...",
	.summary = "delete traces from the database",
	.description = "Their space in the database is freed. The recordings are not deleted.",
	.example = "tracedb remove perf.data",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.completion = COMPLETE_TRACE,
	.run = run_remove,
};
