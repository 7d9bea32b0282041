#include "analysis/profile/report.h"

#include "analysis/profile/parent_matcher.h"
#include "base/choices.h"
#include "base/cleanup.h"
#include "base/dense_array.h"
#include "base/digest_table.h"
#include "base/idmap.h"

const char *const report_key_names[] = {
	"symbol", "dso", "comm", "pid", "tid", "cpu", "context", "irq", "line", "parent", NULL,
};

static void add_key(struct report_keys *keys, enum report_key key)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->list[i] == key)
			return;
	}
	keys->list[keys->count++] = key;
}

bool report_keys_parse(struct report_keys *keys, const char *text, GError **error)
{
	g_autoptr(GArray) selected =
		choices_parse((const char *[]){ text, NULL }, report_key_names, "keys", error);

	for (size_t i = 0; selected && i < selected->len; i++)
		add_key(keys, g_array_index(selected, unsigned int, i));
	return selected;
}

unsigned int report_keys_get_split(const struct report_keys *keys)
{
	static const unsigned int splits[KEY_COUNT] = {
		[KEY_COMM] = SPLIT_COMM, [KEY_PID] = SPLIT_PID, [KEY_TID] = SPLIT_TID,
		[KEY_CPU] = SPLIT_CPU,	 [KEY_IRQ] = SPLIT_IRQ,
	};
	unsigned int split = 0;

	for (size_t i = 0; i < keys->count; i++)
		split |= splits[keys->list[i]];
	return split;
}

bool report_keys_use_stacks(const struct report_keys *keys)
{
	return keys->count > (size_t)__builtin_popcount(report_keys_get_split(keys));
}

/* The key values that all frames of one profile item share. */
struct item_keys {
	struct profile_group group;
	const char *parent;
	uint32_t part_id;
};

struct recent_row {
	uint32_t frame_part;
	uint32_t item_part;
	struct report_row *row;
};

/*
 * A row's key consists of an item part, equal for all frames of an item, and a frame part, equal
 * for a frame in all items. Each part is interned, so finding a row takes one lookup.
 */
struct reporter {
	struct profile *profile;
	const struct report_keys *keys;
	bool has_key[KEY_COUNT];
	struct parent_matcher parents;
	struct digest_table key_parts;
	struct dense_array recent; /* a struct recent_row for each frame */

	struct idmap row_by_parts;
	GPtrArray *rows;
};

static void reporter_deinit(struct reporter *reporter)
{
	parent_matcher_deinit(&reporter->parents);
	digest_table_deinit(&reporter->key_parts);
	dense_array_deinit(&reporter->recent);
	idmap_deinit(&reporter->row_by_parts);
	g_ptr_array_unref(reporter->rows);
}

static uint32_t intern_key_part(struct reporter *reporter, const int64_t *key, size_t size)
{
	uint32_t *number =
		digest_table_find_or_insert(&reporter->key_parts, digest_compute(key, size, 0));

	if (!*number)
		*number = reporter->key_parts.count;
	return *number;
}

static struct item_keys get_item_keys(struct reporter *reporter, const struct profile_item *item)
{
	const struct profile_group *group = &item->group;
	const bool *has_key = reporter->has_key;
	const char *parent =
		has_key[KEY_PARENT] ? parent_matcher_find(&reporter->parents, &item->stack) : NULL;
	const int64_t key[] = {
		has_key[KEY_COMM] * (intptr_t)group->comm, (int64_t)has_key[KEY_PID] * group->pid,
		(int64_t)has_key[KEY_TID] * group->tid,	   (int64_t)has_key[KEY_CPU] * group->cpu,
		(int64_t)has_key[KEY_IRQ] * group->irq,	   (intptr_t)parent
	};

	return (struct item_keys){ .group = *group,
				   .parent = parent,
				   .part_id = intern_key_part(reporter, key, sizeof(key)) };
}

static uint32_t intern_frame_part(struct reporter *reporter, const struct display_frame *shown)
{
	const struct frame *frame = &shown->frame;
	const bool *has_key = reporter->has_key;
	const int64_t key[] = { has_key[KEY_SYMBOL] * (intptr_t)shown->name,
				has_key[KEY_DSO] * (intptr_t)frame->dso,
				(int64_t)has_key[KEY_CONTEXT] * frame->context,
				has_key[KEY_LINE] * (intptr_t)frame->file,
				has_key[KEY_LINE] && frame->file ? frame->line : 0 };

	return intern_key_part(reporter, key, sizeof(key));
}

static struct value get_line_value(struct reporter *reporter, const struct frame *frame)
{
	g_autofree char *text =
		frame->file ? g_strdup_printf("%s:%u", frame->file, frame->line) : NULL;

	return value_text(text ? stack_view_get_label(reporter->profile->view, text)->name : NULL);
}

