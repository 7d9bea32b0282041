/* The properties of an architecture that unwinding needs. Registers have their DWARF numbers. */
#pragma once

#include "model/arch.h"
#include "model/record.h"

#define REGISTER_PC 32 /* not every architecture has a DWARF number for it */
#define REGISTER_COUNT 33
#define REGISTER_NONE 0xff

struct abi {
	uint16_t machine; /* as in an ELF header */
	uint8_t word_size;
	uint8_t sp;
	uint8_t fp;		/* points at the saved fp and return address; or REGISTER_NONE */
	uint8_t link;		/* the link register, or REGISTER_NONE */
	uint8_t cfa_bias;	/* the CFA minus the caller's stack pointer */
	uint64_t pc_mask;	/* clears the Thumb bit or the pointer authentication code */
	struct bytes from_perf; /* the register for each bit of sample_regs_user */
};

/* Both return NULL for an architecture that the unwinder does not support. */
const struct abi *abi_from_elf_machine(uint16_t machine);
const struct abi *abi_from_sample(enum arch arch, uint64_t regs_mask, uint8_t word_size);
