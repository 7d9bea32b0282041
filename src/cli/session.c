#include "cli/session.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "cli/span_filter.h"
#include "import/upgrade.h"
#include "model/filter_match.h"
#include "output/units.h"
#include "sql/fault_diff_table.h"
#include "sql/functions.h"
#include "store/read/queries.h"

#include <linux/perf_event.h>

void session_deinit(struct session *session)
{
	g_clear_pointer(&session->traces, g_ptr_array_unref);
	g_clear_pointer(&session->stored, sqlite3_close_v2);
	g_clear_pointer(&session->temporary, sqlite3_close_v2);
}

static bool add_functions(sqlite3 *db, GError **error)
{
	return (!functions_register(db) && !fault_diff_register(db)) || db_fail(db, error);
}

/* If the database is missing and a recording is in the current directory, suggests importing it. */
static bool check_database_exists(const struct session *session, GError **error)
{
	static const char *const usual[] = { "perf.data", "trace.dat" };
	const struct invocation *call = session->call;

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
		if (!g_file_test(call->database, G_FILE_TEST_EXISTS) &&
		    g_file_test(usual[i], G_FILE_TEST_EXISTS))
			return fail(
				error,
				"%s: no such database; make it with 'tracedb import %s', or read that file directly with 'tracedb %s %s%s'",
				call->database, usual[i], call->command->name,
				call->command == &query_command ? "-i " : "", usual[i]);
	}
	return true;
}

/* An output is no more readable than its database. A temporary database is private. */
static void set_output_permissions(const struct session *session)
{
	struct invocation *call = session->call;
	struct stat status;

	call->out->permissions = (struct outfile_permissions){ .mode = 0600 };
	if (session->temporary || stat(call->database, &status))
		return;
	call->out->permissions.mode |= status.st_mode & 0066 & ~call->user_umask;
	call->out->permissions.gid = status.st_gid;
}

/* With `snapshot`, opens a read transaction, so that all statements see the same traces. */
static bool open_stored_database(struct session *session, bool snapshot, GError **error)
{
	if (session->stored)
		return true;
	if (!check_database_exists(session, error))
		return false;

	const enum db_access access = option_is_set(session->call, "write") ? DB_WRITE : DB_READ;

	session->stored = upgrade_open_database(session->call->database, access, error);
	set_output_permissions(session);
	return session->stored && add_functions(session->stored, error) &&
	       (!snapshot || db_exec(session->stored, "BEGIN", error));
}

static GArray *import_temporary(struct session *session, const char *const *paths, GError **error)
{
	CLEANUP(interrupt_restore_actions)
	G_GNUC_UNUSED const struct saved_signal_actions saved = interrupt_save_actions();
	CLEANUP(transaction_deinit) struct transaction transaction;

	/* An interrupted import must delete the archives that it extracted. */
	interrupt_install_handlers();
	if (!transaction_begin_temporary(&transaction, error))
		return NULL;

	g_autoptr(GArray) results = importing_run(session->call, &transaction, paths,
						  (struct import_options){ 0 }, error);

	if (!results)
		return NULL;
	session->temporary = g_steal_pointer(&transaction.db);
	set_output_permissions(session);
	return add_functions(session->temporary, error) ? g_steal_pointer(&results) : NULL;
}

static struct trace *register_trace(struct session *session, struct trace *trace)
{
	if (!session->traces)
		session->traces = g_ptr_array_new_with_free_func((GDestroyNotify)trace_close);
	if (trace)
		g_ptr_array_add(session->traces, trace);
	return trace;
}

static void warn_if_incomplete(const struct session *session, const struct trace *trace)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (enum diagnostic_type type = 0; type < DIAGNOSTIC_TYPE_COUNT && !session->quiet;
	     type++) {
		const uint64_t count = diagnostics_get_count(&trace->diagnostics, type);

		if (!count || !diagnostic_is_incomplete(type))
			continue;
		g_string_append_printf(list, "%s%s", list->len ? ", " : "",
				       diagnostic_table[type].name);
		if (count > 1) {
			g_string_append(list, " (");
			text_append_count(list, count);
			g_string_append_c(list, ')');
		}
	}
	if (list->len)
		invocation_print_note(
			session->call,
			"warning: %s is incomplete: %s; 'tracedb info' has the details",
			trace->name, list->str);
}

/*
 * Warns if the trace's file has changed. A trace renamed with --name is expected to outlive its
 * file.
 */
