/* tracedb index */
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "import/upgrade.h"
#include "store/views/view_refresh.h"
#include "store/write/transaction.h"

static bool run_index(struct invocation *call, GError **error)
{
	CLEANUP(transaction_deinit) struct transaction transaction = { 0 };

	interrupt_install_handlers();
	return upgrade_begin_transaction(&transaction, call->database, DB_WRITE, error) &&
	       views_add_index(transaction.db, call->operands[0], call->operands + 1, error) &&
	       transaction_commit(&transaction, error);
}

const struct command index_command = {
	.name = "index",
	.usage = "VIEW COLUMN...",
	.summary = "add an index for your own joins",
	.description =
		"The index covers the columns in the order given, and later imports too, which "
		"it slows down. The commands need none.",
	.example = "tracedb index sched_switch next_pid common_ts\n"
		   "tracedb index calls parent_id",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.completion = COMPLETE_VIEW,
	.run = run_index,
};
