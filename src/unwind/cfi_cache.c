#include "unwind/cfi_cache.h"

#include "symbolize/root_frames.h"
#include "symbolize/sigreturn.h"

#define NO_ROW 1 /* the 1-based index of the NULL in cfi_cache.rows */

void cfi_cache_init(struct cfi_cache *cache, struct dso_table *dsos)
{
	*cache = (struct cfi_cache){
		.dsos = dsos,
		.entries = g_new0(struct cfi_cache_entry, 1 << CFI_CACHE_BITS),
		.rows = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(cache->rows, NULL);
}

void cfi_cache_deinit(struct cfi_cache *cache)
{
	g_free(cache->entries);
	digest_table_deinit(&cache->by_location);
	digest_table_deinit(&cache->by_contents);
	g_ptr_array_unref(cache->rows);
}

static uint32_t intern_row(struct cfi_cache *cache, const struct cfi_row *row)
{
	const size_t size =
		offsetof(struct cfi_row, rules) + row->count * sizeof(struct register_rule);
	uint32_t *number =
		digest_table_find_or_insert(&cache->by_contents, digest_compute(row, size, 0));

	if (!*number) {
		g_ptr_array_add(cache->rows, g_memdup2(row, sizeof(*row)));
		*number = cache->rows->len;
	}
	return *number;
}

/* Tries each source of unwind information, in order of reliability. `row` must be zeroed. */
static bool read_row(struct cfi_row *row, struct binary *binary, uint64_t address,
		     bool is_return_address)
{
	const struct abi *abi = abi_from_elf_machine(binary_get_machine(binary));

	if (!abi)
		return false;

	const int32_t offset =
		sigreturn_find_registers_offset(abi->machine, binary_get_bytes(binary, address));

	if (offset) {
		cfi_row_from_sigreturn(row, abi, offset);
		return true;
	}
	if (is_return_address && is_return_trampoline(binary, address))
		is_return_address = false;
	if (cfi_row_from_dwarf(row, binary_get_eh_frame(binary), address - is_return_address))
		return true;
	if (cfi_row_from_dwarf(row, binary_get_debug_frame(binary), address - is_return_address))
		return true;
	if (cfi_row_from_code(row, binary, abi, address, is_return_address))
		return true;
	return abi->machine == EM_ARM &&
	       cfi_row_from_exidx(row, binary, address, is_return_address);
}

const struct cfi_row *cfi_cache_find_row(struct cfi_cache *cache,
					 const struct code_location *location)
{
	if (!location->in_binary)
		return NULL;

	struct binary *binary = location->dso->binary;
	const uint64_t key[] = { (uintptr_t)binary, location->ip };
	uint32_t *number = digest_table_find_or_insert(
		&cache->by_location, digest_compute(key, sizeof(key), location->is_return_address));

	if (!*number) {
		struct cfi_row row = { 0 };

		*number = NO_ROW;
		if (read_row(&row, binary, location->ip, location->is_return_address))
			*number = intern_row(cache, &row);
		dso_table_limit_memory(cache->dsos);
	}
	return cache->rows->pdata[*number - 1];
}

/* Returns the row from a jitdump's unwinding record, or NULL. */
static const struct cfi_row *find_jit_row(struct cfi_cache *cache, struct jit_symbol_table *jitdump,
					  uint64_t address)
{
	uint64_t offset;
	Dwarf_CFI *cfi = jit_symbol_table_find_cfi(jitdump, address, &offset);

	if (!cfi)
		return NULL;

	const uint64_t key[] = { (uintptr_t)cfi, offset };
	uint32_t *number = digest_table_find_or_insert(&cache->by_location,
						       digest_compute(key, sizeof(key), 0));

	if (!*number) {
		struct cfi_row row = { 0 };

		*number = cfi_row_from_dwarf(&row, cfi, offset) ? intern_row(cache, &row) : NO_ROW;
	}
	return cache->rows->pdata[*number - 1];
}

static bool is_root_location(const struct code_location *location)
{
	struct binary *binary = location->dso->binary;
	const bool is_return_address =
		location->is_return_address && !is_return_trampoline(binary, location->ip);

	return is_user_root(binary,
			    binary_find_function_name(binary, location->ip - is_return_address),
			    location->ip, is_return_address);
}

void cfi_cache_fill_entry(struct cfi_cache *cache, const struct address_space_snapshot *space,
			  struct cfi_cache_entry *entry, uint64_t ip, uint64_t tag)
{
	const struct code_location location =
		code_location_from_maps(cache->dsos, space, ip, tag & 1);
	const struct dso *dso = location.dso;

	*entry = (struct cfi_cache_entry){ .ip = ip, .tag = tag };
	if (!dso)
		return;

	const bool has_code = dso->binary && dso->binary->code;

	if (!location.in_binary && space->jitdump && space->jitdump->jit_symbols)
		entry->row = find_jit_row(cache, space->jitdump->jit_symbols, ip - (tag & 1));
	else
		entry->row = cfi_cache_find_row(cache, &location);
	entry->ending_without_row =
		location.is_jit || dso->type == DSO_SPECIAL || has_code || dso->failure.is_not_elf
			? ENDING_NO_UNWIND_INFO
			: ENDING_MISSING_BINARY;
	entry->is_mapped = true;
	entry->is_vdso = dso->type == DSO_VDSO;
	/*
	 * JIT code and the vDSO maintain the frame pointer, as do the routines without CFI in a JIT
	 * compiler's own binary. In other code the register may hold any value.
	 */
	entry->has_frame_pointer = location.is_jit || entry->is_vdso ||
				   (((location.in_binary && has_code) || dso->failure.is_not_elf) &&
				    space->has_jit_code);
	if (!entry->row && entry->has_frame_pointer && location.in_binary)
		entry->is_root = is_root_location(&location);
}
