/* The options of a trace.dat, numbered as in trace-cmd.dat.v7(5). */
#pragma once

#include "formats/ftrace/dat_file.h"

enum option_id {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_VERSION = 9,
	OPTION_PROCMAPS = 10,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
	OPTION_FIRST_PART = 16, /* the first of consecutive ids in the order of enum tracing_part */
	OPTION_BUFFER_TEXT = 22,
	OPTION_LAST_BOOT_INFO = 24,
	OPTION_MODULES_FILE = 25,
};

/* Applies a metadata option. Options that locate data are ignored. */
void dat_option_apply(struct dat_file *container, enum option_id id, struct cursor data);

/* The clock in brackets in tracefs's trace_clock, or NULL. */
char *parse_selected_clock(struct bytes list);
