/* The stack of one event, as it was recorded. */
#pragma once

#include "model/record.h"

struct stack_request {
	int32_t pid;
	int32_t tid;
	const struct callchain *callchain;
	const struct sampling *sampling; /* NULL for ftrace */
	const struct sample *sample;	 /* NULL for ftrace */
};
