/*
 * Samples itself as --call-graph dwarf would, on five processors and without a C library. Each
 * sample goes to standard output with the true stack, which each function records on entry.
 */
#define STEP __attribute__((noinline, used))
#define SIGUSR1 10
#define SA_SIGINFO 4
#define SA_RESTORER 0x04000000

struct {
	long regs[34]; /* in perf's order */
	long stack_size;
	char truth[1024]; /* root first */
} sample;

static char *truth_end = sample.truth;
static long stack_top;

/* capture() stores the registers and goes on to write_sample(). It has no frame. */
void capture(void);
void restore(void);
void restore_rt(void);
long call_kernel(long a, long b, long c, long d, long number);

#define FUNCTION(name, code)                                                                       \
	__asm__(".text\n.balign 4\n.globl " #name "\n.type " #name ", %function\n" #name           \
		":\n" code "\n.size " #name ", . - " #name)
#ifdef __arm__
#define DESCRIBED(code) ".fnstart\n.cfi_startproc\n" code "\n.cfi_endproc\n.fnend"
#else
#define DESCRIBED(code) ".cfi_startproc\n" code "\n.cfi_endproc"
#endif

#if defined(__x86_64__)
enum {
	SP = 7,
	WRITE = 1,
	EXIT = 60,
	GETPID = 39,
	KILL = 62,
	SIGACTION = 13
};
FUNCTION(_start, DESCRIBED(".cfi_undefined rip; xor %ebp, %ebp; call main"));
FUNCTION(capture, DESCRIBED("mov %rbx, sample+8; mov %rbp, sample+48; mov %rsp, sample+56\n"
			    "mov %r12, sample+160; mov %r13, sample+168; mov %r14, sample+176\n"
			    "mov %r15, sample+184; 1: movq $1b, sample+64; jmp write_sample"));
FUNCTION(call_kernel, DESCRIBED("mov %rcx, %r10; mov %r8, %rax; syscall; ret"));
FUNCTION(restore_rt, "mov $15, %rax; syscall");
#define restore restore_rt
#elif defined(__i386__)
enum {
	SP = 7,
	WRITE = 4,
	EXIT = 1,
	GETPID = 20,
	KILL = 37,
	SIGACTION = 174
};
FUNCTION(_start, DESCRIBED(".cfi_undefined eip; xor %ebp, %ebp; call main"));
FUNCTION(capture, DESCRIBED("mov %ebx, sample+4; mov %esi, sample+16; mov %edi, sample+20\n"
			    "mov %ebp, sample+24; mov %esp, sample+28\n"
			    "1: movl $1b, sample+32; jmp write_sample"));
FUNCTION(call_kernel, DESCRIBED("push %ebx; .cfi_def_cfa_offset 8; .cfi_offset ebx, -8\n"
				"push %esi; .cfi_def_cfa_offset 12; .cfi_offset esi, -12\n"
				"mov 12(%esp), %ebx; mov 16(%esp), %ecx; mov 20(%esp), %edx\n"
				"mov 24(%esp), %esi; mov 28(%esp), %eax; int $0x80\n"
				"pop %esi; pop %ebx; ret"));
FUNCTION(restore, "pop %eax; mov $119, %eax; int $0x80");
FUNCTION(restore_rt, "mov $173, %eax; int $0x80");
#elif defined(__aarch64__)
enum {
	SP = 31,
	WRITE = 64,
	EXIT = 93,
	GETPID = 172,
	KILL = 129,
	SIGACTION = 134
};
FUNCTION(_start, DESCRIBED(".cfi_undefined x30; mov x29, 0; bl main"));
FUNCTION(capture, DESCRIBED("adr x0, sample; stp x19, x20, [x0, 152]; stp x29, x30, [x0, 232]\n"
			    "mov x1, sp; adr x2, .; stp x1, x2, [x0, 248]; b write_sample"));
FUNCTION(call_kernel, DESCRIBED("mov x8, x4; svc 0; ret"));
FUNCTION(restore_rt, "mov x8, 139; svc 0");
#define restore restore_rt
#elif defined(__arm__)
enum {
	SP = 13,
	WRITE = 4,
	EXIT = 1,
	GETPID = 20,
	KILL = 37,
	SIGACTION = 174
};
__asm__(".arm");
FUNCTION(_start, "bl main");
FUNCTION(capture, DESCRIBED("movw r0, :lower16:sample; movt r0, :upper16:sample\n"
			    "stm r0, {r0-r12}; str sp, [r0, #52]; str lr, [r0, #56]\n"
			    "mov r1, pc; str r1, [r0, #60]; b write_sample"));
FUNCTION(call_kernel, DESCRIBED(".save {r7}; push {r7}; .cfi_def_cfa_offset 4; .cfi_offset r7, -4\n"
				"ldr r7, [sp, #4]; svc 0; pop {r7}; bx lr"));
FUNCTION(restore, "mov r7, #119; svc 0");
FUNCTION(restore_rt, "mov r7, #173; svc 0");
FUNCTION(__aeabi_unwind_cpp_pr0, "bx lr");
FUNCTION(__aeabi_unwind_cpp_pr1, "bx lr");
#elif defined(__s390x__)
enum {
	SP = 15,
	WRITE = 4,
	EXIT = 1,
	GETPID = 20,
	KILL = 37,
	SIGACTION = 174
};
FUNCTION(_start, DESCRIBED(".cfi_undefined %r14; aghi %r15, -160; brasl %r14, main"));
FUNCTION(capture, DESCRIBED("larl %r1, sample; stmg %r0, %r15, 0(%r1)\n"
			    "1: larl %r2, 1b; stg %r2, 264(%r1); jg write_sample"));
FUNCTION(call_kernel, DESCRIBED("lgr %r1, %r6; svc 0; br %r14"));
FUNCTION(restore, "svc 119");
FUNCTION(restore_rt, "svc 173");
#endif

STEP void write_sample(void)
{
	*truth_end = 0;
	sample.stack_size = stack_top - sample.regs[SP];
	call_kernel(1, (long)&sample, sizeof(sample), 0, WRITE);
	call_kernel(1, sample.regs[SP], sample.stack_size, 0, WRITE);
}

STEP char *enter(const char *name)
{
	char *before = truth_end;

	while (*name)
		*truth_end++ = *name++;
	*truth_end++ = ' ';
	return before;
}

static inline void leave(char **before)
{
	truth_end = *before;
}

#define ENTER_AS(name) __attribute__((cleanup(leave), unused)) char *before = enter(name)
#define ENTER ENTER_AS(__func__)
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define FRAME(size)                                                                                \
	char frame[size];                                                                          \
	USE(frame)

STEP void plain(void)
{
	ENTER;
	capture();
}

STEP void large(void)
{
	ENTER;
	FRAME(3000);
	plain();
}

STEP void growing(int size)
{
	ENTER;
	USE(__builtin_alloca(size));
	large();
}

STEP void aligned(int size)
{
	ENTER;
	_Alignas(128) char frame[128];

	USE(frame);
	USE(__builtin_alloca(size));
	growing(size);
}

STEP void handler(int number)
{
	ENTER_AS("call_kernel restorer handler");
	USE(number);
	plain();
}

STEP void signalled(unsigned long flags, void (*restorer)(void))
{
	ENTER;
	static struct {
		void (*handler)(int);
		unsigned long flags;
		void (*restorer)(void);
		unsigned long long mask;
	} action = { handler };

	action.flags = flags | SA_RESTORER;
	action.restorer = restorer;
	call_kernel(SIGUSR1, (long)&action, 0, 8, SIGACTION);
	call_kernel(call_kernel(0, 0, 0, 0, GETPID), SIGUSR1, 0, 0, KILL);
}

static unsigned int seed = 1;

static int generate_random_bit(void)
{
	seed = seed * 1103515245 + 12345;
	return seed >> 20 & 1;
}

STEP void descend(int levels)
{
	ENTER;
	FRAME(400);
	plain();
	if (levels)
		descend(levels - 1);
}

/* Two functions with equal frame sizes, so their callees have equal stack pointers. */
STEP void caller_a(void)
{
	ENTER;
	descend(12);
}

STEP void caller_b(void)
{
	ENTER;
	descend(12);
}

STEP void recurse_randomly(int levels);

STEP void recurse_indirectly(int levels)
{
	ENTER;
	FRAME(200);
	recurse_randomly(levels);
}

STEP void recurse_randomly(int levels)
{
	ENTER;
	FRAME(300);
	plain();
	if (levels && generate_random_bit())
		recurse_randomly(levels - 1);
	else if (levels)
		recurse_indirectly(levels - 1);
}

STEP int main(void)
{
	ENTER;
	volatile int size = 200;

	stack_top = (long)&size + 400;
#if defined(SIGNALS)
	signalled(0, restore);
	signalled(SA_SIGINFO, restore_rt);
#elif defined(DESCENT)
	descend(30);
#elif defined(EQUAL_FRAMES)
	caller_a();
	caller_b();
#elif defined(RANDOM_PATHS)
	for (int i = 0; i < size / 20; i++)
		recurse_randomly(14);
	descend(14);
#else
	plain();
	aligned(size);
#endif
	return call_kernel(0, 0, 0, 0, EXIT);
}
