/* Detects whether a recording has changed since it was imported. */
#pragma once

#include "base/work_queue.h"

/*
 * Hashes the inode numbers, sizes and timestamps of the recording's files, and stores their total
 * size in `size`. Returns NULL unless all are regular files.
 */
char *identity_compute_stamp(const char *path, uint64_t *size);

/* Computes a digest of a recording's contents. A worker owns `digest` until digest_job_finish(). */
struct digest_job {
	const char *path;
	struct work_queue *queue;
	char *digest;
	int read_errno; /* of the failure that left `digest` NULL */
	int cancelled;	/* atomic */
};

/* Unless `threaded` is set, digest_job_finish() does the work. */
void digest_job_start(struct digest_job *job, const char *path, bool threaded);

/* Waits for the digest, which the caller frees. NULL if the job was not started or a read failed.
 */
char *digest_job_finish(struct digest_job *job);

/* Cancels the job if it is still running. */
void digest_job_deinit(struct digest_job *job);
