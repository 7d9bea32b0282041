/* Fuzzes the readers of perf-PID.map and jitdump, and the names that are looked up in them. */
#include "base/cleanup.h"
#include "base/file.h"
#include "memory_file.h"
#include "symbolize/jit/jit_symbol_table.h"

struct lookups {
	struct jit_symbol_table *table;
	uint64_t digest; /* of all the code that a parser found */
};

static void check_lookup(const struct jit_code *code, void *data)
{
	struct lookups *lookups = data;
	const uint64_t address = code->start + code->size / 2;

	lookups->digest = lookups->digest * 31 + code->start + code->size + code->name.size;
	jit_symbol_table_advance(lookups->table, code->ts);

	const struct jit_symbol symbol = jit_symbol_table_find(lookups->table, address);

	g_assert(!symbol.name || (*symbol.name && !symbol.is_ambiguous));
}

/* Passes `file` to the parser in two chunks, split at `split_offset`. */
static uint64_t parse_in_two_chunks(struct jit_symbol_table *table, jit_parse_function *parse,
				    struct bytes file, size_t split_offset)
{
	struct lookups lookups = { table };
	struct jit_parser parser = { .found = check_lookup, .data = &lookups };
	const size_t used = parse(&parser, (struct bytes){ file.data, split_offset }, false);

	g_assert(used <= split_offset);
	parse(&parser, (struct bytes){ file.data + used, file.size - used }, true);
	return lookups.digest + parser.skipped + parser.broken;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	jit_parse_function *const parsers[] = { perf_map_parse, jitdump_parse };
	const struct bytes bytes = { data, size };
	CLEANUP(memory_file_deinit) struct memory_file file = memory_file_from_bytes(bytes);
	CLEANUP(diagnostics_deinit) struct diagnostics diagnostics;
	const struct symbol_options options = { .symfs = "/" };
	const struct resolver_setup setup = { &options, .monotonic_clock = size % 2,
					      .diagnostics = &diagnostics };

	diagnostics_init(&diagnostics);
	for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
		AUTO_CLOSE const int fd = file_open_regular(file.path);
		struct jit_symbol_table *table =
			jit_symbol_table_create(&setup, fd, file.path, parsers[i]);

		g_assert(table);
		g_assert(parse_in_two_chunks(table, parsers[i], bytes, 0) ==
			 parse_in_two_chunks(table, parsers[i], bytes, size / 2));
		jit_symbol_table_destroy(table);
	}
	return 0;
}
