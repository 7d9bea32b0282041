#include "sql/open_traces.h"

#include "store/read/queries.h"

struct open_traces {
	sqlite3 *db;
	unsigned int data_version;
	GHashTable *by_name;
	GHashTable *stack_caches;     /* by trace */
	GHashTable *clock_relations;  /* by a 64-bit hash of the ids of the two traces */
	GTree *by_range[SPACE_COUNT]; /* from a non-empty struct id_range to its trace */
};

/* Overlapping ranges compare equal, so that a range of one id finds its owner. */
static int compare_ranges(const void *left, const void *right)
{
	const struct id_range *left_range = left, *right_range = right;

	return (left_range->first > right_range->last) - (left_range->last < right_range->first);
}

static void create_range_trees(struct open_traces *traces)
{
	for (int space = 0; space < SPACE_COUNT; space++)
		traces->by_range[space] = g_tree_new(compare_ranges);
}

static void destroy_range_trees(struct open_traces *traces)
{
	for (int space = 0; space < SPACE_COUNT; space++)
		g_tree_unref(traces->by_range[space]);
}

static void destroy_clock_relation(void *relation)
{
	clock_relation_deinit(relation);
	g_free(relation);
}

struct open_traces *open_traces_create(sqlite3 *db)
{
	struct open_traces *traces = g_rc_box_new0(struct open_traces);

	traces->db = db;
	traces->stack_caches = g_hash_table_new_full(NULL, NULL, NULL, stack_cache_release);
	traces->clock_relations =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, destroy_clock_relation);
	traces->by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)trace_close);
	create_range_trees(traces);
	return traces;
}

static void open_traces_clear(void *data)
{
	struct open_traces *traces = data;

	destroy_range_trees(traces);
	g_hash_table_unref(traces->stack_caches);
	g_hash_table_unref(traces->clock_relations);
	g_hash_table_unref(traces->by_name);
}

void open_traces_release(void *traces)
{
	g_rc_box_release_full(traces, open_traces_clear);
}

static void invalidate_if_changed(struct open_traces *traces)
{
	unsigned int version = 0;

	sqlite3_file_control(traces->db, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
	if (version == traces->data_version)
		return;
	traces->data_version = version;
	destroy_range_trees(traces);
	create_range_trees(traces);
	g_hash_table_remove_all(traces->stack_caches);
	g_hash_table_remove_all(traces->clock_relations);
	g_hash_table_remove_all(traces->by_name);
}

struct trace *open_traces_get(struct open_traces *traces, const char *name, GError **error)
{
	invalidate_if_changed(traces);

	struct trace *trace = g_hash_table_lookup(traces->by_name, name);

	if (trace)
		return trace;
	trace = trace_open(traces->db, name, error);
	if (!trace)
		return NULL;
	g_hash_table_insert(traces->by_name, g_strdup(name), trace);
	for (int space = 0; space < SPACE_COUNT; space++) {
		if (trace->ranges[space].first <= trace->ranges[space].last)
			g_tree_replace(traces->by_range[space], &trace->ranges[space], trace);
	}
	return trace;
}

struct trace *open_traces_find_owner(struct open_traces *traces, enum id_space space, int64_t id,
				     GError **error)
{
	invalidate_if_changed(traces);

	struct trace *owner = g_tree_lookup(traces->by_range[space],
					    &(struct id_range){ .first = id, .last = id });

	if (owner)
		return owner;

	g_autofree char *name = trace_find_name_by_id(traces->db, space, id, error);

	if (!name)
		return NULL;
	return open_traces_get(traces, name, error);
}

const struct clock_relation *open_traces_get_clock_relation(struct open_traces *traces,
							    const char *name,
							    const char *reference_name,
							    GError **error)
{
	struct trace *trace = open_traces_get(traces, name, error);
	struct trace *reference = trace ? open_traces_get(traces, reference_name, error) : NULL;

	if (!reference)
		return NULL;

	const uint64_t key = key_mix(key_mix(1, trace->id), reference->id);
	struct clock_relation *relation = g_hash_table_lookup(traces->clock_relations, &key);

	if (relation)
		return relation;
	relation = g_new(struct clock_relation, 1);
	if (!clock_relation_init(relation, trace, reference, error)) {
		destroy_clock_relation(relation);
		return NULL;
	}
	g_hash_table_insert(traces->clock_relations, g_memdup2(&key, sizeof(key)), relation);
	return relation;
}

int open_traces_add_function(struct open_traces *traces, const char *name, int argument_count,
			     void (*function)(sqlite3_context *, int, sqlite3_value **))
{
	return sqlite3_create_function_v2(traces->db, name, argument_count,
					  SQLITE_UTF8 | SQLITE_INNOCUOUS, g_rc_box_acquire(traces),
					  function, NULL, NULL, open_traces_release);
}

int open_traces_add_module(struct open_traces *traces, const char *name,
			   const sqlite3_module *module)
{
	return sqlite3_create_module_v2(traces->db, name, module, g_rc_box_acquire(traces),
					open_traces_release);
}

static struct stack_cache *get_stack_cache(struct open_traces *traces, struct trace *trace,
					   GError **error)
{
	struct stack_cache *cache = g_hash_table_lookup(traces->stack_caches, trace);

	if (!cache && (cache = stack_cache_create(trace, error)))
		g_hash_table_insert(traces->stack_caches, trace, cache);
	return cache;
}

struct cached_stack *open_traces_get_stack(struct open_traces *traces, sqlite3_value *id,
					   struct stack_cache **cache, GError **error)
{
	const int type = sqlite3_value_numeric_type(id);

	if (type != SQLITE_INTEGER && type != SQLITE_NULL)
		fail(error, "a stack is given by its stack_id, an integer");
	if (type != SQLITE_INTEGER)
		return NULL;

	struct trace *trace =
		open_traces_find_owner(traces, SPACE_STACKS, sqlite3_value_int64(id), error);
	struct stack_cache *found = trace ? get_stack_cache(traces, trace, error) : NULL;

	if (cache)
		*cache = found;
	return found ? stack_cache_get(found, sqlite3_value_int64(id), error) : NULL;
}
