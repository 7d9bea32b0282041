/* Uses pthread locks, since ThreadSanitizer does not intercept GLib's. */
#include "base/work_queue.h"

#include <pthread.h>

struct queue_worker {
	struct work_queue *queue;
	unsigned int thread_index;
	pthread_t thread;
};

/* Jobs are numbered from 0 in submission order; job N uses slot N % slot_count. */
struct work_queue {
	struct work_queue_options options;
	struct queue_worker *workers;
	unsigned int worker_count; /* threads that were created */
	uint64_t popped_count;

	pthread_mutex_t lock; /* protects the members below */
	pthread_cond_t job_pushed;
	pthread_cond_t job_finished;
	uint64_t pushed_count;
	uint64_t started_count;
	bool *finished; /* indexed by slot */
	bool stopping;
	GError *error; /* of failed_job, the earliest job that failed */
	uint64_t failed_job;
};

/* The caller holds the lock, which is released while the job runs. */
static void run_next_job(struct work_queue *queue, unsigned int thread_index)
{
	const uint64_t job = queue->started_count++;
	const unsigned int slot = job % queue->options.slot_count;
	g_autoptr(GError) error = NULL;

	if (!queue->error) {
		pthread_mutex_unlock(&queue->lock);
		queue->options.run_job(queue->options.state, slot, thread_index, &error);
		pthread_mutex_lock(&queue->lock);
	}
	if (error && (!queue->error || job < queue->failed_job)) {
		g_clear_error(&queue->error);
		queue->error = g_steal_pointer(&error);
		queue->failed_job = job;
	}
	queue->finished[slot] = true;
	pthread_cond_signal(&queue->job_finished);
}

static void *run_worker(void *data)
{
	const struct queue_worker *worker = data;
	struct work_queue *queue = worker->queue;

	pthread_mutex_lock(&queue->lock);
	while (!queue->stopping) {
		if (queue->started_count < queue->pushed_count)
			run_next_job(queue, worker->thread_index);
		else
			pthread_cond_wait(&queue->job_pushed, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

struct work_queue *work_queue_create(const struct work_queue_options *options)
{
	struct work_queue *queue = g_new(struct work_queue, 1);

	*queue = (struct work_queue){
		.options = *options,
		.workers = g_new(struct queue_worker, options->worker_count),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.job_pushed = PTHREAD_COND_INITIALIZER,
		.job_finished = PTHREAD_COND_INITIALIZER,
		.finished = g_new0(bool, options->slot_count),
	};
	for (unsigned int i = 0; i < options->worker_count; i++) {
		struct queue_worker *worker = &queue->workers[i];

		*worker = (struct queue_worker){ .queue = queue, .thread_index = i + 1 };
		if (pthread_create(&worker->thread, NULL, run_worker, worker))
			break;
		pthread_setname_np(worker->thread, options->thread_name);
		queue->worker_count++;
	}
	return queue;
}

void work_queue_destroy(struct work_queue *queue)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->stopping = true;
	pthread_cond_broadcast(&queue->job_pushed);
	pthread_mutex_unlock(&queue->lock);
	for (unsigned int i = 0; i < queue->worker_count; i++)
		pthread_join(queue->workers[i].thread, NULL);
	g_clear_error(&queue->error);
	g_free(queue->finished);
	g_free(queue->workers);
	g_free(queue);
}

unsigned int work_queue_get_length(const struct work_queue *queue)
{
	return queue->pushed_count - queue->popped_count;
}

unsigned int work_queue_get_slot(const struct work_queue *queue)
{
	return queue->pushed_count % queue->options.slot_count;
}

void work_queue_push(struct work_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->finished[work_queue_get_slot(queue)] = false;
	queue->pushed_count++;
	pthread_cond_signal(&queue->job_pushed);
	pthread_mutex_unlock(&queue->lock);
}

static bool check_popped_jobs(struct work_queue *queue, GError **error)
{
	pthread_mutex_lock(&queue->lock);
	const bool failed = queue->error && queue->failed_job < queue->popped_count;

	if (failed)
		g_propagate_error(error, g_error_copy(queue->error));
	pthread_mutex_unlock(&queue->lock);
	return !failed;
}

bool work_queue_pop(struct work_queue *queue, unsigned int *slot, GError **error)
{
	const unsigned int oldest = queue->popped_count++ % queue->options.slot_count;
	const bool runs_jobs = queue->options.caller_runs_jobs || !queue->worker_count;

	pthread_mutex_lock(&queue->lock);
	while (!queue->finished[oldest]) {
		if (runs_jobs && queue->started_count < queue->pushed_count)
			run_next_job(queue, 0);
		else
			pthread_cond_wait(&queue->job_finished, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	if (slot)
		*slot = oldest;
	return check_popped_jobs(queue, error);
}

bool work_queue_poll(struct work_queue *queue, int64_t timeout_us)
{
	const unsigned int oldest = queue->popped_count % queue->options.slot_count;
	const int64_t deadline_us = g_get_real_time() + timeout_us;
	const struct timespec deadline = { .tv_sec = deadline_us / G_USEC_PER_SEC,
					   .tv_nsec = deadline_us % G_USEC_PER_SEC * 1000 };

	/* Without a worker there is nothing to wait for: work_queue_pop() runs the job. */
	if (!queue->worker_count)
		return true;
	pthread_mutex_lock(&queue->lock);
	if (!queue->finished[oldest])
		pthread_cond_timedwait(&queue->job_finished, &queue->lock, &deadline);

	const bool finished = queue->finished[oldest];

	pthread_mutex_unlock(&queue->lock);
	return finished;
}

bool work_queue_submit(struct work_queue *queue, GError **error)
{
	work_queue_push(queue);
	if (!queue->worker_count || work_queue_get_length(queue) == queue->options.slot_count)
		return work_queue_pop(queue, NULL, error);
	return check_popped_jobs(queue, error);
}

bool work_queue_wait(struct work_queue *queue, GError **error)
{
	while (work_queue_get_length(queue))
		work_queue_pop(queue, NULL, NULL);
	return check_popped_jobs(queue, error);
}

void work_queue_clear_error(struct work_queue *queue)
{
	g_clear_error(&queue->error);
}
