#include "formats/tracepoint/format_set.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "formats/format_limits.h"

#include <errno.h>
#include <sys/stat.h>

struct format_entry {
	uint64_t id;
	const char *system;
	struct bytes text;
	bool parsed;
	struct event_format *format;
};

static void format_entry_destroy(void *data)
{
	struct format_entry *entry = data;

	event_format_destroy(entry->format);
	g_free(entry);
}

void format_set_init(struct format_set *set)
{
	*set = (struct format_set){
		.entries = g_ptr_array_new_with_free_func(format_entry_destroy),
		.strings = g_string_chunk_new(1 << 16),
	};
}

void format_set_deinit(struct format_set *set)
{
	idmap_deinit(&set->by_id);
	g_ptr_array_unref(set->entries);
	g_string_chunk_free(set->strings);
}

void format_set_add(struct format_set *set, const char *system, struct bytes text)
{
	const uint8_t *label = text.size ? memmem(text.data, text.size, "\nID:", 4) : NULL;

	if (!label)
		return;

	const char *copy =
		g_string_chunk_insert_len(set->strings, (const char *)text.data, (gssize)text.size);
	const uint64_t id = g_ascii_strtoull(copy + (label - text.data) + 4, NULL, 10);

	if (idmap_get(&set->by_id, id))
		return;

	struct format_entry *entry = g_new0(struct format_entry, 1);

	entry->id = id;
	entry->system = g_string_chunk_insert_const(set->strings, system);
	entry->text = (struct bytes){ (const uint8_t *)copy, text.size };
	g_ptr_array_add(set->entries, entry);
	idmap_put_pointer(&set->by_id, id, entry);
}

/* Increments `*count` unless the file is absent or empty. */
static bool add_format_file(struct format_set *set, const char *system, const char *path,
			    size_t *count, GError **error)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT || errno == ENOTDIR || fail(error, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail(error, "not a regular file");

	AUTO_CLOSE const int fd = file_open_regular(path);

	if (fd < 0)
		return fail(error, "%s", g_strerror(errno));

	g_autoptr(GString) text = file_read_all(fd, MAX_FORMAT_SIZE, error);

	if (text && text->len) {
		format_set_add(set, system, (struct bytes){ (uint8_t *)text->str, text->len });
		++*count;
	}
	return text;
}

/* Adds the number of format files in the directory of `system` to `*count`. */
static bool add_system(struct format_set *set, const char *events, const char *system,
		       size_t *count, GError **error)
{
	g_autofree char *directory = g_build_filename(events, system, NULL);

	if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
		return true;

	g_autoptr(GDir) listing = g_dir_open(directory, 0, error);

	for (const char *event; listing && (event = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, event, "format", NULL);

		if (!add_format_file(set, system, path, count, error)) {
			g_prefix_error(error, "cannot read %s: ", path);
			return false;
		}
	}
	return listing;
}

bool format_set_add_directory(struct format_set *set, const char *directory, GError **error)
{
	g_autofree char *subdirectory = g_build_filename(directory, "events", NULL);
	const char *events =
		g_file_test(subdirectory, G_FILE_TEST_IS_DIR) ? subdirectory : directory;
	g_autoptr(GDir) listing = g_dir_open(events, 0, error);
	size_t count = 0;

	if (!listing)
		return false;
	for (const char *system; (system = g_dir_read_name(listing));) {
		if (!add_system(set, events, system, &count, error))
			return false;
	}
	if (count)
		return true;
	return fail(
		error,
		"%s holds no SYSTEM/EVENT/format file with anything in it; copy tracefs's events directory with 'cp -r', as tar and rsync store its files empty",
		directory);
}

const struct event_format *format_set_find(struct format_set *set, uint64_t id, uint8_t long_size,
					   struct diagnostics *diagnostics)
{
	struct format_entry *entry = idmap_get_pointer(&set->by_id, id);
	g_autoptr(GError) error = NULL;

	if (!entry || entry->parsed)
		return entry ? entry->format : NULL;
	entry->parsed = true;
	entry->format = event_format_parse(entry->system, entry->text, long_size, &error);
	if (entry->format && (!entry->format->name || !*entry->format->name)) {
		g_clear_pointer(&entry->format, event_format_destroy);
		fail(&error, "it has no name");
	}
	if (error)
		diagnostics_add(diagnostics, DIAGNOSTIC_BAD_FORMAT, 1,
				"the format of event %" G_GUINT64_FORMAT " cannot be read: %s", id,
				error->message);
	return entry->format;
}

const struct event_format *format_set_find_named(struct format_set *set, const char *system,
						 const char *name, uint8_t long_size,
						 struct diagnostics *diagnostics)
{
	for (size_t i = 0; i < set->entries->len; i++) {
		const struct format_entry *entry = set->entries->pdata[i];
		const struct event_format *format =
			strcmp(entry->system, system) ||
					!strstr((const char *)entry->text.data, name)
				? NULL
				: format_set_find(set, entry->id, long_size, diagnostics);

		if (format && !strcmp(format->name, name))
			return format;
	}
	return NULL;
}