static void warn_if_stale(const struct session *session, const struct trace *trace)
{
	g_autofree char *base = trace->path ? g_path_get_basename(trace->path) : NULL;

	if (!trace->digest || g_strcmp0(base, trace->name) != 0)
		return;

	g_autofree char *path = file_find_by_display_path(trace->path);
	g_autoptr(GError) error = NULL;
	bool is_current;

	if (!path)
		return;
	if (!import_check_current(trace, path, &is_current, &error))
		invocation_print_note(session->call,
				      "warning: cannot compare %s with its stored trace: %s",
				      trace->path, error->message);
	else if (!is_current)
		invocation_print_note(
			session->call,
			"%s has changed since it was imported, and this is the earlier recording; 'tracedb import --replace' stores the new one",
			trace->path);
}

static void warn_stale_traces(const struct session *session)
{
	g_autoptr(GPtrArray) names = trace_list_names(session->stored, NULL);

	for (size_t i = 0; names && i < names->len; i++) {
		g_autoptr(Trace) trace = trace_open(session->stored, names->pdata[i], NULL);

		if (trace)
			warn_if_stale(session, trace);
	}
}

/* A query may read any trace, so one warning lists all incomplete traces. */
static void warn_incomplete_traces(const struct session *session)
{
	g_autoptr(GPtrArray) incomplete = trace_list_incomplete_names(session->stored, NULL);
	g_autoptr(GString) names = g_string_new(NULL);
	const unsigned int count = incomplete ? incomplete->len : 0;

	for (unsigned int i = 0; i < count; i++)
		text_append_list_item(names, i, incomplete->pdata[i]);

	g_autoptr(Trace) trace = count == 1 ? trace_open(session->stored, names->str, NULL) : NULL;

	if (trace)
		warn_if_incomplete(session, trace);
	else if (count)
		invocation_print_note(
			session->call,
			"warning: %u traces are incomplete: %s; 'tracedb info' has the details",
			count, names->str);
}

/* Prints the other diagnostics of a recording that was imported into the temporary database. */
static void print_diagnostics(const struct session *session, const struct trace *trace)
{
	for (size_t i = 0; i < trace->diagnostics.list->len && !session->quiet; i++) {
		const struct diagnostic *problem =
			&g_array_index(trace->diagnostics.list, struct diagnostic, i);
		g_autoptr(GString) line = g_string_new(NULL);

		importing_append_diagnostic(line, problem);
		invocation_print_note(session->call, "warning: %s: %s", trace->name, line->str);
	}
}

static bool is_recording_path(const char *operand)
{
	g_autofree char *header = g_build_filename(operand, "data", NULL);

	return !strcmp(operand, "-") ||
	       g_file_test(g_file_test(operand, G_FILE_TEST_IS_DIR) ? header : operand,
			   G_FILE_TEST_EXISTS);
}

/* Finds the stored trace imported from this file, unless symbol options require a new import. */
static struct trace *find_stored_copy(struct session *session, const char *path)
{
	g_autofree char *base = g_path_get_basename(path);

	if (importing_has_symbol_options(session->call) ||
	    !open_stored_database(session, true, NULL))
		return NULL;

	g_autoptr(Trace) trace = trace_open(session->stored, path, NULL);
	const bool named = trace;
	bool is_current;

	if (!named)
		trace = trace_open(session->stored, base, NULL);
	/* The caller then imports the file, which reports a read error. */
	if (!trace || !import_check_current(trace, path, &is_current, NULL))
		return NULL;
	if (is_current && (named || !trace_has_feature(trace, TRACE_FILTERED)))
		return g_steal_pointer(&trace);
	if (named)
		invocation_print_note(
			session->call,
			"the file %s differs from the stored trace of that name, so the file is read; 'tracedb import --replace' stores it",
			path);
	return NULL;
}

static bool open_operands(struct session *session, const char *const *operands, GPtrArray *found,
			  GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	for (; *operands; operands++) {
		const bool is_path = is_recording_path(*operands);

		if (!is_path && !g_file_test(session->call->database, G_FILE_TEST_EXISTS))
			return fail(
				error,
				"%s is not a file, and there is no database %s to look for it in",
				*operands, session->call->database);
		if (!is_path && !open_stored_database(session, true, error))
			return false;

		struct trace *trace = register_trace(
			session, is_path ? find_stored_copy(session, *operands)
					 : trace_open(session->stored, *operands, error));

		if (!trace && !is_path)
			return false;
		if (!trace)
			g_ptr_array_add(paths, (char *)*operands);
		g_ptr_array_add(found, trace);
	}
	if (!paths->len)
		return true;
	g_ptr_array_add(paths, NULL);

	g_autoptr(GArray) results =
		import_temporary(session, (const char *const *)paths->pdata, error);

	for (size_t i = 0; results && i < results->len; i++) {
		const size_t index = g_array_index(results, struct import_result, i).operand_index;

		if (index != i)
			return fail(
				error,
				"%s holds several recordings; use 'tracedb import', and name a trace",
				(const char *)paths->pdata[index]);
	}
	for (size_t i = 0, next = 0; results && i < found->len; i++) {
		if (found->pdata[i])
			continue;
		found->pdata[i] = register_trace(
			session,
			trace_open(session->temporary,
				   g_array_index(results, struct import_result, next++).name,
				   error));
		if (!found->pdata[i])
			return false;
	}
	return results;
}

