#include "store/views/row_views.h"

#include "store/schema/row_context.h"
#include "store/views/fault_view.h"

/* clang-format off */
#define TASK_COLUMNS \
	{ "cpu", "ctx", CTX_CPU, .indexable_lookup = true }, \
	{ "pid", "ctx", CTX_TASK("pid") }, { "tid" }, { "comm", "ctx", CTX_TASK("comm") }
#define ROW_COLUMNS { "id" }, { "trace", "ctx", CTX_TASK("trace") }, { "ts" }, TASK_COLUMNS
#define EVENT_COLUMNS ROW_COLUMNS, { "system" }, { "event" }, { "period" }, { "stack_id", "stack" }
#define BUFFER_COLUMN { "buffer", "ctx", CTX_BUFFER }
#define DUPLICATE_COLUMN { "duplicate", "ctx", CTX_DUPLICATE, .indexable_lookup = true }
/* clang-format on */

static const struct view_column event_columns[] = { EVENT_COLUMNS, BUFFER_COLUMN,
						    DUPLICATE_COLUMN };

static const struct view_column sample_columns[] = {
	EVENT_COLUMNS,
	{ "context", "frame", "(SELECT context FROM _frames WHERE id = %s)" },
	{ "ip" },
	{ "symbol", "frame", LOOKUP_FRAME_NAME("symbol") },
	{ "dso", "frame", LOOKUP_FRAME_NAME("dso") },
	{ "address" },
	{ "region", "region", LOOKUP_NAME },
	{ "build_id", "frame", LOOKUP_FRAME_NAME("build_id") },
	{ "weight" },
	{ "weight2" },
	{ "weight3" },
	{ "data_source" },
	{ "transaction_flags" },
	{ "physical_address" },
	{ "cgroup" },
	{ "data_page_size" },
	{ "code_page_size" },
	{ "branches" },
	DUPLICATE_COLUMN,
	{ "cgroup_path", "cgroup_path", LOOKUP_NAME },
};

static const struct view_column call_columns[] = {
	{ "id" },
	{ "parent_id", "parent" },
	{ "trace", "ctx", CTX_TASK("trace") },
	{ "ts" },
	{ "dur" },
	{ .name = "self",
	  .lookup = "CAST(iif(%s < 0, NULL, %s) AS INTEGER)",
	  .indexable_lookup = true },
	{ "depth" },
	TASK_COLUMNS,
	{ "symbol", "frame", LOOKUP_FRAME_NAME("symbol") },
	{ "ip", "frame", "(SELECT ip FROM _frames WHERE id = %s)" },
	{ "dso", "frame", LOOKUP_FRAME_NAME("dso") },
	{ "retval" },
	{ "caller", "caller", LOOKUP_FRAME_NAME("symbol") },
	{ "args" },
	BUFFER_COLUMN,
};

static const struct view_column switch_columns[] = {
	ROW_COLUMNS, { "out" }, { "preempted" }, { "other_pid" }, { "other_tid" },
};

static const struct view_column loss_columns[] = {
	{ "id" },
	{ "trace", "ctx", CTX_TASK("trace") },
	{ "ts" },
	{ "since_ts", "since" },
	{ "cpu", "ctx", CTX_CPU, .indexable_lookup = true },
	{ "count" },
	BUFFER_COLUMN,
};

static const struct view_column common_columns[] = {
	{ "common_id", "id" },
	{ "common_trace", "ctx", CTX_TASK("trace") },
	{ "common_ts", "ts" },
	{ "common_cpu", "ctx", CTX_CPU, .indexable_lookup = true },
	{ "common_pid", "tid" },
	{ "common_tgid", "ctx", CTX_TASK("pid") },
	{ "common_comm", "ctx", CTX_TASK("comm") },
	{ "common_stack_id", "stack" },
	{ "common_flags", "ctx", CTX_FLAGS, .indexable_lookup = true },
	{ "common_preempt_count", "ctx", CTX_PREEMPT_COUNT, .indexable_lookup = true },
	{ "common_buffer", "ctx", CTX_BUFFER },
	{ "common_duplicate", "ctx", CTX_DUPLICATE, .indexable_lookup = true },
};

static const char branches_select[] = {
#include "store/views/branches.sql.inc"
};

void row_views_add_builtin(struct view_set *set)
{
	static const struct {
		const char *name;
		enum table_role role;
		bool only_sampled;
		const struct view_column *columns;
		size_t count;
	} views[] = {
		{ "events", ROLE_EVENT, false, event_columns, G_N_ELEMENTS(event_columns) },
		{ "samples", ROLE_EVENT, true, sample_columns, G_N_ELEMENTS(sample_columns) },
		{ "calls", ROLE_CALL, false, call_columns, G_N_ELEMENTS(call_columns) },
		{ "switches", ROLE_SWITCH, false, switch_columns, G_N_ELEMENTS(switch_columns) },
		{ "losses", ROLE_LOSS, false, loss_columns, G_N_ELEMENTS(loss_columns) },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		g_autoptr(GPtrArray) layouts =
			view_set_select_layouts(set, views[i].role, NULL, NULL);

		for (size_t j = layouts->len; views[i].only_sampled && j--;) {
			if (!((const struct layout *)layouts->pdata[j])->sampled)
				g_ptr_array_remove_index(layouts, j);
		}
		view_set_add_rows(set, views[i].name, layouts, views[i].columns, views[i].count);
	}
	view_set_add(set, "branches", branches_select)->dependency = "samples";
	fault_view_add(set);
}

