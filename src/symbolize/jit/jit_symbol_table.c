#include "symbolize/jit/jit_symbol_table.h"

#include "base/digest_table.h"
#include "base/file.h"
#include "process/map_tree.h"
#include "symbolize/jit/jit_eh_frame.h"

#define CHUNK_SIZE (256 << 10)
#define MAX_RECORD_SIZE (64 << 20)

struct jit_load {
	uint64_t ts;
	uint64_t start;
	uint64_t end;
	uint64_t moved_from;
	char *name;	     /* NULL for a move */
	uint32_t first_line; /* an index in jit_symbol_table.lines */
	uint32_t line_count;
	struct bytes eh_frame;
	bool is_recompiled; /* replaced code of the same name at an unknown time */
};

struct jit_symbol_table {
	GStringChunk *strings;
	GArray *loads;		   /* in the file's order */
	GArray *lines;		   /* of struct jit_line; each load's are sorted by offset */
	GHashTable *eh_frames;	   /* a load to its struct jit_eh_frame, created on demand */
	uint16_t machine;	   /* EM_NONE if unwinding records are not supported */
	struct jit_load next_load; /* while parsing: the start, lines and CFI that precede a load */
	size_t applied_count;
	bool has_timestamps;
	bool is_broken;
	struct map_tree
		code; /* each object is a struct jit_load, whose function starts at `base` */
	struct map_tree ambiguous;
};

static void add_line(uint64_t code_start, const struct jit_line *line, void *data)
{
	struct jit_symbol_table *table = data;
	struct jit_load *load = &table->next_load;
	const struct jit_line *previous =
		table->lines->len
			? &g_array_index(table->lines, struct jit_line, table->lines->len - 1)
			: NULL;
	struct jit_line copy = *line;

	if (!load->line_count || load->start != code_start) {
		load->start = code_start;
		load->first_line = table->lines->len;
		load->line_count = 0;
	} else if (previous && line->offset < previous->offset) {
		return;
	}
	copy.file = previous && !strcmp(previous->file, line->file)
			    ? previous->file
			    : g_string_chunk_insert_const(table->strings, line->file);
	g_array_append_val(table->lines, copy);
	load->line_count++;
}

static void add_eh_frame(struct bytes eh_frame, void *data)
{
	struct jit_symbol_table *table = data;
	const char *copy = g_string_chunk_insert_len(table->strings, (const char *)eh_frame.data,
						     (gssize)eh_frame.size);

	table->next_load.eh_frame = (struct bytes){ (const uint8_t *)copy, eh_frame.size };
}

static void add_load(const struct jit_code *code, void *data)
{
	struct jit_symbol_table *table = data;
	const struct jit_load *next = &table->next_load;
	struct jit_load load = { .ts = code->ts,
				 .start = code->start,
				 .end = code->start + code->size,
				 .moved_from = code->moved_from,
				 .first_line = next->first_line,
				 .line_count = next->start == code->start ? next->line_count : 0,
				 .eh_frame = next->eh_frame };

	if (code->name.size)
		load.name = g_string_chunk_insert_len(table->strings, (const char *)code->name.data,
						      (gssize)code->name.size);
	if (!code->moved_from)
		table->next_load = (struct jit_load){ 0 };
	if (load.start < load.end)
		g_array_append_val(table->loads, load);
}

/* Loads with equal keys share their CFI, as all of Python's trampolines do. */
static guint hash_eh_frame(gconstpointer key)
{
	const struct jit_load *load = key;

	return (guint)digest_compute(load->eh_frame.data, load->eh_frame.size,
				     load->end - load->start)
		.low;
}

static gboolean are_eh_frames_equal(gconstpointer left, gconstpointer right)
{
	const struct jit_load *a = left;
	const struct jit_load *b = right;

	return a->end - a->start == b->end - b->start && a->eh_frame.size == b->eh_frame.size &&
	       !memcmp(a->eh_frame.data, b->eh_frame.data, a->eh_frame.size);
}

