/* Recognizes the root frames of user stacks, and return addresses that follow no call. */
#pragma once

#include "symbolize/binary.h"

/*
 * Whether `address` is in main(), in the entry function of a process or thread, or in the C
 * library's caller of these. `name` is the function's name, or NULL.
 */
bool is_user_root(struct binary *binary, const char *name, uint64_t address,
		  bool is_return_address);

/* Whether `address` follows the system call in the C library's clone() or clone3() on x86-64. */
bool follows_clone_syscall(struct binary *binary, uint64_t address);

/* Whether `address` is where a signal handler or a makecontext() function returns. */
bool is_return_trampoline(struct binary *binary, uint64_t address);

/* Returns false only if the instruction before `address` is known not to be a call. */
bool may_follow_call(const struct binary *binary, uint64_t address);
