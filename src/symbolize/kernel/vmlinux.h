/* A kernel image as a source of symbols. */
#pragma once

#include "base/error.h"
#include "formats/kallsyms.h"
#include "model/record.h"

/* Reads the symbol table as kallsyms would list it without KASLR, and sets `build_id`. */
struct kallsyms *vmlinux_read(const char *path, struct build_id *build_id, GError **error);

/* The result has size 0 if /sys/kernel/notes cannot be read. */
struct build_id read_running_kernel_build_id(void);
