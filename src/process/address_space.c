#include "process/address_space.h"

/* Samples can follow an exit record, so this many exited address spaces are retained. */
#define MAX_EXITED_SPACES 1024

/* The default RLIMIT_STACK. The kernel places other maps much further from the stack. */
#define MAX_STACK_SIZE (8 << 20)

#define HUGE_PAGE_SIZE (2 << 20)

/* The state for removing maps from `space` at time `ts`. */
struct unmap_context {
	struct resolver_sink *sink;
	const struct address_space *space;
	uint64_t ts;
	bool removed_code;
};

static void address_space_destroy(gpointer data)
{
	struct address_space *space = data;

	map_tree_deinit(&space->maps);
	g_free(space);
}

void address_spaces_init(struct address_space_table *spaces, struct resolver_sink *sink)
{
	*spaces = (struct address_space_table){
		.sink = sink,
		.kernel.pid = -1,
		.unknown.pid = UNKNOWN_ID,
		.by_pid = g_hash_table_new_full(NULL, NULL, NULL, address_space_destroy),
		.space_ids_by_tid = g_hash_table_new(NULL, NULL),
	};
}

void address_spaces_deinit(struct address_space_table *spaces)
{
	map_tree_deinit(&spaces->kernel.maps);
	g_hash_table_unref(spaces->by_pid);
	g_hash_table_unref(spaces->space_ids_by_tid);
}

/* An inherited map is reported only for the process that created it. */
static void emit_mapping(const struct map *map, void *data)
{
	struct unmap_context *unmap_context = data;
	const struct dso *dso = map->object;
	const struct mapping mapping = {
		.pid = unmap_context->space->pid,
		.start = map->start,
		.end = map->end,
		.offset = map->start - map->base,
		.executable = map->executable,
		.protection = map->protection,
		.path = dso->identity.path,
		.build_id = dso->build_id,
		.first_ts = map->start_ts,
		.last_ts = unmap_context->ts,
	};

	unmap_context->removed_code |= map->executable;
	if (map->owner == unmap_context->space->id)
		unmap_context->sink->mapping(unmap_context->sink, &mapping);
}

static void emit_all_mappings(const struct address_space_table *spaces,
			      const struct address_space *space, uint64_t ts)
{
	struct unmap_context unmap_context = { .sink = spaces->sink,
					       .space = space,
					       .ts = space->exit_ts ? space->exit_ts : ts };

	map_tree_visit_owned(&space->maps, space->id, emit_mapping, &unmap_context);
}

static struct address_space *lookup_space(const struct address_space_table *spaces, int32_t pid)
{
	return g_hash_table_lookup(spaces->by_pid, GINT_TO_POINTER(pid));
}

static void remove_space(struct address_space_table *spaces, struct address_space *space,
			 uint64_t ts)
{
	emit_all_mappings(spaces, space, ts);
	if (space->exited_link.data)
		g_queue_unlink(&spaces->exited, &space->exited_link);
	spaces->last_found = NULL;
	g_hash_table_remove(spaces->by_pid, GINT_TO_POINTER(space->pid));
}

/* Creates an empty address space for `pid`, which replaces any existing one. */
static struct address_space *create_space(struct address_space_table *spaces, int32_t pid,
					  uint64_t ts)
{
	struct address_space *space = lookup_space(spaces, pid);

	if (space)
		remove_space(spaces, space, ts);
	space = g_new(struct address_space, 1);
	*space = (struct address_space){ .pid = pid,
					 .ancestor_pid = pid,
					 .id = ++spaces->last_id,
					 .version = ++spaces->last_version };
	g_hash_table_insert(spaces->by_pid, GINT_TO_POINTER(pid), space);
	return space;
}

static struct address_space *find_or_create_space(struct address_space_table *spaces, int32_t pid)
{
	struct address_space *space = lookup_space(spaces, pid);

	return space ? space : create_space(spaces, pid, 0);
}

