#include "symbolize/root_frames.h"

#include "base/text.h"
#include "symbolize/sigreturn.h"

/* Upper bound on the size of the code at the entry point. */
#define MAX_ENTRY_CODE_SIZE 80

static bool is_root_name(const char *name)
{
	static const char *const names[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"_dl_start_user",
		"start_thread",
		"thread_start",
		"__start_context",
		"runtime.main",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"runtime.mstart",
		"runtime.mstart.abi0",
		"__start_thread",
		"__libc_init",
		"__libc_start_main_impl",
		"main.cold",
		"libc_start_main_stage2",
		"start_c11",
		NULL,
	};
	/* Go's scheduler runs on its own stack, whose outermost frame is one of these. */
	static const char *const go_scheduler[] = {
		"runtime.rt0_go", "runtime.rt0_go.abi0",    "runtime.morestack",
		"runtime.mcall",  "runtime.morestack.abi0", NULL,
	};

	return g_strv_contains(names, name) || g_strv_contains(go_scheduler, name);
}

/* clone() is the root frame of a new thread, but a leaf frame in its parent. */
static bool is_clone(const char *name)
{
	static const char *const names[] = {
		"clone", "__clone", "clone3", "__clone3", "__GI___clone", "__GI___clone3", NULL,
	};

	return g_strv_contains(names, name);
}

/* musl's thread entry has a name that any program may use, so the next symbol must match too. */
static bool is_musl_thread_entry(const struct binary *binary, const char *name, uint64_t address)
{
	return !strcmp(name, "start") && symtab_next_is(binary->symtab, address, "start_c11");
}

/* A goroutine returns into runtime.goexit, which on x86 is a call between two NOPs. */
static bool returns_to_goexit(const struct binary *binary, uint64_t address)
{
	const struct bytes code = binary_get_bytes(binary, address - 2);

	return code.size >= 8 && !memcmp(code.data, "\xcc\x90\xe8", 3) && code.data[7] == 0x90 &&
	       elf_file_find_section(binary->code, ".gopclntab").scn;
}

/*
 * In a stripped glibc, the callers of main() and of a thread function have no symbol, so they are
 * identified by the next symbol.
 */
static bool is_unnamed_root(struct binary *binary, uint64_t address, bool is_return_address)
{
	if (binary->entry && address - binary->entry < MAX_ENTRY_CODE_SIZE)
		return true;
	return is_return_address && (symtab_next_is(binary->symtab, address, "__libc_start_main") ||
				     symtab_next_is(binary->symtab, address, "pthread_create") ||
				     returns_to_goexit(binary, address));
}

bool is_user_root(struct binary *binary, const char *name, uint64_t address, bool is_return_address)
{
	if (!name)
		return is_unnamed_root(binary, address, is_return_address);

	const struct symbol *symbol = binary_find_symbol(binary, address - is_return_address);

	return is_root_name(name) || (is_return_address && is_clone(name)) ||
	       is_musl_thread_entry(binary, name, address - is_return_address) ||
	       (symbol && binary->entry && symbol->range.start == binary->entry);
}

bool follows_clone_syscall(struct binary *binary, uint64_t address)
{
	const struct bytes code = binary_get_bytes(binary, address - 7);

	if (binary_get_machine(binary) != EM_X86_64 || code.size < 7 ||
	    memcmp(code.data + 5, "\x0f\x05", 2) != 0)
		return false;

	const struct symbol *symbol = binary_find_symbol(binary, address);

	if (symbol)
		return is_clone(symbol->name);
	/* In a stripped glibc: mov $__NR_clone, %eax, or the same with __NR_clone3. */
	return !memcmp(code.data, "\xb8\x38\0\0\0", 5) || !memcmp(code.data, "\xb8\xb3\x01\0\0", 5);
}

static bool is_start_context(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_find_symbol(binary, address);

	return symbol && symbol->range.start == address && !strcmp(symbol->name, "__start_context");
}

/* CALL rel32 (E8) is 5 bytes. CALL r/m (FF /2) is 2 to 7 bytes, depending on its operand. */
static bool follows_x86_call(const uint8_t *end)
{
	for (int size = 2; size <= 7; size++) {
		if (end[-size] == 0xff && (end[1 - size] & 0x38) == 0x10)
			return true;
	}
	return end[-5] == 0xe8;
}

/* BL, or BLR with or without pointer authentication. */
static bool follows_arm64_call(const uint8_t *end)
{
	const uint64_t instruction = load_uint(end - 4, 4, false);

	return instruction >> 26 == 0x25 || (instruction & 0xfefff000) == 0xd63f0000;
}

bool may_follow_call(const struct binary *binary, uint64_t address)
{
	const uint16_t machine = binary_get_machine(binary);
	const struct bytes code = binary_get_bytes(binary, address - 8);

	if (code.size < 8)
		return true;
	if (machine == EM_X86_64 || machine == EM_386)
		return follows_x86_call(code.data + 8);
	return machine != EM_AARCH64 || follows_arm64_call(code.data + 8);
}

bool is_return_trampoline(struct binary *binary, uint64_t address)
{
	if (sigreturn_find_registers_offset(binary_get_machine(binary),
					    binary_get_bytes(binary, address)))
		return true;
	return !may_follow_call(binary, address) && is_start_context(binary, address);
}
