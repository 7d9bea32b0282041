#include "output/rows/event_lines.h"

#include "base/text.h"
#include "output/terminal.h"
#include "output/units.h"

#define COMM_WIDTH 16
#define TID_WIDTH 7
#define TIME_WIDTH 16
#define EVENT_WIDTH 21

#define FLAG_IRQS_OFF 0x01
#define FLAG_NEED_RESCHED_LAZY 0x02
#define FLAG_NEED_RESCHED 0x04
#define FLAG_PREEMPT_RESCHED 0x20
#define FLAG_BH_OFF 0x80

void line_layout_add(struct line_layout *layout, const struct trace *trace, bool show_name)
{
	if (show_name)
		layout->trace_width = MAX(layout->trace_width, strlen(trace->name) + 2);
	for (size_t i = 0; i < trace->buffers->len; i++) {
		if (trace->buffers->pdata[i])
			layout->buffer_width =
				MAX(layout->buffer_width, strlen(trace->buffers->pdata[i]) + 2);
	}
}

static void pad_after(GString *text, size_t used_width, size_t width)
{
	text_append_spaces(text, width - MIN(width, used_width));
}

static void pad_before(GString *text, size_t start, size_t used_width, size_t width, char filler)
{
	if (used_width >= width)
		return;

	const size_t count = width - used_width;
	char *const end = text_reserve(text, count), *const field = text->str + start;

	memmove(field + count, field, end - field);
	memset(field, filler, count);
	text_commit(text, end + count);
}

static void append_label(GString *text, const char *name, size_t width)
{
	const size_t used_width = name ? terminal_append_text(text, name) + 2 : 0;

	if (name)
		g_string_append_c(g_string_append_c(text, ':'), ' ');
	pad_after(text, used_width, width);
}

static void append_task(GString *text, const struct stored_task *task)
{
	size_t start = text->len;

	pad_before(text, start, terminal_append_text(text, task->comm ? task->comm : "<...>"),
		   COMM_WIDTH, ' ');
	start = g_string_append_c(text, '-')->len;
	if (task->thread->tid == UNKNOWN_ID)
		g_string_append_c(text, '?');
	else
		text_append_decimal(text, task->thread->tid);
	pad_after(text, text->len - start, TID_WIDTH);
}

static void append_cpu(GString *text, int32_t cpu)
{
	const size_t start = g_string_append_c(g_string_append_c(text, ' '), '[')->len;

	if (cpu != UNKNOWN_ID)
		text_append_decimal(text, cpu);
	pad_before(text, start, text->len - start, 3, cpu == UNKNOWN_ID ? '-' : '0');
	g_string_append_c(text, ']');
}

/* The same format as the latency flags in the kernel's trace file. */
static void append_flags(GString *text, struct row_context context)
{
	const unsigned int flags = context.flags;
	static const char count_digits[] = ".123456789abcdef";
	const size_t disabled = (flags & FLAG_IRQS_OFF ? 1 : 0) + (flags & FLAG_BH_OFF ? 2 : 0);
	const size_t resched = (flags & FLAG_NEED_RESCHED_LAZY ? 4 : 0) +
			       (flags & FLAG_NEED_RESCHED ? 1 : 0) +
			       (flags & FLAG_PREEMPT_RESCHED ? 2 : 0);
	const size_t interrupt = (flags & TRACE_FLAG_HARDIRQ ? 1 : 0) +
				 (flags & TRACE_FLAG_SOFTIRQ ? 2 : 0) +
				 (flags & TRACE_FLAG_NMI ? 4 : 0);

	g_string_append_c(text, ' ');
	g_string_append_c(text, ".dbD"[disabled]);
	g_string_append_c(text, ".npNlbLB"[resched]);
	g_string_append_c(text, ".hsHzZzZ"[interrupt]);
	g_string_append_c(text, count_digits[context.preempt_count & 15]);
	g_string_append_c(text, count_digits[context.preempt_count >> 4]); /* migrate-disable */
}

void line_append_prefix(GString *text, const struct line_layout *layout,
			const struct line_prefix *line)
{
	if (layout->trace_width)
		append_label(text, line->trace->name, layout->trace_width);
	if (layout->buffer_width)
		append_label(text, trace_get_buffer_name(line->trace, line->context.buffer),
			     layout->buffer_width);
	if (line->task)
		append_task(text, line->task);
	else
		pad_after(text, 0, COMM_WIDTH + 1 + TID_WIDTH);
	append_cpu(text, line->context.cpu);
	if (layout->flags)
		append_flags(text, line->context);

	const size_t start = g_string_append_c(text, ' ')->len;

	if (line->trace->ticks)
		text_append_decimal(text, line->ts);
	else if (line->ts)
		units_append_timestamp(text, line->ts);
	else
		g_string_append_c(text, '-');
	pad_before(text, start, text->len - start, TIME_WIDTH, ' ');
	g_string_append_c(g_string_append_c(text, ':'), ' ');
}

void line_append_text(GString *text, const char *data)
{
	for (const char *end; *data; data = end + (*end != '\0')) {
		end = strchrnul(data, '\t');
		terminal_append(text, data, end - data);
		if (*end)
			g_string_append_c(text, ' ');
	}
}

static void append_stack(GString *text, const char *stack)
{
	for (const char *line = stack, *end; *line; line = end + (*end != '\0')) {
		end = strchrnul(line, '\n');
		g_string_append(text, "        => ");
		terminal_append(text, line, end - line);
		g_string_append_c(text, '\n');
	}
}

static void append_event(GString *text, const struct line_layout *layout,
			 const struct listed_event *event)
{
	const struct scan_row *row = event->row;
	const bool lost = row->type->role == ROLE_LOSS;

	line_append_prefix(text, layout,
			   &(struct line_prefix){ event->trace, lost ? NULL : row->task,
						  row->context, event->ts });
	if (lost)
		g_string_append_c(text, '[');
	else
		append_label(text, row->type->name, EVENT_WIDTH + 1);
	line_append_text(text, event->text);
	if (lost)
		g_string_append_c(text, ']');
	g_string_append_c(text, '\n');
	if (event->stack)
		append_stack(text, event->stack);
}

bool event_lines_write(struct stream *out, struct event_listing *listing,
		       const struct line_layout *layout, GError **error)
{
	for (const struct listed_event *event; (event = event_listing_next(listing));) {
		append_event(out->text, layout, event);
		if (!stream_flush_if_full(out, error))
			return false;
	}
	return true;
}
