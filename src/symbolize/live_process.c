#include "symbolize/live_process.h"

#include "base/cleanup.h"
#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

#define STAT_FIELD_COMM 2
#define STAT_FIELD_START_TIME 22
#define NS_PER_SECOND INT64_C(1000000000)

static char *read_proc_file(int32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return file_time_from_timespec(now.tv_sec, now.tv_nsec);
}

/* A process that started after the recording has only reused the pid. */
static bool is_recorded_process(const struct resolver_setup *setup, int32_t pid)
{
	if (!setup->recorded_here || pid <= 0)
		return false;

	g_autofree char *text = read_proc_file(pid, "stat");
	const char *field = text ? strrchr(text, ')') : NULL;

	for (int i = STAT_FIELD_COMM; field && i < STAT_FIELD_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;

	const int64_t boot_time = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
	const int64_t start_ticks = g_ascii_strtoll(field, NULL, 10);

	/* A pipe has no modification time, and is being recorded now. */
	return !setup->recorded_until ||
	       boot_time + start_ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) <=
		       setup->recorded_until;
}

/* Follows no symbolic link, since an absolute one would resolve outside the container. */
static int open_beneath(const char *root, const char *path)
{
	g_auto(GStrv) components = g_strsplit(path, "/", -1);
	int fd = open(root, O_PATH | O_CLOEXEC);

	for (char **component = components; *component && fd >= 0; component++) {
		if (!**component)
			continue;

		AUTO_CLOSE const int parent_fd = fd;

		fd = openat(parent_fd, *component, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	return fd;
}

int live_process_open_file(const struct resolver_setup *setup, int32_t pid, const char *path)
{
	if (!is_recorded_process(setup, pid))
		return -1;

	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	AUTO_CLOSE const int path_fd = open_beneath(root, path);
	g_autofree char *fd_path = g_strdup_printf("/proc/self/fd/%d", path_fd);

	return path_fd < 0 ? -1 : file_open_regular(fd_path);
}

/* NSpid lists the pid in each nested namespace, outermost first. */
int32_t live_process_get_namespace_pid(const struct resolver_setup *setup, int32_t pid)
{
	if (!is_recorded_process(setup, pid))
		return 0;

	g_autofree char *text = read_proc_file(pid, "status");
	char *line = text ? strstr(text, "\nNSpid:\t") : NULL;

	if (!line)
		return 0;
	*strchrnul(line + 1, '\n') = '\0';
	return (int32_t)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}
