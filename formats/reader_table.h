/* Opens a recording with the reader that recognizes its format. */
#pragma once

#include "formats/recording.h"

/*
 * `path` is a file, a directory from `perf record --threads`, or "-" for standard input. It may be
 * compressed. For an unsupported file, the error names its type and a remedy.
 */
struct recording *recording_open(const char *path, GError **error);

/* Whether the regular file at `path`, after any decompression, starts like a recording. */
bool recording_probe_file(const char *path);

/* The hints of the reader with this name, or generic ones if there is no such reader. */
const struct recorder_hints *reader_get_hints(const char *format_name);

/*
 * Opens the file of `recording` again, for a second pass. Only for formats without
 * TRACE_TASK_RECORDS, whose open() must accept an empty `start`.
 */
struct recording *recording_reopen(const struct recording *recording, GError **error);

/*
 * Delivers every record once. Recoverable corruption is not an error: it is added to
 * recording->diagnostics.
 */
static inline bool recording_read(struct recording *recording, struct record_sink *sink,
				  GError **error)
{
	const bool finished = recording->reader->read(recording, sink, error);

	return recording_check_reads(recording, error) && finished;
}

/* The files of the recording at `path`: that file, or a directory's `data` and `data.N`. */
GPtrArray *recording_list_files(const char *path);
