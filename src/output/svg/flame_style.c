#include "output/svg/flame_style.h"

#include <math.h>

#define SHADES 3
#define CHANGE_STEPS 4

union style {
	struct {
		uint32_t kind : 4;
		uint32_t shade : 2;
		uint32_t inlined : 1;
		uint32_t inference : 2;
		uint32_t change : 4; /* an index into changes, plus one; 0 for a single profile */
	};
	uint32_t key;
};

static const struct flame_legend_item type_styles[FLAME_KINDS] = {
	[FLAME_GROUP] = { "group", NULL },
	[FLAME_USER] = { "user", "user" },
	[FLAME_KERNEL] = { "kernel", "kernel" },
	[FLAME_GUEST] = { "guest", "guest or hypervisor" },
	[FLAME_UNKNOWN] = { "group", NULL },
	[FLAME_TRUNCATED] = { "cut", "truncated stacks: outer callers unknown" },
	[FLAME_MERGED] = { "merged", "merged" },
};

/* Each label is the minimum change in a frame's percentage, from A to B, for that colour. */
static const struct flame_legend_item changes[2 * CHANGE_STEPS + 1] = {
	{ "less4", "−67% or gone" }, { "less3", "−33%" }, { "less2", "−17%" },
	{ "less1", "−5%" },	     { "same", "same" },  { "more1", "+5%" },
	{ "more2", "+20%" },	     { "more3", "+50%" }, { "more4", "+200% or new" },
};
static const double change_factors[CHANGE_STEPS] = { 1.05, 1.2, 1.5, 3 };

static uint32_t get_change_index(const struct flame *flame, const struct flame_frame *frame)
{
	const double a = profile_get_percent(flame->profiles[0], frame->totals[0]);
	const double b = profile_get_percent(flame->profiles[1], frame->totals[1]);
	uint32_t steps = 0;

	while (steps < CHANGE_STEPS && a != b && fmax(a, b) >= change_factors[steps] * fmin(a, b))
		steps++;
	return b > a ? CHANGE_STEPS + steps : CHANGE_STEPS - steps;
}

uint32_t flame_get_style_key(const struct flame *flame, const struct flame_frame *frame)
{
	union style style = { .key = 0 };

	style.kind = frame->kind;
	style.inference = frame->inference;
	style.inlined = frame->shown && frame->shown->frame.inlined;
	if (flame->sides > 1)
		style.change = get_change_index(flame, frame) + 1;
	else if (frame->shown && frame->shown->frame.dso)
		style.shade = g_str_hash(frame->shown->frame.dso) / 7 % SHADES;
	return style.key;
}

void flame_style_append_classes(GString *out, uint32_t key)
{
	const union style style = { .key = key };
	const bool keeps_colour = style.kind == FLAME_TRUNCATED || style.kind == FLAME_MERGED;

	g_string_append(out, style.change && !keeps_colour ? changes[style.change - 1].classes
							   : type_styles[style.kind].classes);
	if (style.shade)
		g_string_append_printf(out, " s%d", style.shade);
	if (style.inlined)
		g_string_append(out, " inlined");
	if (style.inference)
		g_string_append(out, " inferred");
}

void flame_style_append_description(GString *out, uint32_t key)
{
	static const char *const inferences[] = { "", ", inferred in some of its stacks",
						  ", inferred" };
	const union style style = { .key = key };
	const size_t start = out->len;

	if (style.kind == FLAME_MERGED)
		g_string_append(out, "callees that are too narrow or too deep to keep");
	else
		g_string_append(out, type_styles[style.kind].label ?: "");
	g_string_append(out, style.inlined ? ", inlined" : "");
	g_string_append(out, inferences[style.inference]);
	if (out->str[start] == ',')
		g_string_erase(out, (gssize)start, 2);
}

GArray *flame_build_legend(const struct flame *flame)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(struct flame_legend_item));
	bool seen[FLAME_KINDS] = { 0 }, inlined = false, inferred = false;

	for (size_t i = 0; i < flame->frames->len; i++) {
		const struct flame_frame *frame = flame_get_frame(flame, i);

		seen[frame->kind] = true;
		inlined |= frame->shown && frame->shown->frame.inlined;
		inferred |= frame->inference != INFERRED_NEVER;
	}
	if (flame->sides > 1)
		g_array_append_vals(items, changes, G_N_ELEMENTS(changes));
	for (int kind = flame->sides > 1 ? FLAME_TRUNCATED : 0; kind < FLAME_KINDS; kind++) {
		if (seen[kind] && type_styles[kind].label)
			g_array_append_val(items, type_styles[kind]);
	}

	const struct flame_legend_item modifiers[] = { { "group inlined", "inlined" },
						       { "group inferred", "inferred" } };

	g_array_append_vals(items, &modifiers[0], inlined);
	return g_array_append_vals(items, &modifiers[1], inferred);
}

char *flame_format_label(const struct flame_frame *frame, size_t limit)
{
	const char *name = frame->shown ? frame->shown->name : FLAME_MERGED_NAME;

	if (strnlen(name, limit + 1) <= limit)
		return g_strdup(name);
	limit--;
	while (limit && (name[limit] & 0xc0) == 0x80)
		limit--;
	return g_strdup_printf("%.*s…", (int)limit, name);
}
