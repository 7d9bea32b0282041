#include "symbolize/elf/binary_copies.h"

#define MIN_PAGE_SIZE 4096
#define MAX_PAGE_SIZE 65536

/* The evidence that a copy has the recorded code, in increasing order. */
enum copy_evidence {
	EVIDENCE_BUILD_ID,
	EVIDENCE_MAPS,
	EVIDENCE_MAPS_AND_SYMFS,
	EVIDENCE_INODE,
};

static bool is_post_link_optimized(const struct elf_file *file)
{
	return elf_file_find_section(file, ".note.bolt_info").scn;
}

/* Unlike elf_file_find_section(), also finds the SHT_NOBITS section of a debug file. */
static struct elf_section find_text_section(const struct elf_file *file)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (!strcmp(section.name, ".text"))
			return section;
	}
	return (struct elf_section){ 0 };
}

bool has_same_code(const struct elf_file *a, const struct elf_file *b)
{
	const struct elf_section a_text = find_text_section(a);
	const struct elf_section b_text = find_text_section(b);

	if (a == b || !a_text.scn || !b_text.scn)
		return true;
	if (a_text.header.sh_addr != b_text.header.sh_addr ||
	    a_text.header.sh_size != b_text.header.sh_size)
		return false;
	if (!is_post_link_optimized(a) && !is_post_link_optimized(b))
		return true;

	/* Another order of the same functions can have the same size. */
	const struct bytes a_code = elf_section_get_bytes(&a_text);
	const struct bytes b_code = elf_section_get_bytes(&b_text);

	return !a_code.size || !b_code.size ||
	       !memcmp(a_code.data, b_code.data, MIN(a_code.size, b_code.size));
}

/* The recording's page size is unknown, so each common one is tried. */
static bool is_extent_of_segment(const struct code_extent *extent, const GElf_Phdr *segment)
{
	for (uint64_t page = MIN_PAGE_SIZE; page <= MAX_PAGE_SIZE; page *= 4) {
		const uint64_t start = segment->p_offset & -page;
		const uint64_t end = (segment->p_offset + segment->p_filesz + page - 1) & -page;

		if (extent->offset == start && extent->size == end - start)
			return true;
	}
	return false;
}

static bool is_segment_mapped(const GElf_Phdr *segment, const struct binary_identity *identity)
{
	for (size_t i = 0; i < identity->code_extent_count; i++) {
		if (is_extent_of_segment(&identity->code_extents[i], segment))
			return true;
	}
	return false;
}

/* Whether every executable segment was mapped, and no executable map starts after the last one. */
static bool matches_recorded_maps(const struct elf_file *file,
				  const struct binary_identity *identity)
{
	uint64_t code_end = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		if (!is_segment_mapped(&segment, identity))
			return false;
		code_end = MAX(code_end, segment.p_offset + segment.p_filesz);
	}
	for (size_t i = 0; i < identity->code_extent_count; i++) {
		if (identity->code_extents[i].offset >= code_end)
			return false;
	}
	return true;
}

static enum copy_evidence classify_copy(const struct binary_copy *copy,
					const struct binary_identity *identity)
{
	if (copy->is_mapped_inode)
		return EVIDENCE_INODE;
	if (!matches_recorded_maps(copy->file, identity))
		return EVIDENCE_BUILD_ID;
	return copy->is_under_symfs ? EVIDENCE_MAPS_AND_SYMFS : EVIDENCE_MAPS;
}

/* Returns a file with the recorded code, or NULL if the best evidence is insufficient. */
static const struct elf_file *find_recorded_code(const GArray *copies,
						 const struct binary_identity *identity)
{
	const struct elf_file *best = NULL;
	enum copy_evidence best_evidence = EVIDENCE_BUILD_ID;
	bool is_ambiguous = false;

	for (size_t i = 0; i < copies->len; i++) {
		const struct binary_copy *copy = &g_array_index(copies, struct binary_copy, i);
		const enum copy_evidence evidence = classify_copy(copy, identity);

		if (!best || evidence > best_evidence) {
			best = copy->file;
			best_evidence = evidence;
			is_ambiguous =
				evidence == EVIDENCE_BUILD_ID && is_post_link_optimized(best);
		} else if (evidence == best_evidence && !has_same_code(best, copy->file)) {
			is_ambiguous = true;
		}
	}
	return is_ambiguous ? NULL : best;
}

/* Names come from the symbol table, so it outranks DWARF. */
static int rank_information(const struct elf_file *file)
{
	return (elf_file_find_section(file, ".symtab").scn ? 4 : 0) +
	       (elf_file_find_section(file, ".debug_info").scn ? 2 : 0) +
	       (elf_file_find_section(file, ".gnu_debugdata").scn ? 1 : 0);
}

int select_binary_copy(const GArray *copies, const struct binary_identity *identity)
{
	const struct elf_file *recorded = find_recorded_code(copies, identity);
	int best_index = -1;
	int best_rank = -1;

	for (guint i = 0; recorded && i < copies->len; i++) {
		const struct elf_file *file = g_array_index(copies, struct binary_copy, i).file;
		const int rank = rank_information(file);

		if (rank > best_rank && has_same_code(recorded, file)) {
			best_index = (int)i;
			best_rank = rank;
		}
	}
	return best_index;
}
