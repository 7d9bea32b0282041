#include "base/signal_cleanup.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* More than the number of output options of any command. */
#define MAX_PATH_COUNT 8

static const char *_Atomic paths[MAX_PATH_COUNT];

static void unlink_and_terminate(int number)
{
	for (size_t i = 0; i < MAX_PATH_COUNT; i++) {
		const char *path = paths[i];

		if (path)
			unlink(path);
	}
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

static void install_handlers(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU };
	const struct sigaction action = { .sa_handler = unlink_and_terminate };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		struct sigaction previous;

		sigaction(numbers[i], NULL, &previous);
		if (previous.sa_handler == SIG_DFL)
			sigaction(numbers[i], &action, NULL);
	}
}

static void replace_path(const char *old_path, const char *new_path)
{
	for (size_t i = 0; i < MAX_PATH_COUNT; i++) {
		if (paths[i] == old_path) {
			paths[i] = new_path;
			return;
		}
	}
}

void signal_cleanup_add(const char *path)
{
	replace_path(NULL, path);
	install_handlers();
}

void signal_cleanup_remove(const char *path)
{
	replace_path(path, NULL);
}
