/* Profile selection and messages for all commands that work on a profile. */
#pragma once

#include "analysis/profile/profile.h"
#include "cli/session.h"

/* --off-cpu, --faults and --calls. The --event of filter_options also selects a profile. */
extern const struct cli_option profile_options[];

/* --split, for commands that show a tree. */
extern const struct cli_option split_options[];

/* Builds the request from these options. Fails with ERROR_USAGE. */
bool profiling_parse_request(const struct invocation *call, struct profile_request *request,
			     GError **error);

/* For session_open_trace(). */
const struct trace_requirement *profiling_get_requirement(const struct profile_request *request);

/* Opens an operand's trace and its profile, and prints the profile's notes or why it is empty. */
struct profile *profiling_open(struct session *session, const char *operand,
			       const struct profile_request *request, GError **error);

/* As profiling_open(), for a trace that is already open. */
struct profile *profiling_load(struct invocation *call, struct trace *trace,
			       const struct profile_request *request, GError **error);

/* Appends "cpu-clock: 1,234 samples, 308.500 ms", safe for a terminal. */
void profiling_append_summary(GString *text, const struct profile *profile);

/* Prints the summary as a heading, if the output format is a table. */
void profiling_print_heading(struct invocation *call, const struct profile *profile);

/* Warns if many stacks are truncated or missing, which makes `children` too small. */
void profiling_warn_truncated_stacks(struct invocation *call, const struct profile *profile);
