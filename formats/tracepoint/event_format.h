/* A parsed tracepoint format file. */
#pragma once

#include "base/error.h"
#include "formats/tracepoint/field.h"

struct event_format {
	char *system;
	char *name;
	uint32_t id;
	char *text; /* the format file */
	struct field *fields;
	size_t field_count;
	uint32_t fixed_size;	   /* minimum size of a record with all fixed fields */
	const struct field *flags; /* common fields, each NULL if absent */
	const struct field *preempt_count;
	const struct field *pid;
};

/* `long_size` is the kernel's, for dynamic arrays of long. */
struct event_format *event_format_parse(const char *system, struct bytes text, uint8_t long_size,
					GError **error);
void event_format_destroy(struct event_format *format);

typedef struct event_format EventFormat;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventFormat, event_format_destroy)

/* NULL if the format is NULL or has no such field of this type. */
const struct field *event_format_find_field(const struct event_format *format, const char *name,
					    enum field_type type);