static bool open_all_traces(struct session *session, const struct trace_requirement *requirement,
			    GPtrArray *found, GError **error)
{
	g_autoptr(GPtrArray) names = open_stored_database(session, true, error)
					     ? trace_list_names(session->stored, error)
					     : NULL;

	if (!names)
		return false;
	for (size_t i = 0; i < names->len; i++) {
		struct trace *trace = register_trace(
			session, trace_open(session->stored, names->pdata[i], error));

		if (!trace)
			return false;
		if (!requirement || names->len == 1 || requirement->is_met(trace))
			g_ptr_array_add(found, trace);
	}
	if (found->len)
		return true;
	if (!requirement || !names->len)
		return fail(error, "%s holds no traces; use 'tracedb import' first",
			    session->call->database);
	return fail(error, "no trace in %s has %s; %s", session->call->database,
		    requirement->description, requirement->remedy);
}

/* Warns if --time is outside the trace, as when an absolute time was meant to be relative. */
static void check_time_window(const struct session *session, const struct trace *trace)
{
	const struct time_bound *from = &session->call->filter.from;
	const struct time_bound *to = &session->call->filter.to;
	g_autoptr(GString) range = g_string_new(NULL);

	if (trace->ticks && (from->value || to->value))
		invocation_print_note(
			session->call,
			"the clock of %s is not a time, so --time takes each nanosecond for a tick",
			trace->name);
	if (!trace->first_ts || trace->ticks ||
	    !((from->set && !from->relative && from->value > trace->last_ts) ||
	      (to->set && !to->relative && to->value < trace->first_ts)))
		return;
	units_append_timestamp(range, trace->first_ts);
	g_string_append(range, " to ");
	units_append_timestamp(range, trace->last_ts);
	invocation_print_note(
		session->call,
		"--time lies outside %s, which runs from %s; a time with '+' counts from its start",
		trace->name, range->str);
}

static bool lacks_cpus(const struct trace *trace)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->sampled && type->sampling.sample_type & PERF_SAMPLE_CPU)
			return false;
	}
	return trace_has_feature(trace, TRACE_EVENT_ATTRS);
}

/* Where a thread's process is unknown, --pid compares its tid, and misses its sibling threads. */
static bool warn_unknown_processes(const struct session *session, struct trace *trace,
				   GError **error)
{
	const struct filter by_pid = { .pids = session->call->filter.pids };
	g_autoptr(GString) tids = g_string_new(NULL);
	size_t match_count = 0;

	if (!by_pid.pids)
		return true;
	if (!trace_load_threads(trace, error))
		return false;
	for (size_t i = 0; i < trace->thread_count; i++) {
		const struct stored_thread *thread = &trace->threads[i];

		if (thread->pid != UNKNOWN_ID || thread->tid <= 0 ||
		    !filter_has_task(&by_pid, thread->pid, thread->tid, NULL))
			continue;

		g_autofree char *tid = g_strdup_printf("%d", thread->tid);

		text_append_list_item(tids, match_count++, tid);
	}
	if (match_count)
		invocation_print_note(
			session->call,
			"%s does not record the process of tid %s, so --pid matched %s only; list the other threads with --tid, or record with '-e task:task_newtask' from before the process starts",
			trace->name, tids->str,
			match_count == 1 ? "that one thread" : "those threads");
	return true;
}

