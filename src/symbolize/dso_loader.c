#include "symbolize/dso_loader.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "symbolize/elf/recorded_file.h"

#define MAX_MAPPED_BYTES (48 << 20)
#define MEMORY_CHECK_INTERVAL_US 2000

static guint hash_identity(gconstpointer key)
{
	const struct binary_identity *identity = key;

	return g_str_hash(identity->path) ^ (guint)load_uint(identity->build_id.bytes, 4, false) ^
	       (guint)(identity->inode.number * 31 + identity->inode.generation);
}

static gboolean are_identities_equal(gconstpointer left, gconstpointer right)
{
	const struct binary_identity *a = left;
	const struct binary_identity *b = right;

	return !strcmp(a->path, b->path) && a->inode.number == b->inode.number &&
	       a->inode.generation == b->inode.generation && a->deleted == b->deleted &&
	       a->overwritten == b->overwritten &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

static void dso_destroy(gpointer data)
{
	struct dso *dso = data;

	binary_destroy(dso->binary);
	jit_symbol_table_destroy(dso->jit_symbols);
	g_free(dso->identity.path);
	g_free(dso->build_id);
	g_free(dso->failure.stale_reason);
	g_free(dso->failure.tried_paths);
	g_free(dso);
}

void dso_table_init(struct dso_table *dsos, const struct resolver_setup *setup)
{
	*dsos = (struct dso_table){
		.setup = setup,
		.index = g_hash_table_new(hash_identity, are_identities_equal),
		.all = g_ptr_array_new_with_free_func(dso_destroy),
		.statm_fd = -1,
	};
	name_pool_init(&dsos->names);
	if (setup->recorded_here)
		dsos->vdso_id = read_own_vdso_build_id();
}

void dso_table_deinit(struct dso_table *dsos)
{
	g_hash_table_unref(dsos->index);
	g_ptr_array_unref(dsos->all);
	name_pool_deinit(&dsos->names);
	close_descriptor(&dsos->statm_fd);
}

static enum dso_type classify_path(const char *path)
{
	static const char *const anonymous[] = { "//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
						 "/memfd:", "[anon",	 "[heap]",	   NULL };

	if (has_any_prefix(path, anonymous))
		return DSO_ANONYMOUS;
	if (g_str_has_prefix(path, "[vdso"))
		return DSO_VDSO;
	return !*path ? DSO_ANONYMOUS : *path == '[' ? DSO_SPECIAL : DSO_FILE;
}

static bool is_injected_jit_path(const char *path)
{
	return g_str_has_prefix(text_get_basename(path), "jitted-") &&
	       g_str_has_suffix(path, ".so");
}

static struct dso *intern_dso(struct dso_table *dsos, const struct binary_identity *identity)
{
	const enum dso_type type = classify_path(identity->path);
	struct binary_identity key = { .path = identity->path,
				       .overwritten = identity->overwritten };

	key.build_id.size = MIN(identity->build_id.size, BUILD_ID_MAX);
	memcpy(key.build_id.bytes, identity->build_id.bytes, key.build_id.size);
	if (!key.build_id.size && type == DSO_FILE) {
		key.inode = identity->inode;
		key.deleted = identity->deleted;
	}

	struct dso *dso = g_hash_table_lookup(dsos->index, &key);

	if (!dso) {
		key.path = g_strdup(key.path);
		dso = g_new(struct dso, 1);
		*dso = (struct dso){ .identity = key,
				     .type = type,
				     .is_injected_jit = is_injected_jit_path(key.path),
				     .build_id = build_id_to_string(&key.build_id) };
		g_hash_table_insert(dsos->index, &dso->identity, dso);
		g_ptr_array_add(dsos->all, dso);
	}
	return dso;
}

static void read_file_times(const struct dso_table *dsos, struct dso *dso)
{
	if (dso->has_file_times)
		return;
	dso->created_during_recording =
		is_created_during_recording(dsos->setup, dso->identity.path);
	dso->overwrite_time = get_overwrite_time(dsos->setup, dso->identity.path);
	dso->has_file_times = true;
}

/*
 * `map_ts` is not wall-clock time. But no record precedes the creation of the recording, which
 * gives a lower bound for the map's wall-clock time.
 */
static bool may_precede_overwrite(const struct dso_table *dsos, const struct dso *dso,
				  uint64_t map_ts)
{
	const uint64_t elapsed = map_ts - MIN(map_ts, dsos->first_map_ts);

	return dso->overwrite_time &&
	       elapsed < (uint64_t)(dso->overwrite_time - dsos->setup->recorded_from);
}

static struct dso *intern_mapped_file(struct dso_table *dsos, struct binary_identity identity,
				      const struct record *record)
{
	const uint64_t start = record->map.start;

	if (!dsos->first_map_ts)
		dsos->first_map_ts = record->ts;
	/* A kernel has one vDSO per word size. */
	if (!identity.build_id.size && !strcmp(identity.path, "[vdso]") &&
	    (start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX))
		identity.build_id = dsos->vdso_id;

	/* perf inject --jit writes a constant generation, and its files during its own run. */
	if (is_injected_jit_path(identity.path)) {
		identity.inode.generation = 0;
		return intern_dso(dsos, &identity);
	}

	struct dso *dso = intern_dso(dsos, &identity);

	/* An mmap record that has a build id has no inode. */
	if (!identity.inode.number || !(identity.build_id.size || record->map.executable))
		return dso;

	/*
	 * perf records the build id that a path has at exit, which may differ from the mapped
	 * file's.
	 */
	read_file_times(dsos, dso);
	identity.overwritten = may_precede_overwrite(dsos, dso, record->ts);
	if (!identity.overwritten &&
	    !(dso->created_during_recording && is_file_replaced(dsos->setup, &identity)))
		return dso;
	identity.build_id = (struct build_id){ 0 };
	return intern_dso(dsos, &identity);
}

static void add_code_extent(struct binary_identity *identity, const struct map_record *map)
{
	for (size_t i = 0; i < identity->code_extent_count; i++) {
		if (identity->code_extents[i].offset == map->offset &&
		    identity->code_extents[i].size == map->size)
			return;
	}
	if (identity->code_extent_count < MAX_CODE_EXTENTS)
		identity->code_extents[identity->code_extent_count++] =
			(struct code_extent){ .offset = map->offset, .size = map->size };
}

struct dso *dso_table_intern_map(struct dso_table *dsos, const struct record *record)
{
	const struct map_record *map = &record->map;
	const bool kernel = map->context == CONTEXT_KERNEL;
	/* perf appends the name of a reference symbol to the kernel image's path. */
	const bool is_kernel_image = kernel && g_str_has_prefix(map->path, KERNEL_NAME);
	const char *path = is_kernel_image ? KERNEL_NAME : map->path;
	const bool deleted =
		g_str_has_suffix(path, DELETED_MARK) && classify_path(path) == DSO_FILE;
	g_autofree char *unmarked_path =
		deleted ? g_strndup(path, strlen(path) - strlen(DELETED_MARK)) : NULL;
	const struct binary_identity identity = {
		.path = deleted ? unmarked_path : (char *)path,
		.build_id = map->build_id,
		.inode = { .number = map->inode, .generation = map->inode_generation },
		.deleted = deleted,
	};

	if (!map->size || map->start == UINT64_MAX || (!kernel && map->context > CONTEXT_USER))
		return NULL;

	struct dso *dso = intern_mapped_file(dsos, identity, record);

	if (map->executable && dso->type == DSO_FILE && !dso->load_attempted) {
		dso->identity.last_pid = record->pid;
		dso->identity.last_inode = identity.inode;
		add_code_extent(&dso->identity, map);
	}
	return dso;
}

struct dso *dso_table_intern_path(struct dso_table *dsos, const char *path)
{
	return intern_dso(dsos, &(struct binary_identity){ .path = (char *)path });
}

struct binary *dso_load_binary(struct dso_table *dsos, struct dso *dso)
{
	if (dso->load_attempted || (dso->type != DSO_FILE && dso->type != DSO_VDSO))
		return dso->binary;
	dso->binary = binary_create(dsos->setup, &dso->identity, &dsos->names, &dso->failure);
	dso->load_attempted = true;
	if (dso->binary)
		g_clear_pointer(&dso->failure.tried_paths, g_free);
	return dso->binary;
}

/* The third field of statm is the number of resident file-backed pages. */
static uint64_t count_resident_file_pages(struct dso_table *dsos)
{
	char text[128] = "";
	char *position = text;
	uint64_t pages = 0;

	if (dsos->statm_fd < 0)
		dsos->statm_fd = file_open_regular("/proc/self/statm");
	if (pread(dsos->statm_fd, text, sizeof(text) - 1, 0) < 0)
		return 0;
	for (int i = 0; i < 3; i++)
		pages = g_ascii_strtoull(position, &position, 10);
	return pages;
}

void dso_table_limit_memory(struct dso_table *dsos)
{
	const int64_t now = g_get_monotonic_time();

	if (now < dsos->next_check_time)
		return;
	dsos->next_check_time = now + MEMORY_CHECK_INTERVAL_US;
	if (count_resident_file_pages(dsos) <=
	    dsos->pages_after_release + MAX_MAPPED_BYTES / getpagesize())
		return;
	for (size_t i = 0; i < dsos->all->len; i++) {
		const struct dso *dso = dsos->all->pdata[i];

		if (dso->binary)
			binary_release_pages(dso->binary);
	}
	dsos->pages_after_release = count_resident_file_pages(dsos);
}
