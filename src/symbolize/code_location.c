#include "symbolize/code_location.h"

#include "symbolize/jit/jit_files.h"
#include "symbolize/kernel/kernel_symbol_class.h"
#include "symbolize/kernel/ksyms.h"
#include "symbolize/root_frames.h"

static void resolve_kernel_location(struct code_location *location, struct dso_table *dsos,
				    const struct map_tree *maps)
{
	const uint64_t address = location->ip - location->is_return_address;
	const struct ksym symbol = ksyms_find_code(dsos->setup->ksyms, address);
	const struct map *map = map_tree_find(maps, address);
	g_autofree char *module = symbol.module ? g_strdup_printf("[%s]", symbol.module) : NULL;

	location->symbol = name_pool_demangle(&dsos->names, symbol.name);
	location->is_root = kernel_symbol_has_class(symbol.name, KSYM_THREAD_ENTRY);
	location->is_exception_entry = kernel_symbol_has_class(symbol.name, KSYM_EXCEPTION_ENTRY);
	location->dso = map ? map->object : NULL;
	/* In old recordings, the kernel image's map also covers the modules. */
	if (!location->dso || (module && !strcmp(location->dso->identity.path, KERNEL_NAME)))
		location->dso = dso_table_intern_path(dsos, module ? module : KERNEL_NAME);
}

/* Returns the symbol file if it is missing or ambiguous at the location, and otherwise NULL. */
static struct dso *resolve_jit_location(struct code_location *location, struct dso_table *dsos,
					struct address_space *space)
{
	struct dso *missing_dso;
	const struct jit_symbol symbol = jit_files_find_symbol(
		dsos, space, location->ip - location->is_return_address, &missing_dso);

	if (location->is_jit)
		location->dso = space->perf_map;
	location->symbol = symbol.name;
	location->jit_line = symbol.line;
	location->is_jit |= symbol.name != NULL;
	return missing_dso;
}

/* A JIT compiler may keep its code in a file, and a runtime may map code of its own format. */
static struct dso *resolve_unreadable_file(struct code_location *location, struct dso_table *dsos,
					   struct address_space *space)
{
	if (location->dso->type == DSO_FILE && (!location->dso->build_id || space->has_jit_code))
		resolve_jit_location(location, dsos, space);
	return location->symbol || location->dso->binary ? NULL : location->dso;
}

static void translate_location(struct code_location *location, struct dso_table *dsos,
			       const struct map *map)
{
	uint64_t address;

	location->dso = map->object;
	location->is_jit = location->dso->type == DSO_ANONYMOUS;

	const struct binary *binary = dso_load_binary(dsos, location->dso);

	if (binary && binary_translate_address(
			      binary, map, location->ip - location->is_return_address, &address)) {
		location->in_binary = true;
		location->ip = address + location->is_return_address;
	}
}

struct code_location code_location_from_maps(struct dso_table *dsos,
					     const struct address_space_snapshot *space,
					     uint64_t ip, bool is_return_address)
{
	struct code_location location = { .ip = ip,
					  .context = CONTEXT_USER,
					  .is_return_address = is_return_address };
	const struct map *map = map_tree_find(&space->maps, ip - is_return_address);

	if (map && map->executable)
		translate_location(&location, dsos,
				   map->is_remapped_text ? &space->program_text : map);
	return location;
}

struct code_location code_location_from_address(struct dso_table *dsos, struct address_space *space,
						enum context context, uint64_t ip,
						bool is_return_address, struct dso **missing_dso)
{
	struct code_location location = { .ip = ip,
					  .context = context,
					  .is_return_address = is_return_address };

	*missing_dso = NULL;
	if (context == CONTEXT_KERNEL)
		resolve_kernel_location(&location, dsos, &space->maps);
	if (context != CONTEXT_USER)
		return location;

	const struct address_space_snapshot snapshot = address_space_get_snapshot(space);

	location = code_location_from_maps(dsos, &snapshot, ip, is_return_address);
	if (location.is_jit)
		*missing_dso = resolve_jit_location(&location, dsos, space);
	else if (location.dso && !location.in_binary && location.dso->type != DSO_SPECIAL)
		*missing_dso = resolve_unreadable_file(&location, dsos, space);
	return location;
}

void code_location_symbolize(struct code_location *location, struct dso_table *dsos)
{
	struct binary *binary = location->dso->binary;

	if (location->is_return_address && is_return_trampoline(binary, location->ip))
		location->is_return_address = false;
	location->symbol =
		binary_find_function_name(binary, location->ip - location->is_return_address);
	if (!location->symbol && !location->is_return_address && location->dso->type == DSO_FILE &&
	    binary_is_stripped(binary))
		location->dso->stripped_count++;
	location->is_root =
		is_user_root(binary, location->symbol, location->ip, location->is_return_address);
	dso_table_limit_memory(dsos);
}

size_t code_location_get_frames(const struct code_location *location, bool with_source_lines,
				struct frame frames[MAX_FRAMES_PER_LOCATION])
{
	const struct dso *dso = location->dso;
	const char *build_id = dso ? dso->build_id : NULL;
	struct binary *binary = dso && location->in_binary ? dso->binary : NULL;
	struct source_line lines[MAX_FRAMES_PER_LOCATION];
	size_t inlined_count = 0;

	lines[0] = (struct source_line){ 0 };
	if (location->jit_line)
		lines[0] = (struct source_line){ .file = location->jit_line->file,
						 .line = location->jit_line->line };
	if (binary && with_source_lines)
		inlined_count = binary_find_source_lines(
			binary, location->ip - location->is_return_address, lines);
	for (size_t i = 0; i <= inlined_count; i++) {
		frames[i] = (struct frame){
			.context = location->context,
			.ip = location->ip,
			.symbol = i < inlined_count ? lines[i].inlined_function : location->symbol,
			.dso = dso ? dso->identity.path : NULL,
			.build_id = binary ? binary->build_id : build_id,
			.file = lines[i].file,
			.line = lines[i].line,
			.inlined = i < inlined_count,
		};
	}
	return inlined_count + 1;
}
