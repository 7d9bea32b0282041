/* Defers SIGINT and the termination signals, for work that must clean up before it exits. */
#pragma once

#include "base/error.h"

#include <signal.h>

/*
 * After this call, SIGINT, SIGTERM and SIGHUP only set a flag that the caller must poll. A blocked
 * system call in the receiving thread fails with EINTR. An ignored signal stays ignored.
 */
void interrupt_install_handlers(void);

/* The actions of SIGINT, SIGTERM and SIGHUP, for code that defers them only temporarily. */
struct saved_signal_actions {
	struct sigaction actions[3];
};

struct saved_signal_actions interrupt_save_actions(void);
void interrupt_restore_actions(const struct saved_signal_actions *saved);

/* Returns the pending signal, or 0. Fast and thread-safe. */
int interrupt_get_signal(void);

/* Fails with ERROR_INTERRUPTED if a signal is pending. */
bool interrupt_check(GError **error);

/* Clears a pending SIGINT, to continue after Ctrl-C. Other signals stay pending. */
void interrupt_clear(void);

/* Terminates the process with the pending signal, if any, so that a calling script stops too. */
void interrupt_raise_pending(void);
