/*
 * Calls of a function that has an entry probe and a return probe. Kprobes, fprobes and uprobes all
 * record the function's address: in __probe_ip on entry, and in __probe_func on return. Probes can
 * have any names, so a first pass finds the addresses that have both.
 */
#include "base/cleanup.h"
#include "base/idmap.h"
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"

static const char *const address_columns[][2] = {
	[EDGE_BEGIN] = { "f___probe_ip" },
	[EDGE_END] = { "f___probe_func" },
};

struct probe_table {
	GArray *sources; /* of struct pairing_source */
	/* By edge: maps an address to the first probe that fired there. Other probes are ignored.
	 */
	struct idmap probes[2];
	/* The entry probes that share any address with a return probe. */
	GHashTable *paired_entries;
	struct idmap last_entry_ids; /* by get_call_key() */
};

static void probe_table_deinit(struct probe_table *table)
{
	g_array_unref(table->sources);
	idmap_deinit(&table->probes[EDGE_BEGIN]);
	idmap_deinit(&table->probes[EDGE_END]);
	idmap_deinit(&table->last_entry_ids);
	g_hash_table_unref(table->paired_entries);
}

/* Returns the number of sources added. */
static unsigned int add_sources(struct probe_table *table, const struct trace *trace,
				enum span_edge edge)
{
	const unsigned int old_count = table->sources->len;

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct pairing_source source = {
			.edge = edge,
			.type = trace->types->pdata[i],
			.key_columns = { address_columns[edge][0] },
		};

		if (source.type->layout && layout_find(source.type->layout, source.key_columns[0]))
			g_array_append_val(table->sources, source);
	}
	return table->sources->len - old_count;
}

static void record_probe(struct probe_table *table, enum span_edge edge, int64_t address,
			 const struct stored_type *type)
{
	if (idmap_get_pointer(&table->probes[edge], address))
		return;
	idmap_put_pointer(&table->probes[edge], address, type);

	void *entry_probe = idmap_get_pointer(&table->probes[EDGE_BEGIN], address);

	if (entry_probe && idmap_get_pointer(&table->probes[EDGE_END], address))
		g_hash_table_add(table->paired_entries, entry_probe);
}

static bool scan_addresses(struct probe_table *table, struct trace *trace, GError **error)
{
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	for (size_t i = 0; i < table->sources->len; i++) {
		struct pairing_source *source =
			&g_array_index(table->sources, struct pairing_source, i);

		if (!scan_add(scan, source->type, address_columns[source->edge], source, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct pairing_source *source = row->tag;

		record_probe(table, source->edge, scan_get_integer(row, 0), row->type);
	}
	return scan_finish(scan, error);
}

static bool is_kernel_function(int64_t address)
{
	return address < 0;
}

/* A digest of the thread and the function. */
static uint64_t get_call_key(const struct span_event *event)
{
	const struct stored_thread *thread = event->task->thread;
	const int64_t fields[] = { event->key[0], thread->index,
				   thread->tid ? 0 : event->context.cpu };

	return span_key_from_bytes(
		(struct bytes){ .data = (const uint8_t *)fields, .size = sizeof(fields) });
}

static bool has_return_probe(const struct probe_table *table, const struct stored_type *entry_probe,
			     int64_t address)
{
	if (idmap_get_pointer(&table->probes[EDGE_END], address))
		return true;
	/*
	 * A uprobe's address differs between processes, and a process may never return. In the
	 * kernel, one probe can cover many functions, of which only some have a return probe.
	 */
	return !is_kernel_function(address) &&
	       g_hash_table_contains(table->paired_entries, entry_probe);
}

static enum span_edge decode_probe(void *state, const struct scan_row *row, enum span_edge edge,
				   struct span_event *event)
{
	struct probe_table *table = state;
	const int64_t address = event->key[0];
	const struct stored_type *entry_probe =
		idmap_get_pointer(&table->probes[EDGE_BEGIN], address);

	if (row->type != idmap_get_pointer(&table->probes[edge], address))
		return EDGE_NONE;
	if (!entry_probe || !has_return_probe(table, entry_probe, address))
		return EDGE_NONE;
	event->name = entry_probe->name;
	if (edge == EDGE_BEGIN && is_kernel_function(address))
		idmap_put(&table->last_entry_ids, get_call_key(event), event->id);
	return edge;
}

/*
 * A kretprobe skips returns above its maxactive. A kernel function rarely recurses, so if the
 * thread called it again, a call without a return cannot be assumed to be still open.
 */
static bool accept_call(void *state, const struct span *span)
{
	const struct probe_table *table = state;

	if (span->end || !span->dur || !is_kernel_function(span->begin->key[0]))
		return true;
	return idmap_get(&table->last_entry_ids, get_call_key(span->begin)) ==
	       (uint64_t)span->begin->id;
}

bool probe_tracker_run(struct interval_writer *writer, GError **error)
{
	CLEANUP(probe_table_deinit)
	struct probe_table table = {
		.sources = g_array_new(FALSE, FALSE, sizeof(struct pairing_source)),
		.paired_entries = g_hash_table_new(NULL, NULL),
	};
	const unsigned int entry_count = add_sources(&table, writer->trace, EDGE_BEGIN);
	const unsigned int return_count = add_sources(&table, writer->trace, EDGE_END);

	if (!entry_count || !return_count)
		return true;
	if (!scan_addresses(&table, writer->trace, error))
		return false;

	const struct span_kind kind = {
		.name = "probe",
		.accept_span = accept_call,
		.pairing = {
			.mode = PAIR_NESTED,
			.scope = SCOPE_THREAD,
			.sources = &g_array_index(table.sources, struct pairing_source, 0),
			.source_count = table.sources->len,
			.decode_event = decode_probe,
		},
	};

	return span_tracker_run(writer, &kind, &table, error);
}
