/*
 * A call's row stores only the id of its parent. The paths of recent calls are cached by id. Any
 * other parent is read from the database: one that was evicted, was excluded by the filter, or has
 * no entry record.
 */
#include "analysis/profile/profile_calls.h"

#include "analysis/profile/profile_histogram.h"
#include "base/cleanup.h"
#include "base/idmap.h"
#include "formats/format_limits.h"
#include "store/read/queries.h"

#define CACHED_CALLS (1 << 14)

struct cached_call {
	int64_t id;
	uint32_t path;
};

struct path_finder {
	GArray *paths;
	struct idmap path_by_key;
	struct cached_call *cache;
	sqlite3_stmt *lookup;
	GArray *pending; /* of struct stored_call, innermost first */
};

static void path_finder_deinit(struct path_finder *finder)
{
	idmap_deinit(&finder->path_by_key);
	g_free(finder->cache);
	sqlite3_finalize(finder->lookup);
	g_array_unref(finder->pending);
}

static struct cached_call *get_cache_slot(const struct path_finder *finder, int64_t id)
{
	return &finder->cache[(uint64_t)id % CACHED_CALLS];
}

static uint32_t extend_path(struct path_finder *finder, uint32_t parent,
			    const struct stored_call *call)
{
	struct call_path path = { .frame = call->frame, .depth = 1, .truncated = call->depth > 0 };
	const struct call_path *parent_path =
		parent ? &g_array_index(finder->paths, struct call_path, parent - 1) : NULL;

	if (parent_path && parent_path->depth < MAX_CALL_DEPTH)
		path = (struct call_path){
			.parent = parent,
			.frame = call->frame,
			.depth = parent_path->depth + 1,
			.truncated = parent_path->truncated,
		};

	const uint64_t key =
		(uint64_t)path.parent << 33 | (uint64_t)path.truncated << 32 | path.frame;
	uint32_t position = idmap_get(&finder->path_by_key, key);

	if (!position) {
		position = g_array_append_val(finder->paths, path)->len;
		idmap_put(&finder->path_by_key, key, position);
	}
	*get_cache_slot(finder, call->id) =
		(struct cached_call){ .id = call->id, .path = position };
	return position;
}

static uint32_t get_call_path(struct path_finder *finder, struct stored_call call)
{
	GArray *pending = finder->pending;
	struct stored_call parent;
	uint32_t path = 0;

	while (call.parent) {
		const struct cached_call *cached = get_cache_slot(finder, call.parent);

		path = cached->id == call.parent ? cached->path : 0;
		if (path || pending->len == MAX_CALL_DEPTH ||
		    !call_lookup_read(finder->lookup, call.parent, &parent))
			break;
		g_array_append_val(pending, call);
		call = parent;
	}
	path = extend_path(finder, path, &call);
	while (pending->len)
		path = extend_path(finder, path,
				   &g_array_index(pending, struct stored_call, --pending->len));
	return path;
}

enum {
	CALL_COLUMN_PARENT,
	CALL_COLUMN_FRAME,
	CALL_COLUMN_DEPTH,
	CALL_COLUMN_SELF
};

static void add_calls(struct profile *profile, struct scan *scan, struct path_finder *finder)
{
	uint64_t untimed_count = 0;

	for (const struct scan_row *row; (row = scan_next(scan));) {
		const int64_t parent = scan_get_integer(row, CALL_COLUMN_PARENT);
		const int64_t self = scan_get_integer(row, CALL_COLUMN_SELF);
		const struct stored_call call = {
			.id = row->id,
			.parent = parent,
			.frame = scan_get_integer(row, CALL_COLUMN_FRAME),
			.depth = parent ? 0 : scan_get_integer(row, CALL_COLUMN_DEPTH),
		};
		struct histogram_key key = histogram_key_from_row(profile, row);

		key.stack = get_call_path(finder, call);
		untimed_count += !self && scan_is_null(row, CALL_COLUMN_SELF);
		profile_histogram_add(profile->histogram, key, decode_self_time(self));
	}
	if (untimed_count)
		profile_add_note(profile,
				 "%" G_GUINT64_FORMAT " of the calls have no self time, because a "
				 "record is missing, and have weight 0",
				 untimed_count);
}

bool aggregate_calls(struct profile *profile, const struct filter *filter, GError **error)
{
	CLEANUP(path_finder_deinit)
	struct path_finder finder = {
		.paths = profile->histogram->paths,
		.cache = g_new0(struct cached_call, CACHED_CALLS),
		.lookup = call_lookup_prepare(profile->trace, profile->type, error),
		.pending = g_array_new(FALSE, FALSE, sizeof(struct stored_call)),
	};
	g_autoptr(Scan) scan = finder.lookup ? scan_create(profile->trace, filter, error) : NULL;

	if (!scan)
		return false;
	stack_view_expect_calls(profile->view);
	scan_enable_read_ahead(scan);
	if (!scan_add(scan, profile->type, SCAN_COLUMNS("parent", "frame", "depth", "self"), NULL,
		      error))
		return false;
	add_calls(profile, scan, &finder);
	if (!scan_finish(scan, error))
		return false;
	return db_finish(finder.lookup, error);
}

const struct display_stack *get_call_stack(struct profile *profile, uint32_t path)
{
	const struct call_path *paths = (struct call_path *)(void *)profile->histogram->paths->data;
	const struct call_path *leaf = &paths[path - 1];
	uint32_t *frames =
		(uint32_t *)(void *)g_array_set_size(profile->histogram->path_frames, leaf->depth)
			->data;
	const struct stack stack = {
		.frames = frames,
		.depth = leaf->depth,
		.trusted = leaf->depth,
		.ending = leaf->truncated ? ENDING_UNKNOWN : ENDING_COMPLETE,
	};

	for (; path; path = paths[path - 1].parent)
		*frames++ = paths[path - 1].frame;
	return stack_view_convert_stack(profile->view, &stack, leaf->truncated);
}
