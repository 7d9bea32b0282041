/* Unlinks temporary files when a termination signal ends the process. For the main thread only. */
#pragma once

/* Has no effect after interrupt_install_handlers(), where the caller's own cleanup runs. */
void signal_cleanup_add(const char *path);

/* `path` must be the pointer that was passed to signal_cleanup_add(). */
void signal_cleanup_remove(const char *path);
