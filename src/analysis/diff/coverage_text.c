#include "analysis/diff/coverage_text.h"

#include "base/text.h"

void coverage_append(GString *text, const struct coverage *coverage)
{
	if (coverage->system_wide || coverage->from_exec)
		g_string_append(text, coverage->system_wide ? ", all processes"
							    : ", one command from its exec");
	if (coverage->lost)
		TEXT_APPEND_COUNTS(
			text, coverage->lost == UINT64_MAX ? ", with losses" : ", %u events lost",
			coverage->lost);
}
