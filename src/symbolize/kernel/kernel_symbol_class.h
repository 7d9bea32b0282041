/* The role of a kernel function, from its name, across architectures and kernel versions. */
#pragma once

#include <stdbool.h>

/* A symbol may be in several classes. */
enum kernel_symbol_class {
	/* The outermost function of a kernel thread or of the idle task. */
	KSYM_THREAD_ENTRY = 1 << 0,
	/* The next outer frame was interrupted, so its address is not a return address. */
	KSYM_EXCEPTION_ENTRY = 1 << 1,
	/* A system call's function, or a helper that a tail call leaves in its place. */
	KSYM_SYSCALL = 1 << 2,
	KSYM_PAGE_FAULT = 1 << 3,
	/* These four give the context in which the function and its callees run. */
	KSYM_SOFTIRQ = 1 << 4,
	KSYM_HARDIRQ = 1 << 5,
	KSYM_NMI = 1 << 6,
	KSYM_IRQ_RETURN = 1 << 7, /* called by the entry code, but on behalf of the task */
	/* The first call of an interrupt in function_graph, made before the hardirq flag is set. */
	KSYM_GRAPH_IRQ_ENTRY = 1 << 8,
	/* Between a function that sleeps and the event that records the context switch. */
	KSYM_SCHEDULER = 1 << 9,
	/* Between a traced function and the capture of its stack. */
	KSYM_TRACER = 1 << 10,
	/* Reads a user stack with page faults disabled. */
	KSYM_STACK_WALKER = 1 << 11,
};

/* Whether `name`, which may be NULL, is in any class of `class_mask`. */
bool kernel_symbol_has_class(const char *name, unsigned int class_mask);
