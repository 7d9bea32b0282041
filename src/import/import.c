#include "import/import.h"

#include "base/cleanup.h"
#include "base/interrupt.h"
#include "base/mapping_guard.h"
#include "formats/reader_table.h"
#include "import/clocks/clock_offsets.h"
#include "import/file_identity.h"
#include "import/import_inputs.h"
#include "import/intervals.h"
#include "import/pipeline.h"
#include "store/views/view_refresh.h"

#include <linux/magic.h>
#include <sys/vfs.h>

bool import_check_current(const struct trace *trace, const char *path, bool *is_current,
			  GError **error)
{
	uint64_t size;
	g_autofree char *stamp = identity_compute_stamp(path, &size);
	CLEANUP(digest_job_deinit) struct digest_job job = { 0 };

	*is_current = stamp && trace->digest && size == trace->size;
	if (!*is_current || !g_strcmp0(stamp, trace->stamp))
		return true;
	digest_job_start(&job, path, false);

	g_autofree char *digest = digest_job_finish(&job);

	*is_current = !g_strcmp0(digest, trace->digest);
	if (digest)
		return true;
	if (!interrupt_check(error))
		return false;
	return fail(error, "%s", g_strerror(job.read_errno));
}

static char *derive_trace_name(const char *path, const struct import_options *options)
{
	g_autofree char *base = g_path_get_basename(path);

	return g_utf8_make_valid(options->name	     ? options->name
				 : strcmp(path, "-") ? base
						     : "stdin",
				 -1);
}

/* Handles an existing trace of the same name: replaces it, sets result->unchanged, or fails. */
static bool resolve_name_conflict(sqlite3 *db, const char *path,
				  const struct import_options *options,
				  struct import_result *result, GError **error)
{
	int64_t id;

	if (!strcmp(result->name, "-") && sqlite3_db_filename(db, "main")[0])
		return fail(error,
			    "a trace cannot be named '-', which means standard input; use --name");
	if (!trace_find(db, result->name, &id, error))
		return false;
	if (!id)
		return true;
	if (options->replace)
		return catalog_remove_trace(db, id, error);

	g_autoptr(Trace) trace = trace_open(db, result->name, error);

	if (!trace)
		return false;
	if (!import_check_current(trace, path, &result->unchanged, error))
		return false;
	/* Filter arguments are not stored, so two filtered imports cannot be compared. */
	if (result->unchanged && trace_has_feature(trace, TRACE_FILTERED))
		return fail(
			error,
			"only a slice of it is stored as '%s'; use --replace to replace that, or --name to keep both",
			result->name);
	if (result->unchanged && !filter_is_empty(options->filter))
		return fail(
			error,
			"all of it is stored as '%s'; use --replace to keep only the slice, or --name to keep both",
			result->name);
	if (result->unchanged)
		return true;
	/* A recording from a pipe has no digest to compare. */
	return fail(
		error,
		"the database has %s recording under the name '%s'; use --replace to replace it, or --name to keep both",
		trace->digest && strcmp(path, "-") != 0 ? "another" : "a", result->name);
}

/* A path that is NULL or cannot be accessed contributes no data. */
static bool restrict_to_path(struct transaction *transaction, const char *path, GError **error)
{
	struct stat status;
	struct statfs file_system;

	if (!path || stat(path, &status))
		return true;
	/* /proc/kallsyms has mode 444, but shows addresses only to privileged users. */
	if (!statfs(path, &file_system) && file_system.f_type == PROC_SUPER_MAGIC)
		status.st_mode &= ~(mode_t)0077;
	return transaction_restrict(transaction, &status, error);
}

static bool restrict_to_recording(struct transaction *transaction, const char *path, GError **error)
{
	g_autoptr(GPtrArray) files = recording_list_files(path);

	if (!strcmp(path, "-"))
		return transaction_restrict(transaction, &(struct stat){ .st_uid = geteuid() },
					    error);
	for (size_t i = 0; i < files->len; i++) {
		if (!restrict_to_path(transaction, files->pdata[i], error))
			return false;
	}
	return restrict_to_path(transaction, path, error);
}

/* Covers all the command's recordings, since one may supply the kernel symbols of another. */
static bool restrict_to_inputs(struct kernel_search *search, GError **error)
{
	if (search->database_restricted)
		return true;
	search->database_restricted = true;
	for (const char *const *path = search->paths; *path; path++) {
		if (!restrict_to_recording(search->transaction, *path, error))
			return false;
	}
	if (!restrict_to_path(search->transaction, search->options->kallsyms, error))
		return false;
	return restrict_to_path(search->transaction, search->options->vmlinux, error);
}

static void identity_deinit(struct file_identity *identity)
{
	g_free(identity->digest);
	g_free(identity->stamp);
}

