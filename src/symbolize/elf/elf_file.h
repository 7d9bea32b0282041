/*
 * A memory-mapped ELF file. It holds no descriptor, so RLIMIT_NOFILE does not limit their number.
 */
#pragma once

#include "base/mapping_guard.h"
#include "model/record.h"
#include "symbolize/elf/section_decompressor.h"

#include <gelf.h>

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	bool big_endian;
	struct build_id build_id;
	struct bytes image;
	struct mapping_guard *guard; /* of `image` */
	GPtrArray *decompressed;     /* a GMappedFile for each section that was compressed */
	GError *write_error;	     /* the first failure to write decompressed data, or NULL */
};

struct elf_section {
	Elf_Scn *scn; /* NULL if there is no such section */
	GElf_Shdr header;
	const char *name;
};

/* Returns NULL unless `fd` is an ELF file. Does not close `fd`, which may be -1. */
struct elf_file *elf_file_create(int fd);
void elf_file_destroy(struct elf_file *file);

/* On ARM, bit 0 of a function's address only marks Thumb code. */
static inline uint64_t elf_file_get_code_address(const struct elf_file *file, uint64_t value)
{
	return file->header.e_machine == EM_ARM ? value & ~UINT64_C(1) : value;
}

/* Iterates over the sections. `section` must be zeroed before the first call. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

/* Also matches .zdebug_X, the GNU name of a compressed section, if `name` is .debug_X. */
bool elf_section_has_name(const struct elf_section *section, const char *name);

/* The first section of this name that has contents in the file. */
struct elf_section elf_file_find_section(const struct elf_file *file, const char *name);

/* A section's bytes, which are empty if it is missing or lies outside the file. */
struct bytes elf_section_get_bytes(const struct elf_section *section);

/* As elf_section_get_bytes(), but empty unless the last string is NUL-terminated. */
struct bytes elf_section_get_strings(const struct elf_section *section);

/* As decompress_to_file(), for a part of `file`. An I/O error is kept in file->write_error. */
int elf_file_decompress(struct elf_file *file, enum section_compression compression,
			struct bytes compressed, uint64_t limit);

/* If `section` is compressed, replaces its data in libelf with the decompressed bytes. */
bool elf_file_decompress_section(struct elf_file *file, struct elf_section *section);

/* The reference from a file to its supplementary file, which dwz creates. */
struct supplementary_link {
	const char *path;
	struct build_id id; /* has size 0 if there is no link */
};

/* Reads .gnu_debugaltlink, or else DWARF 5's .debug_sup. */
struct supplementary_link elf_file_get_supplementary_link(const struct elf_file *file);

/* Releases the resident pages of the file. Pointers into it remain valid. */
void elf_file_release_pages(const struct elf_file *file);

/* The result has size 0 if `elf` has no build id. */
struct build_id build_id_from_elf(Elf *elf);

/* Ignores the sizes, since old recordings zero-pad a short build id. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Returns the id in hex, or NULL if it is empty. The caller frees the result. */
char *build_id_to_string(const struct build_id *id);
