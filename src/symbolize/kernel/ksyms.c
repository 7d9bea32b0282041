#include "symbolize/kernel/ksyms.h"

#include "base/memory.h"

#include <stdlib.h>

#define MAX_SYMBOL_SIZE (256 << 10) /* several times the largest function of a real kernel */
#define MIN_PAGE_SIZE 4096
#define UPPER_HALF (1ULL << 63)

struct ksyms_entry {
	uint64_t start;
	const struct kallsyms_line *line;
};

struct dynamic_ksym {
	uint64_t start;
	uint32_t size;
	const char *name; /* NULL once removed */
	bool is_bpf;
};

struct ksyms {
	struct ksyms_entry *entries; /* sorted, with one for each address */
	size_t count;
	GTree *dynamic_symbols; /* of struct dynamic_ksym, used as keys */
	GStringChunk *names;
	const struct boot_map *boot_map;
	uint32_t generation;
};

/* Compares struct ksyms_entry or struct dynamic_ksym, which both begin with `start`. */
static int compare_starts(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

struct ksyms *ksyms_create(void)
{
	struct ksyms *ksyms = g_new0(struct ksyms, 1);

	ksyms->dynamic_symbols = g_tree_new_full(compare_starts, NULL, g_free, NULL);
	ksyms->names = g_string_chunk_new(1 << 12);
	return ksyms;
}

void ksyms_destroy(struct ksyms *ksyms)
{
	if (!ksyms)
		return;
	g_free(ksyms->entries);
	g_tree_unref(ksyms->dynamic_symbols);
	g_string_chunk_free(ksyms->names);
	g_free(ksyms);
}

static bool is_function(const struct kallsyms_line *line)
{
	return strchr("TtWw", line->type);
}

/* Linker labels for the end of a section. They bound the previous symbol but name no address. */
static bool is_end_label(const char *name)
{
	static const char *const labels[] = { "_etext",	    "_einittext", "_edata",	   "_end",
					      "__bss_stop", "__init_end", "__per_cpu_end", NULL };

	return *name == '_' &&
	       (g_strv_contains(labels, name) || g_str_has_suffix(name, "text_end"));
}

static bool is_start_label(const char *name)
{
	static const char *const labels[] = { "_text", "_stext", "_sinittext", "_sdata", NULL };

	return *name == '_' &&
	       (g_strv_contains(labels, name) || g_str_has_suffix(name, "text_start"));
}

/* Lower is better. Prefers non-labels, functions, strong, global and native system call symbols. */
static unsigned int get_alias_rank(const struct kallsyms_line *line)
{
	const bool native = !g_str_has_prefix(line->name, "__ia32_");

	return (unsigned int)is_end_label(line->name) << 5 |
	       (unsigned int)is_start_label(line->name) << 4 |
	       (unsigned int)!is_function(line) << 3 |
	       (unsigned int)(g_ascii_tolower(line->type) == 'w') << 2 |
	       (unsigned int)g_ascii_islower(line->type) << 1 | (unsigned int)!native;
}

/* The choice must not depend on the order of the lines. */
static bool is_better_alias(const struct kallsyms_line *a, const struct kallsyms_line *b)
{
	const size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");

	if (get_alias_rank(a) != get_alias_rank(b))
		return get_alias_rank(a) < get_alias_rank(b);
	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	return strcmp(a->name, b->name) < 0;
}

/*
 * The lowest address of the kernel's image. Below it lie per-cpu offsets, which kernels before 3.15
 * list as data, and ARM's vector page.
 */
static uint64_t find_image_start(const struct kallsyms *kallsyms)
{
	uint64_t text = 0, highest = 0;

	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);

		if (line->module || !line->address)
			continue;
		highest = MAX(highest, line->address);
		if (line->name[0] == '_' &&
		    (!strcmp(line->name, "_text") || !strcmp(line->name, "_stext")))
			text = text ? MIN(text, line->address) : line->address;
	}
	if (highest >= UPPER_HALF)
		return MAX(UPPER_HALF, text);
	return text ? text : 1;
}

static bool has_kernel_address(const struct kallsyms_line *line, uint64_t image_start)
{
	if (line->type == 'A' || line->type == 'a' || line->type == 'U' || line->name[0] == '$' ||
	    (line->name[0] == '.' && line->name[1] == 'L'))
		return false;
	/* Modules may be loaded below the image, but not as low as their per-cpu offsets. */
	if (line->module)
		return line->address >=
		       (image_start >= UPPER_HALF ? UPPER_HALF : MIN(image_start, 1 << 24));
	return line->address >= image_start;
}

/* The kernel image's symbols are already sorted, so usually only the module symbols are not. */
static void sort_entries(struct ksyms_entry *entries, size_t count)
{
	size_t sorted = MIN(count, 1);
	uint64_t lowest_later = UINT64_MAX;

	while (sorted < count && entries[sorted - 1].start <= entries[sorted].start)
		sorted++;
	for (size_t i = sorted; i < count; i++)
		lowest_later = MIN(lowest_later, entries[i].start);
	while (sorted && entries[sorted - 1].start > lowest_later)
		sorted--;
	qsort_r(entries + sorted, count - sorted, sizeof(*entries), compare_starts, NULL);
}

