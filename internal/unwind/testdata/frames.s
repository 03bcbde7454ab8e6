# Functions for made-up stacks. A label X_return follows a call in X.
	.text
root:	.cfi_startproc
	.cfi_undefined rip
	call *%rax
root_return:
	hlt
	.cfi_endproc

described:
	.cfi_startproc
	call *%rax
described_return:
	ret
	.cfi_endproc

framed:	push %rbp
	mov %rsp, %rbp
	push %rbx
framed_body:
	call *%rax
framed_return:
	pop %rbx
	leave
framed_ret:
	ret
	.type framed, @function
	.size framed, . - framed

aligned:
	push %rbp
	mov %rsp, %rbp
	and $-32, %rsp
	call *%rax
aligned_return:
	leave
	ret
	.type aligned, @function
	.size aligned, . - aligned

# These two have no symbol, and never return.
	push %rbp
	mov %rsp, %rbp
dying:	call *%rax
frameless:
	jmp frameless

	.section .note.GNU-stack, "", @progbits
