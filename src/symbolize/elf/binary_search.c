#include "symbolize/elf/binary_search.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "symbolize/elf/binary_copies.h"
#include "symbolize/elf/debuginfod.h"
#include "symbolize/elf/recorded_file.h"
#include "symbolize/live_process.h"

#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* The state of a search, which takes the first debug file that matches, or every binary. */
struct file_search {
	const struct symbol_options *options;
	struct build_id id;
	char hex[2 * BUILD_ID_MAX + 1];
	char build_id_path[2 * BUILD_ID_MAX + 16]; /* .build-id/12/3456 */
	bool for_debug_file;
	uint32_t crc; /* the expected CRC of a debug file, if there is no build id */
	const struct elf_file *binary; /* whose debug file is searched for, or NULL */
	struct elf_file *found;	       /* the debug file */

	/* Only in the search for a binary. */
	const struct resolver_setup *setup;
	const struct binary_identity *identity;
	GArray *copies; /* of struct binary_copy */
	struct search_failure *failure;
};

/* Old recordings zero-pad a build id of 8 or 16 bytes; file names have the unpadded id. */
static struct build_id strip_build_id_padding(struct build_id id)
{
	static const uint8_t zeros[12];

	if (id.size == BUILD_ID_MAX && !memcmp(id.bytes + 16, zeros, 4))
		id.size = memcmp(id.bytes + 8, zeros, 12) ? 16 : 8;
	return id;
}

static struct file_search file_search_from_build_id(const struct symbol_options *options,
						    const struct build_id *id)
{
	struct file_search search = { .options = options, .id = strip_build_id_padding(*id) };
	g_autofree char *hex = build_id_to_string(&search.id);

	if (hex) {
		g_strlcpy(search.hex, hex, sizeof(search.hex));
		g_snprintf(search.build_id_path, sizeof(search.build_id_path), ".build-id/%.2s/%s",
			   hex, hex + 2);
	}
	return search;
}

static bool has_debug_data(const struct elf_file *file)
{
	return elf_file_find_section(file, ".debug_info").scn ||
	       elf_file_find_section(file, ".symtab").scn ||
	       elf_file_find_section(file, ".debug_str").scn;
}

/* A debug file keeps the headers of the code's sections, but not their contents. */
static bool lacks_code(const struct elf_file *file)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_flags & SHF_EXECINSTR)
			return section.header.sh_type == SHT_NOBITS;
	}
	return false;
}

static bool is_same_build(const struct file_search *search, const struct elf_file *file)
{
	if (search->id.size)
		return build_id_equal(&search->id, &file->build_id);

	const bool same = crc32_z(0, file->image.data, file->image.size) == search->crc;

	elf_file_release_pages(file);
	return same;
}

static bool is_recorded_inode(int fd, const struct resolver_setup *setup,
			      const struct file_inode *inode)
{
	return !is_other_inode(fd, inode) && !is_newer_than_recording(fd, setup);
}

static void add_copy(struct file_search *search, struct elf_file *file, int fd)
{
	const struct file_inode *inode = &search->identity->last_inode;
	const struct binary_copy copy = {
		.file = file,
		.is_mapped_inode = inode->number && is_recorded_inode(fd, search->setup, inode),
	};

	g_array_append_val(search->copies, copy);
}

static bool is_usable_debug_file(const struct file_search *search, const struct elf_file *file)
{
	return has_debug_data(file) && (!search->binary || has_same_code(search->binary, file));
}

static void add_tried_path(struct search_failure *failure, const char *path)
{
	g_autofree char *earlier = failure->tried_paths;

	failure->tried_paths = earlier ? g_strconcat(earlier, ", ", path, NULL) : g_strdup(path);
}

/* Closes `descriptor`. */
static void try_descriptor(struct file_search *search, int descriptor, const char *path)
{
	AUTO_CLOSE const int fd = descriptor;
	struct elf_file *file = elf_file_create(fd);

	if (!file)
		return;
	if (is_same_build(search, file)) {
		if (search->for_debug_file && is_usable_debug_file(search, file))
			search->found = g_steal_pointer(&file);
		else if (!search->for_debug_file && !lacks_code(file))
			add_copy(search, g_steal_pointer(&file), fd);
	} else if (path && search->failure && !search->failure->stale_reason) {
		g_autofree char *other = build_id_to_string(&file->build_id);

		search->failure->stale_reason =
			g_strdup_printf("%s has the build id %s, not the recorded %s", path,
					other ? other : "(none)", search->hex);
	}
	elf_file_destroy(file);
}

