/* Identifies file types that are commonly mistaken for recordings. */
#include "formats/unsupported_format.h"

#include <glib.h>

#define MAGIC(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define ARCHIVE_MESSAGE                                                                            \
	"an archive that is damaged, nested or read from a pipe; import the archive file itself"

static const struct {
	size_t offset;
	const char *bytes;
	size_t size;
	const char *message;
} magics[] = {
	{ MAGIC(0, "PK\3\4"), ARCHIVE_MESSAGE },
	{ MAGIC(257, "ustar"), ARCHIVE_MESSAGE },
	{ MAGIC(0, "SQLite format 3"), "an SQLite database, not a recording; open it with -d" },
	{ MAGIC(0, "\177ELF"),
	  "an ELF binary, not a recording; binaries are found through --symfs or --vmlinux" },
};

static const struct {
	const char *pattern;
	const char *message;
} texts[] = {
	{ "^# tracer: ",
	  "ftrace's text output; record with 'trace-cmd record', or save the buffer with 'trace-cmd extract', and import trace.dat" },
	{ "^(cpus=\\d+|version = \\d)|-\\d+ +\\[\\d+\\].* \\d+\\.\\d+: ",
	  "text from 'trace-cmd report'; import the trace.dat that it was made from" },
	{ "^# (={8}|Samples|To display|Total Lost)| \\d+\\.\\d+: ",
	  "text from 'perf script' or 'perf report'; import the perf.data that it was made from" },
	{ "^[0-9a-f]{8,16} \\w \\S+", "a kallsyms, not a recording; pass it with --kallsyms" },
};

const char *describe_unsupported_format(struct bytes start)
{
	if (!start.size)
		return "empty; did the recorder fail to start?";
	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
		if (start.size >= magics[i].offset + magics[i].size &&
		    !memcmp(start.data + magics[i].offset, magics[i].bytes, magics[i].size))
			return magics[i].message;
	}

	g_autofree char *text = g_strndup((const char *)start.data, start.size);

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		if (g_regex_match_simple(texts[i].pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE,
					 0))
			return texts[i].message;
	}
	return "neither a perf.data nor a trace.dat; make one with 'perf record' or 'trace-cmd record'";
}
