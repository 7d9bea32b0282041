#include "analysis/profile/flame.h"

/* Pruning thresholds that bound the memory of the call trees. */
#define MIN_NODE_PERCENT 0.0005
#define MAX_NODES 500000

/* A call tree node of one side. Nodes that compare equal form one flame frame. */
struct member {
	const struct call_node *node;
	uint32_t side;
};

struct selection {
	struct flame *flame;
	size_t limit;
	GArray *members; /* a stack: the children of each frame on the current path */
};

struct flame *flame_create(struct profile *first, struct profile *second, GError **error)
{
	struct call_tree_options options = { .min_percent = MIN_NODE_PERCENT,
					     .max_nodes = MAX_NODES,
					     .by_name = true };
	struct profile *const profiles[] = { first, second };
	g_autoptr(Flame) flame = g_new0(struct flame, 1);

	flame->frames = g_array_new(FALSE, FALSE, sizeof(struct flame_frame));
	for (; flame->sides < 2 && profiles[flame->sides]; flame->sides++) {
		flame->profiles[flame->sides] = profiles[flame->sides];
		flame->trees[flame->sides] =
			call_tree_build(profiles[flame->sides], &options, error);
		if (!flame->trees[flame->sides])
			return NULL;
	}
	flame->min_percent = options.min_percent;
	return g_steal_pointer(&flame);
}

void flame_destroy(struct flame *flame)
{
	for (size_t side = 0; side < flame->sides; side++)
		g_array_unref(flame->trees[side]);
	g_array_unref(flame->frames);
	g_free(flame);
}

static enum flame_kind get_frame_category(const struct display_frame *shown)
{
	if (shown->synthetic)
		return strcmp(shown->name, TRUNCATED_ROOT_NAME) ? FLAME_GROUP : FLAME_TRUNCATED;
	switch (shown->frame.context) {
	case CONTEXT_USER:
		return FLAME_USER;
	case CONTEXT_KERNEL:
		return FLAME_KERNEL;
	case CONTEXT_UNKNOWN:
		return FLAME_UNKNOWN;
	default:
		return FLAME_GUEST;
	}
}

/* Two builds differ in DSO paths and inlining, so two profiles are compared by name only. */
static int compare_members(const void *a, const void *b, void *flame)
{
	const struct display_frame *left = ((const struct member *)a)->node->frame;
	const struct display_frame *right = ((const struct member *)b)->node->frame;
	const int order = strcmp(left->name, right->name)
				  ?: (int)get_frame_category(left) - (int)get_frame_category(right);

	if (order || ((const struct flame *)flame)->sides > 1)
		return order;
	return g_strcmp0(left->frame.dso, right->frame.dso)
		       ?: left->frame.inlined - right->frame.inlined;
}

static struct member *get_member(const struct selection *selection, size_t index)
{
	return &g_array_index(selection->members, struct member, index);
}

/* Merges the members with indexes in [first, end) into one frame. */
static struct flame_frame merge_members(const struct selection *selection, size_t first, size_t end)
{
	const struct call_node *last = get_member(selection, end - 1)->node;
	struct flame_frame frame = { .shown = last->frame,
				     .depth = last->depth,
				     .kind = get_frame_category(last->frame) };
	bool any_inferred = false, all = true;

	for (size_t i = first; i < end; i++) {
		const struct member *member = get_member(selection, i);

		frame.totals[member->side] += member->node->total;
		frame.samples += member->node->samples;
		any_inferred |= member->node->inferred > 0;
		all &= member->node->inferred == member->node->total;
	}
	frame.inference = !any_inferred ? INFERRED_NEVER : all ? INFERRED_ALWAYS : INFERRED_PARTLY;
	return frame;
}

static bool is_wide_enough(const struct flame *flame, const struct flame_frame *frame)
{
	for (size_t side = 0; side < flame->sides; side++) {
		if (frame->totals[side] &&
		    profile_get_percent(flame->profiles[side], frame->totals[side]) >=
			    flame->min_percent)
			return true;
	}
	return false;
}

/* Pushes the children of `parent`, and adds the weight of all its callees to `rest`. */
static void push_children(struct selection *selection, struct member parent,
			  struct flame_frame *rest)
{
	const struct call_node *nodes = call_tree_get_node(selection->flame->trees[parent.side], 0);

	rest->totals[parent.side] += parent.node->total - parent.node->self;
	if (parent.node->depth >= FLAME_MAX_DEPTH)
		return;
	for (const struct call_node *child = parent.node + 1; child < nodes + parent.node->end;
	     child = nodes + child->end)
		g_array_append_vals(selection->members,
				    &(struct member){ .node = child, .side = parent.side }, 1);
}

static size_t find_equal_range_end(const struct selection *selection, size_t first)
{
	size_t end = first + 1;

	while (end < selection->members->len &&
	       !compare_members(get_member(selection, first), get_member(selection, end),
				selection->flame))
		end++;
	return end;
}

static void add_merged_frame(struct flame *flame, const struct flame_frame *rest)
{
	if (!rest->totals[0] && !rest->totals[1])
		return;
	if (rest->depth > FLAME_MAX_DEPTH)
		flame->too_deep = true;
	else
		flame->too_narrow = true;
	g_array_append_vals(flame->frames, rest, 1);
}

/* Adds the callees of the members in [first, end). Recursion is limited by FLAME_MAX_DEPTH. */
static void add_callees(struct selection *selection, size_t first, size_t end)
{
	struct flame *flame = selection->flame;
	const guint base = selection->members->len;
	struct flame_frame rest = { .depth = get_member(selection, first)->node->depth + 1,
				    .kind = FLAME_MERGED };

	for (size_t i = first; i < end; i++)
		push_children(selection, *get_member(selection, i), &rest);
	g_qsort_with_data(get_member(selection, base), (int)(selection->members->len - base),
			  sizeof(struct member), compare_members, flame);
	for (size_t from = base, to;
	     from < selection->members->len && flame->frames->len <= selection->limit; from = to) {
		to = find_equal_range_end(selection, from);

		const struct flame_frame callee = merge_members(selection, from, to);

		if (!is_wide_enough(flame, &callee))
			continue;
		rest.totals[0] -= callee.totals[0];
		rest.totals[1] -= callee.totals[1];
		g_array_append_val(flame->frames, callee);
		add_callees(selection, from, to);
	}
	add_merged_frame(flame, &rest);
	g_array_set_size(selection->members, base);
}

bool flame_select(struct flame *flame, double min_percent, size_t limit)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct selection selection = { .flame = flame, .limit = limit, .members = members };

	flame->min_percent = min_percent;
	flame->too_narrow = flame->too_deep = false;
	for (uint32_t side = 0; side < flame->sides; side++)
		g_array_append_vals(
			members,
			&(struct member){ .node = call_tree_get_node(flame->trees[side], 0),
					  .side = side },
			1);

	const struct flame_frame root = merge_members(&selection, 0, flame->sides);

	g_array_append_val(g_array_set_size(flame->frames, 0), root);
	add_callees(&selection, 0, flame->sides);
	return flame->frames->len <= limit;
}

double flame_get_width(const struct flame *flame, const struct flame_frame *frame)
{
	double sum = 0, all = 0;

	for (size_t side = 0; side < flame->sides; side++) {
		sum += profile_get_percent(flame->profiles[side], frame->totals[side]);
		all += flame->profiles[side]->weight ? 100 : 0;
	}
	return sum ? sum / all : 0;
}