/* Tries the path that `format` gives, under `root`. Does nothing if `root` is NULL. */
G_GNUC_PRINTF(3, 4)
static void try_path(struct file_search *search, const char *root, const char *format, ...)
{
	va_list arguments;

	if (search->found || !root)
		return;
	va_start(arguments, format);
	g_autofree char *relative_path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *path = g_build_filename(root, relative_path, NULL);

	if (search->failure)
		add_tried_path(search->failure, path);
	try_descriptor(search, file_open_regular(path), path);
}

static void try_debuginfod(struct file_search *search)
{
	if (!search->found && search->options->debuginfod && search->id.size)
		try_descriptor(search, debuginfod_fetch(&search->id, search->for_debug_file), NULL);
}

/* The kernel maps the whole image, whose section headers come last. */
static int open_own_vdso(void)
{
	const void *image = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)

	if (!image)
		return -1;

#if __SIZEOF_POINTER__ == 8
	const Elf64_Ehdr *header = image;
#else
	const Elf32_Ehdr *header = image;
#endif
	const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	AUTO_CLOSE const int fd = file_open_temporary(NULL);

	return fd >= 0 && file_write_at(fd, image, size, 0, NULL) ? dup(fd) : -1;
}

struct build_id read_own_vdso_build_id(void)
{
	AUTO_CLOSE const int fd = open_own_vdso();
	struct elf_file *file = elf_file_create(fd);
	const struct build_id id = file ? file->build_id : (struct build_id){ 0 };

	elf_file_destroy(file);
	return id;
}

/*
 * Files under --symfs are trusted: they are copies, so their inodes and times differ. A copy of the
 * path of a deleted file would be its successor, so there the name must include the mark.
 */
static int open_symfs_file(const struct resolver_setup *setup,
			   const struct binary_identity *identity, struct search_failure *failure)
{
	g_autofree char *path =
		g_strconcat(identity->path, identity->deleted ? DELETED_MARK : "", NULL);

	failure->tried_paths = g_build_filename(setup->options->symfs, path, NULL);
	return open_recorded_path(setup->options, path);
}

static int open_verified_file(const struct resolver_setup *setup,
			      const struct binary_identity *identity,
			      struct search_failure *failure)
{
	AUTO_CLOSE const int host_fd = open_recorded_path(setup->options, identity->path);

	if (host_fd >= 0 && is_recorded_inode(host_fd, setup, &identity->inode) &&
	    (identity->inode.number || !identity->deleted))
		return dup(host_fd);

	AUTO_CLOSE const int container_fd =
		identity->deleted
			? -1
			: live_process_open_file(setup, identity->last_pid, identity->path);

	if (container_fd >= 0 && is_recorded_inode(container_fd, setup, &identity->inode))
		return dup(container_fd);
	if (host_fd >= 0 || container_fd >= 0)
		failure->stale_reason = g_strdup_printf(
			"%s has no recorded build id, and has changed or been replaced since it was mapped",
			identity->path);
	return -1;
}

static bool lacks_elf_magic(int fd)
{
	char magic[SELFMAG];

	return file_read_at(fd, magic, SELFMAG, 0) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) != 0;
}

static struct elf_file *search_without_build_id(const struct resolver_setup *setup,
						const struct binary_identity *identity,
						struct search_failure *failure)
{
	AUTO_CLOSE const int fd = setup->options->symfs
					  ? open_symfs_file(setup, identity, failure)
					  : open_verified_file(setup, identity, failure);
	struct elf_file *file = elf_file_create(fd);

	failure->is_not_elf = !file && fd >= 0 && lacks_elf_magic(fd);
	return file;
}

static void try_cache(struct file_search *search, const char *directory, bool vdso)
{
	try_path(search, directory, "%s/%s", search->build_id_path, vdso ? "vdso" : "elf");
	try_path(search, directory, "%s", search->build_id_path); /* before perf 4.8 */
}

static void collect_copies(struct file_search *search)
{
	const struct symbol_options *options = search->options;
	const char *path = search->identity->path;
	const bool vdso = *path == '[';
	g_autofree char *name = g_path_get_basename(path);

	try_path(search, options->symfs, "%s", path);
	try_path(search, options->symfs, "%s", name);
	try_path(search, options->symfs, ".debug/%s/%s", search->build_id_path,
		 vdso ? "vdso" : "elf");
	try_cache(search, options->symfs, vdso);
	for (size_t i = 0; i < search->copies->len; i++)
		g_array_index(search->copies, struct binary_copy, i).is_under_symfs = true;
	try_cache(search, options->build_id_cache, vdso);
	if (!vdso)
		try_path(search, "/", "%s", path);
	try_path(search, DEBUG_ROOT, "%s", search->build_id_path);
	if (search->copies->len)
		return;
	if (vdso)
		try_descriptor(search, open_own_vdso(), NULL);
	else
		try_descriptor(
			search,
			live_process_open_file(search->setup, search->identity->last_pid, path),
			NULL);
	if (!search->copies->len)
		try_debuginfod(search);
}

