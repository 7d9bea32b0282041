#include "cli/clock_support.h"

#include "output/units.h"

void clock_append_offset(GString *text, int64_t offset, int64_t uncertainty, const char *method)
{
	if (offset >= 0)
		g_string_append_c(text, '+');
	units_append_duration(text, offset);
	if (uncertainty > 0) {
		g_string_append(text, ", within ");
		units_append_duration(text, uncertainty);
	}
	g_string_append_printf(text, " (%s)", method);
}

void clock_append_relation(GString *text, const struct clock_relation *relation,
			   const struct trace *trace, const struct trace *reference)
{
	g_string_append_printf(text, "the clock offset from %s to %s is ", trace->name,
			       reference->name);
	clock_append_offset(text, relation->offset, relation->uncertainty,
			    clock_method_get_name(relation->method));
}
