/*
 * Version 1 listed its generated views without their SQL. To distinguish them from views that the
 * user redefined, the parts that depend on the recordings are removed from the SQL, and the
 * remaining template is compared with those of version 1.
 */
#include "store/schema/version_1_views.h"

#define QUOTED_TEXT "(?:[^\"]|\"\")*"

/* clang-format off */
static const char variable_parts_pattern[] =
	/* The whole view for a tracepoint's short name, or else the view's name. */
	"^CREATE VIEW \"(" QUOTED_TEXT ")\" AS SELECT \\* FROM \"" QUOTED_TEXT "__\\1\"$"
	"|^CREATE VIEW \"" QUOTED_TEXT "\""
	/* A column for a tracepoint's field, or for the symbol at one. */
	"|,\n\tr\\.\"._(" QUOTED_TEXT ")\" AS \"\\2\""
	"|,\n\t\\(SELECT text FROM _names WHERE id = r\\.\"._(" QUOTED_TEXT ")\"\\) AS \"\\3\""
	/* The union of _rows_N tables. */
	"|\nFROM \\(SELECT (?:[^)]++|\\)(?! r(?:\\)|$)))*+\\) r";
/* clang-format on */

/* SHA-1 of each template. */
static const char *const template_digests[] = {
	"eb0a93b116b6711d04d82381c717c735caade954", /* traces */
	"7293f3dc5a359d0165ad5c99082bcf0d2b33c42d", /* event_types */
	"60e9fcf2d1387267ef03645daa6dc860416f1506", /* problems */
	"e220e106b2bfbc27b01c6e6b95c12026a6e99a1e", /* threads */
	"2f5373f94bfa518ea6c6e0273dd561084202ccf9", /* mappings */
	"cc9e3e6ae8b356acd0eb79bbb9b3c66931d0480d", /* stacks */
	"627e354c8fa36b28a3941d1863320c0b7863ed65", /* stack_frames */
	"6888624f366c5702761956910899b09ab9c1bba9", /* kallsyms */
	"6e8481bd02de536a1d4b259f5c076051b41b1d96", /* events */
	"e8565db2448b416b9f6a1cd073b9b7137b8a3c85", /* samples */
	"3203d792b3846a2ac338b4cf184f7a309ed87bca", /* calls */
	"aa1127e0fc96ee707eb77c9d31b77dfb2490b52f", /* switches */
	"ff59e41ef2d1afa9cd77ae7f6013216afa882dd8", /* losses */
	"4e126cbbe5e9b062529c3c41a8e2822125bd614b", /* branches */
	"4e0ea84f2645dcc1d0c205a4653f48434bd60d2f", /* _fault_sources */
	"75c2c4528b9ec276ee8b9bdf934d4a1b76f9637f", /* faults */
	"67ba5483d25f492f63600150b5fb714359f867c7", /* sched_slices */
	"b91457c74583e29b13c36d458b65dda22ce45917", /* syscalls */
	"a3686ae810602ef0106ff5033d0fbd196e2eed93", /* irqs */
	"939a9e9985ad3c03cef252f83938d93f6e0837b0", /* SYSTEM__NAME of a tracepoint */
	"da39a3ee5e6b4b0d3255bfef95601890afd80709", /* the short name of a tracepoint */
	NULL,
};

static bool is_generated_sql(const GRegex *variable_parts, const char *sql)
{
	g_autofree char *template =
		g_regex_replace_literal(variable_parts, sql, -1, 0, "", 0, NULL);
	g_autofree char *digest =
		template ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, template, -1) : NULL;

	return digest && g_strv_contains(template_digests, digest);
}

bool version_1_views_record_sql(sqlite3 *db, GError **error)
{
	g_autoptr(GRegex) variable_parts =
		g_regex_new(variable_parts_pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(sqlite3_stmt) views = db_prepare(
		db, "SELECT name, sql FROM sqlite_schema WHERE type = 'view' AND sql NOT NULL",
		DB_NO_VALUES, error);

	if (!views)
		return false;
	while (db_step(views)) {
		if (!is_generated_sql(variable_parts, db_get_text(views, 1)))
			continue;
		if (!db_run(db, "UPDATE _views SET sql = ?2 WHERE name = ?1",
			    DB_VALUES(db_get_value(views, 0), db_get_value(views, 1)), error))
			return false;
	}
	return db_finish(views, error);
}
