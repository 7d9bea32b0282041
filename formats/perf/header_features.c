/* Layouts are those of tools/perf/util/header.c, and of simpleperf's record_file_format.h. */
#include "formats/perf/header_features.h"

#include "formats/format_limits.h"
#include "formats/perf/attr.h"
#include "formats/tracepoint/tracing_data.h"

#define MISC_BUILD_ID_SIZE (1 << 15)
#define EVENT_UPDATE_NAME 2
#define CLOCK_DATA_VERSION 1

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_META = 129,
};

bool header_is_feature_supported(uint64_t feature)
{
	return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_NRCPUS) ||
	       feature == FEATURE_CMDLINE || feature == FEATURE_EVENT_DESC ||
	       feature == FEATURE_CLOCK_DATA || feature == FEATURE_SIMPLEPERF_META;
}

/* A length, then that many bytes of text and padding. */
static struct bytes read_string(struct cursor *data)
{
	struct bytes text = cursor_read_bytes(data, cursor_read_u32(data));

	if (text.size)
		text.size = strnlen((const char *)text.data, text.size);
	return text;
}

static void set_tool(struct recording *recording, const char *tool, struct bytes version)
{
	g_autofree char *text = g_strdup_printf("%s %.*s", tool, (int)MIN(version.size, 100),
						version.size ? (const char *)version.data : "");

	recording_set_text(&recording->tool, bytes_from_string(g_strchomp(text)));
}

bool header_process_tracing_data(struct perf_session *perf, struct cursor data)
{
	struct tracing_start start;

	if (!tracing_read_start(&data, &start))
		return false;
	/* perf leaves kallsyms empty, and has COMM records instead of saved_cmdlines. */
	for (int part = 0; part <= TRACING_PRINTK; part++)
		tracing_read_part(&data, part, part == TRACING_KALLSYMS ? NULL : perf->recording);
	return !data.overrun;
}

static void read_build_id(struct perf_session *perf, struct perf_record record, bool in_table)
{
	const enum context context = perf_get_context(record.misc);

	cursor_skip(&record.body, 4); /* the machine's pid */

	const struct bytes id_bytes = cursor_read_bytes(&record.body, BUILD_ID_MAX + 4);
	const char *path = cursor_read_string(&record.body);

	if (record.body.overrun || context == CONTEXT_GUEST_KERNEL || context == CONTEXT_GUEST_USER)
		return;

	struct build_id *id = g_new0(struct build_id, 1);

	id->size = record.misc & MISC_BUILD_ID_SIZE ? MIN(id_bytes.data[BUILD_ID_MAX], BUILD_ID_MAX)
						    : BUILD_ID_MAX;
	memcpy(id->bytes, id_bytes.data, id->size);
	/* If perf found a vmlinux, the kernel's entry has that file's path. */
	if (context == CONTEXT_KERNEL &&
	    (!strcmp(path, "[kernel.kallsyms]") || strstr(path, "vmlinux")))
		perf->recording->kernel_build_id = *id;

	/* Containers may have different files at one path, and a map does not identify which. */
	const struct build_id *earlier = g_hash_table_lookup(perf->build_ids, path);

	if (in_table && earlier && context == CONTEXT_USER &&
	    memcmp(earlier->bytes, id->bytes, BUILD_ID_MAX) != 0)
		*id = (struct build_id){ 0 };
	g_hash_table_insert(perf->build_ids, g_strdup(path), id);
}

static void read_build_ids(struct perf_session *perf, struct cursor *data)
{
	while (cursor_get_remaining(data) >= RECORD_HEADER_SIZE) {
		const uint64_t size = load_uint(data->position + 6, 2, data->big_endian);
		const struct bytes entry =
			cursor_read_bytes(data, size < RECORD_HEADER_SIZE ? UINT64_MAX : size);

		read_build_id(perf, perf_record_from_bytes(entry, data->big_endian), true);
	}
}

/* Appends `word` with shell quoting, so that the command can be run again. */
static void append_word(GString *command, struct bytes word)
{
	g_autofree char *text = word.size ? g_strndup((const char *)word.data, word.size) : NULL;
	const bool is_safe = text && !strpbrk(text, " \t\n'\"\\$`;&|<>()*?[]{}#~!");
	g_autofree char *quoted = is_safe ? NULL : g_shell_quote(text ?: "");

	g_string_append(command, is_safe ? text : quoted);
}

