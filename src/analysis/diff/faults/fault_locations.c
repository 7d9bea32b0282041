#include "analysis/diff/faults/fault_locations.h"

#include "analysis/diff/faults/load_address_inference.h"
#include "base/cleanup.h"
#include "store/read/stored_maps.h"

/* The faulting IPs of one address space, and the load addresses inferred from them. */
struct space_layout {
	GArray *ips;
	GArray *placements;
};

static uint64_t hash_location(const struct fault_diff *diff, int s, const char *path,
			      uint64_t offset)
{
	/* The tools may reach one file by different directories, such as /lib and /usr/lib. */
	return key_mix(key_mix_text(0, get_binary_name(diff, s, path)), offset);
}

static bool is_compared_user_fault(const struct diff_fault *item)
{
	return !item->fault.kernel_mode && (is_unclassified(item) || item->cause == CAUSE_MATCHED);
}

static uint64_t locate_in_map(const struct fault_diff *diff, int s, const struct stored_maps *maps,
			      const struct fault *fault, struct location_catalog *catalog)
{
	const struct stored_map *map =
		stored_maps_find(maps, fault->task->thread, fault->ip, fault->ts);

	if (!map || map->path != fault->frame->dso)
		return 0;

	const uint64_t base = map->start - map->offset;

	location_catalog_add(catalog, fault->frame, fault->ip, base, map->start, map->end);
	return hash_location(diff, s, map->path, fault->ip - base);
}

static bool locate_by_maps(const struct fault_diff *diff, int s, uint64_t *location_keys,
			   struct location_catalog *catalog, GError **error)
{
	const struct diff_side *side = &diff->sides[s];
	CLEANUP(stored_maps_deinit) struct stored_maps maps = { 0 };
	uint64_t last_key = 0, last_location = 0;

	if (!stored_maps_init(&maps, side->trace, fault_reader_get_stack_table(side->reader),
			      MAPS_EXECUTABLE, error))
		return false;
	for (size_t i = 0; i < side->count; i++) {
		const struct fault *fault = &side->faults[i].fault;
		const uint64_t key =
			key_mix(key_mix(fault->task->index, fault->ip), (uintptr_t)fault->frame);

		if (!is_compared_user_fault(&side->faults[i]) || !fault->frame->dso)
			continue;
		if (key != last_key)
			last_location = locate_in_map(diff, s, &maps, fault, catalog);
		last_key = key;
		location_keys[i] = last_location;
	}
	location_catalog_finalize(catalog);
	return true;
}

/*
 * Returns, by task, the first task of its address space. A fork keeps it and an exec replaces it.
 */
static uint32_t *find_address_spaces(const struct trace *trace)
{
	g_autofree uint32_t *current = g_new0(uint32_t, trace->thread_count);
	uint32_t *spaces = g_new(uint32_t, trace->task_count);

	for (uint32_t i = 0; i < trace->task_count; i++) {
		const struct stored_thread *thread = trace->tasks[i].thread;
		uint32_t *space = &current[thread->index];

		if (!*space && thread->parent)
			*space = current[thread->parent->index];
		if (!*space || trace->tasks[i].by_exec)
			*space = i + 1;
		spaces[i] = *space - 1;
	}
	return spaces;
}

static void space_layout_clear(void *data)
{
	struct space_layout *space_layout = data;

	g_clear_pointer(&space_layout->ips, g_array_unref);
	g_clear_pointer(&space_layout->placements, g_array_unref);
}

static bool lacks_binary(const struct diff_fault *item)
{
	return is_unclassified(item) && !item->fault.kernel_mode && !item->fault.frame->dso;
}

static GArray *collect_ips_by_space(const struct diff_side *side, const uint32_t *spaces)
{
	GArray *space_layouts = g_array_new(FALSE, TRUE, sizeof(struct space_layout));

	g_array_set_clear_func(space_layouts, space_layout_clear);
	g_array_set_size(space_layouts, (guint)side->trace->task_count);
	for (const struct diff_fault *item = side->faults; item < side->faults + side->count;
	     item++) {
		GArray **ips = &g_array_index(space_layouts, struct space_layout,
					      spaces[item->fault.task->index])
					.ips;

		if (!is_compared_user_fault(item))
			continue;
		if (!*ips)
			*ips = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		if (!(*ips)->len ||
		    g_array_index(*ips, uint64_t, (*ips)->len - 1) != item->fault.ip)
			g_array_append_val(*ips, item->fault.ip);
	}
	return space_layouts;
}