static uint16_t get_unwinding_machine(enum arch arch, const struct jit_parser *parser)
{
	const uint16_t machine = arch == ARCH_X86_64  ? EM_X86_64
				 : arch == ARCH_ARM64 ? EM_AARCH64
						      : EM_NONE;

	if (parser->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
		return EM_NONE;
	return !parser->machine || parser->machine == machine ? machine : EM_NONE;
}

static void parse_file(int fd, struct jit_parser *parser, jit_parse_function *parse)
{
	g_autoptr(GByteArray) buffer = g_byte_array_new();

	for (bool last = false; !last && !parser->broken;) {
		const guint pending_size = buffer->len;

		g_byte_array_set_size(buffer, pending_size + CHUNK_SIZE);

		const ssize_t read_size = file_read(fd, buffer->data + pending_size, CHUNK_SIZE);

		last = read_size < CHUNK_SIZE;
		g_byte_array_set_size(buffer, pending_size + (guint)MAX(read_size, 0));
		g_byte_array_remove_range(
			buffer, 0,
			(guint)parse(parser, (struct bytes){ buffer->data, buffer->len }, last));
		parser->broken |= read_size < 0 || buffer->len > MAX_RECORD_SIZE;
	}
}

struct jit_symbol_table *jit_symbol_table_create(const struct resolver_setup *setup, int fd,
						 const char *path, jit_parse_function *parse)
{
	struct jit_symbol_table *table = g_new0(struct jit_symbol_table, 1);
	struct jit_parser parser = { .found = add_load,
				     .found_line = setup->options->no_inline ? NULL : add_line,
				     .found_eh_frame = add_eh_frame,
				     .data = table };

	table->strings = g_string_chunk_new(16 << 10);
	table->loads = g_array_new(FALSE, FALSE, sizeof(struct jit_load));
	table->lines = g_array_new(FALSE, FALSE, sizeof(struct jit_line));
	table->eh_frames = g_hash_table_new_full(hash_eh_frame, are_eh_frames_equal, NULL,
						 (GDestroyNotify)jit_eh_frame_destroy);
	parse_file(fd, &parser, parse);
	table->machine = get_unwinding_machine(setup->arch, &parser);
	table->is_broken = parser.broken;
	if (parser.skipped || parser.broken)
		diagnostics_add(setup->diagnostics, DIAGNOSTIC_DAMAGED_JIT_FILE,
				parser.skipped + parser.broken,
				"%s has entries that cannot be read", path);
	table->has_timestamps =
		parse == jitdump_parse && setup->monotonic_clock && !parser.foreign_clock;
	if (!table->has_timestamps)
		jit_symbol_table_advance(table, UINT64_MAX);
	return table;
}

void jit_symbol_table_destroy(struct jit_symbol_table *table)
{
	if (!table)
		return;
	map_tree_deinit(&table->code);
	map_tree_deinit(&table->ambiguous);
	g_hash_table_unref(table->eh_frames);
	g_array_unref(table->lines);
	g_array_unref(table->loads);
	g_string_chunk_free(table->strings);
	g_free(table);
}

struct jit_replacement {
	struct map_tree *ambiguous;
	struct jit_load *load;
};

static void mark_ambiguous(const struct map *old, void *data)
{
	const struct jit_replacement *replacement = data;
	const struct jit_load *old_load = old->object;

	if (g_strcmp0(old_load->name, replacement->load->name))
		map_tree_insert(replacement->ambiguous, old, NULL, NULL);
	else
		replacement->load->is_recompiled = true;
}

static void apply_load(struct jit_symbol_table *table, struct jit_load *load)
{
	const struct map *moved = load->name ? NULL : map_tree_find(&table->code, load->moved_from);
	const struct map map = { .start = load->start,
				 .end = load->end,
				 .base = load->start,
				 .object = moved ? moved->object : load };
	struct jit_replacement replacement = { .ambiguous = &table->ambiguous, .load = map.object };

	map_tree_insert(&table->code, &map, table->has_timestamps ? NULL : mark_ambiguous,
			&replacement);
}

size_t jit_symbol_table_advance(struct jit_symbol_table *table, uint64_t ts)
{
	for (; table->applied_count < table->loads->len; table->applied_count++) {
		struct jit_load *load =
			&g_array_index(table->loads, struct jit_load, table->applied_count);

		if (load->ts > ts)
			break;
		apply_load(table, load);
	}
	return table->applied_count;
}

bool jit_symbol_table_is_incomplete(const struct jit_symbol_table *table)
{
	return table->is_broken && table->applied_count == table->loads->len;
}

static const struct jit_line *find_line(const struct jit_symbol_table *table,
					const struct jit_load *load, uint64_t offset)
{
	const struct jit_line *line = NULL;

	for (size_t low = load->first_line, high = low + load->line_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (g_array_index(table->lines, struct jit_line, middle).offset <= offset) {
			line = &g_array_index(table->lines, struct jit_line, middle);
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return line && *line->file ? line : NULL;
}

struct jit_symbol jit_symbol_table_find(const struct jit_symbol_table *table, uint64_t address)
{
	const struct map *map = map_tree_find(&table->code, address);

	if (!map)
		return (struct jit_symbol){ 0 };
	if (map_tree_find(&table->ambiguous, address))
		return (struct jit_symbol){ .is_ambiguous = true };

	const struct jit_load *load = map->object;

	return (struct jit_symbol){
		.name = load->name,
		.line = load->is_recompiled ? NULL : find_line(table, load, address - map->base),
	};
}

Dwarf_CFI *jit_symbol_table_find_cfi(struct jit_symbol_table *table, uint64_t address,
				     uint64_t *offset)
{
	const struct map *map = map_tree_find(&table->code, address);
	struct jit_load *load = map ? map->object : NULL;

	if (!load || !load->eh_frame.size || load->is_recompiled || table->machine == EM_NONE ||
	    map_tree_find(&table->ambiguous, address))
		return NULL;

	struct jit_eh_frame *eh_frame = g_hash_table_lookup(table->eh_frames, load);

	if (!eh_frame) {
		eh_frame = jit_eh_frame_create(load->eh_frame, load->end - load->start,
					       table->machine);
		g_hash_table_insert(table->eh_frames, load, eh_frame);
	}
	*offset = address - map->base;
	return jit_eh_frame_get_cfi(eh_frame);
}
