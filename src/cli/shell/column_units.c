/*
 * SQLite reports the declared type of a bare column only. For `max(ts) - min(ts) AS span`, the unit
 * is inferred from the statement's tokens. Only a few forms are supported, and a name has a unit
 * only if all its possible definitions agree, so `dur / 1000 AS dur` has no unit.
 */
#include "cli/shell/column_units.h"

#include "base/cleanup.h"
#include "cli/shell/authorizer.h"
#include "store/views/column_docs.h"

#define TOKENS_MAX 5000
#define DEPTH_MAX 32
#define LOOKUPS_MAX 200

#define BEFORE_EXPRESSION                                                                          \
	"SELECT DISTINCT ALL WHERE HAVING BY ON AND OR NOT IS BETWEEN CASE WHEN THEN ELSE"

struct inference {
	sqlite3 *db;
	const GArray *reads;
	const struct token *tokens; /* with a TOKEN_END at each end */
	GPtrArray *names;	    /* of each token */
	GPtrArray *open;	    /* the names being resolved, innermost last */
	unsigned int depth;
	unsigned int lookups;
};

struct consensus {
	bool any;
	enum column_unit unit;
};

static enum column_unit get_declared_unit(const char *declared)
{
	static const char *const prefixes[] = {
		[UNIT_ADDRESS] = "ADDRESS",
		[UNIT_DURATION] = "DURATION",
		[UNIT_TIMESTAMP] = "TIMESTAMP INT",
	};

	for (enum column_unit unit = UNIT_ADDRESS; declared && unit <= UNIT_TIMESTAMP; unit++) {
		if (g_str_has_prefix(declared, prefixes[unit]))
			return unit;
	}
	return UNIT_PLAIN;
}

static void merge_unit(struct consensus *consensus, enum column_unit unit)
{
	consensus->unit = !consensus->any || consensus->unit == unit ? unit : UNIT_PLAIN;
	consensus->any = true;
}

