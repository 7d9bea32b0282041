#include "symbolize/elf/elf_file.h"

#include "base/cleanup.h"
#include "base/leb128.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>

#define MAX_DECOMPRESSED_SIZE (UINT64_C(16) << 30)
#define ZDEBUG_MAGIC 0x5a4c4942
#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */

static struct build_id build_id_from_bytes(struct bytes bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

struct build_id build_id_from_elf(Elf *elf)
{
	const void *bytes = NULL;
	const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return build_id_from_bytes((struct bytes){ .data = bytes, .size = (size_t)MAX(size, 0) });
}

static struct cursor open_section(const struct elf_file *file, const char *name)
{
	const struct elf_section section = elf_file_find_section(file, name);
	const struct bytes bytes = elf_section_get_bytes(&section);

	return cursor_from_buffer(bytes.data, bytes.size, file->big_endian);
}

/* Both files have a .debug_sup with the same checksum; its flag identifies the supplementary one.
 */
static struct supplementary_link read_debug_sup(const struct elf_file *file, bool is_supplementary)
{
	struct cursor cursor = open_section(file, ".debug_sup");

	cursor_skip(&cursor, 2); /* version */
	if (cursor_read_u8(&cursor) != is_supplementary)
		return (struct supplementary_link){ 0 };

	const char *path = cursor_read_string(&cursor);
	const struct bytes checksum = cursor_read_bytes(&cursor, cursor_read_uleb128(&cursor));

	return (struct supplementary_link){ .path = path, .id = build_id_from_bytes(checksum) };
}

/*
 * dwelf_dwarf_gnu_debugaltlink() needs a Dwarf with that section, from which libdw would itself
 * open the unverified path.
 */
struct supplementary_link elf_file_get_supplementary_link(const struct elf_file *file)
{
	struct cursor cursor = open_section(file, ".gnu_debugaltlink");
	const char *path = cursor_read_string(&cursor);
	const struct bytes id = cursor_read_bytes(&cursor, cursor_get_remaining(&cursor));

	if (!id.size)
		return read_debug_sup(file, false);
	return (struct supplementary_link){ .path = path, .id = build_id_from_bytes(id) };
}

struct elf_file *elf_file_create(int fd)
{
	if (fd < 0)
		return NULL;

	struct elf_file *file = g_new0(struct elf_file, 1);

	elf_version(EV_CURRENT);
	file->decompressed = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref);
	file->guard = mapping_guard_create(fd);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* After ELF_C_FDDONE, elf_rawfile() succeeds only if the file was mapped. */
	if (gelf_getehdr(file->elf, &file->header) && !elf_cntl(file->elf, ELF_C_FDDONE))
		file->image.data = (const uint8_t *)elf_rawfile(file->elf, &file->image.size);
	if (!file->image.data) {
		elf_file_destroy(file);
		return NULL;
	}
	mapping_guard_set_range(file->guard, file->image.data, file->image.size);
	file->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	file->build_id = build_id_from_elf(file->elf);
	if (!file->build_id.size)
		file->build_id = read_debug_sup(file, true).id;
	return file;
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	mapping_guard_destroy(file->guard);
	elf_end(file->elf);
	g_ptr_array_unref(file->decompressed);
	g_clear_error(&file->write_error);
	g_free(file);
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	section->scn = elf_nextscn(file->elf, section->scn);
	if (!section->scn || !gelf_getshdr(section->scn, &section->header) ||
	    elf_getshdrstrndx(file->elf, &names))
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

static bool is_zdebug_section(const struct elf_section *section)
{
	return g_str_has_prefix(section->name, ".zdebug_");
}

bool elf_section_has_name(const struct elf_section *section, const char *name)
{
	if (is_zdebug_section(section))
		return *name == '.' && !strcmp(section->name + 2, name + 1);
	return !strcmp(section->name, name);
}

struct elf_section elf_file_find_section(const struct elf_file *file, const char *name)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_type != SHT_NOBITS && elf_section_has_name(&section, name))
			return section;
	}
	return (struct elf_section){ 0 };
}

