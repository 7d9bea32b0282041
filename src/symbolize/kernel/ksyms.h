/*
 * Symbols for kernel addresses. kallsyms has no sizes, so a symbol extends to the next one, up to a
 * limit. Absolute symbols and per-cpu offsets are not addresses, and are omitted.
 */
#pragma once

#include "formats/boot_map.h"
#include "formats/kallsyms.h"
#include "model/record.h"

struct ksyms;

struct ksym {
	const char *name;   /* NULL if the address has none */
	const char *module; /* such as "ext4"; NULL in the kernel image */
	uint64_t start;
};

struct ksyms *ksyms_create(void);
void ksyms_destroy(struct ksyms *ksyms);

/* Fills the table, once. `kallsyms` must outlive it. Returns the number of usable symbols. */
size_t ksyms_load(struct ksyms *ksyms, const struct kallsyms *kallsyms,
		  struct ksyms_relocation relocation);

/* Later lookups use the addresses of the boot that `map` describes; NULL is the current boot. */
void ksyms_set_boot_map(struct ksyms *ksyms, const struct boot_map *map);

/* Adds or removes generated code, such as a BPF program. */
void ksyms_process_record(struct ksyms *ksyms, const struct ksymbol_record *record);

/* Finds the code or data symbol at `address`. The strings are valid until ksyms_destroy(). */
struct ksym ksyms_find(const struct ksyms *ksyms, uint64_t address);

/* As ksyms_find(), but finds only functions. */
struct ksym ksyms_find_code(const struct ksyms *ksyms, uint64_t address);

/* Changes whenever a lookup's result may change, as when a BPF program is loaded or unloaded. */
uint32_t ksyms_get_generation(const struct ksyms *ksyms);