static bool import_recording(struct transaction *transaction, struct recording *recording,
			     const char *name, const char *stamp, struct kernel_search *search,
			     GError **error)
{
	const struct import_options *options = search->options;
	CLEANUP(identity_deinit) struct file_identity identity = { 0 };
	CLEANUP(digest_job_deinit) struct digest_job digest = { 0 };
	CLEANUP(pipeline_deinit) struct pipeline pipeline = { 0 };
	uint64_t size;

	if (options->formats &&
	    !format_set_add_directory(&recording->formats, options->formats, error))
		return false;
	if (stamp)
		digest_job_start(&digest, recording->path, options->symbols.jobs > 1);
	if (!restrict_to_inputs(search, error))
		return false;
	if (!pipeline_init(&pipeline, transaction->db, recording, name, search, error))
		return false;
	if (!pipeline_run(&pipeline, error))
		return false;
	if (!mapping_guard_check_all(error))
		return false;
	identity.digest = digest_job_finish(&digest);
	identity.stamp = identity_compute_stamp(recording->path, &size);
	/* Discard the digest if the file changed during the import. */
	if (g_strcmp0(stamp, identity.stamp) != 0)
		g_clear_pointer(&identity.digest, g_free);
	return pipeline_write_catalog(&pipeline, &identity, error);
}

static bool import_file(struct transaction *transaction, const char *path, bool is_extracted,
			struct kernel_search *search, struct import_result *result, GError **error)
{
	uint64_t size;
	g_autofree char *stamp = identity_compute_stamp(path, &size);
	g_autoptr(Recording) recording = recording_open(path, error);

	if (!recording)
		return false;
	recording->is_extracted = is_extracted;
	if (!resolve_name_conflict(transaction->db, path, search->options, result, error))
		return false;
	if (result->unchanged)
		return true;
	if (!import_recording(transaction, recording, result->name, stamp, search, error))
		return false;
	if (!intervals_derive(transaction->db, result->name, error))
		return false;
	return clock_offsets_derive(transaction->db, result->name, error);
}

static void clear_result(void *result)
{
	g_free(((struct import_result *)result)->name);
}

/* Maps each name that several paths have to one of them that differs from the first. */
static GHashTable *find_name_collisions(const char *const *paths, const GPtrArray *names)
{
	g_autoptr(GHashTable) first_paths = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *collisions = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; paths[i]; i++) {
		const char *first_path = g_hash_table_lookup(first_paths, names->pdata[i]);

		if (!first_path)
			g_hash_table_insert(first_paths, names->pdata[i], (char *)paths[i]);
		else if (strcmp(first_path, paths[i]) != 0)
			g_hash_table_insert(collisions, names->pdata[i], (char *)paths[i]);
	}
	return collisions;
}

/* --name is unavailable for a temporary database or an archive, so paths resolve collisions there.
 */
static bool choose_names(const struct import_inputs *inputs, const struct import_options *options,
			 bool temporary, GArray *results, GError **error)
{
	const char *const *paths = (const char *const *)inputs->paths->pdata;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (options->name && inputs->details->len > 1)
		return fail(error, "--name needs a single recording, but the archive holds %u",
			    inputs->details->len);
	for (size_t i = 0; paths[i]; i++)
		g_ptr_array_add(names, derive_trace_name(paths[i], options));

	g_autoptr(GHashTable) collisions = find_name_collisions(paths, names);

	for (size_t i = 0; paths[i]; i++) {
		const char *colliding_path = g_hash_table_lookup(collisions, names->pdata[i]);
		const struct import_input *input =
			&g_array_index(inputs->details, struct import_input, i);

		if (colliding_path && !temporary && !input->is_extracted)
			return fail(
				error,
				"%s and %s would both be named '%s'; import them one by one, with --name to keep both or --replace to keep the last",
				paths[i], colliding_path, (const char *)names->pdata[i]);

		const struct import_result result = {
			.name = g_utf8_make_valid(colliding_path ? input->label : names->pdata[i],
						  -1),
			.operand_index = input->operand_index,
		};

		g_array_append_val(results, result);
	}
	return true;
}

static GArray *import_all(struct transaction *transaction, const struct import_inputs *inputs,
			  const struct import_options *options, GError **error)
{
	g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(struct import_result));
	CLEANUP(kernel_search_deinit)
	struct kernel_search search = {
		.options = options,
		.paths = (const char *const *)inputs->paths->pdata,
		.transaction = transaction,
	};

	g_array_set_clear_func(results, clear_result);
	if (!choose_names(inputs, options, !transaction->path, results, error))
		return NULL;
	if (!kernel_search_check(&search, error))
		return NULL;
	for (size_t i = 0; search.paths[i]; i++) {
		const struct import_input *input =
			&g_array_index(inputs->details, struct import_input, i);

		if (!import_file(transaction, search.paths[i], input->is_extracted, &search,
				 &g_array_index(results, struct import_result, i), error)) {
			g_prefix_error(error, "%s: ", input->label);
			return NULL;
		}
	}
	if (!views_refresh(transaction->db, error))
		return NULL;
	return g_steal_pointer(&results);
}

GArray *import_files(struct transaction *transaction, const char *const *paths,
		     const struct import_options *options, GError **error)
{
	CLEANUP(import_inputs_deinit) struct import_inputs inputs;
	struct import_options resolved_options = *options;

	if (!import_inputs_init(&inputs, paths, error))
		return NULL;
	if (!import_inputs_extract_directory(&inputs, &resolved_options.symbols.symfs, error))
		return NULL;
	return import_all(transaction, &inputs, &resolved_options, error);
}
