/* The call frame information of a JIT_CODE_UNWINDING_INFO record. */
#pragma once

#include "base/cursor.h"

#include <elfutils/libdw.h>

struct jit_eh_frame;

/* `bytes` is the .eh_frame of a 64-bit function of `code_size` bytes, in the host's byte order. */
struct jit_eh_frame *jit_eh_frame_create(struct bytes bytes, uint64_t code_size, uint16_t machine);
void jit_eh_frame_destroy(struct jit_eh_frame *eh_frame);

/* Addresses in the result are offsets in the function. Returns NULL if libdw rejects the data. */
Dwarf_CFI *jit_eh_frame_get_cfi(const struct jit_eh_frame *eh_frame);
