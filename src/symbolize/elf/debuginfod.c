/* The library is loaded on demand: with libcurl, it would slow the start of every command. */
#include "symbolize/elf/debuginfod.h"

#include "base/interrupt.h"
#include "base/work_queue.h"

#include <dlfcn.h>

#define POLL_INTERVAL_US 50000

typedef void *begin_function(void);
typedef void end_function(void *client);
typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);

/* The worker thread owns this until its job finishes. */
struct download {
	struct build_id id;
	bool debug;
	int fd;
};

/* The library is never closed, since libcurl cannot safely be unloaded. */
static void *load_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_NOW);
}

const char *debuginfod_get_unavailable_reason(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	if (!urls || !*urls)
		return "DEBUGINFOD_URLS names no server";
	return load_library() ? NULL : "libdebuginfod.so.1 is not installed";
}

static int fetch_file(const struct build_id *id, bool debug)
{
	void *handle = load_library();
	begin_function *begin = dlsym(handle, "debuginfod_begin");
	end_function *end = dlsym(handle, "debuginfod_end");
	find_function *find =
		dlsym(handle, debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	void *client = begin && end && find ? begin() : NULL;

	if (!client)
		return -1;

	const int fd = find(client, id->bytes, id->size, NULL);

	end(client);
	return fd;
}

static bool run_download(void *data, G_GNUC_UNUSED unsigned int slot,
			 G_GNUC_UNUSED unsigned int thread_index, G_GNUC_UNUSED GError **error)
{
	struct download *download = data;

	download->fd = fetch_file(&download->id, download->debug);
	return true;
}

/*
 * An interrupted download is abandoned, and ends with the process. The library's progress callback
 * could cancel it, but some versions then cache the file as missing from the server.
 */
int debuginfod_fetch(const struct build_id *id, bool debug)
{
	if (interrupt_get_signal() || debuginfod_get_unavailable_reason())
		return -1;

	struct download *download = g_new(struct download, 1);

	*download = (struct download){ .id = *id, .debug = debug };

	struct work_queue *queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "debuginfod",
		.run_job = run_download,
		.state = download,
		.slot_count = 1,
		.worker_count = 1,
	});

	work_queue_push(queue);
	while (!work_queue_poll(queue, POLL_INTERVAL_US)) {
		if (interrupt_get_signal())
			return -1; /* the worker still uses `queue` and `download` */
	}
	work_queue_wait(queue, NULL);
	work_queue_destroy(queue);

	const int fd = download->fd;

	g_free(download);
	return fd;
}
