#include "import/trackers/fault_tracker.h"

#include "base/cleanup.h"
#include "import/trackers/fault_classifier.h"
#include "import/trackers/fault_completions.h"
#include "import/trackers/fault_handler_calls.h"

bool fault_tracker_run(struct interval_writer *writer, GError **error)
{
	g_autoptr(GArray) types = fault_classifier_run(writer->trace, error);
	CLEANUP(fault_writer_deinit) struct fault_writer fault_writer = { 0 };

	if (!types)
		return false;
	if (!types->len)
		return true;
	if (!fault_writer_init(&fault_writer, writer, error))
		return false;
	for (size_t i = 0; i < types->len; i++) {
		if (!fault_completions_pair(&fault_writer, types, fault_types_get(types, i), error))
			return false;
	}
	if (!fault_handler_calls_pair(&fault_writer, types, error))
		return false;
	return stack_table_finish(fault_writer.stacks, error);
}
