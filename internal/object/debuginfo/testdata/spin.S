	.text
	.globl spin
	.type spin, %function
spin:
	nop
	ret
	.size spin, . - spin
	.section .note.GNU-stack, "", %progbits
