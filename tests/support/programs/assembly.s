/* Eight blocks of 16 bytes, under the kinds of symbol that assembly has. */
	.text
	.type sized, %function
	.type __sized_alias, %function
	.type weak_alias_of_sized, %function
	.globl sized, __sized_alias
	.weak weak_alias_of_sized
sized:
__sized_alias:
weak_alias_of_sized:
	.skip 16
label_inside:
	.skip 16
	.size sized, 32
	.size __sized_alias, 32
	.size weak_alias_of_sized, 32

	.type table, %object
table:
	.skip 16
	.size table, 16

	.type unsized, %function
unsized:
	.skip 32
label:
	.skip 16

	.type _ZN4core3fmt5write17h0123456789abcdefE, %function
_ZN4core3fmt5write17h0123456789abcdefE:
	.skip 16
	.type _RNvCs15kBYyAo9fc_7mycrate7example, %function
_RNvCs15kBYyAo9fc_7mycrate7example:
	.skip 16
	.section .note.GNU-stack, "", %progbits
