/*
 * Buffered output to standard output, a pager or a file. Append to `text` with any GString
 * function, and call stream_flush_if_full() after each line or so.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "output/output_file.h"

#define STREAM_BUFFER_SIZE (1 << 16)

struct stream {
	GString *text;
	size_t width; /* of the terminal in cells; 0 if lines may have any length */
	bool wide;    /* keeps the width at 0; call stream_update_width() after changing it */
	bool color;   /* whether the STYLE_ sequences of terminal.h may be used */
	struct outfile_permissions permissions; /* of a new file; private unless changed */

	/* Private. */
	int fd;
	char *path;
	struct output_file file;
	bool wants_pager;
	GPid pager;
	GError *failure; /* of a write; nothing is written after it */
};

/* A NULL path, or "-", is standard output. */
struct stream *stream_create(const char *path, GError **error);

/* Waits for the pager. Discards the file unless stream_finish() succeeded. */
void stream_destroy(struct stream *stream);

/* For `CLEANUP(stream_cleanup) struct stream *out = stream_create(...)`. */
static inline void stream_cleanup(struct stream **stream)
{
	g_clear_pointer(stream, stream_destroy);
}

/* Sends the output through the user's pager, if it goes to a terminal. */
void stream_enable_pager(struct stream *stream);

/* Queries the terminal width again. */
void stream_update_width(struct stream *stream);

/* Writes the buffer. Fails with ERROR_CLOSED_PIPE if the reader has closed the pipe. */
bool stream_flush(struct stream *stream, GError **error);

/* Writes out the buffer if it is full. */
static inline bool stream_flush_if_full(struct stream *stream, GError **error)
{
	return stream->text->len < STREAM_BUFFER_SIZE || stream_flush(stream, error);
}

/* Writes out the buffer and waits for the pager to end. Later output starts a new one. */
bool stream_close_pager(struct stream *stream, GError **error);

/* Flushes the buffer and, for a file, renames it to its target path. */
bool stream_finish(struct stream *stream, GError **error);

/*
 * Writes escaped `text` to standard error after flushing the output, or to the pager if that would
 * hide standard error.
 */
void stream_write_note(struct stream *stream, const char *text);
