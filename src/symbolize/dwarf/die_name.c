/*
 * g++ omits the linkage name of a function with internal linkage, so its qualified name is built
 * from the ancestors of its declaration. A DIE has no link to its parent, and dwarf_getscopes_die()
 * traverses the whole unit on each call, so the children of each visited scope are cached.
 */
#include "symbolize/dwarf/die_name.h"

#include "base/cursor.h"
#include "symbolize/address_range.h"

#include <dwarf.h>

#define MAX_REFERENCE_DEPTH 16
#define MAX_SCOPE_DEPTH 64
#define MAX_CACHED_SCOPES (1 << 17)

struct child_scope {
	struct address_range descendants; /* DIE offsets */
	Dwarf_Die die;
};

void die_name_cache_init(struct die_name_cache *cache, struct name_pool *names)
{
	*cache = (struct die_name_cache){
		.names = names,
		.scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
}

void die_name_cache_deinit(struct die_name_cache *cache)
{
	idmap_deinit(&cache->by_declaration);
	g_hash_table_unref(cache->scopes);
}

static int skip_attribute(G_GNUC_UNUSED Dwarf_Attribute *attribute, G_GNUC_UNUSED void *data)
{
	return DWARF_CB_OK;
}

/* dwarf_formref_die() of elfutils 0.188 resolves DW_FORM_ref_sup in the referring file. */
static bool resolve_reference(Dwarf_Die *die, Dwarf_Attribute *reference, Dwarf_Die *target)
{
	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, target);
	/* Unlike dwarf_attr(), this checks that each value ends within the unit. */
	if (dwarf_getattrs(die, skip_attribute, NULL, 0) != 1)
		return false;

	Dwarf *dwarf = dwarf_cu_getdwarf(reference->cu);
	const bool big_endian = elf_getident(dwarf_getelf(dwarf), NULL)[EI_DATA] == ELFDATA2MSB;
	const size_t size = reference->form == DW_FORM_ref_sup4 ? 4 : 8;

	return dwarf_offdie(dwarf_getalt(dwarf), load_uint(reference->valp, size, big_endian),
			    target);
}

/* Replaces `die` with the DIE that it instantiates or completes. Returns false if there is none. */
static bool follow_origin(Dwarf_Die *die)
{
	static const unsigned int attributes[] = { DW_AT_abstract_origin, DW_AT_specification,
						   DW_AT_signature };
	Dwarf_Attribute reference;
	Dwarf_Die origin;

	for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
		if (!dwarf_attr(die, attributes[i], &reference))
			continue;
		if (!resolve_reference(die, &reference, &origin))
			return false;
		*die = origin;
		return true;
	}
	return false;
}

static const char *get_own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* In C, a linkage name is an alias for the assembler, such as glibc's __GI_ ones. */
static const char *get_mangled_name(Dwarf_Die *die)
{
	const char *name = get_own_string(die, DW_AT_linkage_name);

	if (!name)
		name = get_own_string(die, DW_AT_MIPS_linkage_name);
	return name && (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R")) ? name : NULL;
}

static GArray *load_child_scopes(struct die_name_cache *cache, Dwarf_Die *parent)
{
	GArray *scopes = g_hash_table_lookup(cache->scopes, parent->addr);
	Dwarf_Die die;

	if (scopes)
		return scopes;
	if (cache->scope_count > MAX_CACHED_SCOPES) {
		g_hash_table_remove_all(cache->scopes);
		cache->scope_count = 0;
	}
	scopes = g_array_new(FALSE, FALSE, sizeof(struct child_scope));
	for (bool has_next = !dwarf_child(parent, &die); has_next;) {
		struct child_scope scope = { .descendants.start = dwarf_dieoffset(&die) + 1,
					     .die = die };

		has_next = !dwarf_siblingof(&scope.die, &die);
		scope.descendants.end = has_next ? dwarf_dieoffset(&die) : UINT64_MAX;
		if (scope.descendants.end < scope.descendants.start)
			break; /* a corrupt DW_AT_sibling */
		if (dwarf_haschildren(&scope.die) > 0)
			g_array_append_val(scopes, scope);
	}
	cache->scope_count += scopes->len + 1;
	g_hash_table_insert(cache->scopes, parent->addr, scopes);
	return scopes;
}

/* A partial unit from dwz may have no language. */
static bool may_be_cplusplus(Dwarf_Die *unit)
{
	const int language = dwarf_srclang(unit);

	return language < 0 || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/* Finds the innermost C++ namespace, type or function that contains `die`. */
static bool find_parent_scope(struct die_name_cache *cache, Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die ancestor;
	bool found = false;

	if (!dwarf_diecu(die, &ancestor, NULL, NULL))
		return false;
	if (!may_be_cplusplus(&ancestor))
		return false;
	for (int depth = 0; depth < MAX_SCOPE_DEPTH; depth++) {
		const struct child_scope *scope = address_ranges_find(
			load_child_scopes(cache, &ancestor), dwarf_dieoffset(die));

		if (!scope)
			break;
		ancestor = scope->die;
		if (dwarf_tag(&ancestor) != DW_TAG_lexical_block) {
			*parent = ancestor;
			found = true;
		}
	}
	return found;
}

/* DWARF lacks the ordinal that the demangler prints for a closure type, so the line replaces it. */
static char *format_unnamed_scope(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;

	if (dwarf_tag(die) == DW_TAG_namespace)
		return g_strdup("(anonymous namespace)");
	if (dwarf_formudata(dwarf_attr(die, DW_AT_decl_line, &attribute), &line))
		return g_strdup("{unnamed type}");
	return g_strdup_printf("{unnamed type at line %" G_GUINT64_FORMAT "}", line);
}

static const char *get_name(struct die_name_cache *cache, Dwarf_Die die, int depth);

/* `name` is the unqualified name of `declaration`, or NULL for an unnamed scope. */
static const char *qualify_name(struct die_name_cache *cache, Dwarf_Die *declaration,
				const char *name, int depth)
{
	const uintptr_t key = (uintptr_t)declaration->addr;
	const char *qualified = idmap_get_pointer(&cache->by_declaration, key);

	if (qualified)
		return qualified;

	g_autofree char *own_name = name ? g_strdup(name) : format_unnamed_scope(declaration);
	const char *prefix = NULL;
	Dwarf_Die parent;

	if (depth < MAX_SCOPE_DEPTH && find_parent_scope(cache, declaration, &parent))
		prefix = get_name(cache, parent, depth + 1);

	g_autofree char *text = prefix ? g_strconcat(prefix, "::", own_name, NULL) : NULL;

	qualified = name_pool_intern(cache->names, text ? text : own_name);
	idmap_put_pointer(&cache->by_declaration, key, qualified);
	return qualified;
}

/* `depth` is 0 for the function itself, and increases with each enclosing scope. */
static const char *get_name(struct die_name_cache *cache, Dwarf_Die die, int depth)
{
	const char *name = NULL;

	for (int i = 0; i < MAX_REFERENCE_DEPTH; i++) {
		const char *mangled = get_mangled_name(&die);

		if (mangled)
			return name_pool_demangle(cache->names, mangled);
		if (!name)
			name = get_own_string(&die, DW_AT_name);
		if (!follow_origin(&die))
			break;
	}
	return name || depth ? qualify_name(cache, &die, name, depth) : NULL;
}

const char *die_name_cache_lookup(struct die_name_cache *cache, Dwarf_Die *die)
{
	return get_name(cache, *die, 0);
}
