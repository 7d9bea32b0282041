/* An open recording: its metadata, and the state of its reader. */
#pragma once

#include "base/idmap.h"
#include "formats/tracepoint/format_set.h"
#include "formats/tracepoint/printk.h"
#include "model/diagnostics.h"
#include "model/record.h"
#include "model/trace_features.h"

#include <sys/types.h>

struct reader_ops;

/*
 * In pipe mode, metadata arrives as records: it is complete only when the first record is
 * delivered.
 */
struct recording {
	char *path;
	bool is_stream; /* it can be read only once */
	uint64_t size;	/* in bytes, of all its files when they were opened; 0 for a stream */
	uint64_t compressed_size; /* of the file, if `size` is that of its decompressed copy; else 0
				   */
	bool is_extracted;	  /* `path` is a temporary copy of an archive member */
	_Atomic uint64_t bytes_read;
	int64_t created; /* as from file_time_from_timespec(), like `modified`; 0 if unknown */
	int64_t modified;

	/* Any of these strings may be NULL. */
	char *machine; /* as `uname -m` */
	char *kernel;  /* as `uname -r` */
	char *hostname;
	char *tool; /* the recorder and its version */
	char *command;
	char *clock;
	char *printk_text;
	char *proc_modules; /* the text of /proc/modules */

	uint32_t features;   /* of enum trace_feature */
	bool ticks;	     /* timestamps are not nanoseconds */
	int64_t time_offset; /* added to the clock's readings, as by trace-cmd's --date */
	bool has_wall_clock;
	int64_t wall_clock_offset; /* added to a timestamp, gives nanoseconds since the Unix epoch
				    */
	bool big_endian;
	uint8_t long_size; /* the kernel's */
	uint32_t page_header_size;
	uint32_t cpus;
	struct build_id kernel_build_id;
	GString *kallsyms;	/* or NULL; the code that parses it takes ownership */
	GPtrArray *buffers;	/* ftrace instance names; element 0, the top instance, is NULL */
	GPtrArray *event_types; /* of struct event_type */
	GPtrArray *last_boot_options; /* for each persistent instance, "NAME:" and last_boot_info */
	struct idmap saved_comms;     /* tid to const char * */
	struct idmap cgroup_paths;    /* cgroup id to const char *, for the records read so far */
	struct format_set formats;
	struct printk_strings printk;
	struct diagnostics diagnostics;

	/*
	 * While a trace.dat is read: the number of CPU buffers with a loss before their next
	 * record.
	 */
	uint32_t pending_loss_count;

	GPtrArray *owned_memory;
	const struct reader_ops *reader;
	void *reader_state;
	int fd;
	char *spool_name; /* if `fd` is a temporary copy of a stream, its description for errors */
	int read_errno;	  /* of the first failure in recording_read_at(), or 0 */
};

/* Advice on how to record missing data with a format's recorder, for use in messages. */
struct recorder_hints {
	const char *lost_events;
	const char *stack_command; /* a command line that records kernel stacks at least */
	const char *no_stacks;
	const char *no_maps; /* for a format without TRACE_MAPS */
};

/* One input format. `start` holds the first bytes, which cannot be read again from a stream. */
struct reader_ops {
	const char *name;      /* traces.format */
	uint32_t features;     /* of enum trace_feature: those that every recording has */
	const char *idle_comm; /* the name of tid 0 */
	struct recorder_hints hints;

	bool (*probe)(struct bytes start);
	/* Whether one pass suffices. If not, or if NULL, a stream is copied to a temporary file. */
	bool (*is_streamable)(struct bytes start);
	bool (*open)(struct recording *recording, struct bytes start, GError **error);
	bool (*read)(struct recording *recording, struct record_sink *sink, GError **error);
	void (*close)(void *state);
};

struct recording *recording_create(const char *path);
void recording_destroy(struct recording *recording);

typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_destroy)

/*
 * As file_read_at() on `fd`. Parsers treat a short read as corruption and continue, so a failure is
 * also stored in `read_errno`, for recording_check_reads(). Later reads then fail immediately.
 */
ssize_t recording_read_at(struct recording *recording, void *buffer, size_t size, uint64_t offset);

/* Fails if recording_read_at() failed, and replaces any consequent error in `*error`. */
bool recording_check_reads(const struct recording *recording, GError **error);

/* Sets the error for a failed read. `file_name` is NULL for the file that the user named. */
bool recording_fail_read(const char *file_name, int error_number, GError **error);

/* Frees `memory` with the recording, and returns it. */
void *recording_own_memory(struct recording *recording, void *memory);

/* Replaces one of the recording's strings by the valid UTF-8 of `text`, up to any NUL. */
void recording_set_text(char **member, struct bytes text);

void recording_set_kallsyms(struct recording *recording, struct bytes text);

/* Returns NULL if the recording already has MAX_EVENT_TYPES. */
struct event_type *recording_add_event_type(struct recording *recording, const char *system,
					    const char *name, GError **error);

/* Adds a DIAGNOSTIC_DAMAGED entry. The formatted message follows "at offset N, ". */
void recording_report_corruption(struct recording *recording, uint64_t offset, const char *format,
				 ...) G_GNUC_PRINTF(3, 4);