size_t ksyms_load(struct ksyms *ksyms, const struct kallsyms *kallsyms,
		  struct ksyms_relocation relocation)
{
	const uint64_t image_start = find_image_start(kallsyms);
	struct ksyms_entry *entries = g_new(struct ksyms_entry, kallsyms->lines->len + 1);
	size_t count = 0, unique_count = 0;

	memory_prefault(entries, kallsyms->lines->len * sizeof(*entries));
	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);

		if (has_kernel_address(line, image_start) &&
		    (!line->module || relocation.with_modules))
			entries[count++] = (struct ksyms_entry){
				line->address + (line->module ? 0 : relocation.shift), line
			};
	}
	sort_entries(entries, count);
	for (size_t i = 0; i < count; i++) {
		if (!unique_count || entries[unique_count - 1].start != entries[i].start)
			entries[unique_count++] = entries[i];
		else if (is_better_alias(entries[i].line, entries[unique_count - 1].line))
			entries[unique_count - 1] = entries[i];
	}
	ksyms->entries = entries;
	ksyms->count = unique_count;
	ksyms->generation++;
	return unique_count;
}

void ksyms_set_boot_map(struct ksyms *ksyms, const struct boot_map *map)
{
	ksyms->generation += map != ksyms->boot_map;
	ksyms->boot_map = map;
}

void ksyms_process_record(struct ksyms *ksyms, const struct ksymbol_record *record)
{
	const struct dynamic_ksym code = {
		.start = record->address,
		.size = record->size,
		.name = record->removed ? NULL
					: g_string_chunk_insert_const(ksyms->names, record->name),
		.is_bpf = record->is_bpf,
	};
	GTreeNode *node;

	/*
	 * Remove the symbols that the new one overlaps, whose unregister records may have been
	 * lost.
	 */
	while (!record->removed && (node = g_tree_upper_bound(ksyms->dynamic_symbols, &code)) &&
	       *(const uint64_t *)g_tree_node_key(node) - code.start < code.size)
		g_tree_remove(ksyms->dynamic_symbols, g_tree_node_key(node));
	g_tree_replace(ksyms->dynamic_symbols, g_memdup2(&code, sizeof(code)), NULL);
	ksyms->generation++;
}

static const struct dynamic_ksym *find_dynamic_symbol(const struct ksyms *ksyms, uint64_t address)
{
	GTreeNode *after = g_tree_upper_bound(ksyms->dynamic_symbols, &address);
	GTreeNode *node =
		after ? g_tree_node_previous(after) : g_tree_node_last(ksyms->dynamic_symbols);
	const struct dynamic_ksym *code = node ? g_tree_node_key(node) : NULL;

	return code && address - code->start < code->size ? code : NULL;
}

static const struct ksyms_entry *find_entry(const struct ksyms *ksyms, uint64_t address)
{
	size_t low = 0, high = ksyms->count;

	if (!high || address < ksyms->entries[0].start)
		return NULL;
	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (ksyms->entries[middle].start <= address)
			low = middle;
		else
			high = middle;
	}

	/* Nothing marks the end of the last symbol of a module, or of a BPF program. */
	const struct ksyms_entry *entry = &ksyms->entries[low];
	const bool bounded = low + 1 < ksyms->count &&
			     entry[1].start - entry->start <= MAX_SYMBOL_SIZE &&
			     !g_strcmp0(entry[1].line->module, entry->line->module);

	return (bounded || address - entry->start < MIN_PAGE_SIZE) &&
			       !is_end_label(entry->line->name)
		       ? entry
		       : NULL;
}

static struct ksym find_symbol(const struct ksyms *ksyms, uint64_t address, bool code_only)
{
	const struct dynamic_ksym *code = find_dynamic_symbol(ksyms, address);

	if (code)
		return (struct ksym){ code->name, code->name && code->is_bpf ? "bpf" : NULL,
				      code->start };

	const uint64_t relocated = boot_map_relocate(ksyms->boot_map, address);
	const struct ksyms_entry *entry = find_entry(ksyms, relocated);

	if (!entry || (code_only && !is_function(entry->line)))
		return (struct ksym){ 0 };
	return (struct ksym){ entry->line->name, entry->line->module,
			      address - (relocated - entry->start) };
}

struct ksym ksyms_find(const struct ksyms *ksyms, uint64_t address)
{
	return find_symbol(ksyms, address, false);
}

struct ksym ksyms_find_code(const struct ksyms *ksyms, uint64_t address)
{
	return find_symbol(ksyms, address, true);
}

uint32_t ksyms_get_generation(const struct ksyms *ksyms)
{
	return ksyms->generation;
}