static struct value get_key_value(struct reporter *reporter, enum report_key key,
				  const struct item_keys *item_keys,
				  const struct display_frame *frame)
{
	const struct profile_group *group = &item_keys->group;

	switch (key) {
	case KEY_SYMBOL:
		return value_text(frame->name);
	case KEY_DSO:
		return value_text(frame->frame.dso);
	case KEY_COMM:
		return value_text(group->comm);
	case KEY_PID:
		return value_from_id(group->pid);
	case KEY_TID:
		return value_from_id(group->tid);
	case KEY_CPU:
		return value_from_id(group->cpu);
	case KEY_CONTEXT:
		return value_text(context_get_name(frame->frame.context));
	case KEY_IRQ:
		return value_text(irq_level_get_name(group->irq));
	case KEY_LINE:
		return get_line_value(reporter, &frame->frame);
	default:
		return value_text(item_keys->parent ?: "[other]");
	}
}

static struct report_row *find_row(struct reporter *reporter, const struct item_keys *item_keys,
				   const struct display_frame *frame, uint32_t frame_part)
{
	const struct report_keys *keys = reporter->keys;
	const uint64_t key_parts = (uint64_t)item_keys->part_id << 32 | frame_part;
	struct report_row *row = idmap_get_pointer(&reporter->row_by_parts, key_parts);

	if (row)
		return row;
	row = g_malloc0(sizeof(*row) + keys->count * sizeof(struct value));
	for (size_t i = 0; i < keys->count; i++)
		row->keys[i] = get_key_value(reporter, keys->list[i], item_keys, frame);
	g_ptr_array_add(reporter->rows, row);
	idmap_put_pointer(&reporter->row_by_parts, key_parts, row);
	return row;
}

static inline struct report_row *get_cached_row(struct reporter *reporter,
						const struct item_keys *item_keys,
						const struct display_frame *frame)
{
	struct recent_row *recent =
		dense_array_get(&reporter->recent, struct recent_row, frame->index);

	if (recent->item_part != item_keys->part_id) {
		recent->frame_part = recent->frame_part ?: intern_frame_part(reporter, frame);
		recent->item_part = item_keys->part_id;
		recent->row = find_row(reporter, item_keys, frame, recent->frame_part);
	}
	return recent->row;
}

static uint32_t get_innermost_inline_depth(const struct display_stack *stack)
{
	uint32_t depth = stack->self_depth;

	while (depth && stack->frames[depth - 1]->frame.inlined)
		depth--;
	return depth;
}

static void add_item(struct reporter *reporter, size_t index)
{
	const struct profile_item *item = profile_get_item(reporter->profile, index);
	const struct display_stack *stack = &item->stack;
	const struct item_keys item_keys = get_item_keys(reporter, item);
	const uint32_t self_depth =
		reporter->has_key[KEY_LINE] ? get_innermost_inline_depth(stack) : stack->self_depth;
	const uint32_t depth = stack->depth - (stack->truncated && !reporter->has_key[KEY_SYMBOL]);
	struct report_row *row = get_cached_row(reporter, &item_keys, stack->frames[self_depth]);

	row->self += item->weight;
	row->samples += item->samples;
	for (uint32_t i = 0; i < depth; i++) {
		row = get_cached_row(reporter, &item_keys, stack->frames[i]);
		row->children += row->last_item == index + 1 ? 0 : item->weight;
		row->last_item = index + 1;
	}
}

int report_row_compare_keys(const struct report_row *a, const struct report_row *b, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct value *left = &a->keys[i], *right = &b->keys[i];
		int order = (int)right->type - (int)left->type;

		if (!order && left->type == VALUE_TEXT)
			order = strcmp(left->data, right->data);
		else if (!order && left->type == VALUE_INTEGER)
			order = (left->integer > right->integer) - (left->integer < right->integer);
		if (order)
			return order;
	}
	return 0;
}

static gint compare_rows(gconstpointer left, gconstpointer right, gpointer keys)
{
	const struct report_row *a = *(const struct report_row *const *)left;
	const struct report_row *b = *(const struct report_row *const *)right;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->children != b->children)
		return a->children > b->children ? -1 : 1;
	return report_row_compare_keys(a, b, ((const struct report_keys *)keys)->count);
}

GPtrArray *report_build_rows(struct profile *profile, const struct report_keys *keys,
			     GError **error)
{
	CLEANUP(reporter_deinit)
	struct reporter reporter = {
		.profile = profile,
		.keys = keys,

		.rows = g_ptr_array_new_with_free_func(g_free),
	};

	for (size_t i = 0; i < keys->count; i++)
		reporter.has_key[keys->list[i]] = true;
	if (reporter.has_key[KEY_PARENT] &&
	    !parent_matcher_init(&reporter.parents, keys->parent, error))
		return NULL;
	for (size_t i = 0; i < profile->count; i++)
		add_item(&reporter, i);
	g_ptr_array_sort_with_data(reporter.rows, compare_rows, (void *)keys);
	if (!profile_finish(profile, error))
		return NULL;
	return g_ptr_array_ref(reporter.rows);
}
