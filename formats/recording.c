#include "formats/recording.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "formats/format_limits.h"

#include <errno.h>

static void event_type_destroy(void *data)
{
	struct event_type *type = data;

	g_free(type->system);
	g_free(type->name);
	g_free(type);
}

struct recording *recording_create(const char *path)
{
	struct recording *recording = g_new0(struct recording, 1);

	recording->path = g_strdup(path);
	recording->fd = -1;
	recording->long_size = 8;
	recording->buffers = g_ptr_array_new_with_free_func(g_free);
	recording->event_types = g_ptr_array_new_with_free_func(event_type_destroy);
	recording->last_boot_options = g_ptr_array_new_with_free_func(g_free);
	recording->owned_memory = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(recording->buffers, NULL);
	format_set_init(&recording->formats);
	printk_strings_init(&recording->printk);
	diagnostics_init(&recording->diagnostics);
	return recording;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;

	char *const strings[] = { recording->path,     recording->machine,    recording->kernel,
				  recording->hostname, recording->tool,	      recording->command,
				  recording->clock,    recording->printk_text };

	if (recording->reader_state)
		recording->reader->close(recording->reader_state);
	close_descriptor(&recording->fd);
	g_free(recording->spool_name);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_free(strings[i]);
	if (recording->kallsyms)
		g_string_free(recording->kallsyms, TRUE);
	g_ptr_array_unref(recording->buffers);
	g_ptr_array_unref(recording->event_types);
	g_ptr_array_unref(recording->last_boot_options);
	g_free(recording->proc_modules);
	g_ptr_array_unref(recording->owned_memory);
	idmap_deinit(&recording->saved_comms);
	idmap_deinit(&recording->cgroup_paths);
	format_set_deinit(&recording->formats);
	printk_strings_deinit(&recording->printk);
	diagnostics_deinit(&recording->diagnostics);
	g_free(recording);
}

ssize_t recording_read_at(struct recording *recording, void *buffer, size_t size, uint64_t offset)
{
	if (recording->read_errno)
		return -1;

	const ssize_t read_size = file_read_at(recording->fd, buffer, size, offset);

	if (read_size < 0)
		recording->read_errno = errno;
	return read_size;
}

bool recording_fail_read(const char *file_name, int error_number, GError **error)
{
	if (error_number == EINTR)
		return fail_with_code(error, ERROR_INTERRUPTED, "interrupted");
	if (file_name)
		return fail(error, "cannot read %s: %s", file_name, g_strerror(error_number));
	return fail(error, "%s", g_strerror(error_number));
}

bool recording_check_reads(const struct recording *recording, GError **error)
{
	if (!recording->read_errno)
		return true;
	g_clear_error(error);
	return recording_fail_read(recording->spool_name, recording->read_errno, error);
}

void *recording_own_memory(struct recording *recording, void *memory)
{
	g_ptr_array_add(recording->owned_memory, memory);
	return memory;
}

void recording_set_text(char **member, struct bytes text)
{
	const size_t size = text.size ? strnlen((const char *)text.data, text.size) : 0;

	g_free(*member);
	*member = size ? g_utf8_make_valid((const char *)text.data, (gssize)size) : NULL;
}

void recording_set_kallsyms(struct recording *recording, struct bytes text)
{
	if (recording->kallsyms || !text.size)
		return;
	recording->kallsyms = g_string_sized_new(text.size);
	memory_prefault(recording->kallsyms->str, text.size);
	g_string_append_len(recording->kallsyms, (const char *)text.data, (gssize)text.size);
}

struct event_type *recording_add_event_type(struct recording *recording, const char *system,
					    const char *name, GError **error)
{
	if (recording->event_types->len == MAX_EVENT_TYPES) {
		fail(error, "more than the limit of %d event types", MAX_EVENT_TYPES);
		return NULL;
	}

	struct event_type *type = g_new0(struct event_type, 1);

	type->index = recording->event_types->len;
	type->system = system ? g_utf8_make_valid(system, -1) : NULL;
	type->name = g_utf8_make_valid(name, -1);
	g_ptr_array_add(recording->event_types, type);
	return type;
}

void recording_report_corruption(struct recording *recording, uint64_t offset, const char *format,
				 ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	diagnostics_add(&recording->diagnostics, DIAGNOSTIC_DAMAGED, 1,
			"at offset %" G_GUINT64_FORMAT ", %s", offset, text);
}