struct bytes elf_section_get_bytes(const struct elf_section *section)
{
	const Elf_Data *data = elf_rawdata(section->scn, NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

struct bytes elf_section_get_strings(const struct elf_section *section)
{
	const struct bytes bytes = elf_section_get_bytes(section);

	return bytes.size && !bytes.data[bytes.size - 1] ? bytes : (struct bytes){ 0 };
}

int elf_file_decompress(struct elf_file *file, enum section_compression compression,
			struct bytes compressed, uint64_t limit)
{
	return decompress_to_file(compression, compressed, limit,
				  file->write_error ? NULL : &file->write_error);
}

/* Reads an Elf32_Chdr or Elf64_Chdr. */
static GElf_Chdr read_compression_header(const struct elf_file *file, struct cursor *cursor)
{
	const size_t word_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	GElf_Chdr header = { .ch_type = cursor_read_u32(cursor) };

	cursor_skip(cursor, word_size - 4);
	header.ch_size = cursor_read_uint(cursor, word_size);
	cursor_skip(cursor, word_size);
	return header;
}

/* A .zdebug section starts with "ZLIB" and the size in big-endian order. */
static GElf_Chdr read_zdebug_header(struct cursor *cursor)
{
	cursor->big_endian = true;
	if (cursor_read_u32(cursor) != ZDEBUG_MAGIC)
		return (GElf_Chdr){ 0 };
	return (GElf_Chdr){ .ch_type = ELFCOMPRESS_ZLIB, .ch_size = cursor_read_u64(cursor) };
}

static GMappedFile *decompress_and_map(struct elf_file *file, const struct elf_section *section)
{
	const struct bytes bytes = elf_section_get_bytes(section);
	struct cursor cursor = cursor_from_buffer(bytes.data, bytes.size, file->big_endian);
	const GElf_Chdr header = is_zdebug_section(section)
					 ? read_zdebug_header(&cursor)
					 : read_compression_header(file, &cursor);

	if (cursor.overrun || header.ch_size > MAX_DECOMPRESSED_SIZE ||
	    (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_WITH_ZSTD))
		return NULL;

	AUTO_CLOSE const int fd = elf_file_decompress(
		file, header.ch_type == ELFCOMPRESS_ZLIB ? SECTION_ZLIB : SECTION_ZSTD,
		cursor_read_bytes(&cursor, cursor_get_remaining(&cursor)), header.ch_size);

	return fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, FALSE, NULL);
}

/* elf_compress() decompresses to the heap, and supports zstd only since elfutils 0.189. */
bool elf_file_decompress_section(struct elf_file *file, struct elf_section *section)
{
	if (!(section->header.sh_flags & SHF_COMPRESSED) && !is_zdebug_section(section))
		return true;

	Elf_Data *descriptors[] = { elf_getdata(section->scn, NULL),
				    elf_rawdata(section->scn, NULL) };
	GMappedFile *contents =
		descriptors[0] && descriptors[1] ? decompress_and_map(file, section) : NULL;

	if (!contents)
		return false;
	g_ptr_array_add(file->decompressed, contents);
	for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++) {
		descriptors[i]->d_buf = g_mapped_file_get_contents(contents);
		descriptors[i]->d_size = g_mapped_file_get_length(contents);
		descriptors[i]->d_type = ELF_T_BYTE;
	}
	section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	section->header.sh_size = g_mapped_file_get_length(contents);
	elf_file_release_pages(file);
	return gelf_update_shdr(section->scn, &section->header);
}

void elf_file_release_pages(const struct elf_file *file)
{
	if (!file)
		return;
	madvise((void *)file->image.data, file->image.size, MADV_DONTNEED);
	for (size_t i = 0; i < file->decompressed->len; i++) {
		GMappedFile *contents = file->decompressed->pdata[i];

		madvise(g_mapped_file_get_contents(contents), g_mapped_file_get_length(contents),
			MADV_DONTNEED);
	}
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

char *build_id_to_string(const struct build_id *id)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, !id->size);
}
