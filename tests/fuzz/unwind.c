/*
 * Fuzzes the code that reads a user binary: symbols, lines, CFI and stitching. The input is an ELF
 * file, whose last bytes also provide the registers and stack dumps of the samples.
 */
#include "import/stacks/resolver.h"
#include "memory_file.h"

#include <elf.h>

#define REGISTER_COUNT 34
#define WORD_COUNT 128 /* each from two bytes of the input */
#define SAMPLE_COUNT 64
#define PID 1
#define CODE 0x10000000
#define STACK 0x70000000

struct checking_sink {
	struct resolver_sink sink;
	uint32_t frames;
};

static void check_frame(struct resolver_sink *sink, uint32_t number, const struct frame *frame)
{
	g_assert(number == ++((struct checking_sink *)sink)->frames);
	g_assert(!frame->symbol || strlen(frame->symbol));
	g_assert(!frame->file || strlen(frame->file) < G_MAXINT);
}

static void check_stack(struct resolver_sink *sink, uint32_t number, const struct stack *stack)
{
	g_assert(number && stack->trusted && stack->trusted <= stack->depth);
	for (uint32_t i = 0; i < stack->depth; i++)
		g_assert(stack->frames[i] &&
			 stack->frames[i] <= ((struct checking_sink *)sink)->frames);
}

static void check_needed_bytes(G_GNUC_UNUSED struct resolver_sink *sink, uint32_t number,
			       uint32_t needed_bytes)
{
	g_assert(number && needed_bytes % 8 == 0);
}

static void check_mapping(G_GNUC_UNUSED struct resolver_sink *sink, const struct mapping *mapping)
{
	g_assert(mapping->start < mapping->end);
}

static const struct arch_description {
	uint16_t machine;
	enum arch arch;
	uint8_t word_size;
	uint8_t sp, pc; /* as perf numbers them */
} arch_descriptions[] = {
	{ EM_X86_64, ARCH_X86_64, 8, 7, 8 },   { EM_386, ARCH_I386, 4, 7, 8 },
	{ EM_AARCH64, ARCH_ARM64, 8, 31, 32 }, { EM_ARM, ARCH_ARM, 4, 13, 15 },
	{ EM_S390, ARCH_S390X, 8, 15, 33 },
};

static const struct arch_description *find_arch_description(const uint8_t *elf, bool big_endian)
{
	const uint64_t machine = load_uint(elf + offsetof(Elf32_Ehdr, e_machine), 2, big_endian);
	size_t i = G_N_ELEMENTS(arch_descriptions) - 1;

	while (i && arch_descriptions[i].machine != machine)
		i--;
	return &arch_descriptions[i];
}

/* Random words would be unmapped, so each word points into the code or into the stack. */
static uint64_t generate_word(struct bytes input, size_t index)
{
	const uint64_t choice =
		load_uint(input.data + input.size - 2 * (index % WORD_COUNT + 1), 2, false);

	return choice & 1 ? CODE + choice / 2 % input.size : STACK + choice / 2 % WORD_COUNT * 8;
}

static void resolve_sample(struct resolver *resolver, const struct arch_description *description,
			   struct bytes input, size_t number)
{
	const size_t size = description->word_size;
	const bool big_endian = input.data[EI_DATA] == ELFDATA2MSB;
	const struct sampling sampling = { .user_regs_mask = (UINT64_C(1) << REGISTER_COUNT) - 1,
					   .user_stack_size = number % 4 ? WORD_COUNT * size : 0 };
	uint64_t words[WORD_COUNT];
	uint8_t stack[sizeof(words)];

	for (size_t i = 0; i < WORD_COUNT; i++) {
		words[i] = generate_word(input, number + i);
		for (size_t j = 0; j < size; j++)
			stack[i * size + j] = words[i] >> 8 * (big_endian ? size - 1 - j : j);
	}
	words[description->sp] = STACK;
	words[0] = words[description->pc] = generate_word(input, number);

	const struct sample sample = {
		.context = CONTEXT_USER,
		.sampling = &sampling,
		.callchain = { 1, { { CONTEXT_USER, 8, words } } },
		.user = { size,
			  words,
			  { stack, (WORD_COUNT - number % 2) * size },
			  WORD_COUNT * size },
	};

	resolver_resolve_stack(resolver, &(struct stack_request){ PID, PID, &sample.callchain,
								  &sampling, &sample });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < (size_t)2 * WORD_COUNT)
		return -1;

	const struct bytes input = { data, size };
	const bool big_endian = data[EI_DATA] == ELFDATA2MSB;
	const struct arch_description *description = find_arch_description(data, big_endian);
	CLEANUP(memory_file_deinit) struct memory_file file = memory_file_from_bytes(input);
	CLEANUP(diagnostics_deinit) struct diagnostics diagnostics;
	struct checking_sink checker = { { check_frame, check_stack, check_needed_bytes,
					   check_mapping } };
	const struct symbol_options options = { .symfs = "/", .stitch = true, .jobs = 1 };
	struct ksyms *ksyms = ksyms_create();
	const struct record map = { RECORD_MAP, .pid = PID, .tid = PID,
				    .map = { CONTEXT_USER, CODE, size, .executable = true,
					     .path = file.path } };

	diagnostics_init(&diagnostics);

	struct resolver *resolver = resolver_create(
		&(struct resolver_setup){ &options, description->arch, big_endian, .ksyms = ksyms,
					  .sink = &checker.sink, .diagnostics = &diagnostics });

	resolver_process_record(resolver, &map);
	for (size_t i = 0; i < SAMPLE_COUNT; i++)
		resolve_sample(resolver, description, input, i);
	resolver_finish(resolver);
	resolver_destroy(resolver);
	ksyms_destroy(ksyms);
	return 0;
}
