#include "store/views/static_views.h"

static const char traces_sql[] = {
#include "store/views/static/traces.sql.inc"
};
static const char event_types_sql[] = {
#include "store/views/static/event_types.sql.inc"
};
static const char problems_sql[] = {
#include "store/views/static/problems.sql.inc"
};
static const char clock_offsets_sql[] = {
#include "store/views/static/clock_offsets.sql.inc"
};
static const char threads_sql[] = {
#include "store/views/static/threads.sql.inc"
};
static const char mappings_sql[] = {
#include "store/views/static/mappings.sql.inc"
};
static const char stacks_sql[] = {
#include "store/views/static/stacks.sql.inc"
};
static const char stack_frames_sql[] = {
#include "store/views/static/stack_frames.sql.inc"
};
static const char kallsyms_sql[] = {
#include "store/views/static/kallsyms.sql.inc"
};
static const char sched_slices_sql[] = {
#include "store/views/static/sched_slices.sql.inc"
};
static const char thread_states_sql[] = {
#include "store/views/static/thread_states.sql.inc"
};

void static_views_add(struct view_set *set)
{
	view_set_add(set, "traces", traces_sql);
	view_set_add(set, "event_types", event_types_sql);
	view_set_add(set, "problems", problems_sql);
	view_set_add(set, "clock_offsets", clock_offsets_sql);
	view_set_add(set, "threads", threads_sql);
	view_set_add(set, "mappings", mappings_sql);
	view_set_add(set, "stacks", stacks_sql);
	view_set_add(set, "stack_frames", stack_frames_sql);
	view_set_add(set, "kallsyms", kallsyms_sql);
	view_set_add(set, "sched_slices", sched_slices_sql);
	view_set_add(set, "thread_states", thread_states_sql);
}