static void read_command(struct recording *recording, struct cursor *data)
{
	g_autoptr(GString) command = g_string_new(NULL);

	for (uint32_t remaining = cursor_read_u32(data); remaining && !data->overrun; remaining--) {
		const struct bytes word = read_string(data);

		if (command->len)
			g_string_append_c(command, ' ');
		append_word(command, word);
	}
	recording_set_text(&recording->command,
			   (struct bytes){ (uint8_t *)command->str, command->len });
}

static void read_event_names(struct perf_session *perf, struct cursor *data)
{
	const uint32_t count = cursor_read_u32(data), attr_size = cursor_read_u32(data);

	for (uint32_t i = 0; i < count && !data->overrun; i++) {
		cursor_skip(data, attr_size);

		const uint64_t id_count = cursor_read_u32(data);
		const struct bytes name = read_string(data);
		struct cursor ids = cursor_split(data, 8 * id_count);
		struct attr *attr = idmap_get_pointer(&perf->attr_by_id, cursor_read_u64(&ids));

		if (!attr && i < perf->attrs->len)
			attr = perf->attrs->pdata[i];
		if (attr)
			attr_set_name(attr, name);
	}
}

/* Simultaneous readings of the wall clock and of the clock that `perf record -k` selected. */
static void read_clock_data(struct recording *recording, struct cursor *data)
{
	if (cursor_read_u32(data) != CLOCK_DATA_VERSION)
		return;
	cursor_skip(data, 4); /* clockid */

	const uint64_t wall_clock_ns = cursor_read_u64(data);
	const uint64_t trace_clock_ns = cursor_read_u64(data);

	/* `perf stat record` writes the feature with zeros. */
	recording->has_wall_clock = wall_clock_ns && !data->overrun;
	recording->wall_clock_offset = (int64_t)(wall_clock_ns - trace_clock_ns);
}

/* Lines of "NAME,TYPE,CONFIG". */
static void read_simpleperf_names(struct perf_session *perf, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_EVENT_TYPES);

	for (size_t i = 0; lines[i] && i < perf->attrs->len; i++) {
		struct attr *attr = perf->attrs->pdata[i];
		g_autofree char *suffix = g_strdup_printf(
			",%u,%" G_GUINT64_FORMAT, attr->sampling.type, attr->sampling.config);

		if (g_str_has_suffix(lines[i], suffix))
			attr_set_name(attr, (struct bytes){ (uint8_t *)lines[i],
							    strlen(lines[i]) - strlen(suffix) });
	}
}

static void read_simpleperf_meta(struct perf_session *perf, struct cursor *data)
{
	while (cursor_get_remaining(data)) {
		const char *key = cursor_read_string(data), *value = cursor_read_string(data);

		if (!strcmp(key, "event_type_info"))
			read_simpleperf_names(perf, value);
		else if (!strcmp(key, "simpleperf_version"))
			set_tool(perf->recording, "simpleperf", bytes_from_string(value));
	}
}

bool header_process_feature(struct perf_session *perf, uint64_t feature, struct cursor data)
{
	struct recording *recording = perf->recording;

	if (!cursor_get_remaining(&data))
		return true;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return header_process_tracing_data(perf, data);
	case FEATURE_BUILD_ID:
		read_build_ids(perf, &data);
		break;
	case FEATURE_HOSTNAME:
		recording_set_text(&recording->hostname, read_string(&data));
		break;
	case FEATURE_OSRELEASE:
		recording_set_text(&recording->kernel, read_string(&data));
		break;
	case FEATURE_VERSION:
		set_tool(recording, "perf", read_string(&data));
		break;
	case FEATURE_ARCH:
		recording_set_text(&recording->machine, read_string(&data));
		break;
	case FEATURE_NRCPUS:
		recording->cpus = cursor_read_u32(&data);
		break;
	case FEATURE_CMDLINE:
		read_command(recording, &data);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(perf, &data);
		break;
	case FEATURE_CLOCK_DATA:
		read_clock_data(recording, &data);
		break;
	case FEATURE_SIMPLEPERF_META:
		read_simpleperf_meta(perf, &data);
		break;
	default:
		break;
	}
	return !data.overrun;
}