static bool has_name(GPtrArray *names, const char *name)
{
	return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

enum column_unit get_column_unit(const char *view, const char *column, const char *declared)
{
	const enum column_unit unit = get_declared_unit(declared);

	/* A column that a view computes, or that some of its tables lack, has no declared type. */
	return unit == UNIT_PLAIN ? column_doc_find(view, column).unit : unit;
}

static enum column_unit get_read_unit(sqlite3 *db, const struct column_read *read)
{
	g_autoptr(sqlite3_stmt) statement =
		db_prepare(db, "SELECT type FROM pragma_table_info(?) WHERE lower(name) = ?",
			   DB_VALUES(value_text(read->view), value_text(read->column)), NULL);

	return get_column_unit(read->view, read->column,
			       statement && db_step(statement) ? db_get_text(statement, 0) : NULL);
}

/* The first token outside parentheses that is one of `choices`, or `end`. */
static const struct token *find_token(const struct token *token, const struct token *end,
				      const char *choices)
{
	while (token < end && token->kind != TOKEN_END && !token_is(token, choices))
		token = token_skip(token, 1);
	return MIN(token, end);
}

static enum column_unit infer_expression_unit(struct inference *inference,
					      const struct token *first, const struct token *end);

/* If `token` defines an alias, merges the unit of its expression into `consensus`. */
static void merge_alias_unit(struct inference *inference, const struct token *token,
			     struct consensus *consensus)
{
	const struct token *before = token - 1, *end = token_is(before, "AS") ? before : token;

	if (token_is(before, "( ,")) {
		const struct token *close =
			find_token(token, inference->tokens + inference->names->len - 1, ")");

		/* The column list of WITH name(a, b) AS (...). */
		if (token_is(close, ")") && token_is(close + 1, "AS") &&
		    token_is(close + 2, "( NOT MATERIALIZED"))
			merge_unit(consensus, UNIT_PLAIN);
		return;
	}
	if (before->kind == TOKEN_END || token_is(before, BEFORE_EXPRESSION) ||
	    (before->kind == TOKEN_SYMBOL && !token_is(before, ") ?")))
		return;
	for (before = end - 1;
	     before->kind != TOKEN_END && !token_is(before, ", ( SELECT DISTINCT");)
		before = token_skip(before, -1);
	merge_unit(consensus, infer_expression_unit(inference, before + 1, end));
}

/* The authorizer also reports reads inside views, whose columns the statement cannot refer to. */
static bool is_named_source(const struct inference *inference, const char *view)
{
	for (size_t i = 1; i < inference->names->len; i++) {
		if (!strcmp(inference->names->pdata[i], view) &&
		    token_is(&inference->tokens[i - 1], "FROM JOIN , . ("))
			return true;
	}
	return false;
}

static enum column_unit infer_name_unit(struct inference *inference, const char *name)
{
	struct consensus consensus = { 0 };

	if (++inference->lookups > LOOKUPS_MAX)
		return UNIT_PLAIN;
	for (size_t i = 0; i < inference->reads->len; i++) {
		const struct column_read *read =
			&g_array_index(inference->reads, struct column_read, i);

		if (!strcmp(read->column, name) && is_named_source(inference, read->view))
			merge_unit(&consensus, get_read_unit(inference->db, read));
	}
	if (has_name(inference->open, name))
		return consensus.unit;
	g_ptr_array_add(inference->open, (char *)name);
	for (size_t i = 1; i + 1 < inference->names->len; i++) {
		if (!strcmp(inference->names->pdata[i], name))
			merge_alias_unit(inference, &inference->tokens[i], &consensus);
	}
	g_ptr_array_set_size(inference->open, (int)inference->open->len - 1);
	return consensus.unit;
}

/* `function` is followed by its parenthesized arguments, which end before `after`. */
static enum column_unit infer_call_unit(struct inference *inference, const struct token *function,
					const struct token *after)
{
	if (token_is(function, "addr addr_page"))
		return UNIT_ADDRESS;

	const enum column_unit unit = infer_expression_unit(
		inference, function + 2, find_token(function + 2, after - 1, ","));

	if (token_is(function, "min max lag lead first_value last_value coalesce ifnull"))
		return unit;
	if (token_is(function, "avg median percentile round") && unit != UNIT_ADDRESS)
		return unit;
	if (token_is(function, "sum total abs stddev log2_bucket") && unit == UNIT_DURATION)
		return unit;
	return UNIT_PLAIN;
}

static enum column_unit infer_term_unit(struct inference *inference, const struct token *first,
					const struct token *end)
{
	while (end - first > 2 && token_is_name(first) && token_is(first + 1, "."))
		first += 2;
	if (end - first == 1 && token_is_name(first)) {
		g_autofree char *name = token_get_name(first);

		return infer_name_unit(inference, name);
	}
	if (end - first > 2 && token_is(first, "(") && token_skip(first, 1) == end)
		return infer_expression_unit(inference, first + 1, end - 1);
	if (end - first < 4 || !token_is(first + 1, "("))
		return UNIT_PLAIN;

	const struct token *const after = token_skip(first + 1, 1), *rest = after;

	while (rest + 1 < end && token_is(rest, "FILTER OVER"))
		rest = token_skip(rest + 1, 1);
	return rest == end ? infer_call_unit(inference, first, after) : UNIT_PLAIN;
}

static enum column_unit infer_sum_unit(enum column_unit left, bool minus, enum column_unit right)
{
	if (left == UNIT_TIMESTAMP && right == UNIT_TIMESTAMP)
		return minus ? UNIT_DURATION : UNIT_PLAIN;
	if (left == UNIT_ADDRESS)
		return right == UNIT_PLAIN ? left : UNIT_PLAIN;
	return right == UNIT_DURATION ? left : UNIT_PLAIN;
}

static enum column_unit infer_expression_unit(struct inference *inference,
					      const struct token *first, const struct token *end)
{
	if (first >= end || inference->depth == DEPTH_MAX ||
	    find_token(first, end, "< > = ! | AND OR IS IN NOT BETWEEN LIKE GLOB CASE SELECT") !=
		    end)
		return UNIT_PLAIN;
	inference->depth++;

	const struct token *sign = find_token(first, end, "+ - &");
	enum column_unit unit = infer_term_unit(inference, first, sign);

	while (sign < end && unit != UNIT_PLAIN && !token_is(sign, "&")) {
		const struct token *next = find_token(sign + 1, end, "+ - &");

		unit = infer_sum_unit(unit, token_is(sign, "-"),
				      infer_term_unit(inference, sign + 1, next));
		sign = next;
	}
	inference->depth--;
	/* A masked address is still displayed in hex. */
	return sign < end && unit != UNIT_ADDRESS ? UNIT_PLAIN : unit;
}

/* A result column is named by its alias, or else by the text of its expression. */
static enum column_unit infer_unit(struct inference *inference, const char *title)
{
	g_autofree char *name = g_ascii_strdown(title, -1);
	g_autoptr(GArray) tokens = tokenize_statement(title);
	const struct token *first = &g_array_index(tokens, struct token, 1);

	/* Hex has a prefix, so unlike a time unit it cannot be misread. */
	if (!strcmp(name, "ip") || !strcmp(name, "address"))
		return UNIT_ADDRESS;
	inference->lookups = 0;
	if (tokens->len == 3 || has_name(inference->names, name))
		return infer_name_unit(inference, name);
	return infer_expression_unit(inference, first, first + tokens->len - 2);
}

static void inference_init(struct inference *inference, sqlite3 *db, const GArray *tokens,
			   const GArray *reads)
{
	*inference = (struct inference){
		.db = db,
		.reads = reads,
		.tokens = &g_array_index(tokens, struct token, 0),
		.names = g_ptr_array_new_with_free_func(g_free),
		.open = g_ptr_array_new(),
	};
	for (size_t i = 0; i < tokens->len; i++)
		g_ptr_array_add(inference->names, token_get_name(&inference->tokens[i]));
}

static void inference_deinit(struct inference *inference)
{
	g_ptr_array_unref(inference->names);
	g_ptr_array_unref(inference->open);
}

enum column_unit get_expression_unit(sqlite3 *db, const GArray *tokens, const GArray *reads,
				     const struct token *first, const struct token *end)
{
	CLEANUP(inference_deinit) struct inference inference;

	inference_init(&inference, db, tokens, reads);
	return infer_expression_unit(&inference, first, end);
}

struct column *get_statement_columns(sqlite3_stmt *statement, const GArray *reads, bool nanoseconds)
{
	const int count = sqlite3_column_count(statement);
	struct column *columns = g_new0(struct column, count);
	g_autoptr(GArray) tokens = tokenize_statement(sqlite3_sql(statement));
	CLEANUP(inference_deinit) struct inference inference;

	inference_init(&inference, sqlite3_db_handle(statement), tokens, reads);
	/* The terms of a UNION may have different units in one column. */
	for (size_t i = 0; i < tokens->len; i++)
		nanoseconds &= !token_is(&inference.tokens[i], "UNION");
	for (int i = 0; i < count; i++) {
		columns[i].name = sqlite3_column_name(statement, i) ?: "";
		columns[i].unit = get_declared_unit(sqlite3_column_decltype(statement, i));
		if (columns[i].unit == UNIT_PLAIN && tokens->len <= TOKENS_MAX)
			columns[i].unit = infer_unit(&inference, columns[i].name);
		if (!nanoseconds && columns[i].unit != UNIT_ADDRESS)
			columns[i].unit = UNIT_PLAIN;
	}
	return columns;
}
