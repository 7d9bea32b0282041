#include "store/write/interval_writer.h"

#include "store/write/id_ranges.h"

bool interval_writer_init(struct interval_writer *writer, struct trace *trace, GError **error)
{
	*writer = (struct interval_writer){
		.trace = trace,
		.name_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	if (!id_ranges_allocate(trace->db, writer->ranges, error))
		return false;
	writer->bulk = bulk_create(trace->db, false, error);
	if (!writer->bulk)
		return false;
	writer->name_table = bulk_add_fixed_table(writer->bulk, &interval_names_spec);
	return true;
}

void interval_writer_deinit(struct interval_writer *writer)
{
	bulk_destroy(writer->bulk);
	g_clear_pointer(&writer->name_ids, g_hash_table_unref);
}

int64_t interval_writer_intern_name(struct interval_writer *writer, const char *text)
{
	if (!text)
		return 0;

	const uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->name_ids, text));

	if (number)
		return writer->ranges[SPACE_INTERVAL_NAMES].first - 1 + number;

	const int64_t id = interval_writer_allocate_id(writer, SPACE_INTERVAL_NAMES);

	row_set_text(writer->bulk, bulk_add_row(writer->bulk, writer->name_table, id),
		     COL_NAME_TEXT, text);
	g_hash_table_insert(writer->name_ids, g_strdup(text),
			    GUINT_TO_POINTER(g_hash_table_size(writer->name_ids) + 1));
	return id;
}

bool interval_writer_finish(struct interval_writer *writer, GError **error)
{
	if (!bulk_finish(writer->bulk, error))
		return false;
	return id_ranges_store(writer->trace->db, writer->trace->id, writer->ranges,
			       FIRST_INTERVAL_SPACE, error);
}
