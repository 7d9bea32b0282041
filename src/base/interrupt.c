#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Global, since a signal handler has no context argument. */
static atomic_int pending_signal;

/* SIGALRM is last, so that its handler stays installed after interrupt_restore_actions(). */
static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };

/* A signal delivered just before a blocking call does not interrupt it, so SIGALRM repeats. */
static void handle_signal(int number)
{
	if (number != SIGALRM && (number != SIGINT || !pending_signal))
		pending_signal = number;
	if (pending_signal)
		alarm(1);
}

void interrupt_install_handlers(void)
{
	const struct sigaction action = { .sa_handler = handle_signal };

	for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++) {
		struct sigaction previous;

		if (!sigaction(signal_numbers[i], NULL, &previous) &&
		    previous.sa_handler != SIG_IGN)
			sigaction(signal_numbers[i], &action, NULL);
	}
}

struct saved_signal_actions interrupt_save_actions(void)
{
	struct saved_signal_actions saved;

	for (size_t i = 0; i < G_N_ELEMENTS(saved.actions); i++)
		sigaction(signal_numbers[i], NULL, &saved.actions[i]);
	return saved;
}

void interrupt_restore_actions(const struct saved_signal_actions *saved)
{
	for (size_t i = 0; i < G_N_ELEMENTS(saved->actions); i++)
		sigaction(signal_numbers[i], &saved->actions[i], NULL);
}

int interrupt_get_signal(void)
{
	return pending_signal;
}

bool interrupt_check(GError **error)
{
	if (pending_signal)
		return fail_with_code(error, ERROR_INTERRUPTED, "interrupted");
	return true;
}

void interrupt_clear(void)
{
	int expected = SIGINT;

	if (atomic_compare_exchange_strong(&pending_signal, &expected, 0))
		alarm(0);
}

void interrupt_raise_pending(void)
{
	const int number = pending_signal;

	if (number && signal(number, SIG_DFL) != SIG_ERR)
		(void)raise(number);
}
