/*
 * Resolves the addresses and callchains of one recording to frames and stacks, by unwinding,
 * symbolizing and interning them. Each distinct frame and stack is numbered from 1 and passed to
 * the sink; number 0 means none. Records must arrive in time order, on one thread.
 */
#pragma once

#include "import/stacks/stack_request.h"
#include "symbolize/kernel/ksyms.h"
#include "symbolize/resolver_setup.h"

struct resolver;

struct resolver *resolver_create(const struct resolver_setup *setup);
void resolver_destroy(struct resolver *resolver);

/* Applies a RECORD_MAP, RECORD_FORK, RECORD_COMM or RECORD_EXIT. */
void resolver_process_record(struct resolver *resolver, const struct record *record);

/* Sets the timestamp of the next event to resolve, which selects the JIT code that is loaded. */
void resolver_set_time(struct resolver *resolver, uint64_t ts);

/* Returns the frame of the non-inlined function that contains `ip`. */
uint32_t resolver_resolve_frame(struct resolver *resolver, int32_t pid, enum context context,
				uint64_t ip);

/* Returns the kernel and user frames as one stack. Unwinds the user stack dump, if there is one. */
uint32_t resolver_resolve_stack(struct resolver *resolver, const struct stack_request *request);

/*
 * Returns the region that contains a user data address: a file's path, "[heap]", "[stack]",
 * "[anon]" and so on, or NULL if it is unmapped. The resolver owns the string.
 */
const char *resolver_find_region(struct resolver *resolver, int32_t pid, uint64_t address);

/* Passes the deferred stacks and remaining mappings to the sink, and adds the diagnostics. */
void resolver_finish(struct resolver *resolver);
