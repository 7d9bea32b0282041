#include "output/svg/flame_data.h"

#include "base/cleanup.h"
#include "base/idmap.h"
#include "base/text.h"
#include "output/markup.h"
#include "output/svg/flame_style.h"

#define MAX_NAME 2000 /* bytes */

/* A JSON array of unique items, which are referenced by index. */
struct json_pool {
	GString *text;
	struct idmap indexes;
};

static void json_pool_deinit(struct json_pool *pool)
{
	g_string_free(pool->text, TRUE);
	idmap_deinit(&pool->indexes);
}

static void json_pool_add(struct json_pool *pool, uint64_t key, const char *first,
			  const char *second)
{
	g_string_append(pool->text, pool->indexes.count ? ",\n[" : "[");
	markup_append_json(pool->text, first);
	g_string_append_c(pool->text, ',');
	markup_append_json(pool->text, second);
	g_string_append_c(pool->text, ']');
	idmap_put(&pool->indexes, key, pool->indexes.count + 1);
}

static int64_t intern_name(struct json_pool *names, const struct flame_frame *frame)
{
	/* Function ids are per profile. A frame that occurs in B uses B's id. */
	const uint64_t key = frame->shown ? 2 * frame->shown->function + !!frame->totals[1] : 0;

	if (!idmap_get(&names->indexes, key)) {
		g_autofree char *name = flame_format_label(frame, MAX_NAME);

		json_pool_add(names, key, name, frame->shown ? frame->shown->frame.dso : NULL);
	}
	return (int64_t)idmap_get(&names->indexes, key) - 1;
}

static int64_t intern_style(struct json_pool *styles, uint32_t key)
{
	if (!idmap_get(&styles->indexes, key)) {
		g_autoptr(GString) classes = g_string_new(NULL);
		g_autoptr(GString) description = g_string_new(NULL);

		flame_style_append_classes(classes, key);
		flame_style_append_description(description, key);
		json_pool_add(styles, key, classes->str, description->str);
	}
	return (int64_t)idmap_get(&styles->indexes, key) - 1;
}

static void append_sides(GString *out, const struct flame *flame)
{
	for (size_t side = 0; side < flame->sides; side++) {
		const struct profile *profile = flame->profiles[side];

		g_string_append_printf(out,
				       "%s{\"label\":\"%s\",\"total\":%" G_GUINT64_FORMAT
				       ",\"time\":%s,\"unit\":",
				       side ? "," : "",
				       flame->sides == 1 ? "total"
				       : side		 ? "B"
							 : "A",
				       profile->weight, profile->timed ? "true" : "false");
		markup_append_json(out,
				   profile->source == PROFILE_EVENTS ? profile->event : "ticks");
		g_string_append_c(out, '}');
	}
}

void flame_data_append(GString *out, const struct flame *flame)
{
	CLEANUP(json_pool_deinit) struct json_pool names = { g_string_new(NULL) };
	CLEANUP(json_pool_deinit) struct json_pool styles = { g_string_new(NULL) };
	const struct profile *first = flame->profiles[0];
	const bool has_sample_counts = flame->sides == 1 && first->source == PROFILE_EVENTS &&
				       first->samples != first->weight;

	g_string_append(out, "\"sides\":[");
	append_sides(out, flame);
	g_string_append(out, "],\n\"frames\":[");
	for (size_t i = 0; i < flame->frames->len; i++) {
		const struct flame_frame *frame = flame_get_frame(flame, i);
		const int64_t fields[] = { frame->depth,
					   intern_name(&names, frame),
					   intern_style(&styles, flame_get_style_key(flame, frame)),
					   has_sample_counts ? (int64_t)frame->samples : 0,
					   (int64_t)frame->totals[0],
					   (int64_t)frame->totals[1] };

		for (size_t field = 0; field < G_N_ELEMENTS(fields) - (flame->sides == 1);
		     field++) {
			g_string_append(out, field ? "," : i ? "],[" : "[");
			text_append_decimal(out, fields[field]);
		}
	}
	g_string_append_printf(out, "]],\n\"names\":[%s],\n\"styles\":[%s]", names.text->str,
			       styles.text->str);
}
