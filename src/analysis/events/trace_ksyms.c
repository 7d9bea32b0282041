#include "analysis/events/trace_ksyms.h"

#include "base/text.h"

struct symbol_cache {
	struct kallsyms *kallsyms; /* owns the names in `ksyms` */
	struct ksyms *ksyms;
};

static void symbol_cache_destroy(void *data)
{
	struct symbol_cache *cache = data;

	ksyms_destroy(cache->ksyms);
	kallsyms_destroy(cache->kallsyms);
	g_free(cache);
}

const struct ksyms *trace_get_ksyms(struct trace *trace, GError **error)
{
	struct symbol_cache *cache = trace->symbol_cache;

	if (cache)
		return cache->ksyms;

	struct kallsyms *kallsyms = trace_load_kallsyms(trace, error);

	if (!kallsyms)
		return NULL;
	cache = g_new(struct symbol_cache, 1);
	*cache = (struct symbol_cache){ .kallsyms = kallsyms, .ksyms = ksyms_create() };
	ksyms_load(cache->ksyms, kallsyms, trace->placement);
	trace->symbol_cache = cache;
	trace->destroy_symbol_cache = symbol_cache_destroy;
	return cache->ksyms;
}

static const char *find_ksym_in_all_boots(const struct trace *trace, const struct ksyms *ksyms,
					  uint64_t address)
{
	const char *found = NULL;

	for (size_t i = 0; i < trace->boot_maps->len; i++) {
		const struct boot_map *map = trace->boot_maps->pdata[i];
		const char *name =
			map ? ksyms_find(ksyms, boot_map_relocate(map, address)).name : NULL;

		if (text_differs(found, name))
			return NULL;
		if (name)
			found = name;
	}
	return found;
}

bool trace_find_ksym(struct trace *trace, uint64_t address, const char **name, GError **error)
{
	const struct ksyms *ksyms = trace_get_ksyms(trace, error);

	if (!ksyms)
		return false;
	*name = trace->boot_maps->len ? find_ksym_in_all_boots(trace, ksyms, address)
				      : ksyms_find(ksyms, address).name;
	return true;
}
