/* Version 6 is one sequence: metadata, options, then a table of each CPU's pages. */
#include "formats/format_limits.h"
#include "formats/ftrace/dat_options.h"
#include "formats/ftrace/dat_versions.h"
#include "formats/tracepoint/tracing_data.h"

#define TAG_SIZE 10

static bool read_flyrecord(struct dat_file *container, uint64_t offset, const char *name,
			   uint32_t cpus, uint32_t page_size, GError **error)
{
	const uint64_t table_size = 16 * (uint64_t)MIN(cpus, MAX_CPUS);
	g_autoptr(GByteArray) range =
		dat_file_read_range(container, offset, TAG_SIZE + table_size + 512);
	struct cursor cursor = dat_file_make_cursor(container, range);
	const char *tag = cursor_read_string(&cursor);
	struct cpu_data data = { .page_size = page_size };

	if (!strcmp(tag, "latency  "))
		return fail(error, LATENCY_MESSAGE);
	if (strcmp(tag, "flyrecord") != 0 && *name) {
		recording_report_corruption(container->recording, offset, "buffer '%s' is missing",
					    name);
		return true;
	}
	if (strcmp(tag, "flyrecord") != 0)
		return fail(error, "damaged at offset %" G_GUINT64_FORMAT ": no table of CPUs",
			    offset);

	struct cursor table = cursor_split(&cursor, table_size);
	g_autofree char *clock =
		parse_selected_clock(cursor_read_bytes(&cursor, cursor_read_u64(&cursor)));

	if (!dat_file_add_buffer(container, name, clock, &data, error))
		return false;
	return dat_file_add_cpus(container, &table, cpus, false, data, error);
}

/*
 * Advances to the top buffer's CPU table, and returns the CPU count. `apply` stores the metadata.
 */
static uint32_t parse_v6_metadata(struct dat_file *container, struct cursor *cursor, bool apply,
				  GArray *instances)
{
	struct tracing_start start;

	tracing_read_start(cursor, &start);
	for (int part = 0; part < TRACING_PART_COUNT; part++)
		tracing_read_part(cursor, part, apply ? container->recording : NULL);

	const uint32_t cpus = cursor_read_u32(cursor);
	struct cursor after_tag = *cursor;
	const struct bytes tag = cursor_read_bytes(&after_tag, TAG_SIZE);

	if (tag.data && memcmp(tag.data, "options  ", TAG_SIZE) != 0)
		return cpus;
	*cursor = after_tag;
	for (uint16_t id; (id = cursor_read_u16(cursor));) {
		const struct cursor data = cursor_split(cursor, cursor_read_u32(cursor));

		if (apply && id == OPTION_BUFFER)
			g_array_append_val(instances, data);
		else if (apply)
			dat_option_apply(container, id, data);
	}
	return cpus;
}

/* Version 6 does not store the size of its metadata, so read larger prefixes until one parses. */
static GByteArray *read_v6_metadata(struct dat_file *container, GError **error)
{
	for (uint64_t size = 1 << 20;; size *= 8) {
		g_autoptr(GByteArray) range =
			dat_file_read_range(container, 0, MIN(size, MAX_SECTION_SIZE));
		struct cursor cursor = dat_file_make_cursor(container, range);

		parse_v6_metadata(container, &cursor, false, NULL);
		if (!cursor.overrun)
			return g_steal_pointer(&range);
		if (size >= container->recording->size) {
			fail(error, "truncated or corrupt in its metadata, before any event");
			return NULL;
		}
		if (size >= MAX_SECTION_SIZE) {
			fail(error, "its metadata is damaged, or over the limit of %d MiB",
			     MAX_SECTION_SIZE >> 20);
			return NULL;
		}
	}
}

bool version6_read(struct dat_file *container, uint32_t page_size, GError **error)
{
	g_autoptr(GByteArray) metadata = read_v6_metadata(container, error);
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(struct cursor));

	if (!metadata)
		return false;

	struct cursor cursor = dat_file_make_cursor(container, metadata);
	const uint32_t cpus = parse_v6_metadata(container, &cursor, true, instances);

	container->recording->cpus = cpus;
	if (!read_flyrecord(container, cursor.position - metadata->data, "", cpus, page_size,
			    error))
		return false;
	for (size_t i = 0; i < instances->len; i++) {
		struct cursor *option = &g_array_index(instances, struct cursor, i);
		const uint64_t offset = cursor_read_u64(option);
		const char *name = cursor_read_string(option);

		if (*name && !read_flyrecord(container, offset, name, cpus, page_size, error))
			return false;
	}
	return true;
}
