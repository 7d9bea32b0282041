/*
 * CFI rows for the frames that the kernel builds to deliver a signal. Several C libraries and vDSOs
 * have no CFI for them, or CFI that describes an ordinary function. The register orders are those
 * of each architecture's struct sigcontext.
 */
#include "unwind/cfi_row.h"

#define PC REGISTER_PC
#define NO REGISTER_NONE

/* clang-format off */
static const uint8_t x86_64_saved[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC };
static const uint8_t i386_saved[] = { NO, NO, NO, NO, 7, 6, 5, 4, 3, 2, 1, 0, NO, NO, PC };
static const uint8_t arm_saved[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, PC };
static const uint8_t s390x_saved[] = { NO, PC, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
/* clang-format on */

static struct bytes get_saved_register_order(const struct abi *abi)
{
	switch (abi->machine) {
	case EM_X86_64:
		return (struct bytes){ x86_64_saved, sizeof(x86_64_saved) };
	case EM_386:
		return (struct bytes){ i386_saved, sizeof(i386_saved) };
	case EM_ARM:
		return (struct bytes){ arm_saved, sizeof(arm_saved) };
	case EM_S390:
		return (struct bytes){ s390x_saved, sizeof(s390x_saved) };
	default:
		return abi->from_perf;
	}
}

void cfi_row_from_sigreturn(struct cfi_row *row, const struct abi *abi, int32_t registers_offset)
{
	const struct bytes saved = get_saved_register_order(abi);

	*row = (struct cfi_row){ .cfa.base = abi->sp, .return_register = PC, .signal = true };
	for (size_t i = 0; i < saved.size; i++) {
		if (saved.data[i] != NO)
			cfi_row_add_saved_register(row, saved.data[i], BASE_CFA,
						   registers_offset + (int32_t)i * abi->word_size);
	}
}
