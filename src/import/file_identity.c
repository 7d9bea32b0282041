#include "import/file_identity.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "formats/reader_table.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef HAVE_XXH_X86DISPATCH_H
#include <xxh_x86dispatch.h> /* selects the widest SIMD instructions at run time */
#endif

#define READ_SIZE (128 << 10)

static char *format_hash(XXH128_hash_t hash)
{
	return g_strdup_printf("%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
			       (uint64_t)hash.low64);
}

char *identity_compute_stamp(const char *path, uint64_t *size)
{
	g_autoptr(GPtrArray) files = recording_list_files(path);
	g_autoptr(GArray) metadata = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	*size = 0;
	for (size_t i = 0; i < files->len; i++) {
		struct stat status;

		if (!strcmp(path, "-") || stat(files->pdata[i], &status) ||
		    !S_ISREG(status.st_mode))
			return NULL;

		const uint64_t words[] = { status.st_dev,	   status.st_ino,
					   status.st_size,	   status.st_mtim.tv_sec,
					   status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
					   status.st_ctim.tv_nsec };

		g_array_append_vals(metadata, words, G_N_ELEMENTS(words));
		*size += status.st_size;
	}
	return format_hash(XXH3_128bits(metadata->data, metadata->len * sizeof(uint64_t)));
}

static bool hash_file(struct digest_job *job, const char *path, XXH3_state_t *state)
{
	g_autofree uint8_t *buffer = g_malloc(READ_SIZE);
	AUTO_CLOSE const int fd = file_open_regular(path);
	ssize_t read_size = -1;

	while (fd >= 0 && !g_atomic_int_get(&job->cancelled) && !interrupt_get_signal() &&
	       (read_size = file_read(fd, buffer, READ_SIZE)) > 0)
		XXH3_128bits_update(state, buffer, read_size);
	if (read_size < 0)
		job->read_errno = errno;
	return !read_size;
}

/* A read error leaves the digest NULL, and does not fail the import. */
static bool compute_digest(void *data, G_GNUC_UNUSED unsigned int slot,
			   G_GNUC_UNUSED unsigned int thread_index, G_GNUC_UNUSED GError **error)
{
	struct digest_job *job = data;
	g_autoptr(GPtrArray) files = recording_list_files(job->path);
	XXH3_state_t state;

	XXH3_INITSTATE(&state);
	XXH3_128bits_reset(&state);
	for (size_t i = 0; i < files->len; i++) {
		if (!hash_file(job, files->pdata[i], &state))
			return true;
	}
	job->digest = format_hash(XXH3_128bits_digest(&state));
	return true;
}

void digest_job_start(struct digest_job *job, const char *path, bool threaded)
{
	*job = (struct digest_job){ .path = path };
	job->queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "digest",
		.run_job = compute_digest,
		.state = job,
		.slot_count = 1,
		.worker_count = threaded ? 1 : 0,
	});
	work_queue_push(job->queue);
}

char *digest_job_finish(struct digest_job *job)
{
	if (job->queue)
		work_queue_wait(job->queue, NULL);
	return g_steal_pointer(&job->digest);
}

void digest_job_deinit(struct digest_job *job)
{
	g_atomic_int_set(&job->cancelled, true);
	work_queue_destroy(job->queue);
	g_free(job->digest);
}
