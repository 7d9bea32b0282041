#include "store/read/stack_table.h"

#include "base/idmap.h"
#include "store/read/read_ahead.h"

/* A cursor over one table. It steps to a nearby id, which is much cheaper than a seek. */
struct id_cursor {
	sqlite3_stmt *statement;
	enum id_space space;
	int64_t current_id; /* the id of the current row, or 0 */
};

#define NEAR_ROWS 6
#define PACKED_FRAMES 256

/* A prefetched stack. One with more than PACKED_FRAMES frames is read again on lookup. */
struct packed_stack {
	int64_t id;
	struct stack stack;
	uint32_t frames[];
};

#define STACK_COLUMNS (COL_STACK_FRAMES + 1)

struct stack_table {
	const struct trace *trace;
	struct id_cursor names, frames, stacks;
	struct idmap name_by_id, frame_by_id;
	GStringChunk *strings;
	GPtrArray *owned_frames;
	GArray *ids;
	struct stack stack;
	struct read_ahead *ahead;
	const struct packed_stack *packed; /* the current row of `ahead` */
	GError *failure;
};

static bool prepare_cursor(const struct trace *trace, struct id_cursor *cursor, GError **error)
{
	cursor->current_id = 0;
	cursor->statement = trace_select_rows(trace, cursor->space, error);
	return cursor->statement;
}

static sqlite3_stmt *seek_id(struct stack_table *table, struct id_cursor *cursor, int64_t id)
{
	if (!id_range_contains(table->trace->ranges[cursor->space], id) || table->failure ||
	    (!cursor->statement && !prepare_cursor(table->trace, cursor, &table->failure)))
		return NULL;
	if (!cursor->current_id || id < cursor->current_id || id - cursor->current_id > NEAR_ROWS) {
		sqlite3_reset(cursor->statement);
		sqlite3_bind_int64(cursor->statement, 1, id);
		cursor->current_id = 0;
	}
	while (cursor->current_id < id) {
		if (!db_step(cursor->statement)) {
			db_finish(cursor->statement, &table->failure);
			cursor->current_id = 0;
			return NULL;
		}
		cursor->current_id = db_get_integer(cursor->statement, 0);
	}
	return cursor->current_id == id ? cursor->statement : NULL;
}

struct stack_table *stack_table_create(const struct trace *trace, GError **error)
{
	g_autoptr(StackTable) table = g_new0(struct stack_table, 1);

	table->strings = g_string_chunk_new(1 << 16);
	table->owned_frames = g_ptr_array_new_with_free_func(g_free);
	table->ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	table->trace = trace;
	table->names.space = SPACE_NAMES;
	table->frames.space = SPACE_FRAMES;
	table->stacks.space = SPACE_STACKS;
	return prepare_cursor(trace, &table->stacks, error) ? g_steal_pointer(&table) : NULL;
}

void stack_table_release_statements(struct stack_table *table)
{
	g_clear_pointer(&table->names.statement, sqlite3_finalize);
	g_clear_pointer(&table->frames.statement, sqlite3_finalize);
	g_clear_pointer(&table->stacks.statement, sqlite3_finalize);
}

void stack_table_destroy(struct stack_table *table)
{
	if (!table)
		return;
	stack_table_release_statements(table);
	read_ahead_destroy(table->ahead);
	idmap_deinit(&table->name_by_id);
	idmap_deinit(&table->frame_by_id);
	g_string_chunk_free(table->strings);
	g_ptr_array_unref(table->owned_frames);
	g_array_unref(table->ids);
	g_clear_error(&table->failure);
	g_free(table);
}

const char *stack_table_get_name(struct stack_table *table, int64_t id)
{
	const char *name = idmap_get_pointer(&table->name_by_id, id);
	sqlite3_stmt *row = name ? NULL : seek_id(table, &table->names, id);

	if (row && db_get_text(row, COL_NAME_TEXT)) {
		name = g_string_chunk_insert(table->strings, db_get_text(row, COL_NAME_TEXT));
		idmap_put_pointer(&table->name_by_id, id, name);
	}
	return name;
}

const struct frame *stack_table_get_frame(struct stack_table *table, int64_t id)
{
	static const struct frame empty_frame;
	struct frame *frame = idmap_get_pointer(&table->frame_by_id, id);
	sqlite3_stmt *row = frame ? NULL : seek_id(table, &table->frames, id);

	if (!row)
		return frame ? frame : &empty_frame;
	frame = g_new(struct frame, 1);
	*frame = (struct frame){
		.context = context_from_name(db_get_text(row, COL_FRAME_CONTEXT)),
		.ip = db_get_integer(row, COL_FRAME_IP),
		.symbol = stack_table_get_name(table, db_get_integer(row, COL_FRAME_SYMBOL)),
		.dso = stack_table_get_name(table, db_get_integer(row, COL_FRAME_DSO)),
		.build_id = stack_table_get_name(table, db_get_integer(row, COL_FRAME_BUILD_ID)),
		.file = stack_table_get_name(table, db_get_integer(row, COL_FRAME_FILE)),
		.line = sqlite3_column_int(row, COL_FRAME_LINE),
		.inlined = sqlite3_column_int(row, COL_FRAME_INLINED),
		.inferred = sqlite3_column_int(row, COL_FRAME_INFERRED),
	};
	g_ptr_array_add(table->owned_frames, frame);
	idmap_put_pointer(&table->frame_by_id, id, frame);
	return frame;
}

