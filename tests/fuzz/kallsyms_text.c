/* Fuzzes the kallsyms parser, and the table of names that is built from it. */
#include "fuzz.h"
#include "symbolize/kernel/ksyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(g_string_new_len((const char *)data, size));
	struct ksyms *ksyms = ksyms_create();

	ksyms_load(ksyms, kallsyms, (struct ksyms_relocation){ .with_modules = size % 2 });
	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const uint64_t address =
			g_array_index(kallsyms->lines, struct kallsyms_line, i).address + i % 2;
		const struct ksym any = ksyms_find(ksyms, address);
		const struct ksym code = ksyms_find_code(ksyms, address);

		g_assert(!any.name || (*any.name && any.start <= address));
		g_assert(!code.name || code.start <= address);
	}
	ksyms_destroy(ksyms);
	return 0;
}
