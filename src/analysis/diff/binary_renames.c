#include "analysis/diff/binary_renames.h"

#include "base/text.h"
#include "store/read/queries.h"

#define COMM_MAX 15

/* Maximum number of unpaired binaries of each side that are compared. */
#define CANDIDATES_MAX 64

struct sampled_binary {
	char *path;
	char *build_id;
	GHashTable *symbols;
};

static bool is_jit_map(const char *path)
{
	return g_str_has_prefix(path, "/tmp/perf-") && g_str_has_suffix(path, ".map");
}

static void sampled_binary_destroy(void *data)
{
	struct sampled_binary *binary = data;

	g_free(binary->path);
	g_free(binary->build_id);
	g_hash_table_unref(binary->symbols);
	g_free(binary);
}

/* Symbols that most programs have, which are no evidence that two binaries are the same program. */
static bool is_common_symbol(const char *symbol)
{
	return *symbol == '_' || g_str_has_suffix(symbol, "@plt") ||
	       g_str_has_suffix(symbol, "register_tm_clones") || !strcmp(symbol, "main") ||
	       !strcmp(symbol, "frame_dummy");
}

static void add_symbol(void *binaries, const char *path, const char *build_id, const char *symbol)
{
	if (is_jit_map(path))
		return;

	struct sampled_binary *binary = g_hash_table_lookup(binaries, text_get_basename(path));

	if (!binary) {
		binary = g_new0(struct sampled_binary, 1);
		binary->path = g_strdup(path);
		binary->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_hash_table_insert(binaries, (char *)text_get_basename(binary->path), binary);
	}
	if (!binary->build_id)
		binary->build_id = g_strdup(build_id);
	if (symbol && !is_common_symbol(symbol))
		g_hash_table_add(binary->symbols, g_strdup(symbol));
}

/* Returns the binaries of the trace's user frames, keyed by base name. */
static GHashTable *load_binaries(const struct trace *trace, GError **error)
{
	g_autoptr(GHashTable) binaries =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, sampled_binary_destroy);

	if (!trace_for_each_user_symbol(trace, add_symbol, binaries, error))
		return NULL;
	return g_steal_pointer(&binaries);
}

static GPtrArray *list_unpaired_binaries(GHashTable *own, GHashTable *other)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(own), (GCompareFunc)strcmp);
	GPtrArray *binaries = g_ptr_array_new();

	for (const GList *name = names; name && binaries->len < CANDIDATES_MAX; name = name->next) {
		if (!g_hash_table_contains(other, name->data))
			g_ptr_array_add(binaries, g_hash_table_lookup(own, name->data));
	}
	return binaries;
}

static bool is_same_program(const struct sampled_binary *a, const struct sampled_binary *b)
{
	g_autoptr(GList) symbols = g_hash_table_get_keys(a->symbols);
	guint common = 0;

	if (a->build_id && !g_strcmp0(a->build_id, b->build_id))
		return true;
	for (const GList *symbol = symbols; symbol; symbol = symbol->next)
		common += g_hash_table_contains(b->symbols, symbol->data);
	return common >= 2 &&
	       2 * common > MAX(g_hash_table_size(a->symbols), g_hash_table_size(b->symbols));
}

static void add_rename(struct binary_renames *renames, const char *from, const char *to)
{
	g_hash_table_insert(renames->paths, g_strdup(text_get_basename(from)), g_strdup(to));
	g_hash_table_insert(renames->comms, g_strndup(text_get_basename(from), COMM_MAX),
			    g_strndup(text_get_basename(to), COMM_MAX));
}

bool binary_renames_init(struct binary_renames *renames, const struct trace *a,
			 const struct trace *b, GError **error)
{
	g_autoptr(GHashTable) in_a = load_binaries(a, error);
	g_autoptr(GHashTable) in_b = in_a ? load_binaries(b, error) : NULL;

	renames->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	renames->comms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (!in_b)
		return false;

	g_autoptr(GPtrArray) only_in_a = list_unpaired_binaries(in_a, in_b);
	g_autoptr(GPtrArray) only_in_b = list_unpaired_binaries(in_b, in_a);

	for (size_t i = 0; i < only_in_b->len; i++) {
		const struct sampled_binary *renamed = only_in_b->pdata[i];
		guint index = 0;

		while (index < only_in_a->len && !is_same_program(only_in_a->pdata[index], renamed))
			index++;
		if (index < only_in_a->len)
			add_rename(renames, renamed->path,
				   ((const struct sampled_binary *)g_ptr_array_steal_index(
					    only_in_a, index))
					   ->path);
	}
	return true;
}

void binary_renames_deinit(struct binary_renames *renames)
{
	g_clear_pointer(&renames->paths, g_hash_table_unref);
	g_clear_pointer(&renames->comms, g_hash_table_unref);
}

const char *binary_renames_map_path(const struct binary_renames *renames, int side,
				    const char *path)
{
	if (path && is_jit_map(path))
		return GENERATED_CODE_PATH;
	return side && path ? g_hash_table_lookup(renames->paths, text_get_basename(path)) ?: path
			    : path;
}

const char *binary_renames_map_comm(const struct binary_renames *renames, int side,
				    const char *comm)
{
	return side && comm ? g_hash_table_lookup(renames->comms, comm) ?: comm : comm;
}
