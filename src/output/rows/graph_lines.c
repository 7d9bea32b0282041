/*
 * A call is a leaf if its thread's next line is its exit. Until that is known, its line stays
 * queued, as do all later lines of other threads.
 */
#include "output/rows/graph_lines.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "model/errno_names.h"
#include "model/span_set.h"
#include "output/units.h"

#define MAX_QUEUED_LINES 16384
#define MAX_INDENT_LEVELS 200
#define DURATION_WIDTH 16

enum graph_line_type {
	LINE_UNDECIDED,
	LINE_ENTRY,
	LINE_LEAF,
	LINE_EXIT,
	LINE_EVENT,
	LINE_LOSS,
};

struct graph_line {
	enum graph_line_type type;
	struct graph_call call; /* for an event, only ts, task, context and level are set */
	char *text;		/* a call's arguments, or an event's text */
	bool show_name; /* for an exit whose entry is absent or separated by other threads */
};

struct graph_lines {
	struct graph_visitor visitor;
	struct stream *out;
	const struct trace *trace;
	const struct filter *filter;
	struct time_window window;
	const struct line_layout *layout;
	struct graph_line *queue;
	uint64_t written, added; /* line counts; a thread's `mark` is `added` after its last line */
	int64_t last_id;	 /* of the most recently entered call */
	int64_t interrupted_id;	 /* last_id at the most recent change of thread */
};

static struct graph_line *get_queued_line(const struct graph_lines *lines, uint64_t number)
{
	return &lines->queue[number % MAX_QUEUED_LINES];
}

/*
 * Appends microseconds, prefixed by the kernel's overhead mark for durations above 10 us, 100 us, 1
 * ms, 10 ms, 100 ms or 1 s.
 */
static void append_duration(GString *text, int64_t nanoseconds)
{
	static const char overhead_marks[] = " +!#*@$";
	const char *mark = overhead_marks;

	for (int64_t limit = 10000; mark[1] && nanoseconds > limit; limit *= 10)
		mark++;
	g_string_append_c(g_string_append_c(text, *mark), ' ');
	units_append_microseconds(text, nanoseconds);
	g_string_append(text, " us");
}

static void append_margin(GString *text, const struct graph_lines *lines,
			  const struct graph_line *line)
{
	const struct graph_call *call = &line->call;
	struct line_prefix prefix = { lines->trace, call->task, call->context, call->ts };

	if (line->type == LINE_EXIT) {
		prefix.ts = call->end;
		prefix.context.cpu = call->exit_cpu;
	}
	line_append_prefix(text, lines->layout, &prefix);

	const size_t start = text->len;

	if (line->type == LINE_LEAF || line->type == LINE_EXIT)
		append_duration(text, call->dur);
	text_append_spaces(text, DURATION_WIDTH - MIN(text->len - start, DURATION_WIDTH - 1));
	g_string_append_c(text, '|');
	text_append_spaces(text, 2 + 2 * (size_t)CLAMP(call->level, 0, MAX_INDENT_LEVELS));
}

/*
 * Like the kernel's funcgraph-retval, prints an errno in decimal, even from a 32-bit return value.
 */
static void append_return_value(GString *text, int64_t value)
{
	const int64_t code = (uint64_t)value >> 32 ? value : (int32_t)value;

	if (code < 0 && code >= -MAX_ERRNO)
		text_append_decimal(text, code);
	else
		units_append_address(text, value);
}

static void append_arguments(GString *text, const char *json)
{
	g_string_append_c(text, '(');
	for (char *end; json && *json && json[1] && json[1] != ']'; json = end) {
		const int64_t value = g_ascii_strtoll(json + 1, &end, 10);

		g_string_append(text, *json == ',' ? ", " : "");
		units_append_address(text, value);
	}
	g_string_append_c(text, ')');
}

static bool is_exit_shown(const struct graph_lines *lines, const struct graph_call *call)
{
	const struct stored_thread *thread = call->task->thread;

	return call->end >= lines->window.from && call->end <= lines->window.to &&
	       span_set_contains(filter_get_spans(lines->filter, lines->trace),
				 (struct span_owner){ .tid = thread->tid, .cpu = call->exit_cpu },
				 call->end) &&
	       filter_has_cpu(lines->filter, call->exit_cpu) &&
	       (call->counted ||
		filter_has_task(lines->filter, thread->pid, thread->tid, call->task->comm));
}

static void append_comment(GString *text, const struct graph_lines *lines,
			   const struct graph_line *line)
{
	const struct graph_call *call = &line->call;
	const size_t start = text->len, empty = g_string_append(text, " /*")->len;

	if (line->show_name)
		line_append_text(g_string_append_c(text, ' '), call->function->name);
	if (line->type != LINE_EXIT && call->caller)
		line_append_text(g_string_append(text, " <-"), call->caller);
	if (line->type != LINE_ENTRY && call->has_retval)
		append_return_value(g_string_append(text, " = "), call->retval);
	if (!call->returned)
		g_string_append(text, " no return was recorded");
	else if (line->type == LINE_ENTRY && !is_exit_shown(lines, call))
		units_append_duration(g_string_append(text, " returns outside the filter, after "),
				      call->dur);
	if (text->len == empty)
		g_string_truncate(text, start);
	else
		g_string_append(text, " */");
}

