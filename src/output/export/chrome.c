/*
 * The format has only processes and threads, so other tracks are written as synthetic threads.
 * Their ids exceed the kernel's limit of 2^22, and their low decimal digits are the tid or CPU
 * number.
 */
#include "output/export/chrome.h"

#include "base/text.h"
#include "output/rows/row_writer.h"

#define ID_STEP 10000000
#define CPUS_PID 9999999
#define NO_THREAD_TRACK (TRACK_LOSSES + 1) /* per CPU: the idle task or an unknown thread */
#define TRACK_TYPE_COUNT (NO_THREAD_TRACK + 1)

/* Each ftrace instance has separate tracks, up to the limit that 31-bit ids impose. */
#define MAX_BUFFERS (INT32_MAX / ID_STEP / TRACK_TYPE_COUNT)

/* Viewers store microseconds as doubles, which lose nanosecond precision above about 13 days. */
#define MAX_EXACT_TS (INT64_C(1) << 50)
#define SECOND 1000000000

struct chrome_track_id {
	int64_t pid, tid;
	unsigned int track;
};

static void append_text(GString *json, const char *prefix, const char *text)
{
	const struct value value = value_text(text);

	g_string_append(json, prefix);
	json_append_value(json, &value, UNIT_PLAIN);
}

static void append_integer(GString *json, const char *prefix, int64_t integer)
{
	g_string_append(json, prefix);
	text_append_decimal(json, integer);
}

/* The format's unit is the microsecond. */
static void append_time(GString *json, const char *prefix, int64_t nanoseconds)
{
	const int remainder = (int)(MAX(nanoseconds, 0) % 1000);
	const char decimals[] = { '.', (char)('0' + remainder / 100),
				  (char)('0' + remainder / 10 % 10), (char)('0' + remainder % 10) };

	append_integer(json, prefix, MAX(nanoseconds, 0) / 1000);
	g_string_append_len(json, decimals, sizeof(decimals));
}

/* The format requires a pid, so a thread whose process is unknown gets a synthetic one. */
static int64_t get_track_pid(const struct stored_thread *thread)
{
	return stored_thread_has_process(thread) ? thread->pid : (int64_t)ID_STEP + thread->tid;
}

static struct chrome_track_id get_track_id(const struct track_item *item)
{
	const struct stored_thread *thread = item->task->thread;
	const unsigned int track =
		item->track < TRACK_CPU && thread->tid <= 0 ? NO_THREAD_TRACK : item->track;
	const int64_t base =
		(int64_t)(item->buffer % MAX_BUFFERS * TRACK_TYPE_COUNT + track) * ID_STEP;

	if (track < TRACK_CPU)
		return (struct chrome_track_id){ get_track_pid(thread), base + thread->tid, track };
	return (struct chrome_track_id){ CPUS_PID, base + (item->cpu < 0 ? ID_STEP - 1 : item->cpu),
					 track };
}

static void append_name_metadata(GString *json, const char *metadata_name,
				 struct chrome_track_id id, const char *name)
{
	append_text(json, ",\n{\"ph\":\"M\",\"name\":", metadata_name);
	append_integer(json, ",\"pid\":", id.pid);
	append_integer(json, ",\"tid\":", id.tid);
	append_text(json, ",\"args\":{\"name\":", name);
	g_string_append(json, "}}");
}

static bool add_named_id(struct chrome_writer *writer, int64_t pid, int64_t tid)
{
	const uint64_t key = (uint64_t)pid << 32 | (uint32_t)tid;

	if (idmap_get(&writer->named, key))
		return false;
	idmap_put(&writer->named, key, 1);
	return true;
}

static char *format_track_name(const struct track_item *item, struct chrome_track_id id)
{
	static const char *const suffixes[] = {
		[TRACK_THREAD] = "",
		[TRACK_MARKERS] = " (markers)",
		[TRACK_STATES] = " (state)",
		[TRACK_CPU] = "",
		[TRACK_LOSSES] = " (lost events)",
		[NO_THREAD_TRACK] = " (idle or unknown thread)",
	};
	const char *comm = item->task->thread->comm;

	if (id.track < TRACK_CPU)
		return g_strconcat(comm ? comm : "[unknown]", suffixes[id.track], NULL);
	return item->cpu < 0 ? g_strconcat("Any CPU", suffixes[id.track], NULL)
			     : g_strdup_printf("CPU %d%s", item->cpu, suffixes[id.track]);
}

