/* The offsets are from struct sigframe and struct rt_sigframe in arch/ARCH/kernel/signal*.c. */
#include "symbolize/sigreturn.h"

#include <elf.h>
#include <glib.h>

#define X86_POP_AX 0x58

/* clang-format off */
#define CODE(text) { (const uint8_t *)(text), sizeof(text) - 1 }

static const struct trampoline {
	uint16_t machine;
	int32_t registers_offset;
	struct bytes code;
} trampolines[] = {
	{ EM_AARCH64, ARM64_SIGFRAME_REGISTERS_OFFSET, CODE("\x68\x11\x80\xd2\x01\x00\x00\xd4") },
	{ EM_X86_64, 40, CODE("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05") },
	{ EM_386,     4, CODE("\x58\xb8\x77\x00\x00\x00\xcd\x80") },
	{ EM_386,   160, CODE("\xb8\xad\x00\x00\x00\xcd\x80") },
	{ EM_ARM,    32, CODE("\x77\x70\xa0\xe3\x00\x00\x00\xef") },
	{ EM_ARM,   160, CODE("\xad\x70\xa0\xe3\x00\x00\x00\xef") },
	{ EM_ARM,    32, CODE("\x77\x27\x00\xdf") },
	{ EM_ARM,   160, CODE("\xad\x27\x00\xdf") },
	{ EM_ARM,    32, CODE("\x4f\xf0\x77\x07\x00\xdf") },
	{ EM_ARM,   160, CODE("\x4f\xf0\xad\x07\x00\xdf") },
	{ EM_S390,  176, CODE("\x0a\x77") },
	{ EM_S390,  336, CODE("\x0a\xad") },
};
/* clang-format on */

int32_t sigreturn_find_registers_offset(uint16_t machine, struct bytes code)
{
	for (size_t i = 0; i < G_N_ELEMENTS(trampolines); i++) {
		const struct trampoline *trampoline = &trampolines[i];

		if (trampoline->machine == machine && code.size >= trampoline->code.size &&
		    !memcmp(code.data, trampoline->code.data, trampoline->code.size))
			return trampoline->registers_offset;
	}
	return 0;
}

bool sigreturn_match_suffix(uint16_t machine, struct bytes code, int32_t *registers_offset)
{
	for (size_t i = 0; i < G_N_ELEMENTS(trampolines); i++) {
		const struct trampoline *trampoline = &trampolines[i];
		const size_t size = trampoline->code.size;

		if (trampoline->machine != machine || code.size < size ||
		    memcmp(code.data + code.size - size, trampoline->code.data, size) != 0)
			continue;
		*registers_offset = trampoline->registers_offset;
		if (machine == EM_386 && *trampoline->code.data == X86_POP_AX)
			*registers_offset -= 4;
		return true;
	}
	return false;
}