struct address_space *address_spaces_find(struct address_space_table *spaces, int32_t pid)
{
	if (!spaces->last_found || spaces->last_found->pid != pid)
		spaces->last_found = lookup_space(spaces, pid);
	if (!spaces->last_found)
		return &spaces->unknown;
	spaces->last_found->referenced = true;
	return spaces->last_found;
}

void address_spaces_bump_version(struct address_space_table *spaces, struct address_space *space)
{
	space->version = ++spaces->last_version;
}

/* A JIT compiler maps its jitdump as executable, so that the recording contains the path. */
static void detect_jit(struct address_space *space, struct dso *dso)
{
	space->has_jit_code |= dso->type == DSO_ANONYMOUS || dso->is_injected_jit;
	if (g_str_has_suffix(dso->identity.path, ".dump") && strstr(dso->identity.path, "/jit-")) {
		space->jitdump = dso;
		space->jitdump_pid = space->pid;
	}
}

/*
 * A program may replace its text by a copy in huge pages. In /proc/PID/maps, the copy follows the
 * remainder of the file's map. A library is excluded, since it may have been unmapped.
 */
static bool is_remapped_text(const struct address_space *space, const struct map *map)
{
	const struct dso *dso = map->object;
	const struct map *text = &space->program_text;

	return map->executable && dso->type == DSO_ANONYMOUS && text->object &&
	       (map->start | map->end) % HUGE_PAGE_SIZE == 0 && map->start >= text->start &&
	       map->start <= text->end;
}

static void update_program_text(struct address_space *space, const struct map *map)
{
	const struct dso *dso = map->object;
	struct map *text = &space->program_text;

	if (dso->type == DSO_FILE && !space->has_remapped_text &&
	    (!text->object || text->object == dso) &&
	    map->end - map->start >= text->end - text->start)
		*text = *map;
}

/* JIT compilers map the same memory repeatedly, which need not invalidate any cache. */
static bool is_duplicate_map(const struct address_space *space, const struct map *map)
{
	const struct map *old = map_tree_find(&space->maps, map->start);
	const struct dso *dso = map->object;

	return old && old->end >= map->end && old->object == dso &&
	       old->executable == map->executable &&
	       old->is_remapped_text == map->is_remapped_text &&
	       (old->base == map->base || dso->type == DSO_ANONYMOUS);
}

void address_spaces_add_map(struct address_space_table *spaces, const struct record *record,
			    struct dso *dso)
{
	const struct map_record *recorded = &record->map;
	const bool kernel = recorded->context == CONTEXT_KERNEL;
	const uint64_t size = MIN(recorded->size, UINT64_MAX - recorded->start);
	/* The offset of the kernel image's map is the address of a symbol, not a file offset. */
	const bool is_kernel_image = kernel && !strcmp(dso->identity.path, KERNEL_NAME);
	struct address_space *space =
		kernel ? &spaces->kernel : find_or_create_space(spaces, record->pid);
	struct unmap_context unmap_context = { .sink = spaces->sink,
					       .space = space,
					       .ts = record->ts };
	struct map map = {
		.start = recorded->start,
		.end = recorded->start + size,
		.base = recorded->start - (is_kernel_image ? 0 : recorded->offset),
		.object = dso,
		.start_ts = record->ts,
		.owner = space->id,
		.executable = recorded->executable || kernel,
		.protection = kernel ? 0 : recorded->protection,
		.offset_in_image = recorded->offset_in_image,
	};

	map.is_remapped_text = is_remapped_text(space, &map);
	space->has_remapped_text |= map.is_remapped_text;

	const bool duplicate = is_duplicate_map(space, &map);

	map_tree_insert(&space->maps, &map, emit_mapping, &unmap_context);
	if (!duplicate && (map.executable || unmap_context.removed_code))
		address_spaces_bump_version(spaces, space);
	if (map.executable && !map.is_remapped_text) {
		detect_jit(space, map.object);
		update_program_text(space, &map);
	}
}

