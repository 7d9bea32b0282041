/* The syntax is that of perf-config(1): `[section]` lines, `name = value` lines and comments. */
#include "symbolize/elf/perf_config.h"

#include "base/cleanup.h"
#include "base/file.h"

#include <string.h>

#define MAX_CONFIG_SIZE (1 << 20)

/* Removes the comment, the quotes, the backslashes and the outer whitespace, in place. */
static char *unquote_line(char *line)
{
	char *output = line;
	bool quoted = false;

	for (const char *input = line; *input && (quoted || !strchr("#;", *input)); input++) {
		if (*input == '"') {
			quoted = !quoted;
			continue;
		}
		if (*input == '\\' && input[1])
			input++;
		*output++ = *input;
	}
	*output = '\0';
	return g_strstrip(line);
}

/* Replaces `directory` if the file at `path` sets buildid.dir. */
static void read_build_id_directory(const char *path, char **directory)
{
	AUTO_CLOSE const int fd = file_open_regular(path);
	g_autoptr(GString) text = fd < 0 ? NULL : file_read_all(fd, MAX_CONFIG_SIZE, NULL);
	g_auto(GStrv) lines = g_strsplit(text ? text->str : "", "\n", -1);
	bool in_section = false;

	for (size_t i = 0; lines[i]; i++) {
		char *line = unquote_line(lines[i]);
		char *value = strchr(line, '=');

		if (*line == '[')
			in_section = !g_ascii_strcasecmp(line, "[buildid]");
		if (!in_section || !value)
			continue;
		*value++ = '\0';
		g_strchomp(line);
		g_strchug(value);
		if (*value && !g_ascii_strcasecmp(line, "dir")) {
			g_free(*directory);
			*directory = g_strdup(value);
		}
	}
}

char *perf_config_get_build_id_cache(void)
{
	const char *explicit_directory = g_getenv("PERF_BUILDID_DIR");
	const char *exclusive_config = g_getenv("PERF_CONFIG");

	if (explicit_directory)
		return g_strdup(explicit_directory);

	g_autofree char *user_config = g_build_filename(g_get_home_dir(), ".perfconfig", NULL);
	char *directory = g_build_filename(g_get_home_dir(), ".debug", NULL);

	if (!exclusive_config)
		read_build_id_directory("/etc/perfconfig", &directory);
	read_build_id_directory(exclusive_config ? exclusive_config : user_config, &directory);
	return directory;
}
