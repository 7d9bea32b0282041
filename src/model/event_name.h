/*
 * The parts of a perf event's name. perf writes EVENT:MODIFIERS, EVENT/TERMS/MODIFIERS,
 * PMU/EVENT,TERMS/MODIFIERS or PMU/EVENT:MODIFIERS/, and the import appends #N to a repeated name.
 */
#pragma once

#include <stdbool.h>

/* A part that the name lacks is an empty string. */
struct event_name {
	char *pmu;
	char *event;
	char *terms; /* only those that change what is counted, such as ldlat=30 */
	char *modifiers;
};

void event_name_init(struct event_name *name, const char *text);
void event_name_deinit(struct event_name *name);

/* Returns EVENT/TERMS/MODIFIERS or EVENT:MODIFIERS, which the caller frees. */
char *event_name_format_without_pmu(const struct event_name *name);

/* Whether the PMU is that of a CPU core, of which a hybrid CPU has one for each core type. */
bool event_name_has_core_pmu(const struct event_name *name);

/* Whether both names count the same event, whatever their core PMU, precision and period. */
bool event_names_are_equivalent(const char *left_text, const char *right_text);