/*
 * Parses a JSON array of positive integers, stores up to `capacity`, and returns their total count.
 */
static uint32_t parse_ids(sqlite3_value *json, uint32_t *ids, size_t capacity)
{
	const unsigned char *text = sqlite3_value_text(json);
	uint32_t count = 0, number = 0;

	for (; text && *text; text++) {
		const unsigned int digit = *text - '0';

		if (digit < 10) {
			number = 10 * number + digit;
		} else if (number) {
			if (count < capacity)
				ids[count] = number;
			count++;
			number = 0;
		}
	}
	return count;
}

/* Parses a row of _stacks. The returned depth may exceed `capacity`, the length of `frames`. */
static struct stack read_stack(sqlite3_value *const *row, uint32_t *frames, size_t capacity)
{
	const uint32_t depth = parse_ids(row[COL_STACK_FRAMES], frames, capacity);
	const uint32_t trusted = sqlite3_value_int(row[COL_STACK_TRUSTED]);

	return (struct stack){
		.frames = frames,
		.depth = depth,
		.trusted = MIN(trusted, depth),
		.ending = stack_ending_from_name(
			(const char *)sqlite3_value_text(row[COL_STACK_ENDING])),
		.needed_bytes = sqlite3_value_int(row[COL_STACK_NEEDED_BYTES]),
	};
}

static size_t get_packed_word_count(size_t frames)
{
	return (sizeof(struct packed_stack) + frames * sizeof(uint32_t) + 7) / sizeof(int64_t);
}

static size_t pack_stack(sqlite3_value **values, G_GNUC_UNUSED size_t count, int64_t *words)
{
	struct packed_stack *packed = (struct packed_stack *)words;
	sqlite3_value *row[STACK_COLUMNS];

	for (size_t i = 0; i < STACK_COLUMNS; i++)
		row[i] = values[STACK_COLUMNS - 1 - i];
	packed->id = sqlite3_value_int64(row[COL_STACK_ID]);
	packed->stack = read_stack(row, packed->frames, PACKED_FRAMES);
	return get_packed_word_count(MIN(packed->stack.depth, PACKED_FRAMES));
}

void stack_table_read_ahead(struct stack_table *table, uint64_t expected_count)
{
	const struct id_range ids = table->trace->ranges[SPACE_STACKS];
	g_autoptr(GPtrArray) columns = g_ptr_array_new();

	if (expected_count < ((uint64_t)ids.last - ids.first) / 2)
		return;
	for (size_t i = 0; i < STACK_COLUMNS; i++)
		g_ptr_array_add(columns, (char *)stacks_spec.columns[i]);
	table->ahead = read_ahead_create(
		table->trace->db,
		&(struct read_ahead_source){ id_space_get_table(SPACE_STACKS)->name, columns, ids,
					     expected_count, pack_stack,
					     get_packed_word_count(PACKED_FRAMES) });
}

static const struct stack *find_prefetched_stack(struct stack_table *table, int64_t id)
{
	while (table->ahead && !table->failure && (!table->packed || table->packed->id < id)) {
		table->packed =
			(const struct packed_stack *)read_ahead_next(table->ahead, &table->failure);
		if (!table->packed)
			g_clear_pointer(&table->ahead, read_ahead_destroy);
	}

	const struct packed_stack *packed = table->packed;

	return packed && packed->id == id && packed->stack.depth <= PACKED_FRAMES ? &packed->stack
										  : NULL;
}

const struct stack *stack_table_get_stack(struct stack_table *table, int64_t id)
{
	const struct stack *prefetched = find_prefetched_stack(table, id);
	sqlite3_stmt *statement = prefetched ? NULL : seek_id(table, &table->stacks, id);
	sqlite3_value *row[STACK_COLUMNS];

	if (!statement)
		return prefetched;
	for (int i = 0; i < STACK_COLUMNS; i++)
		row[i] = sqlite3_column_value(statement, i);
	g_array_set_size(table->ids, MAX(table->ids->len,
					 (unsigned int)sqlite3_value_bytes(row[COL_STACK_FRAMES])));
	table->stack = read_stack(row, (uint32_t *)(void *)table->ids->data, table->ids->len);
	return &table->stack;
}

bool stack_table_is_truncated(struct stack_table *table, const struct stack *stack)
{
	if (!stack->depth || stack->ending == ENDING_COMPLETE)
		return false;
	return stack->ending != ENDING_UNKNOWN ||
	       stack_table_get_frame(table, stack->frames[stack->depth - 1])->context !=
		       CONTEXT_KERNEL;
}

bool stack_table_finish(struct stack_table *table, GError **error)
{
	if (!table->failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&table->failure));
	return false;
}