static void write_track_names(struct chrome_writer *writer, const struct track_item *item,
			      struct chrome_track_id id)
{
	if (!add_named_id(writer, id.pid, id.tid))
		return;

	const struct stored_thread *leader = idmap_get_pointer(&writer->leaders, id.pid);
	const char *process = id.track >= TRACK_CPU ? "CPUs" : leader ? leader->comm : NULL;
	const char *instance = trace_get_buffer_name(writer->trace, item->buffer);
	g_autofree char *track = format_track_name(item, id);
	g_autofree char *name =
		instance ? g_strconcat(instance, ": ", track, NULL) : g_steal_pointer(&track);

	if (id.track < TRACK_CPU && !stored_thread_has_process(item->task->thread))
		process = "[unknown process]";
	if (process && add_named_id(writer, id.pid, 0))
		append_name_metadata(writer->out->text, "process_name", id, process);
	append_name_metadata(writer->out->text, "thread_name", id, name);
}

static void append_args(GString *json, const struct track_item *item)
{
	bool has_args = false;

	for (size_t i = 0; i < item->count; i++) {
		if (item->values[i].type == VALUE_NULL)
			continue;
		append_text(json, has_args ? "," : ",\"args\":{", item->keys[i].name);
		g_string_append_c(json, ':');
		json_append_value(json, &item->values[i], item->keys[i].unit);
		has_args = true;
	}
	if (has_args)
		g_string_append_c(json, '}');
}

static bool write_item(struct track_sink *sink, const struct track_item *item, GError **error)
{
	static const char *const prefixes[] = {
		[ITEM_SPAN] = ",\n{\"ph\":\"X\",\"name\":",
		[ITEM_INSTANT] = ",\n{\"ph\":\"i\",\"s\":\"t\",\"name\":",
		[ITEM_UNFINISHED] = ",\n{\"ph\":\"B\",\"name\":",
		[ITEM_COUNTER] = ",\n{\"ph\":\"C\",\"name\":",
		[ITEM_ASYNC_BEGIN] = ",\n{\"ph\":\"b\",\"name\":",
		[ITEM_ASYNC_END] = ",\n{\"ph\":\"e\",\"name\":",
	};
	struct chrome_writer *writer = (struct chrome_writer *)sink;
	const struct chrome_track_id id = get_track_id(item);
	GString *json = writer->out->text;

	write_track_names(writer, item, id);
	append_text(json, prefixes[item->shape], item->name);
	append_text(json, ",\"cat\":", item->category);
	append_time(json, ",\"ts\":", MAX(item->ts, writer->origin) - writer->origin);
	if (item->shape == ITEM_SPAN)
		append_time(json, ",\"dur\":", item->dur);
	append_integer(json, ",\"pid\":", id.pid);
	append_integer(json, ",\"tid\":", id.tid);
	if (item->cookie) {
		/* atrace pairs events by name and cookie, but viewers pair by category and id. */
		g_autofree char *local_id = g_strconcat(item->name, "|", item->cookie, NULL);

		append_text(json, ",\"id2\":{\"local\":", local_id);
		g_string_append_c(json, '}');
	}
	append_args(json, item);
	g_string_append_c(json, '}');
	writer->items++;
	return stream_flush_if_full(writer->out, error);
}

void chrome_writer_init(struct chrome_writer *writer, struct stream *out, const struct trace *trace)
{
	*writer = (struct chrome_writer){ .sink = { write_item }, .trace = trace, .out = out };
	if (trace->first_ts > MAX_EXACT_TS)
		writer->origin = trace->first_ts / SECOND * SECOND;
	for (size_t i = 0; i < trace->thread_count; i++) {
		const struct stored_thread *thread = &trace->threads[i];

		if (thread->tid == thread->pid && thread->comm)
			idmap_put_pointer(&writer->leaders, thread->tid, thread);
	}
	/* An initial event, so that every later one can begin with a comma. */
	append_text(out->text,
		    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		    "{\"ph\":\"M\",\"name\":\"process_labels\",\"pid\":" G_STRINGIFY(
			    CPUS_PID) ",\"args\":{\"labels\":",
		    trace->name);
	g_string_append(out->text, "}}");
}

void chrome_writer_deinit(struct chrome_writer *writer)
{
	idmap_deinit(&writer->leaders);
	idmap_deinit(&writer->named);
}

void chrome_writer_finish(struct chrome_writer *writer)
{
	g_string_append(writer->out->text, "\n]}\n");
}
