/* A function with a three-step prologue and epilogue, described only by .ARM.exidx. */
	.syntax unified
	.fpu vfpv3
#ifdef __thumb__
	.thumb
#endif

.macro function name
	.globl \name
	.type \name, %function
\name:
	.fnstart
.endm

.macro end_function name
	.fnend
	.size \name, . - \name
.endm

function framed
	.save {r4, lr}
	push {r4, lr}
	.vsave {d8}
	vpush {d8}
	.pad #512
	sub sp, sp, #512
	mov r4, r0
	bl decoy
1:	subs r4, r4, #1
	beq 2f
	b 1b
2:	add sp, sp, #512
	vpop {d8}
	pop {r4, pc}
end_function framed

function _start
	.cantunwind
	bl framed
	b _start
end_function _start

function decoy
	.cantunwind
	bl decoy
	b decoy
end_function decoy

/* The personality routine that the table refers to; it never runs. */
	.globl __aeabi_unwind_cpp_pr1
__aeabi_unwind_cpp_pr1:
	bx lr
