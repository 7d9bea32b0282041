/* Compares the format parser with libtraceevent's, on every format of the recordings in testdata.
 */
#include "formats/reader_table.h"
#include "unit.h"

#include <event-parse.h>
#include <glob.h>

#define EVENT_ID_COUNT 65536
#define FIELD_DESCRIPTION "%s.%s offset=%u size=%u signed=%d dynamic=%d relative=%d array=%d"

/* The build defines it for the test program; this default serves clang-tidy. */
#ifndef TESTDATA_DIRECTORY
#define TESTDATA_DIRECTORY "testdata"
#endif

static void assert_field_matches(const struct event_format *format, const struct field *field,
				 const struct tep_format_field *expected)
{
	const bool is_dynamic =
		field->storage == STORAGE_DATA_LOC || field->storage == STORAGE_REL_LOC;
	/* A char array that the print format shows as bytes is deliberately unsigned. */
	const bool is_binary = (expected->flags & TEP_FIELD_IS_STRING) &&
			       field->type == FIELD_ARRAY && strstr(expected->type, "char") &&
			       !strstr(expected->type, "unsigned");
	g_autofree char *actual_text =
		g_strdup_printf(FIELD_DESCRIPTION, format->name, field->name, field->offset,
				field->size, field->is_signed, is_dynamic,
				field->storage == STORAGE_REL_LOC, field->type != FIELD_INTEGER);
	g_autofree char *expected_text = g_strdup_printf(
		FIELD_DESCRIPTION, expected->event->name, expected->name, expected->offset,
		expected->size, (expected->flags & TEP_FIELD_IS_SIGNED) && !is_binary,
		!!(expected->flags & TEP_FIELD_IS_DYNAMIC),
		!!(expected->flags & TEP_FIELD_IS_RELATIVE),
		!!(expected->flags & TEP_FIELD_IS_ARRAY));

	assert_string_equal(actual_text, expected_text);
}

static void assert_format_matches(const struct event_format *format, uint8_t long_size)
{
	struct tep_handle *library = tep_alloc();
	struct tep_event *event = NULL;
	size_t index = 0;

	tep_set_long_size(library, long_size);
	assert_int_equal(tep_parse_format(library, &event, format->text, strlen(format->text),
					  format->system),
			 0);
	assert_int_equal(format->id, event->id);
	assert_int_equal(format->field_count, event->format.nr_common + event->format.nr_fields);
	for (struct tep_format_field *field = event->format.common_fields; field;
	     field = field->next)
		assert_field_matches(format, &format->fields[index++], field);
	for (struct tep_format_field *field = event->format.fields; field; field = field->next)
		assert_field_matches(format, &format->fields[index++], field);
	tep_free(library);
}

static bool discard_record(G_GNUC_UNUSED struct record_sink *sink,
			   G_GNUC_UNUSED const struct record *record, G_GNUC_UNUSED GError **error)
{
	return true;
}

/* `compared` is the set of format texts that were already compared. */
static void compare_recording_formats(const char *path, GHashTable *compared)
{
	g_autoptr(Recording) recording = recording_open(path, NULL);
	size_t format_count = 0;

	assert_non_null(recording);
	/* In pipe mode, the formats are among the records. */
	assert_true(recording_read(recording, &(struct record_sink){ .deliver = discard_record },
				   NULL));
	for (uint64_t id = 0; id < EVENT_ID_COUNT; id++) {
		const struct event_format *format = format_set_find(
			&recording->formats, id, recording->long_size, &recording->diagnostics);

		if (!format)
			continue;
		format_count++;
		if (g_hash_table_add(compared, g_strdup(format->text)))
			assert_format_matches(format, recording->long_size);
	}
	assert_int_equal(format_count, recording->formats.entries->len);
}

TEST(fields_match_libtraceevent)
{
	g_autoptr(GHashTable) compared =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	glob_t paths;

	tep_set_loglevel(TEP_LOG_NONE);
	assert_int_equal(
		glob(TESTDATA_DIRECTORY "/{,*/}*.{trace.dat,perf.data}", GLOB_BRACE, NULL, &paths),
		0);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		compare_recording_formats(paths.gl_pathv[i], compared);
	globfree(&paths);
	print_message("%u distinct formats\n", g_hash_table_size(compared));
	assert_true(g_hash_table_size(compared) > 100);
}

RUN_TESTS(cmocka_unit_test(fields_match_libtraceevent))
