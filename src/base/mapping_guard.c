#include "base/mapping_guard.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapping_guard {
	GList link; /* in `guards` */
	char *path; /* NULL without /proc */
	struct stat status;
	pthread_t creator;
	const char *start;
	size_t size; /* 0 until the range is set */
	bool faulted;
};

/* The handler may take the lock: a fault is synchronous, and no holder accesses a mapping. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue guards = G_QUEUE_INIT;
static GError *destroyed_guard_error;
static size_t page_size;

/* New guards are appended, so one with a matching range precedes one without a range. */
static struct mapping_guard *find_guard(const char *address)
{
	for (const GList *link = guards.head; link; link = link->next) {
		struct mapping_guard *guard = link->data;

		if (guard->size ? (uintptr_t)address - (uintptr_t)guard->start < guard->size
				: pthread_equal(guard->creator, pthread_self()))
			return guard;
	}
	return NULL;
}

static bool map_zero_pages(struct mapping_guard *guard, char *address)
{
	char *page = address - (uintptr_t)address % page_size;
	const size_t size = guard->size ? guard->size - (size_t)(page - guard->start) : page_size;

	guard->faulted = true;
	return mmap(page, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
	       MAP_FAILED;
}

static void handle_sigbus(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
	bool recovered = false;

	if (info->si_code == BUS_ADRERR) {
		pthread_mutex_lock(&lock);
		struct mapping_guard *guard = find_guard(info->si_addr);

		if (guard)
			recovered = map_zero_pages(guard, info->si_addr);
		pthread_mutex_unlock(&lock);
	}
	if (recovered)
		return;
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

static void install_handler(void)
{
	const struct sigaction action = { .sa_sigaction = handle_sigbus, .sa_flags = SA_SIGINFO };

	page_size = getpagesize();
	sigaction(SIGBUS, &action, NULL);
}

/* A file that was deleted or replaced by rename() keeps its contents for the mapping. */
static bool check_guard(const struct mapping_guard *guard, GError **error)
{
	const struct stat *old = &guard->status;
	struct stat current;

	if (!guard->path || stat(guard->path, &current) || current.st_dev != old->st_dev ||
	    current.st_ino != old->st_ino)
		current = *old;
	if (current.st_size < old->st_size)
		return fail(error, "%s was truncated while it was being read", guard->path);
	if (current.st_size != old->st_size || current.st_mtim.tv_sec != old->st_mtim.tv_sec ||
	    current.st_mtim.tv_nsec != old->st_mtim.tv_nsec)
		return fail(error, "%s was modified while it was being read", guard->path);
	if (guard->faulted)
		return fail(error, "cannot read %s: it was truncated, or an I/O error occurred",
			    guard->path ? guard->path : "a mapped file");
	return true;
}

struct mapping_guard *mapping_guard_create(int fd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	g_autofree char *fd_path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct mapping_guard *guard = g_new(struct mapping_guard, 1);

	*guard = (struct mapping_guard){
		.link.data = guard,
		.path = g_file_read_link(fd_path, NULL),
		.creator = pthread_self(),
	};
	fstat(fd, &guard->status);
	pthread_once(&once, install_handler);
	pthread_mutex_lock(&lock);
	g_queue_push_tail_link(&guards, &guard->link);
	pthread_mutex_unlock(&lock);
	return guard;
}

void mapping_guard_destroy(struct mapping_guard *guard)
{
	pthread_mutex_lock(&lock);
	g_queue_unlink(&guards, &guard->link);
	if (guard->faulted && !destroyed_guard_error)
		check_guard(guard, &destroyed_guard_error);
	pthread_mutex_unlock(&lock);
	g_free(guard->path);
	g_free(guard);
}

void mapping_guard_set_range(struct mapping_guard *guard, const void *start, size_t size)
{
	pthread_mutex_lock(&lock);
	guard->start = start;
	guard->size = size;
	pthread_mutex_unlock(&lock);
}

bool mapping_guard_check_all(GError **error)
{
	pthread_mutex_lock(&lock);
	bool intact = !destroyed_guard_error;

	if (!intact)
		g_propagate_error(error, g_steal_pointer(&destroyed_guard_error));
	for (const GList *link = guards.head; link && intact; link = link->next)
		intact = check_guard(link->data, error);
	pthread_mutex_unlock(&lock);
	return intact;
}