static void inherit_maps(struct address_space *child, const struct address_space *parent)
{
	child->maps = map_tree_copy(&parent->maps);
	child->ancestor_pid = parent->ancestor_pid;
	child->has_jit_code = parent->has_jit_code;
	child->jitdump = parent->jitdump;
	child->jitdump_pid = parent->jitdump_pid;
	child->program_text = parent->program_text;
	child->has_remapped_text = parent->has_remapped_text;
}

static void process_fork(struct address_space_table *spaces, const struct record *record)
{
	if (record->pid != record->tid) {
		struct address_space *space = find_or_create_space(spaces, record->pid);
		gpointer tid = GINT_TO_POINTER(record->tid);
		gpointer id = GUINT_TO_POINTER(space->id);

		space->thread_count += g_hash_table_lookup(spaces->space_ids_by_tid, tid) != id;
		g_hash_table_insert(spaces->space_ids_by_tid, tid, id);
	} else if (!record->fork.synthesized && record->fork.parent_pid != record->pid) {
		struct address_space *child = create_space(spaces, record->pid, record->ts);
		const struct address_space *parent = lookup_space(spaces, record->fork.parent_pid);

		if (parent)
			inherit_maps(child, parent);
	}
}

static void enqueue_exited(struct address_space_table *spaces, struct address_space *space)
{
	space->referenced = false;
	space->exited_link.data = space;
	g_queue_push_tail_link(&spaces->exited, &space->exited_link);
}

/* An address space that is still referenced, by a thread whose fork was lost, is requeued. */
static void evict_exited(struct address_space_table *spaces)
{
	while (spaces->exited.length > MAX_EXITED_SPACES) {
		struct address_space *oldest = g_queue_peek_head(&spaces->exited);

		if (oldest->referenced) {
			g_queue_unlink(&spaces->exited, &oldest->exited_link);
			enqueue_exited(spaces, oldest);
		} else {
			remove_space(spaces, oldest, 0);
		}
	}
}

static void process_exit(struct address_space_table *spaces, const struct record *record)
{
	struct address_space *space = lookup_space(spaces, record->pid);
	gpointer id = NULL;

	g_hash_table_steal_extended(spaces->space_ids_by_tid, GINT_TO_POINTER(record->tid), NULL,
				    &id);
	if (!space)
		return;
	space->thread_count -= GPOINTER_TO_UINT(id) == space->id;
	space->leader_exited |= record->tid == record->pid;
	if (space->leader_exited && !space->thread_count && !space->exited_link.data) {
		space->exit_ts = record->ts;
		enqueue_exited(spaces, space);
		evict_exited(spaces);
	}
}

void address_spaces_process_task_record(struct address_space_table *spaces,
					const struct record *record)
{
	if (record->type == RECORD_FORK)
		process_fork(spaces, record);
	else if (record->type == RECORD_EXIT)
		process_exit(spaces, record);
	else if (record->type == RECORD_COMM && record->comm.exec)
		create_space(spaces, record->pid, record->ts);
}

static gint compare_ids(gconstpointer left, gconstpointer right)
{
	const struct address_space *a = left;
	const struct address_space *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

void address_spaces_finish(struct address_space_table *spaces)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(spaces->by_pid), compare_ids);

	emit_all_mappings(spaces, &spaces->kernel, 0);
	for (const GList *item = all; item; item = item->next)
		emit_all_mappings(spaces, item->data, 0);
}

const char *address_space_find_region(const struct address_space *space, uint64_t address)
{
	const struct map *map = map_tree_find_at_or_above(&space->maps, address);

	if (!map)
		return NULL;

	const char *path = ((const struct dso *)map->object)->identity.path;

	/* The fault that grows a stack precedes the mmap record of the grown stack. */
	if (address < map->start)
		return !strcmp(path, "[stack]") && map->end - address <= MAX_STACK_SIZE ? path
											: NULL;
	return !*path || !strcmp(path, "//anon") ? "[anon]" : path;
}