static void append_line(GString *text, const struct graph_lines *lines,
			const struct graph_line *line)
{
	append_margin(text, lines, line);
	if (line->type >= LINE_EVENT) {
		line_append_text(g_string_append(text, line->type == LINE_LOSS ? "[" : "/* "),
				 line->text);
		g_string_append(text, line->type == LINE_LOSS ? "]\n" : " */\n");
		return;
	}
	if (line->type != LINE_EXIT) {
		line_append_text(text, line->call.function->name);
		append_arguments(text, line->text);
	}
	g_string_append(text, line->type == LINE_EXIT ? "}" : line->type == LINE_LEAF ? ";" : " {");
	append_comment(text, lines, line);
	g_string_append_c(text, '\n');
}

/* Writes all decided lines, and undecided ones until at most `max_queued` remain. */
static bool flush_lines(struct graph_lines *lines, uint64_t max_queued, GError **error)
{
	for (; lines->written < lines->added; lines->written++) {
		struct graph_line *line = get_queued_line(lines, lines->written);

		if (line->type == LINE_UNDECIDED && lines->added - lines->written <= max_queued)
			break;
		if (line->type == LINE_UNDECIDED)
			line->type = LINE_ENTRY;
		if (!stream_flush_if_full(lines->out, error))
			return false;
		append_line(lines->out->text, lines, line);
		g_clear_pointer(&line->text, g_free);
	}
	return true;
}

static struct graph_line *find_undecided_line(const struct graph_lines *lines,
					      const struct graph_thread *thread)
{
	struct graph_line *line = thread && thread->visitor_state > lines->written
					  ? get_queued_line(lines, thread->visitor_state - 1)
					  : NULL;

	return line && line->type == LINE_UNDECIDED ? line : NULL;
}

static bool add_line(struct graph_lines *lines, struct graph_thread *thread, struct graph_line line,
		     GError **error)
{
	struct graph_line *previous = find_undecided_line(lines, thread);

	if (previous)
		previous->type = LINE_ENTRY;
	if (!thread || thread->visitor_state != lines->added)
		lines->interrupted_id = lines->last_id;
	line.show_name = line.type == LINE_EXIT && (!line.call.entered || !line.call.counted ||
						    line.call.id <= lines->interrupted_id);
	if (line.type <= LINE_ENTRY)
		lines->last_id = line.call.id;
	*get_queued_line(lines, lines->added++) = line;
	if (thread)
		thread->visitor_state = lines->added;
	return flush_lines(lines, MAX_QUEUED_LINES - 1, error);
}

static bool on_call_entry(struct graph_visitor *visitor, struct graph_thread *thread,
			  const struct graph_call *call, GError **error)
{
	return add_line((struct graph_lines *)visitor, thread,
			(struct graph_line){ call->returned ? LINE_UNDECIDED : LINE_ENTRY, *call,
					     g_strdup(call->args) },
			error);
}

static bool on_call_exit(struct graph_visitor *visitor, struct graph_thread *thread,
			 const struct graph_call *call, GError **error)
{
	struct graph_lines *lines = (struct graph_lines *)visitor;
	struct graph_line *entry = find_undecided_line(lines, thread);
	const bool shown = is_exit_shown(lines, call);

	if (entry && entry->call.id == call->id && (shown || call->self == call->dur)) {
		entry->type = LINE_LEAF;
		return flush_lines(lines, MAX_QUEUED_LINES - 1, error);
	}
	if (!shown)
		return true;
	return add_line(lines, thread, (struct graph_line){ .type = LINE_EXIT, .call = *call },
			error);
}

static bool on_event(struct graph_visitor *visitor, struct graph_thread *thread,
		     const struct scan_row *row, const GString *text, int32_t level, GError **error)
{
	const struct graph_line line = {
		thread ? LINE_EVENT : LINE_LOSS,
		{ .ts = row->ts,
		  .task = thread ? row->task : NULL,
		  .context = row->context,
		  .level = level },
		thread ? g_strconcat(row->type->name, ": ", text->str, NULL) : g_strdup(text->str),
	};

	return add_line((struct graph_lines *)visitor, thread, line, error);
}

static bool on_finish(struct graph_visitor *visitor, GError **error)
{
	return flush_lines((struct graph_lines *)visitor, 0, error);
}

static void graph_lines_deinit(struct graph_lines *lines)
{
	for (; lines->written < lines->added; lines->written++)
		g_free(get_queued_line(lines, lines->written)->text);
	g_free(lines->queue);
}

bool graph_lines_write(struct stream *out, struct trace *trace, const struct graph_request *request,
		       const struct line_layout *layout, bool events,
		       struct graph_walk_stats *stats, GError **error)
{
	CLEANUP(graph_lines_deinit)
	struct graph_lines lines = {
		.visitor = { on_call_entry, on_call_exit, on_event, on_finish,
			     .needs_details = true, .needs_events = events },
		.out = out,
		.trace = trace,
		.filter = request->filter,
		.window = filter_get_window(request->filter, trace->first_ts),
		.layout = layout,
		.queue = g_new(struct graph_line, MAX_QUEUED_LINES),
	};

	return graph_walk(trace, request, &lines.visitor, stats, error);
}
