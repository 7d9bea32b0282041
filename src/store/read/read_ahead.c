#include "store/read/read_ahead.h"

#include "base/work_queue.h"
#include "store/db_open.h"

#define IDS_PER_BLOCK 2048
#define BLOCK_COUNT 16
#define MIN_ID_COUNT (16 * IDS_PER_BLOCK)
#define MAX_IDS_PER_ROW 16
#define GATHER_FUNCTION "_gather"

struct row_block {
	int64_t first_id;
	int64_t *words; /* for each row, its word count and then its words */
	size_t word_count;
	size_t row_count;
	read_ahead_encoder *encode_row;
};

struct read_ahead {
	struct id_range ids;
	read_ahead_encoder *encode_row;
	size_t max_row_words;
	sqlite3 *worker_db;
	sqlite3_stmt *statements[2]; /* indexed by the work queue's thread_index */
	struct work_queue *queue;
	uint64_t block_count;
	uint64_t pushed_count;
	const int64_t *position; /* the next row of the block that was popped last */
	const int64_t *end;
	struct row_block blocks[BLOCK_COUNT];
};

/* The columns are in reverse order, so that SQLite decodes a row's header in one pass. */
static void gather_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct row_block **cached = sqlite3_aggregate_context(context, sizeof(struct row_block *));

	if (cached && !*cached && count)
		*cached = sqlite3_value_pointer(arguments[0], GATHER_FUNCTION);

	struct row_block *block = cached ? *cached : NULL;

	if (!block || block->row_count++ == IDS_PER_BLOCK) {
		sqlite3_result_error(context, "a table of rows is damaged", -1);
		return;
	}

	int64_t *const row = block->words + block->word_count;

	*row = (int64_t)block->encode_row(arguments + 1, count - 1, row + 1);
	block->word_count += 1 + *row;
}

static void finalize_gather(G_GNUC_UNUSED sqlite3_context *context)
{
}

static sqlite3_stmt *prepare_block_query(sqlite3 *db, const struct read_ahead_source *source)
{
	const GPtrArray *columns = source->columns;
	g_autoptr(GString) sql = g_string_new("SELECT " GATHER_FUNCTION "(?1");

	/* This fails only if the function is already registered and in use. */
	sqlite3_create_function(db, GATHER_FUNCTION, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
				NULL, gather_row, finalize_gather);
	for (size_t i = columns->len; i--;)
		g_string_append_printf(sql, ", %s", (const char *)columns->pdata[i]);
	g_string_append_printf(sql, ") FROM %s NOT INDEXED WHERE id BETWEEN ?2 AND ?3",
			       source->table);
	return db_prepare(db, sql->str, DB_NO_VALUES, NULL);
}

static bool read_block(void *state, unsigned int slot, unsigned int thread_index, GError **error)
{
	struct read_ahead *ahead = state;
	sqlite3_stmt *statement = ahead->statements[thread_index];
	/* A local copy, since adjacent slots share cache lines. */
	struct row_block block = {
		.first_id = ahead->blocks[slot].first_id,
		.words = ahead->blocks[slot].words,
		.encode_row = ahead->encode_row,
	};

	if (!block.words)
		block.words = g_new(int64_t, IDS_PER_BLOCK * (1 + ahead->max_row_words));
	sqlite3_bind_pointer(statement, 1, &block, GATHER_FUNCTION, NULL);
	sqlite3_bind_int64(statement, 2, block.first_id);
	sqlite3_bind_int64(statement, 3,
			   block.first_id +
				   MIN(IDS_PER_BLOCK - 1, ahead->ids.last - block.first_id));
	db_step(statement);
	ahead->blocks[slot] = block;
	return db_finish(statement, error);
}

/* A second connection sees the same rows while the read lock of `db` excludes writers. */
static sqlite3 *open_worker_db(sqlite3 *db)
{
	const char *path = sqlite3_db_filename(db, "main");
	int64_t uses_wal = true;
	int moved = true;

	db_query_integer(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode()", DB_NO_VALUES,
			 &uses_wal, NULL);
	if (!path || !*path || uses_wal || sqlite3_txn_state(db, "main") != SQLITE_TXN_READ ||
	    sqlite3_get_autocommit(db) || !sqlite3_threadsafe() || g_get_num_processors() < 2)
		return NULL;

	g_autoptr(sqlite3) worker_db = db_open(path, DB_READ, NULL);

	sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	if (!worker_db || moved || !db_exec(worker_db, "BEGIN", NULL))
		return NULL;
	return g_steal_pointer(&worker_db);
}

static bool should_read_ahead(sqlite3 *db, uint64_t id_count, uint64_t row_count)
{
	int64_t file_size = 0;

	if (id_count < MIN_ID_COUNT || id_count / MAX_IDS_PER_ROW > row_count)
		return false;
	/* The id range is untrusted: reject an id_count above the file size. */
	db_query_integer(
		db, "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
		DB_NO_VALUES, &file_size, NULL);
	return id_count <= (uint64_t)file_size;
}

/* Reuses the slot of the block that was popped last. */
static void push_blocks(struct read_ahead *ahead)
{
	while (ahead->pushed_count < ahead->block_count &&
	       work_queue_get_length(ahead->queue) < BLOCK_COUNT) {
		ahead->blocks[work_queue_get_slot(ahead->queue)].first_id =
			ahead->ids.first + (int64_t)ahead->pushed_count++ * IDS_PER_BLOCK;
		work_queue_push(ahead->queue);
	}
}

struct read_ahead *read_ahead_create(sqlite3 *db, const struct read_ahead_source *source)
{
	const struct id_range ids = source->ids;
	const uint64_t id_count = ids.last < ids.first ? 0 : ids.last - ids.first + 1;

	if (source->columns->len > READ_AHEAD_MAX_COLUMNS ||
	    !should_read_ahead(db, id_count, source->row_count))
		return NULL;

	sqlite3_stmt *statement = prepare_block_query(db, source);

	if (!statement)
		return NULL;

	struct read_ahead *ahead = g_new(struct read_ahead, 1);

	*ahead = (struct read_ahead){
		.ids = ids,
		.encode_row = source->encode_row,
		.max_row_words = source->max_row_words,
		.worker_db = open_worker_db(db),
		.statements = { statement },
		.block_count = (id_count - 1) / IDS_PER_BLOCK + 1,
	};
	if (ahead->worker_db)
		ahead->statements[1] = prepare_block_query(ahead->worker_db, source);
	ahead->queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "read",
		.run_job = read_block,
		.state = ahead,
		.slot_count = BLOCK_COUNT,
		.worker_count = ahead->statements[1] ? 1 : 0,
		.caller_runs_jobs = true,
	});
	push_blocks(ahead);
	return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	work_queue_destroy(ahead->queue);
	sqlite3_finalize(ahead->statements[0]);
	sqlite3_finalize(ahead->statements[1]);
	sqlite3_close_v2(ahead->worker_db);
	for (size_t i = 0; i < BLOCK_COUNT; i++)
		g_free(ahead->blocks[i].words);
	g_free(ahead);
}

const int64_t *read_ahead_next(struct read_ahead *ahead, GError **error)
{
	while (ahead->position == ahead->end) {
		unsigned int slot;

		push_blocks(ahead);
		if (!work_queue_get_length(ahead->queue))
			return NULL;
		if (!work_queue_pop(ahead->queue, &slot, error))
			return NULL;
		ahead->position = ahead->blocks[slot].words;
		ahead->end = ahead->position + ahead->blocks[slot].word_count;
	}

	const int64_t *row = ahead->position;

	ahead->position += 1 + *row;
	return row + 1;
}
