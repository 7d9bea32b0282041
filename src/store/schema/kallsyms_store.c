/* Lines are stored in JSON chunks: inserting 100,000 rows would dominate a small import. */
#include "store/schema/kallsyms_store.h"

#include "base/text.h"

#include <inttypes.h>
#include <xxhash.h>

#define CHUNK_LINES 4096
#define CHUNK_MAX_OFFSET (1U << 30)

static bool fits_in_chunk(const struct kallsyms_line *first, const struct kallsyms_line *line)
{
	/* base + offset must not overflow in SQL, where both are signed. */
	return line->address - first->address + CHUNK_MAX_OFFSET < 2ULL * CHUNK_MAX_OFFSET &&
	       !((line->address ^ first->address) >> 63) && !g_strcmp0(first->module, line->module);
}

static void append_line(GString *json, GString *key, const struct kallsyms_line *line,
			uint64_t base)
{
	const size_t size = 1 + strlen(line->name);
	char *position = text_reserve(key, size);

	*position = line->type;
	memcpy(position + 1, line->name, size - 1);
	text_append_json(json, position, size);
	position = text_reserve(json, DECIMAL_MAX + 2);
	*position++ = ':';
	position = format_decimal(position, (int64_t)(line->address - base));
	*position++ = ',';
	text_commit(json, position);
}

/* Formats the chunk at line index `start` as JSON, and returns the index of the next chunk. */
static size_t format_chunk(const struct kallsyms *kallsyms, size_t start, GString *json)
{
	const struct kallsyms_line *first = kallsyms_get_line(kallsyms, start);
	const size_t limit = MIN(start + CHUNK_LINES, kallsyms->lines->len);
	g_autoptr(GString) key = g_string_new(NULL);
	size_t i = start;

	g_string_assign(json, "{");
	for (; i < limit && fits_in_chunk(first, kallsyms_get_line(kallsyms, i)); i++)
		append_line(json, key, kallsyms_get_line(kallsyms, i), first->address);
	json->str[json->len - 1] = '}';
	return i;
}

static char *compute_digest(const struct kallsyms *kallsyms)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);

		hash = XXH3_64bits_withSeed(line->name, strlen(line->name),
					    hash + line->address * 257 + (uint8_t)line->type);
		if (line->module)
			hash = XXH3_64bits_withSeed(line->module, strlen(line->module), hash);
	}
	return g_strdup_printf("%u-%016" PRIx64, kallsyms->lines->len, hash);
}

bool kallsyms_store(sqlite3 *db, const struct kallsyms *kallsyms, int64_t *id, GError **error)
{
	g_autofree char *digest = compute_digest(kallsyms);
	g_autoptr(GString) json = g_string_new(NULL);

	if (!db_query_integer(db, "SELECT id FROM _kallsyms_files WHERE digest = ?",
			      DB_VALUES(value_text(digest)), id, error))
		return false;
	if (*id)
		return true;
	if (!db_run(db, "INSERT INTO _kallsyms_files (digest) VALUES (?)",
		    DB_VALUES(value_text(digest)), error))
		return false;
	*id = sqlite3_last_insert_rowid(db);
	for (size_t start = 0; start < kallsyms->lines->len;) {
		const struct kallsyms_line *first = kallsyms_get_line(kallsyms, start);
		g_autofree char *module =
			first->module ? g_utf8_make_valid(first->module, -1) : NULL;

		start = format_chunk(kallsyms, start, json);
		if (!db_run(db,
			    "INSERT INTO _kallsyms (kallsyms_id, module, base, lines) VALUES (?, ?, ?, ?)",
			    DB_VALUES(value_integer(*id), value_text(module),
				      value_integer((int64_t)first->address),
				      value_text(json->str)),
			    error))
			return false;
	}
	return true;
}

struct kallsyms *kallsyms_load(sqlite3 *db, int64_t id, GError **error)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_create();
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db,
			   "SELECT base + j.value, j.key, module "
			   "FROM _kallsyms, json_each(lines) j WHERE kallsyms_id = ?",
			   DB_VALUES(value_integer(id)), error);

	if (!rows)
		return NULL;
	while (db_step(rows)) {
		const char *key = db_get_text(rows, 1);

		if (key && *key)
			kallsyms_add(kallsyms,
				     (struct kallsyms_line){ sqlite3_column_int64(rows, 0), key + 1,
							     db_get_text(rows, 2), *key });
	}
	return db_finish(rows, error) ? g_steal_pointer(&kallsyms) : NULL;
}
