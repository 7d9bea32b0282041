/* Reads a fuzzer's input as a recording, and imports some inputs into a temporary database. */
#pragma once

#include "formats/reader_table.h"
#include "import/import.h"
#include "memory_file.h"

/* An import costs about 100 reads, so only one input in IMPORT_EVERY is imported. */
#define IMPORT_EVERY 16

/* Reads `size` bytes, so that ASan detects an invalid range. */
static inline void touch_bytes(const void *data, size_t size)
{
	g_free(g_memdup2(data, size));
}

static inline void touch_sample(const struct sample *sample)
{
	for (size_t i = 0; i < sample->callchain.count; i++)
		touch_bytes(sample->callchain.segments[i].addresses,
			    sample->callchain.segments[i].count * sizeof(uint64_t));
	touch_bytes(sample->branches, sample->branch_count * sizeof(*sample->branches));
	touch_bytes(sample->user.stack.data, sample->user.stack.size);
}

static inline bool touch_record(G_GNUC_UNUSED struct record_sink *sink, const struct record *record,
				G_GNUC_UNUSED GError **error)
{
	if (record->type == RECORD_EVENT)
		touch_bytes(record->event.raw.data, record->event.raw.size);
	if (record->type == RECORD_EVENT && record->event.sample)
		touch_sample(record->event.sample);
	if (record->type == RECORD_COMM)
		g_free(g_strdup(record->comm.name));
	if (record->type == RECORD_MAP)
		g_free(g_strdup(record->map.path));
	return true;
}

static inline bool read_recording(const char *path)
{
	struct record_sink sink = { touch_record };
	g_autoptr(GError) error = NULL;
	g_autoptr(Recording) recording = recording_open(path, &error);
	const bool read = recording && recording_read(recording, &sink, &error);

	g_assert(read == !error);
	return read;
}

static inline void import_path(const char *path)
{
	const char *const paths[] = { path, NULL };
	/* This symfs contains no binaries, so a run does not depend on the machine's files. */
	const struct import_options options = { .symbols = { .symfs = "/proc/self/fdinfo",
							     .jobs = 1 } };
	CLEANUP(transaction_deinit) struct transaction transaction = { 0 };
	g_autoptr(GError) error = NULL;

	if (!transaction_begin_temporary(&transaction, &error))
		g_error("%s", error->message);

	g_autoptr(GArray) results = import_files(&transaction, paths, &options, &error);

	g_assert(!results != !error);
	/* An error unrelated to the input must abort, or every run would pass. */
	if (error && !g_str_has_prefix(error->message, path))
		g_error("%s", error->message);
	/* No text in a recording may break the SQL that is built from it. */
	if (sqlite3_errcode(transaction.db) == SQLITE_ERROR)
		g_error("%s", sqlite3_errmsg(transaction.db));
}

/* The input decides whether it is imported, so that a failure can be replayed. */
static inline int fuzz_recording(const uint8_t *data, size_t size)
{
	CLEANUP(memory_file_deinit)
	const struct memory_file file = memory_file_from_bytes((struct bytes){ data, size });
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);

	if (read_recording(file.path) &&
	    (g_getenv("FUZZ_IMPORT_ALL") || g_bytes_hash(bytes) % IMPORT_EVERY == 0))
		import_path(file.path);
	return 0;
}