/*
 * Adds `name` to `used_names`. Returns false if it is there in any case, or is reserved by SQLite.
 */
static bool reserve_name(GHashTable *used_names, const char *name)
{
	g_autofree char *key = g_ascii_strdown(name, -1);

	if (g_str_has_prefix(key, "sqlite_") || g_str_has_prefix(key, "pragma_") ||
	    g_hash_table_contains(used_names, key))
		return false;
	return g_hash_table_add(used_names, g_steal_pointer(&key));
}

static char *reserve_full_name(GHashTable *used_names, const struct layout *layout)
{
	char *name = g_strconcat(layout->system, "__", layout->event, NULL);

	for (unsigned int number = 2; !reserve_name(used_names, name); number++) {
		g_free(name);
		name = g_strdup_printf("t%u_%s__%s", number, layout->system, layout->event);
	}
	return name;
}

static void add_tracepoint(struct view_set *set, const char *name, GPtrArray *layouts)
{
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct view_column));
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_array_append_vals(columns, common_columns, G_N_ELEMENTS(common_columns));
	for (size_t i = 0; i < layouts->len; i++) {
		const struct layout *layout = layouts->pdata[i];

		for (size_t j = 0; j < layout->columns->len; j++) {
			const char *source = layout_get_column(layout, j)->name;

			if (!layout_column_is_visible(layout_get_column(layout, j)) ||
			    !g_hash_table_add(seen, g_ascii_strdown(source + PREFIX_SIZE, -1)))
				continue;

			const struct view_column column = { source + PREFIX_SIZE, source,
							    g_str_has_prefix(source, NAME_PREFIX)
								    ? LOOKUP_NAME
								    : NULL };

			g_array_append_val(columns, column);
		}
	}
	view_set_add_rows(set, name, layouts, (const struct view_column *)(void *)columns->data,
			  columns->len);
}

/* Groups the layouts by tracepoint, oldest first, so that view names are stable across imports. */
static GPtrArray *group_tracepoints(const struct view_set *set, GHashTable *uses_of_name)
{
	g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (size_t i = 0; i < set->layouts->len; i++) {
		struct layout *layout = set->layouts->pdata[i];

		if (layout->role != ROLE_EVENT || !layout->system)
			continue;

		g_autofree char *key = g_strdup_printf("%zu %s%s", strlen(layout->system),
						       layout->system, layout->event);
		GPtrArray *group = g_hash_table_lookup(index, key);

		if (!group) {
			char *name = g_ascii_strdown(layout->event, -1);
			const size_t uses =
				GPOINTER_TO_SIZE(g_hash_table_lookup(uses_of_name, name));

			group = g_ptr_array_new();
			g_ptr_array_add(groups, group);
			g_hash_table_insert(index, g_steal_pointer(&key), group);
			g_hash_table_insert(uses_of_name, name, GSIZE_TO_POINTER(uses + 1));
		}
		g_ptr_array_add(group, layout);
	}
	return groups;
}

static void set_view_name(const GPtrArray *group, const char *name)
{
	for (size_t i = 0; i < group->len; i++) {
		struct layout *layout = group->pdata[i];
		char *copy = g_strdup(name);

		g_free(layout->view);
		layout->view = copy;
	}
}

void row_views_add_tracepoints(struct view_set *set, GHashTable *used_names)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) groups = group_tracepoints(set, uses);
	const size_t first_view = set->views->len;

	for (size_t i = 0; i < groups->len; i++) {
		GPtrArray *group = groups->pdata[i];
		g_autofree char *name = reserve_full_name(used_names, group->pdata[0]);

		add_tracepoint(set, name, group);
		set_view_name(group, name);
	}
	for (size_t i = 0; i < groups->len; i++) {
		const struct view *full = set->views->pdata[first_view + i];
		const char *event = ((const struct layout *)full->layouts->pdata[0])->event;
		g_autofree char *key = g_ascii_strdown(event, -1);
		g_autoptr(GString) select = g_string_new("SELECT * FROM ");

		if (GPOINTER_TO_SIZE(g_hash_table_lookup(uses, key)) > 1 || *event == '_' ||
		    !reserve_name(used_names, event))
			continue;
		sql_append_name(select, full->name);

		struct view *view = view_set_add(set, event, select->str);

		view->layouts = g_ptr_array_ref(full->layouts);
		view->columns = g_array_ref(full->columns);
		set_view_name(full->layouts, event);
	}
}
