#include "analysis/faults/fault_groups.h"

#include "base/choices.h"
#include "base/digest_table.h"
#include "base/idmap.h"
#include "import/clocks/alignment.h"

#define PAGE_MASK (~UINT64_C(4095))

static const char *const key_names[] = { "symbol", "dso",   "region", "comm", "mode", "access",
					 "page",   "stack", "pid",    "tid",  "cpu",  "cause" };

struct fault_groups {
	size_t key_count;
	struct idmap text_keys; /* caches the hash of a string by its address */
	struct digest_table index;
	GPtrArray *list;
	uint64_t (*rank)(const struct fault_group *group);
};

bool fault_keys_have(const struct fault_keys *keys, enum fault_key key)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->list[i] == key)
			return true;
	}
	return false;
}

static void add_key(struct fault_keys *keys, enum fault_key key)
{
	if (!fault_keys_have(keys, key))
		keys->list[keys->count++] = key;
}

bool fault_keys_parse(struct fault_keys *keys, const char *const *lists, const char *const *offered,
		      GError **error)
{
	g_autoptr(GArray) selected = choices_parse(lists, offered, "keys", error);

	*keys = (struct fault_keys){ 0 };
	for (size_t i = 0; selected && i < selected->len; i++) {
		for (enum fault_key key = 0; key < FAULT_KEY_COUNT; key++) {
			if (!strcmp(key_names[key],
				    offered[g_array_index(selected, unsigned int, i)]))
				add_key(keys, key);
		}
	}
	if (fault_keys_have(keys, FAULT_KEY_SYMBOL))
		add_key(keys, FAULT_KEY_DSO);
	return selected;
}

struct column fault_key_get_column(enum fault_key key)
{
	return (struct column){ key_names[key], key == FAULT_KEY_PAGE ? UNIT_ADDRESS : UNIT_PLAIN };
}

struct value fault_key_get_value(const struct fault *fault, enum fault_key key)
{
	const struct stored_thread *thread = fault->task->thread;

	switch (key) {
	case FAULT_KEY_SYMBOL:
		return value_text(fault->frame->symbol);
	case FAULT_KEY_DSO:
		return value_text(fault->frame->dso);
	case FAULT_KEY_REGION:
		return value_text(fault->region);
	case FAULT_KEY_COMM:
		return value_text(fault->task->comm);
	case FAULT_KEY_MODE:
		return value_text(fault_get_mode_name(fault));
	case FAULT_KEY_ACCESS:
		return value_text(fault_get_access_name(fault));
	case FAULT_KEY_PAGE:
		return value_integer_or_null(fault->has_address,
					     (int64_t)(fault->address & PAGE_MASK));
	case FAULT_KEY_PID:
		return value_integer_or_null(thread->pid != UNKNOWN_ID, thread->pid);
	case FAULT_KEY_TID:
		return value_integer_or_null(thread->tid != UNKNOWN_ID, thread->tid);
	case FAULT_KEY_CPU:
		return value_integer_or_null(fault->cpu >= 0, fault->cpu);
	default:
		return value_null();
	}
}

struct fault_groups *fault_groups_create(size_t key_count)
{
	struct fault_groups *groups = g_new0(struct fault_groups, 1);

	groups->key_count = key_count;
	groups->list = g_ptr_array_new_with_free_func(g_free);
	return groups;
}

void fault_groups_destroy(struct fault_groups *groups)
{
	idmap_deinit(&groups->text_keys);
	digest_table_deinit(&groups->index);
	g_ptr_array_unref(groups->list);
	g_free(groups);
}

static uint64_t get_text_hash(struct fault_groups *groups, const char *text)
{
	uint64_t key = idmap_get(&groups->text_keys, (uintptr_t)text);

	if (!key) {
		key = key_mix_text(0, text) | 1;
		idmap_put(&groups->text_keys, (uintptr_t)text, key);
	}
	return key;
}

struct fault_group *fault_groups_find(struct fault_groups *groups, const struct value *keys)
{
	uint64_t numbers[FAULT_KEY_COUNT + 1] = { 0 };

	for (size_t i = 0; i < groups->key_count; i++) {
		numbers[0] = numbers[0] << 1 | (keys[i].type == VALUE_NULL);
		if (keys[i].type != VALUE_NULL)
			numbers[i + 1] = keys[i].type == VALUE_TEXT
						 ? get_text_hash(groups, keys[i].data)
						 : (uint64_t)keys[i].integer;
	}

	uint32_t *number = digest_table_find_or_insert(
		&groups->index,
		digest_compute(numbers, (groups->key_count + 1) * sizeof(*numbers), 0));

	if (!*number) {
		struct fault_group *group =
			g_malloc0(sizeof(*group) + groups->key_count * sizeof(*keys));

		memcpy(group->keys, keys, groups->key_count * sizeof(*keys));
		g_ptr_array_add(groups->list, group);
		*number = groups->list->len;
	}
	return groups->list->pdata[*number - 1];
}

static gint compare_groups(gconstpointer left, gconstpointer right, gpointer data)
{
	const struct fault_groups *groups = data;
	const struct fault_group *a = *(const struct fault_group *const *)left;
	const struct fault_group *b = *(const struct fault_group *const *)right;
	const uint64_t rank_a = groups->rank(a), rank_b = groups->rank(b);

	if (rank_a != rank_b)
		return rank_a > rank_b ? -1 : 1;
	if (a->counts[0] != b->counts[0])
		return a->counts[0] > b->counts[0] ? -1 : 1;
	return 0;
}

const GPtrArray *fault_groups_sort(struct fault_groups *groups,
				   uint64_t (*rank)(const struct fault_group *group))
{
	groups->rank = rank;
	g_ptr_array_sort_with_data(groups->list, compare_groups, groups);
	return groups->list;
}