/* The second pass lets threads with unknown parents use load addresses inferred for others. */
static void infer_load_addresses(GArray *space_layouts, struct location_catalog *catalog)
{
	for (size_t i = 0; i < 2 * (size_t)space_layouts->len; i++) {
		struct space_layout *space_layout =
			&g_array_index(space_layouts, struct space_layout, i % space_layouts->len);

		if (!space_layout->ips)
			continue;
		addresses_sort_unique(space_layout->ips);
		g_clear_pointer(&space_layout->placements, g_array_unref);
		space_layout->placements = location_catalog_infer_placements(
			catalog, (const uint64_t *)(void *)space_layout->ips->data,
			space_layout->ips->len);
	}
}

/* Returns a frame that has only the path and build id of `binary`. */
static const struct frame *get_dso_frame(struct fault_diff *diff, struct known_binary *binary)
{
	if (!binary->dso_frame) {
		const struct frame frame = { .context = CONTEXT_USER,
					     .dso = binary->frame->dso,
					     .build_id = binary->frame->build_id };

		binary->dso_frame = g_memdup2(&frame, sizeof(frame));
		g_ptr_array_add(diff->frames, binary->dso_frame);
	}
	return binary->dso_frame;
}

static bool has_fault_without_binary(const struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		if (lacks_binary(&side->faults[i]))
			return true;
	}
	return false;
}

static bool has_mapped_fault(const struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		const struct diff_fault *item = &side->faults[i];

		if (is_compared_user_fault(item) && item->fault.frame->dso && !item->inferred)
			return true;
	}
	return false;
}

static void locate_by_inference(struct fault_diff *diff, struct diff_side *side,
				uint64_t *location_keys, struct location_catalog *catalog)
{
	g_autofree uint32_t *spaces = find_address_spaces(side->trace);
	g_autoptr(GArray) space_layouts = collect_ips_by_space(side, spaces);

	infer_load_addresses(space_layouts, catalog);
	for (size_t i = 0; i < side->count; i++) {
		struct diff_fault *item = &side->faults[i];
		const struct space_layout *space_layout = &g_array_index(
			space_layouts, struct space_layout, spaces[item->fault.task->index]);
		const struct placement *placement =
			lacks_binary(item)
				? placements_find(space_layout->placements, item->fault.ip)
				: NULL;

		if (!placement)
			continue;

		const uint64_t offset = item->fault.ip - placement->base;
		const struct known_location *location =
			known_binary_find_location(placement->binary, offset);

		item->fault.frame =
			location ? location->frame : get_dso_frame(diff, placement->binary);
		item->inferred = true;
		location_keys[i] =
			hash_location(diff, side == diff->sides, item->fault.frame->dso, offset);
	}
}

bool locate_faults(struct fault_diff *diff, uint64_t *const location_keys[2], GError **error)
{
	g_autoptr(LocationCatalog) a = location_catalog_create();
	g_autoptr(LocationCatalog) b = location_catalog_create();
	struct location_catalog *const catalogs[] = { a, b };

	if (!locate_by_maps(diff, 0, location_keys[0], a, error))
		return false;
	if (!locate_by_maps(diff, 1, location_keys[1], b, error))
		return false;
	for (int s = 0; s < 2; s++) {
		struct diff_side *side = &diff->sides[s];

		if (!trace_has_feature(side->trace, TRACE_MAPS) && has_fault_without_binary(side))
			locate_by_inference(diff, side, location_keys[s], catalogs[!s]);
		/* --proc-map saves the command's maps, but not those of its children. */
		if (!trace_has_feature(side->trace, TRACE_MAPS) && has_mapped_fault(side) &&
		    has_fault_without_binary(side))
			locate_by_inference(diff, side, location_keys[s], catalogs[s]);
	}
	return true;
}
