/* Searches this machine for the files of a binary, and verifies that they are the recorded ones. */
#pragma once

#include "process/dso.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/resolver_setup.h"

/* Returns the binary, or NULL. `failure` receives the paths tried and any rejection. */
struct elf_file *search_binary_file(const struct resolver_setup *setup,
				    const struct binary_identity *identity,
				    struct search_failure *failure);

/* Returns the separate debug file, or NULL. `binary` is NULL if the binary was not found. */
struct elf_file *search_debug_file(const struct resolver_setup *setup,
				   const struct binary_identity *identity,
				   const struct elf_file *binary);

/* Returns the dwz file that the .gnu_debugaltlink of `debug` names, or NULL. */
struct elf_file *search_dwz_file(const struct resolver_setup *setup, const char *binary_path,
				 const struct elf_file *debug);

/* Returns the build id of this process's vDSO. */
struct build_id read_own_vdso_build_id(void);
