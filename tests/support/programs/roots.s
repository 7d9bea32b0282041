/* Functions at which stacks end, for x86-64. That of goroutines is as in Go's asm_amd64.s. */
	.macro function name, code
	.type \name, @function
\name:
	.cfi_startproc
	\code
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text
	.globl _start
	function _start, ".skip 96, 0x90"
	function main, ".skip 16, 0x90; call work; ret"
	function work, ".skip 32, 0x90"
	function __start_context, "mov %rbx, %rsp"
	function runtime.mcall, "call work; ud2"
	function start, "call work; ret"
	function start_c11, "ret"
	int3
	function runtime.goexit.abi0, "nop; call work; nop"

	/* As in the C libraries, no CFI describes the address after the system call. */
	.type __clone, @function
__clone:
	mov $56, %eax
	syscall
	test %rax, %rax
	ret
	.size __clone, . - __clone

	.section .gopclntab, "a"
	.long 0xfffffff1
