#include "import/import_inputs.h"

#include "base/archives.h"
#include "formats/reader_table.h"

static void clear_input(void *input)
{
	g_free(((struct import_input *)input)->label);
}

static void add_input(struct import_inputs *inputs, char *path, struct import_input input)
{
	g_ptr_array_add(inputs->paths, path);
	g_array_append_val(inputs->details, input);
}

static const struct extracted_archive *extract_archive(struct import_inputs *inputs,
						       const char *path, GError **error)
{
	struct extracted_archive *archive = extracted_archive_create(path, error);

	if (archive)
		g_ptr_array_add(inputs->archives, archive);
	else
		g_prefix_error(error, "%s: ", path);
	return archive;
}

/* `perf record --threads` and `--kcore` write a directory, whose header is the file "data". */
static char *get_recording_path(const char *file_path)
{
	if (g_str_has_suffix(file_path, "/data"))
		return g_path_get_dirname(file_path);
	return g_strdup(file_path);
}

static bool add_archive(struct import_inputs *inputs, const char *path, size_t operand_index,
			GError **error)
{
	const struct extracted_archive *archive = extract_archive(inputs, path, error);
	const size_t previous_count = inputs->paths->len;

	if (!archive)
		return false;
	for (size_t i = 0; i < archive->files->len; i++) {
		const char *file_path = archive->files->pdata[i];

		if (!recording_probe_file(file_path))
			continue;
		add_input(inputs, get_recording_path(file_path),
			  (struct import_input){
				  .label = g_strconcat(path, file_path + strlen(archive->directory),
						       NULL),
				  .operand_index = operand_index,
				  .is_extracted = true,
			  });
	}
	if (inputs->paths->len == previous_count)
		return fail(
			error,
			"%s: the archive holds no recording; an archive of binaries belongs after --symfs",
			path);
	return true;
}

bool import_inputs_init(struct import_inputs *inputs, const char *const *operands, GError **error)
{
	*inputs = (struct import_inputs){
		.paths = g_ptr_array_new_with_free_func(g_free),
		.details = g_array_new(FALSE, FALSE, sizeof(struct import_input)),
		.archives =
			g_ptr_array_new_with_free_func((GDestroyNotify)extracted_archive_destroy),
	};
	g_array_set_clear_func(inputs->details, clear_input);
	for (size_t i = 0; operands[i]; i++) {
		const bool is_stdin = !strcmp(operands[i], "-");

		if (!is_stdin && container_is_archive(operands[i])) {
			if (!add_archive(inputs, operands[i], i, error))
				return false;
			continue;
		}
		add_input(inputs, g_strdup(operands[i]),
			  (struct import_input){
				  .label = g_strdup(is_stdin ? "standard input" : operands[i]),
				  .operand_index = i });
	}
	g_ptr_array_add(inputs->paths, NULL);
	return true;
}

void import_inputs_deinit(struct import_inputs *inputs)
{
	g_ptr_array_unref(inputs->paths);
	g_array_unref(inputs->details);
	g_ptr_array_unref(inputs->archives);
}

bool import_inputs_extract_directory(struct import_inputs *inputs, const char **directory,
				     GError **error)
{
	if (!*directory || !container_is_archive(*directory))
		return true;

	const struct extracted_archive *archive = extract_archive(inputs, *directory, error);

	if (!archive)
		return false;
	*directory = archive->directory;
	return true;
}
