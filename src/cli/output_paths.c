#include "cli/output_paths.h"

#include "store/write/db_mode.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Linux's limit on the symbolic links in one path. */
#define MAX_SYMLINK_COUNT 40

static const char *const output_option_names[] = { "output", "html", "svg", NULL };
static const char *const input_option_names[] = { "file", "input", "kallsyms", "vmlinux", NULL };

/* As realpath(), but the file need not exist, nor the target of a symbolic link. */
static char *resolve_path(const char *path)
{
	g_autofree char *current = g_strdup(path);

	for (int i = 0; i < MAX_SYMLINK_COUNT; i++) {
		g_autofree char *directory = g_path_get_dirname(current);
		g_autofree char *real_directory = realpath(directory, NULL);
		g_autofree char *name = g_path_get_basename(current);
		g_autofree char *target = g_file_read_link(current, NULL);

		if (!real_directory)
			break;
		if (!target)
			return g_build_filename(real_directory, name, NULL);
		g_free(current);
		current = g_build_filename(*target == '/' ? "/" : real_directory, target, NULL);
	}
	return g_steal_pointer(&current);
}

/* A device or a pipe is not replaced by writing to it, so it conflicts with nothing. */
static bool is_same_file(const char *output_path, const char *other_path)
{
	struct stat output, other;

	if (!stat(output_path, &output))
		return S_ISREG(output.st_mode) && !stat(other_path, &other) &&
		       output.st_dev == other.st_dev && output.st_ino == other.st_ino;

	g_autofree char *resolved_output = resolve_path(output_path);
	g_autofree char *resolved_other = resolve_path(other_path);

	return !strcmp(resolved_output, resolved_other);
}

static bool check_database(const struct invocation *call, const char *path, GError **error)
{
	g_autofree char *database = resolve_path(call->database);

	for (size_t i = 0; i < DB_FILE_COUNT; i++) {
		g_autofree char *file = g_strconcat(database, db_file_suffixes[i], NULL);

		if (is_same_file(path, file))
			return fail(error, "%s: not overwritten, since it is %sthe database %s",
				    path, i ? "a side file of " : "", call->database);
	}
	return true;
}

static bool check_inputs(const char *path, const char *const *inputs, GError **error)
{
	for (; *inputs; inputs++) {
		const char *input = strcmp(*inputs, "-") ? *inputs : "/dev/stdin";

		if (g_file_test(input, G_FILE_TEST_EXISTS) && is_same_file(path, input))
			return fail(error, "%s: not overwritten, since it is the input %s", path,
				    input);
	}
	return true;
}

static bool check_output(const struct invocation *call, const char *const *option, GError **error)
{
	const char *path = option_get_text(call, *option);

	if (!path || !strcmp(path, "-"))
		return true;
	for (const char *const *name = option + 1; *name; name++) {
		const char *other = option_get_text(call, *name);

		if (other && strcmp(other, "-") != 0 && is_same_file(path, other))
			return fail(error, "--%s %s and --%s %s are the same file", *option, path,
				    *name, other);
	}
	for (const char *const *name = input_option_names; *name; name++) {
		g_autofree const char **inputs = option_get_texts(call, *name);

		if (!check_inputs(path, inputs, error))
			return false;
	}
	/* query reads SQL from standard input without any option. */
	if (!check_inputs(path, (const char *const[]){ "-", NULL }, error))
		return false;
	if (!check_inputs(path, call->operands, error))
		return false;
	return check_database(call, path, error);
}

bool output_paths_check(const struct invocation *call, GError **error)
{
	for (const char *const *option = output_option_names; *option; option++) {
		if (!check_output(call, option, error))
			return false;
	}
	return true;
}
