#include "import/trackers/request_set.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_requests(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	const struct request *a = left, *b = right;

	if (a->dev != b->dev)
		return COMPARE(a->dev, b->dev);
	if (a->operation != b->operation)
		return COMPARE(a->operation, b->operation);
	if (a->sector != b->sector)
		return COMPARE(a->sector, b->sector);
	if (a->sector_count != b->sector_count)
		return COMPARE(a->sector_count, b->sector_count);
	return COMPARE(a->id, b->id);
}

bool request_advance(struct request *request, uint64_t sector)
{
	const uint64_t dropped_count = sector - request->sector;

	if (dropped_count >= request->sector_count)
		return false;
	request->sector = sector;
	request->sector_count -= dropped_count;
	return true;
}

GTree *request_set_create(void)
{
	return g_tree_new_full(compare_requests, NULL, g_free, NULL);
}

void request_set_clear(GTree *set)
{
	for (GTreeNode *node; (node = g_tree_node_first(set));)
		g_tree_remove(set, g_tree_node_key(node));
}

void request_set_add(GTree *set, const struct request *request)
{
	g_tree_insert(set, g_memdup2(request, sizeof(*request)), NULL);
}

static GTreeNode *find_lower_bound(GTree *set, const struct request *address, uint64_t sector,
				   uint32_t sector_count)
{
	const struct request bound = {
		.dev = address->dev,
		.operation = address->operation,
		.sector = sector,
		.sector_count = sector_count,
		.id = INT64_MIN,
	};

	return g_tree_lower_bound(set, &bound);
}

/* Returns the request of `node` if it has the device and operation of `address`, or NULL. */
static const struct request *get_candidate(GTreeNode *node, const struct request *address)
{
	const struct request *request = node ? g_tree_node_key(node) : NULL;

	if (!request || request->dev != address->dev || request->operation != address->operation)
		return NULL;
	return request;
}

static void move_request(GTree *set, const struct request *member, struct request *request)
{
	*request = *member;
	g_tree_remove(set, request);
}

static const struct request *find_at(GTree *set, const struct request *address, uint64_t sector)
{
	const struct request *found = get_candidate(
		find_lower_bound(set, address, sector, address->sector_count), address);

	if (!found || found->sector != sector)
		return NULL;
	return address->sector_count || !found->sector_count ? found : NULL;
}

bool request_set_remove_at(GTree *set, const struct request *address, struct request *request)
{
	const struct request *found = find_at(set, address, address->sector);

	if (!found)
		return false;
	move_request(set, found, request);
	return true;
}

bool request_set_remove_within(GTree *set, const struct request *address, struct request *request)
{
	const struct request *found = find_at(set, address, address->sector);

	if (!found || found->sector_count != address->sector_count)
		found = get_candidate(find_lower_bound(set, address, address->sector, 0), address);
	if (!found || found->sector_count > address->sector_count)
		return false;
	if (found->sector - address->sector > address->sector_count - found->sector_count)
		return false;
	move_request(set, found, request);
	return true;
}

bool request_set_remove_below(GTree *set, const struct request *address, struct request *request)
{
	GTreeNode *next = find_lower_bound(set, address, address->sector, 0);
	const struct request *previous =
		get_candidate(next ? g_tree_node_previous(next) : g_tree_node_last(set), address);
	const struct request *found = previous ? find_at(set, address, previous->sector) : NULL;

	if (!found || found->sector_count != address->sector_count)
		return false;
	move_request(set, found, request);
	return true;
}
