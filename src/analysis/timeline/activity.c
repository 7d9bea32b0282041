#include "analysis/timeline/activity.h"

#include "base/cleanup.h"
#include "base/idmap.h"
#include "store/read/scan.h"

#define MAX_CPU_ROWS 256
#define MAX_COMMAND_ROWS 10

struct comm_total {
	const char *name;
	uint64_t total;
	uint32_t number; /* in order of appearance */
};

/* by_cpu and by_command are grid_accumulate_cell() maps; the row is a CPU or a comm's number. */
struct activity_counter {
	struct trace *trace;
	const struct filter *filter;
	struct time_axis axis;
	GHashTable *commands;		    /* maps a comm to its struct comm_total */
	struct comm_total **totals_by_task; /* indexed by task index */
	struct idmap by_cpu;
	struct idmap by_command;
	uint32_t cpus; /* the highest seen, plus one */
	uint64_t idle;
};

static void activity_counter_deinit(struct activity_counter *counter)
{
	g_hash_table_unref(counter->commands);
	g_free(counter->totals_by_task);
	idmap_deinit(&counter->by_cpu);
	idmap_deinit(&counter->by_command);
}

static struct comm_total *get_comm_total(struct activity_counter *counter,
					 const struct stored_task *task)
{
	struct comm_total **comm = &counter->totals_by_task[task->index];
	const char *name = task->comm ?: "[unknown]";

	if (!*comm)
		*comm = g_hash_table_lookup(counter->commands, name);
	if (!*comm) {
		*comm = g_new(struct comm_total, 1);
		**comm = (struct comm_total){ .name = name,
					      .total = 0,
					      .number = g_hash_table_size(counter->commands) };
		g_hash_table_insert(counter->commands, (char *)name, *comm);
	}
	return *comm;
}

static uint32_t get_time_column(const struct activity_counter *counter, int64_t ts)
{
	return time_axis_get_column(&counter->axis, get_elapsed_time(counter->trace->first_ts, ts));
}

static void count_on_cpu(struct activity_counter *counter, int32_t cpu, uint32_t column,
			 enum activity_series series)
{
	if (cpu < 0)
		return;
	counter->cpus = MAX(counter->cpus, (uint32_t)cpu + 1);
	grid_accumulate_cell(&counter->by_cpu, (struct grid_cell){
						       .row = cpu,
						       .column = column,
						       .series = series,
						       .count = 1,
					       });
}

static void count_event(struct activity_counter *counter, const struct scan_row *row)
{
	if (row->type->sampled && !row->type->system && !row->task->thread->tid) {
		counter->idle++;
		return;
	}

	struct comm_total *comm = get_comm_total(counter, row->task);
	const uint32_t column = get_time_column(counter, row->ts);

	comm->total++;
	grid_accumulate_cell(&counter->by_command, (struct grid_cell){
							   .row = comm->number,
							   .column = column,
							   .series = ACTIVITY_EVENTS,
							   .count = 1,
						   });
	count_on_cpu(counter, row->context.cpu, column, ACTIVITY_EVENTS);
}

static void count_loss(struct activity_counter *counter, const struct scan_row *row)
{
	const uint32_t last = get_time_column(counter, row->ts);

	for (uint32_t column = get_time_column(counter, scan_get_integer(row, 0)); column <= last;
	     column++)
		count_on_cpu(counter, row->context.cpu, column, ACTIVITY_LOST);
}

