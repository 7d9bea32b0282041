/* Tests of the ordered work queue. */
#include "base/work_queue.h"

#undef fail /* cmocka has a macro of that name */
#include "unit.h"

#include <semaphore.h>

#define SLOT_COUNT 4

struct square_jobs {
	int values[SLOT_COUNT]; /* a job squares its value, and fails if it is negative */
	unsigned int thread_indexes[SLOT_COUNT];
	bool blocks_first_slot; /* until `unblocked` is posted, which slot 1's job does */
	sem_t unblocked;
};

static bool square_value(void *state, unsigned int slot, unsigned int thread_index, GError **error)
{
	struct square_jobs *jobs = state;

	jobs->thread_indexes[slot] = thread_index;
	if (jobs->blocks_first_slot && slot == 0)
		sem_wait(&jobs->unblocked);

	const int value = jobs->values[slot];

	if (value < 0)
		fail_with_code(error, ERROR_FAILED, "value %d", value);
	else
		jobs->values[slot] = value * value;
	if (jobs->blocks_first_slot && slot == 1)
		sem_post(&jobs->unblocked);
	return value >= 0;
}

static struct work_queue *create_queue(struct square_jobs *jobs, unsigned int worker_count,
				       bool caller_runs_jobs)
{
	sem_init(&jobs->unblocked, 0, 0);
	return work_queue_create(&(struct work_queue_options){
		.thread_name = "test",
		.run_job = square_value,
		.state = jobs,
		.slot_count = SLOT_COUNT,
		.worker_count = worker_count,
		.caller_runs_jobs = caller_runs_jobs,
	});
}

static void push_value(struct work_queue *queue, struct square_jobs *jobs, int value)
{
	jobs->values[work_queue_get_slot(queue)] = value;
	work_queue_push(queue);
}

static int pop_result(struct work_queue *queue, const struct square_jobs *jobs)
{
	unsigned int slot;

	assert_true(work_queue_pop(queue, &slot, NULL));
	return jobs->values[slot];
}

TEST(returns_results_in_submission_order)
{
	for (unsigned int worker_count = 0; worker_count <= 3; worker_count++) {
		struct square_jobs jobs = { 0 };
		struct work_queue *queue = create_queue(&jobs, worker_count, false);
		int next_value = 0;

		for (int i = 0; i < 200; i++) {
			while (work_queue_get_length(queue) < SLOT_COUNT)
				push_value(queue, &jobs, next_value++);
			assert_int_equal(pop_result(queue, &jobs), i * i);
			assert_in_range(jobs.thread_indexes[i % SLOT_COUNT], MIN(1, worker_count),
					worker_count);
		}
		work_queue_destroy(queue);
	}
}

/* Job 0 cannot finish before job 1 starts, so each case needs two threads. */
TEST(runs_jobs_concurrently)
{
	for (unsigned int worker_count = 1; worker_count <= 2; worker_count++) {
		struct square_jobs jobs = { .blocks_first_slot = true };
		struct work_queue *queue = create_queue(&jobs, worker_count, worker_count == 1);

		push_value(queue, &jobs, 2);
		push_value(queue, &jobs, 3);
		assert_int_equal(pop_result(queue, &jobs), 4);
		assert_int_equal(pop_result(queue, &jobs), 9);
		assert_int_not_equal(jobs.thread_indexes[0], jobs.thread_indexes[1]);
		work_queue_destroy(queue);
	}
}

TEST(reports_the_error_of_the_earliest_job)
{
	struct square_jobs jobs = { .blocks_first_slot = true };
	struct work_queue *queue = create_queue(&jobs, 2, false);
	g_autoptr(GError) error = NULL;

	push_value(queue, &jobs, -1);
	push_value(queue, &jobs, -2);
	assert_false(work_queue_wait(queue, &error));
	assert_string_equal(error->message, "value -1");
	work_queue_destroy(queue);
}

TEST(skips_jobs_after_an_error_until_it_is_cleared)
{
	for (unsigned int worker_count = 0; worker_count <= 1; worker_count++) {
		struct square_jobs jobs = { 0 };
		struct work_queue *queue = create_queue(&jobs, worker_count, false);

		push_value(queue, &jobs, 2);
		push_value(queue, &jobs, -1);
		push_value(queue, &jobs, 3);
		assert_int_equal(pop_result(queue, &jobs), 4);
		assert_false(work_queue_wait(queue, NULL));
		assert_int_equal(jobs.values[2], 3);
		assert_false(work_queue_submit(queue, NULL));
		assert_false(work_queue_wait(queue, NULL));
		work_queue_clear_error(queue);
		push_value(queue, &jobs, 5);
		assert_int_equal(pop_result(queue, &jobs), 25);
		work_queue_destroy(queue);
	}
}

TEST(poll_times_out_while_the_job_runs)
{
	struct square_jobs jobs = { .blocks_first_slot = true };
	struct work_queue *queue = create_queue(&jobs, 1, false);

	push_value(queue, &jobs, 2);
	assert_false(work_queue_poll(queue, 100));
	sem_post(&jobs.unblocked);
	assert_true(work_queue_poll(queue, 60 * G_TIME_SPAN_SECOND));
	assert_int_equal(pop_result(queue, &jobs), 4);
	work_queue_destroy(queue);
}

RUN_TESTS(cmocka_unit_test(returns_results_in_submission_order),
	  cmocka_unit_test(runs_jobs_concurrently),
	  cmocka_unit_test(reports_the_error_of_the_earliest_job),
	  cmocka_unit_test(skips_jobs_after_an_error_until_it_is_cleared),
	  cmocka_unit_test(poll_times_out_while_the_job_runs))