static void binary_copy_deinit(void *data)
{
	elf_file_destroy(((struct binary_copy *)data)->file);
}

static struct elf_file *search_by_build_id(const struct resolver_setup *setup,
					   const struct binary_identity *identity,
					   struct search_failure *failure)
{
	struct file_search search = file_search_from_build_id(setup->options, &identity->build_id);
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct binary_copy));

	g_array_set_clear_func(copies, binary_copy_deinit);
	search.setup = setup;
	search.identity = identity;
	search.copies = copies;
	search.failure = failure;
	collect_copies(&search);
	if (!copies->len)
		return NULL;

	const int index = select_binary_copy(copies, identity);

	if (index >= 0)
		return g_steal_pointer(&g_array_index(copies, struct binary_copy, index).file);
	g_free(failure->stale_reason);
	failure->stale_reason = g_strdup_printf(
		"%s shares the build id %s with different code, as after a post-link optimizer, and the recorded inode and maps do not select one file",
		identity->path, search.hex);
	failure->is_ambiguous = true;
	return NULL;
}

struct elf_file *search_binary_file(const struct resolver_setup *setup,
				    const struct binary_identity *identity,
				    struct search_failure *failure)
{
	if (identity->overwritten) {
		failure->stale_reason =
			g_strdup_printf("%s was overwritten during the recording", identity->path);
		return NULL;
	}
	return identity->build_id.size ? search_by_build_id(setup, identity, failure)
				       : search_without_build_id(setup, identity, failure);
}

static void try_debug_by_id(struct file_search *search)
{
	if (!search->id.size)
		return;
	try_path(search, search->options->symfs, DEBUG_ROOT "/%s.debug", search->build_id_path);
	try_path(search, search->options->symfs, "%s.debug", search->build_id_path);
	try_path(search, search->options->build_id_cache, "%s/debug", search->build_id_path);
	try_path(search, DEBUG_ROOT, "%s.debug", search->build_id_path);
}

/* The directories that GDB searches. */
static void try_debug_by_name(struct file_search *search, const char *binary_path, const char *name)
{
	const char *const roots[] = { search->options->symfs, "/" };
	g_autofree char *directory = g_path_get_dirname(binary_path);

	for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
		try_path(search, roots[i], "%s/%s", *name == '/' ? "" : directory, name);
		try_path(search, roots[i], "%s/.debug/%s", directory, name);
		try_path(search, roots[i], DEBUG_ROOT "/%s/%s", directory, name);
	}
}

static void try_debuglink(struct file_search *search, const char *path,
			  const struct elf_file *binary)
{
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &search->crc);

	if (name)
		try_debug_by_name(search, path, name);
}

struct elf_file *search_debug_file(const struct resolver_setup *setup,
				   const struct binary_identity *identity,
				   const struct elf_file *binary)
{
	struct file_search search = file_search_from_build_id(
		setup->options, binary ? &binary->build_id : &identity->build_id);
	g_autofree char *name = g_path_get_basename(identity->path);
	g_autofree char *default_name = g_strconcat(name, ".debug", NULL);

	search.for_debug_file = true;
	search.binary = binary;
	try_debug_by_id(&search);
	if (binary)
		try_debuglink(&search, identity->path, binary);
	if (search.id.size)
		try_debug_by_name(&search, identity->path, default_name);
	try_debuginfod(&search);
	return search.found;
}

struct elf_file *search_dwz_file(const struct resolver_setup *setup, const char *binary_path,
				 const struct elf_file *debug)
{
	const struct supplementary_link link = elf_file_get_supplementary_link(debug);

	if (!link.id.size)
		return NULL;

	struct file_search search = file_search_from_build_id(setup->options, &link.id);
	const char *packaged = strstr(link.path, ".dwz/"); /* after any number of ../ */

	search.for_debug_file = true;
	try_debug_by_id(&search);
	try_debug_by_name(&search, binary_path, link.path);
	if (packaged) {
		try_path(&search, setup->options->symfs, DEBUG_ROOT "/%s", packaged);
		try_path(&search, DEBUG_ROOT, "%s", packaged);
	}
	try_debuginfod(&search);
	return search.found;
}
