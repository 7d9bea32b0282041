/*
 * A library for LD_PRELOAD that interferes with the Nth call of a sort, so that a test can try each
 * in turn. INTERFERE is "ACTION N":
 *
 *   full, error  the Nth call that changes a file fails with ENOSPC or EIO; `full` goes on failing
 *                writes that would make a file longer
 *   kill, int    that call brings SIGKILL or SIGINT
 *   pause        the Nth read stops the process until SIGCONT
 *   unreadable   the Nth pread() of a file whose path starts with $INTERFERE_PATH fails with EIO
 *   read-error   the same for the Nth read()
 *
 * It writes "interfered" to standard error when it acts.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool action_is(const char *action)
{
	const char *plan = getenv("INTERFERE");

	return plan && strncmp(plan, action, strlen(action)) == 0;
}

/* Counts a call, and returns how many have come since the chosen one. */
static long since_chosen(void)
{
	static const char notice[] = "interfered\n";
	static atomic_long calls;
	const char *plan = getenv("INTERFERE");
	const long since = ++calls - strtol(plan ? strchr(plan, ' ') : "0", NULL, 10);

	if (since == 0)
		syscall(SYS_write, STDERR_FILENO, notice, strlen(notice));
	return since;
}

static bool change_fails(bool grows)
{
	const bool targets_reads =
		action_is("pause") || action_is("unreadable") || action_is("read-error");
	const long since = targets_reads ? -1 : since_chosen();

	if (since == 0 && action_is("kill"))
		kill(getpid(), SIGKILL);
	if (since == 0 && action_is("int"))
		kill(getpid(), SIGINT);
	if (action_is("full") ? since < 0 || (since > 0 && !grows) : since || !action_is("error"))
		return false;
	errno = action_is("full") ? ENOSPC : EIO;
	return true;
}

static void before_read(void)
{
	if (action_is("pause") && since_chosen() == 0)
		raise(SIGSTOP);
}

static bool is_selected_file(int fd)
{
	const char *prefix = getenv("INTERFERE_PATH");
	char link[32], path[PATH_MAX] = "";

	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (!prefix || readlink(link, path, sizeof(path) - 1) < 0)
		return false;
	return strncmp(path, prefix, strlen(prefix)) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
	struct stat status;
	const bool grows = fstat(fd, &status) == 0 && offset + (off64_t)size > status.st_size;

	return change_fails(grows) ? -1 : syscall(SYS_pwrite64, fd, data, size, offset);
}

/* SQLite calls pwrite64(), and tracedb pwrite(). */
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
	return pwrite64(fd, data, size, offset);
}

/* Skips the system call: it is slow, and its effect is observable only after a power failure. */
int fsync(int fd)
{
	struct stat status;

	/* SQLite ignores a failure to sync a journal's directory. */
	if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
		return 0;
	return change_fails(false) ? -1 : 0;
}

int fdatasync(int fd)
{
	return fsync(fd);
}

int ftruncate64(int fd, off64_t size)
{
	return change_fails(false) ? -1 : (int)syscall(SYS_ftruncate, fd, size);
}

ssize_t pread64(int fd, void *data, size_t size, off64_t offset)
{
	before_read();
	if (action_is("unreadable") && is_selected_file(fd) && since_chosen() == 0) {
		errno = EIO;
		return -1;
	}
	return syscall(SYS_pread64, fd, data, size, offset);
}

/* SQLite calls pread64(), and tracedb pread(). */
ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
	return pread64(fd, data, size, offset);
}

ssize_t read(int fd, void *data, size_t size)
{
	before_read();
	if (action_is("read-error") && is_selected_file(fd) && since_chosen() == 0) {
		errno = EIO;
		return -1;
	}
	return syscall(SYS_read, fd, data, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