/* Order does not matter, so each event type is scanned separately, which avoids a merge. */
static bool count_event_type(struct activity_counter *counter, const struct stored_type *type,
			     GError **error)
{
	const bool gaps = type->role == ROLE_LOSS;
	g_autoptr(Scan) scan = scan_create(counter->trace, counter->filter, error);

	if (!scan)
		return false;
	if (!scan_add(scan, type, gaps ? SCAN_COLUMNS("since") : NULL, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (!row->ts)
			continue;
		if (gaps)
			count_loss(counter, row);
		else
			count_event(counter, row);
	}
	return scan_finish(scan, error);
}

static bool is_type_selected(const struct stored_type *type, const struct filter *filter)
{
	if (!type->layout || !type->rows || type->role == ROLE_SWITCH)
		return false;
	return type->role == ROLE_LOSS || filter_has_event(filter, type->system, type->name);
}

static void add_single_row_band(struct grid *grid, char *label)
{
	grid_add_band(grid, label, NULL);
	grid_add_row(grid, g_strdup(label));
}

static struct grid *build_cpu_grid(const struct activity_counter *counter, uint32_t per_row)
{
	struct grid *grid = grid_create(counter->axis);
	g_autofree uint32_t *rows = g_new(uint32_t, counter->cpus);

	for (uint32_t first = 0; first < counter->cpus; first += per_row) {
		const uint32_t last = MIN(first + per_row, counter->cpus) - 1;
		bool selected = false;

		for (uint32_t cpu = first; cpu <= last; cpu++) {
			rows[cpu] = grid->rows->len;
			selected |= filter_has_cpu(counter->filter, (int32_t)cpu);
		}
		if (selected)
			add_single_row_band(
				grid, first == last ? g_strdup_printf("CPU %u", first)
						    : g_strdup_printf("CPUs %u-%u", first, last));
	}
	grid_fill(grid, &counter->by_cpu, rows);
	return grid;
}

static int compare_comm_totals(const void *a, const void *b)
{
	const struct comm_total *left = a, *right = b;

	if (left->total != right->total)
		return left->total > right->total ? -1 : 1;
	return strcmp(left->name, right->name);
}

static struct grid *build_comm_grid(const struct activity_counter *counter)
{
	struct grid *grid = grid_create(counter->axis);
	const uint32_t count = g_hash_table_size(counter->commands);
	g_autofree uint32_t *rows = g_new(uint32_t, count);
	g_autoptr(GList) comms =
		g_list_sort(g_hash_table_get_values(counter->commands), compare_comm_totals);

	for (const GList *item = comms; item; item = item->next) {
		const struct comm_total *comm = item->data;
		const uint32_t row_count = grid->rows->len;

		if (row_count + 1 < MAX_COMMAND_ROWS || count == MAX_COMMAND_ROWS)
			add_single_row_band(grid, g_strdup(comm->name));
		else if (row_count < MAX_COMMAND_ROWS)
			add_single_row_band(grid, g_strdup_printf("%u others", count - row_count));
		rows[comm->number] = grid->rows->len - 1;
	}
	grid_fill(grid, &counter->by_command, rows);
	return grid;
}

bool activity_init(struct activity *activity, struct trace *trace, const struct filter *filter,
		   GError **error)
{
	*activity = (struct activity){ 0 };
	if (!trace_load_threads(trace, error))
		return false;

	CLEANUP(activity_counter_deinit)
	struct activity_counter counter = {
		.trace = trace,
		.filter = filter,
		.axis = time_axis_from_trace(trace, filter),
		.commands = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
		.totals_by_task = g_new0(struct comm_total *, trace->task_count + 1),
	};

	for (size_t i = 0; i < trace->types->len; i++) {
		if (is_type_selected(trace->types->pdata[i], filter) &&
		    !count_event_type(&counter, trace->types->pdata[i], error))
			return false;
	}
	activity->cpus_per_row = MAX(1, (counter.cpus + MAX_CPU_ROWS - 1) / MAX_CPU_ROWS);
	activity->by_cpu = build_cpu_grid(&counter, activity->cpus_per_row);
	activity->by_command = build_comm_grid(&counter);
	activity->idle = counter.idle;
	return true;
}

void activity_deinit(struct activity *activity)
{
	g_clear_pointer(&activity->by_cpu, grid_destroy);
	g_clear_pointer(&activity->by_command, grid_destroy);
}
