#include "store/write/bulk.h"

#include "base/text.h"
#include "store/db_vfs.h"
#include "store/write/inserter.h"

static bool insert_batch(void *state, unsigned int slot, G_GNUC_UNUSED unsigned int thread_index,
			 GError **error)
{
	const struct bulk *bulk = state;

	return inserter_write(bulk->inserter, bulk->batches[slot], error);
}

static void table_destroy(void *data)
{
	struct bulk_table *table = data;

	g_free(table->create_sql);
	g_free(table->column_names);
	g_free(table->name);
	g_free(table);
}

struct bulk *bulk_create(sqlite3 *db, bool threaded, GError **error)
{
	struct inserter *inserter = inserter_create(db, error);

	if (!inserter)
		return NULL;

	struct bulk *bulk = g_new0(struct bulk, 1);

	bulk->inserter = inserter;
	bulk->tables = g_ptr_array_new_with_free_func(table_destroy);
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
		bulk->batches[i] = batch_create();
	bulk->batch = bulk->batches[0];
	bulk->db = db;
	if (threaded)
		db_vfs_set_write_behind(db, true);
	bulk->work_queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "insert",
		.run_job = insert_batch,
		.state = bulk,
		.slot_count = WORK_QUEUE_SLOTS,
		.worker_count = threaded ? 1 : 0,
	});
	return bulk;
}

void bulk_destroy(struct bulk *bulk)
{
	if (!bulk)
		return;
	work_queue_destroy(bulk->work_queue);
	db_vfs_set_write_behind(bulk->db, false);
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
		batch_destroy(bulk->batches[i]);
	g_ptr_array_unref(bulk->tables);
	inserter_destroy(bulk->inserter);
	g_free(bulk);
}

struct bulk_table *bulk_add_table(struct bulk *bulk, const char *name, unsigned int columns,
				  char *create_sql)
{
	struct bulk_table *table = g_new0(struct bulk_table, 1);

	table->name = g_strdup(name);
	table->columns = columns;
	table->stride = columns + (columns + sizeof(int64_t) - 1) / sizeof(int64_t);
	table->create_sql = create_sql;
	g_ptr_array_add(bulk->tables, table);
	return table;
}

struct bulk_table *bulk_add_fixed_table(struct bulk *bulk, const struct table_spec *spec)
{
	/* batch_seal() omits ids that follow a table's highest, so one struct must see all rows. */
	for (size_t i = 0; i < bulk->tables->len; i++) {
		struct bulk_table *existing = bulk->tables->pdata[i];

		if (!strcmp(existing->name, spec->name))
			return existing;
	}

	struct bulk_table *table =
		bulk_add_table(bulk, spec->name, table_count_columns(spec), NULL);

	table->column_names = table_join_columns(spec);
	return table;
}

bool bulk_flush(struct bulk *bulk, GError **error)
{
	batch_seal(bulk->batch);

	const bool submitted = work_queue_submit(bulk->work_queue, error);

	bulk->batch = bulk->batches[work_queue_get_slot(bulk->work_queue)];
	batch_clear(bulk->batch);
	bulk->serial++;
	return submitted;
}

bool bulk_finish(struct bulk *bulk, GError **error)
{
	if (!bulk_flush(bulk, error) || !work_queue_wait(bulk->work_queue, error))
		return false;

	const int status = db_vfs_set_write_behind(bulk->db, false);

	return !status || db_fail_io(status, error);
}

void row_set_bytes(struct bulk *bulk, struct row row, unsigned int column, const char *text,
		   size_t size)
{
	const size_t start = bulk_get_text_buffer(bulk)->len;

	text_append_valid(bulk_get_text_buffer(bulk), text, size);
	row_end_text(bulk, row, column, start);
}

void row_set_text(struct bulk *bulk, struct row row, unsigned int column, const char *text)
{
	if (text)
		row_set_bytes(bulk, row, column, text, strlen(text));
}
