#include "symbolize/name_pool.h"

#include "symbolize/demangle.h"

void name_pool_init(struct name_pool *names)
{
	*names = (struct name_pool){ .strings = g_string_chunk_new(16 << 10) };
}

void name_pool_deinit(struct name_pool *names)
{
	g_string_chunk_free(names->strings);
	idmap_deinit(&names->demangled);
}

const char *name_pool_intern(struct name_pool *names, const char *text)
{
	return g_string_chunk_insert_const(names->strings, text);
}

const char *name_pool_demangle(struct name_pool *names, const char *symbol)
{
	if (!symbol)
		return NULL;

	const char *name = idmap_get_pointer(&names->demangled, (uintptr_t)symbol);

	if (name)
		return name;

	const char *version = *symbol ? strchr(symbol + 1, '@') : NULL;
	g_autofree char *unversioned =
		g_strndup(symbol, version ? (size_t)(version - symbol) : strlen(symbol));
	g_autofree char *demangled = demangle_symbol(unversioned);

	name = g_string_chunk_insert(names->strings, demangled ? demangled : unversioned);
	idmap_put_pointer(&names->demangled, (uintptr_t)symbol, name);
	return name;
}
