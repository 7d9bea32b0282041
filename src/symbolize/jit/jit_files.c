#include "symbolize/jit/jit_files.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "model/jit_runtime.h"
#include "symbolize/elf/recorded_file.h"
#include "symbolize/live_process.h"

/* `namespace_path` is the path by which process `pid` knows the file at the recorded `path`. */
static int open_jit_file(const struct resolver_setup *setup, int32_t pid, const char *path,
			 const char *namespace_path)
{
	const bool has_symfs = setup->options->symfs;
	const int fd = has_symfs ? open_recorded_path(setup->options, path)
				 : live_process_open_file(setup, pid, namespace_path);

	return fd >= 0 ? fd : open_recorded_path(setup->options, has_symfs ? namespace_path : path);
}

static void load_jit_file(struct dso_table *dsos, struct dso *dso, int32_t pid,
			  const char *namespace_path, jit_parse_function *parse)
{
	const char *symfs = dsos->setup->options->symfs;
	const char *path = dso->identity.path;
	AUTO_CLOSE const int fd = open_jit_file(dsos->setup, pid, path, namespace_path);

	dso->load_attempted = true;
	if (fd >= 0)
		dso->jit_symbols = jit_symbol_table_create(dsos->setup, fd, path, parse);
	else if (symfs)
		dso->failure.tried_paths = g_build_filename(symfs, path, NULL);
}

struct jit_symbol_table *jit_files_load_jitdump(struct dso_table *dsos,
						const struct address_space *space)
{
	struct dso *dso = space->jitdump;

	if (dso && !dso->load_attempted)
		load_jit_file(dsos, dso, space->pid, dso->identity.path, jitdump_parse);
	return dso ? dso->jit_symbols : NULL;
}

/* Returns 0 if it is unknown. The name of a jitdump, jit-PID.dump, has its writer's own pid. */
static int32_t find_namespace_pid(const struct dso_table *dsos, const struct address_space *space,
				  int32_t pid)
{
	const int32_t live_pid = live_process_get_namespace_pid(dsos->setup, pid);
	const char *name = space->jitdump ? text_get_basename(space->jitdump->identity.path) : "";

	if (live_pid || pid != space->jitdump_pid || !g_str_has_prefix(name, "jit-"))
		return live_pid;
	return (int32_t)g_ascii_strtoll(name + strlen("jit-"), NULL, 10);
}

static char *format_perf_map_path(int32_t pid)
{
	return g_strdup_printf("/tmp/perf-%d.map", pid);
}

static struct dso *load_perf_map(struct dso_table *dsos, const struct address_space *space,
				 int32_t pid)
{
	g_autofree char *path = format_perf_map_path(pid);
	struct dso *dso = dso_table_intern_path(dsos, path);

	if (dso->load_attempted)
		return dso;

	const int32_t namespace_pid = find_namespace_pid(dsos, space, pid);
	g_autofree char *namespace_path = format_perf_map_path(namespace_pid ? namespace_pid : pid);

	dso->is_perf_map = true;
	load_jit_file(dsos, dso, pid, namespace_path, perf_map_parse);
	return dso;
}

static void detect_runtime(const struct map *map, void *data)
{
	const struct dso *mapped = map->object;
	struct dso *perf_map = data;

	if (map->executable && !perf_map->jit_runtime)
		perf_map->jit_runtime = jit_runtime_from_path(mapped->identity.path);
}

/* A forked child without a perf map of its own uses that of its ancestor. */
static struct dso *find_perf_map(struct dso_table *dsos, const struct address_space *space)
{
	struct dso *own = load_perf_map(dsos, space, space->pid);

	if (own->jit_symbols)
		return own;

	struct dso *inherited = load_perf_map(dsos, space, space->ancestor_pid);

	if (inherited->jit_symbols)
		return inherited;
	map_tree_visit_owned(&space->maps, 0, detect_runtime, own);
	return own;
}

static struct jit_symbol find_symbol(const struct jit_symbol_table *table, uint64_t address)
{
	return table ? jit_symbol_table_find(table, address) : (struct jit_symbol){ 0 };
}

struct jit_symbol jit_files_find_symbol(struct dso_table *dsos, struct address_space *space,
					uint64_t address, struct dso **missing_dso)
{
	if (!space->perf_map)
		space->perf_map = find_perf_map(dsos, space);

	const struct jit_symbol_table *jitdump = jit_files_load_jitdump(dsos, space);
	const struct jit_symbol from_jitdump = find_symbol(jitdump, address);

	*missing_dso = from_jitdump.is_ambiguous ? space->jitdump : NULL;
	if (from_jitdump.is_ambiguous ||
	    (from_jitdump.name && !jit_symbol_table_is_incomplete(jitdump)))
		return from_jitdump;

	/* The perf map also shows whether an address was reused after a truncated jitdump's end. */
	const struct jit_symbol from_map = find_symbol(space->perf_map->jit_symbols, address);

	if (from_map.is_ambiguous)
		*missing_dso = space->perf_map;
	else if (!jitdump && !space->perf_map->jit_symbols)
		*missing_dso = space->jitdump ? space->jitdump : space->perf_map;
	return from_jitdump.name && !from_map.is_ambiguous ? from_jitdump : from_map;
}
