/* Handlers of one kind do not nest, so each ends at its CPU's next event of that kind. */
#include "import/trackers/irq_tracker.h"

#include "import/trackers/span_tracker.h"

static enum span_edge name_softirq(G_GNUC_UNUSED void *state,
				   G_GNUC_UNUSED const struct scan_row *row, enum span_edge edge,
				   struct span_event *event)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	if ((uint64_t)event->number < G_N_ELEMENTS(names))
		event->name = names[event->number];
	return edge;
}

/* The name is that of the event without _entry or _exit. `state` is a GString for it. */
static enum span_edge name_vector(void *state, const struct scan_row *row, enum span_edge edge,
				  struct span_event *event)
{
	const char *name = row->type->name;
	GString *buffer = g_string_truncate(state, 0);

	event->name = g_string_append_len(buffer, name, strrchr(name, '_') - name)->str;
	return edge;
}

/* clang-format off */
static const struct span_kind kinds[] = {
	{ .name = "hardirq", .pairing = {
		.mode = PAIR_EXCLUSIVE, .scope = SCOPE_CPU,
		PAIRING_SOURCES(
			{ .edge = EDGE_BEGIN, .system = "irq", .event = "irq_handler_entry",
			  .number_column = "f_irq", .name_column = "f_name" },
			{ .edge = EDGE_END, .system = "irq", .event = "irq_handler_exit",
			  .number_column = "f_irq", .value_columns = { "f_ret" } }) } },
	{ .name = "softirq", .pairing = {
		.mode = PAIR_EXCLUSIVE, .scope = SCOPE_CPU, .decode_event = name_softirq,
		PAIRING_SOURCES(
			{ .edge = EDGE_BEGIN, .system = "irq", .event = "softirq_entry",
			  .number_column = "f_vec" },
			{ .edge = EDGE_END, .system = "irq", .event = "softirq_exit",
			  .number_column = "f_vec" }) } },
	{ .name = "vector", .pairing = {
		.mode = PAIR_EXCLUSIVE, .scope = SCOPE_CPU, .decode_event = name_vector,
		PAIRING_SOURCES(
			{ .edge = EDGE_BEGIN, .system = "irq_vectors", .event = "*_entry",
			  .number_column = "f_vector" },
			{ .edge = EDGE_END, .system = "irq_vectors", .event = "*_exit",
			  .number_column = "f_vector" }) } },
};
/* clang-format on */

bool irq_tracker_run(struct interval_writer *writer, GError **error)
{
	g_autoptr(GString) name_buffer = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (!span_tracker_run(writer, &kinds[i], name_buffer, error))
			return false;
	}
	return true;
}