static bool validate_trace(struct session *session, struct trace *trace,
			   const struct trace_requirement *requirement, GError **error)
{
	if (requirement && !requirement->is_met(trace))
		return fail(error, "%s has no %s; %s", trace->name, requirement->description,
			    requirement->remedy);
	check_time_window(session, trace);
	if (!warn_unknown_processes(session, trace, error))
		return false;
	if (session->call->filter.cpus && lacks_cpus(trace))
		invocation_print_note(
			session->call,
			"%s has no CPU numbers for --cpu to match; record with 'perf record --sample-cpu'",
			trace->name);
	if (trace->db == session->temporary) {
		print_diagnostics(session, trace);
		return true;
	}
	if (importing_has_symbol_options(session->call))
		return fail_with_code(
			error, ERROR_USAGE,
			"%s got its symbols when it was imported; to change them, import it again with --replace and these options",
			trace->name);
	warn_if_stale(session, trace);
	warn_if_incomplete(session, trace);
	return true;
}

/* Opens the trace of --spans-from with `operands`, since there is one temporary database. */
static bool open_operands_and_span_source(struct session *session, const char *const *operands,
					  GPtrArray *found, GError **error)
{
	const char *source = option_get_text(session->call, "spans-from");
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	unsigned int index;

	if (!source)
		return open_operands(session, operands, found, error);
	if (!option_is_set(session->call, "during"))
		return fail_with_code(error, ERROR_USAGE, "--spans-from needs --during");
	for (; *operands; operands++)
		g_ptr_array_add(names, (char *)*operands);

	const unsigned int operand_count = names->len;

	if (!g_ptr_array_find_with_equal_func(names, source, g_str_equal, &index)) {
		index = operand_count;
		g_ptr_array_add(names, (char *)source);
	}
	g_ptr_array_add(names, NULL);
	if (!open_operands(session, (const char *const *)names->pdata, found, error))
		return false;
	session->span_source = found->pdata[index];
	if (index == operand_count) {
		g_ptr_array_remove_index(found, index);
		warn_if_incomplete(session, session->span_source);
	}
	return true;
}

static GPtrArray *find_traces(struct session *session, const char *const *operands,
			      const struct trace_requirement *requirement, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	if (!open_operands_and_span_source(session, operands, found, error))
		return NULL;
	if (!*operands && !open_all_traces(session, requirement, found, error))
		return NULL;
	return g_steal_pointer(&found);
}

static bool apply_span_filter(struct session *session, struct trace *trace, GError **error)
{
	if (!option_is_set(session->call, "during"))
		return true;
	return span_filter_apply(session->call, trace,
				 session->span_source ? session->span_source : trace, error);
}

static bool is_repeated(const GPtrArray *traces, size_t index)
{
	const struct trace *trace = traces->pdata[index];

	for (size_t i = 0; i < index; i++) {
		const struct trace *earlier = traces->pdata[i];

		if (earlier->db == trace->db && earlier->id == trace->id)
			return true;
	}
	return false;
}

GPtrArray *session_open_traces(struct session *session, const char *const *operands,
			       const struct trace_requirement *requirement, GError **error)
{
	g_autoptr(GPtrArray) found = find_traces(session, operands, requirement, error);

	for (size_t i = 0; found && i < found->len; i++) {
		if (!is_repeated(found, i) &&
		    !validate_trace(session, found->pdata[i], requirement, error))
			return NULL;
		if (!apply_span_filter(session, found->pdata[i], error))
			return NULL;
	}
	return g_steal_pointer(&found);
}

struct trace *session_open_trace(struct session *session, const char *operand,
				 const struct trace_requirement *requirement, GError **error)
{
	g_autoptr(GPtrArray) found =
		find_traces(session, (const char *const[]){ operand, NULL }, requirement, error);
	g_autoptr(GString) names = g_string_new(NULL);

	if (!found)
		return NULL;
	if (found->len == 1) {
		if (!validate_trace(session, found->pdata[0], requirement, error))
			return NULL;
		return apply_span_filter(session, found->pdata[0], error) ? found->pdata[0] : NULL;
	}
	for (size_t i = 0; i < found->len; i++)
		text_append_list_item(names, i, ((const struct trace *)found->pdata[i])->name);
	fail_with_code(error, ERROR_USAGE, "%u traces would fit; name one of %s", found->len,
		       names->str);
	return NULL;
}

sqlite3 *session_open_database(struct session *session, const char *const *paths, GError **error)
{
	if (!*paths) {
		if (!open_stored_database(session, false, error))
			return NULL;
		warn_stale_traces(session);
		warn_incomplete_traces(session);
		return session->stored;
	}

	g_autoptr(GArray) results = import_temporary(session, paths, error);

	for (size_t i = 0; results && i < results->len; i++) {
		g_autoptr(Trace) trace =
			trace_open(session->temporary,
				   g_array_index(results, struct import_result, i).name, error);

		if (!trace)
			return NULL;
		print_diagnostics(session, trace);
	}
	return results ? session->temporary : NULL;
}