static bool read_attr_record(struct perf_session *perf, struct cursor body, GError **error)
{
	struct cursor peek = body;

	cursor_skip(&peek, 4);

	const uint32_t size = cursor_read_u32(&peek);
	const struct cursor data = cursor_split(&body, size ? size : PERF_ATTR_SIZE_VER0);

	if (body.overrun || cursor_get_remaining(&data) < PERF_ATTR_SIZE_VER0)
		return fail(error, "the description of an event is damaged");

	struct attr *attr = attr_add(perf, data, error);

	if (attr)
		attr_add_ids(perf, attr, body);
	return attr;
}

static void read_event_update(struct perf_session *perf, struct cursor body)
{
	const uint64_t type = cursor_read_u64(&body);
	struct attr *attr = idmap_get_pointer(&perf->attr_by_id, cursor_read_u64(&body));

	if (attr && type == EVENT_UPDATE_NAME)
		attr_set_name(attr, cursor_read_bytes(&body, cursor_get_remaining(&body)));
}

static void read_simpleperf_ids(struct perf_session *perf, struct cursor body)
{
	cursor_skip(&body, 8); /* the count */
	while (cursor_get_remaining(&body) >= 16) {
		const uint64_t index = cursor_read_u64(&body);
		const struct cursor id = cursor_split(&body, 8);

		if (index < perf->attrs->len)
			attr_add_ids(perf, perf->attrs->pdata[index], id);
	}
}

/* The threads that perf opened its events on. The single pid -1 stands for all threads. */
static void read_thread_map(struct perf_session *perf, struct cursor body)
{
	const uint64_t thread_count = cursor_read_u64(&body);
	const int32_t first_pid = (int32_t)cursor_read_u64(&body);

	if (thread_count == 1 && first_pid == -1)
		perf->recording->features |= TRACE_SYSTEM_WIDE;
}

/* Processes a self-contained user record. Returns false if it is malformed. */ static bool
read_simple_record(struct perf_session *perf, struct perf_record record)
{
	struct cursor *body = &record.body;
	uint64_t feature;

	switch (record.type) {
	case TYPE_TRACING_DATA: /* simpleperf's holds its data; perf's is followed by it */
	case TYPE_SIMPLEPERF_TRACING_DATA:
		return header_process_tracing_data(perf, cursor_split(body, cursor_read_u32(body)));
	case TYPE_BUILD_ID:
		read_build_id(perf, record, false);
		break;
	case TYPE_THREAD_MAP:
		read_thread_map(perf, *body);
		break;
	case TYPE_EVENT_UPDATE:
		read_event_update(perf, *body);
		break;
	case TYPE_FEATURE:
		feature = cursor_read_u64(body);
		return header_process_feature(perf, feature, *body);
	case TYPE_STAT:
		perf->dropped[DROPPED_STAT_RECORD]++;
		break;
	case TYPE_SCHEDSTAT_CPU:
	case TYPE_SCHEDSTAT_DOMAIN:
		perf->dropped[DROPPED_SCHEDSTAT_RECORD]++;
		break;
	case TYPE_SIMPLEPERF_KALLSYMS:
		recording_set_kallsyms(perf->recording,
				       cursor_read_bytes(body, cursor_read_u32(body)));
		break;
	case TYPE_SIMPLEPERF_EVENT_ID:
		read_simpleperf_ids(perf, *body);
		break;
	default:
		if (record.type > TYPE_LAST_USER)
			diagnostics_add(&perf->recording->diagnostics, DIAGNOSTIC_UNKNOWN_RECORDS,
					1, "records of type %u were skipped", record.type);
	}
	return !body->overrun;
}

bool header_process_user_record(struct perf_session *perf, struct perf_record record,
				GError **error)
{
	GByteArray *split = perf->split;

	if (record.type == TYPE_ATTR)
		return read_attr_record(perf, record.body, error);
	if (record.type == TYPE_SIMPLEPERF_SPLIT) {
		g_byte_array_append(split, record.body.position,
				    cursor_get_remaining(&record.body));
		if (split->len <= MAX_SECTION_SIZE)
			return true;
		return fail(error, "a record is over the limit of %d MiB", MAX_SECTION_SIZE >> 20);
	}
	if (record.type == TYPE_SIMPLEPERF_SPLIT_END)
		record = perf_record_from_bytes((struct bytes){ split->data, split->len },
						record.body.big_endian);
	if (!read_simple_record(perf, record))
		diagnostics_add(&perf->recording->diagnostics, DIAGNOSTIC_DAMAGED, 1,
				"a metadata record of type %u is malformed", record.type);
	g_byte_array_set_size(split, 0);
	return true;
}
