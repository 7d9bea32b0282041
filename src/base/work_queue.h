/*
 * Runs jobs on 0 to N worker threads, and returns their results in submission order. It is the only
 * module that creates threads.
 *
 * A job is the index of a slot in an array that the caller allocates; the slot holds its input and
 * its result. A slot belongs to the queue from work_queue_push() until work_queue_pop() returns it,
 * and to the caller otherwise. Slots are used in rotation. Jobs start in submission order, so a
 * single worker also runs them serially.
 *
 * After a job fails, jobs that have not started are skipped. The error is reported when that job
 * is popped, and by every later call. Only one thread at a time may call these functions.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Enough slots to keep a producer and one worker busy. */
#define WORK_QUEUE_SLOTS 4

/* `thread_index` is 0 on the calling thread, and 1 to worker_count on the workers. */
typedef bool work_function(void *state, unsigned int slot, unsigned int thread_index,
			   GError **error);

struct work_queue_options {
	const char *thread_name;
	work_function *run_job;
	void *state;
	unsigned int slot_count;
	unsigned int worker_count; /* with 0, work_queue_pop() runs each job */
	bool caller_runs_jobs;	   /* work_queue_pop() also runs jobs while it waits for a worker */
};

struct work_queue;

/* Continues with fewer workers if the system refuses to create a thread. */
struct work_queue *work_queue_create(const struct work_queue_options *options);

/* Waits for running jobs, and discards those that have not started. Accepts NULL. */
void work_queue_destroy(struct work_queue *queue);

/* Returns the number of jobs that were pushed and not yet popped. */
unsigned int work_queue_get_length(const struct work_queue *queue);

/* Returns the slot that the next push submits. The queue must not be full. */
unsigned int work_queue_get_slot(const struct work_queue *queue);

/* Submits that slot without blocking. */
void work_queue_push(struct work_queue *queue);

/* Waits for the oldest job and stores its slot in `slot`, if not NULL. There must be a job. */
bool work_queue_pop(struct work_queue *queue, unsigned int *slot, GError **error);

/* Waits at most `timeout_us` for a worker to finish the oldest job, and returns whether it has. */
bool work_queue_poll(struct work_queue *queue, int64_t timeout_us);

/* For jobs without results: pushes, then pops if the queue is full or has no worker. */
bool work_queue_submit(struct work_queue *queue, GError **error);

/* Pops all jobs. The caller may then access any state that it shares with them. */
bool work_queue_wait(struct work_queue *queue, GError **error);

/* Clears the error of an empty queue, so that jobs run again. */
void work_queue_clear_error(struct work_queue *queue);
