/* The x86-64 entry point and the libc functions that deep.c and locks.c call, so that they link
 * without libc and their stacks unwind to _start from this repository's files alone. */
#include <sys/syscall.h>

int main(int argc, char **argv);

static inline long invoke_syscall(long number, long first, long second, long third)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return number;
}

int open(const char *path, int flags, int mode)
{
	return invoke_syscall(SYS_open, (long)path, flags, mode);
}
int close(int fd)
{
	return invoke_syscall(SYS_close, fd, 0, 0);
}
int fcntl(int fd, int command, void *lock)
{
	return invoke_syscall(SYS_fcntl, fd, command, (long)lock);
}
void exit(int status)
{
	for (;;)
		invoke_syscall(SYS_exit, status, 0, 0);
}

long strtol(const char *text, char **end, int base)
{
	long value = 0;

	while (*text)
		value = value * base + *text++ - '0';
	return value;
}

__asm__(".text; .globl _start; .type _start, @function\n"
	"_start: .cfi_startproc; .cfi_undefined rip\n"
	"xor %ebp, %ebp; mov (%rsp), %edi; lea 8(%rsp), %rsi; call main; mov %eax, %edi; call exit; hlt\n"
	".cfi_endproc; .size _start, . - _start");
