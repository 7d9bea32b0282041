#include "import/task_history.h"

#include "base/interrupt.h"
#include "formats/reader_table.h"
#include "import/boots.h"
#include "process/task_event_parser.h"

/* From this record on, the events of the task's tid belong to the task. */
struct task_change {
	uint64_t record_index;
	const struct task *task;
};

struct task_history {
	struct record_sink sink;
	struct importer importer; /* has no writer or resolver */
	GArray *parsers;	  /* of struct task_event_parser, by event type index */
	uint64_t record_count;
	GArray *changes; /* of struct task_change, in order */
	size_t next_change;
	struct idmap task_by_tid; /* as of the last change that was appended or replayed */
};

/* The reader numbers event types in order of first occurrence. */
static const struct task_event_parser *get_parser(struct task_history *history,
						  const struct event_type *event_type)
{
	if (event_type->index == history->parsers->len) {
		const struct task_event_parser parser =
			task_event_parser_from_format(event_type->format);

		g_array_append_val(history->parsers, parser);
	}
	return &g_array_index(history->parsers, struct task_event_parser, event_type->index);
}

static void process_event(struct task_history *history, const struct record *record)
{
	struct importer *importer = &history->importer;

	if (importer->boots)
		boots_select_buffer(importer->boots, record->buffer);

	struct thread *thread =
		thread_table_find_or_create(&importer->threads, record->pid, record->tid);
	const struct task_event_parser *parser = get_parser(history, record->event.type);

	if (parser->type)
		task_event_parser_apply(parser, &importer->threads, thread, record,
					importer->recording->big_endian);
	thread->has_run = true;
	if (idmap_get_pointer(&history->task_by_tid, (uint32_t)record->tid) == thread->task)
		return;

	const struct task_change change = { .record_index = history->record_count,
					    .task = thread->task };

	g_array_append_val(history->changes, change);
	idmap_put_pointer(&history->task_by_tid, (uint32_t)record->tid, thread->task);
}

static bool process_record(struct record_sink *sink, const struct record *record, GError **error)
{
	struct task_history *history = (struct task_history *)sink;

	if (record->type == RECORD_EVENT)
		process_event(history, record);
	history->record_count++;
	return interrupt_check(error);
}

static struct task_history *create_history(struct recording *recording)
{
	struct task_history *history = g_new(struct task_history, 1);

	*history = (struct task_history){
		.sink = { .deliver = process_record },
		.importer = { .recording = recording, .ksyms = ksyms_create() },
		.parsers = g_array_new(FALSE, FALSE, sizeof(struct task_event_parser)),
		.changes = g_array_new(FALSE, FALSE, sizeof(struct task_change)),
	};
	thread_table_init(&history->importer.threads, &recording->saved_comms,
			  recording->reader->idle_comm);
	history->importer.boots = boots_create(&history->importer);
	return history;
}

struct task_history *task_history_read(const struct recording *recording,
				       const char *formats_directory, GError **error)
{
	g_autoptr(Recording) copy = recording_reopen(recording, error);

	if (!copy)
		return NULL;
	if (formats_directory &&
	    !format_set_add_directory(&copy->formats, formats_directory, error))
		return NULL;

	struct task_history *history = create_history(g_steal_pointer(&copy));

	if (!recording_read(history->importer.recording, &history->sink, error))
		g_clear_pointer(&history, task_history_destroy);
	return history;
}

void task_history_destroy(struct task_history *history)
{
	if (!history)
		return;
	idmap_deinit(&history->task_by_tid);
	g_array_unref(history->changes);
	g_array_unref(history->parsers);
	boots_destroy(history->importer.boots);
	thread_table_deinit(&history->importer.threads);
	ksyms_destroy(history->importer.ksyms);
	recording_destroy(history->importer.recording);
	g_free(history);
}

const struct task *task_history_find(struct task_history *history, uint64_t record_index,
				     int32_t tid)
{
	for (; history->next_change < history->changes->len; history->next_change++) {
		const struct task_change *change =
			&g_array_index(history->changes, struct task_change, history->next_change);

		if (change->record_index > record_index)
			break;
		idmap_put_pointer(&history->task_by_tid, (uint32_t)change->task->thread->tid,
				  change->task);
	}
	return idmap_get_pointer(&history->task_by_tid, (uint32_t)tid);
}
