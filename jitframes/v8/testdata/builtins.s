# A V8 in miniature: a blob of builtins, its records, and the table of names.
.intel_syntax noprefix

.section .rodata
records: .zero 24
.section .data.rel.ro, "aw"
_ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE:
.type _ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE, @object
.size _ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE, 24
.text
.balign 32
blob:

.macro end name
2:	int3
	.balign 32, 0xcc
	.section .rodata
	.long 1b - blob, 2b - 1b, 0
	.section .names, "a"
3:	.asciz "\name"
	.section .data.rel.ro
	.quad 3b, 0, 0
	.text
1:
.endm

.macro label name
.type \name, @function
\name:
.size \name, 1
.endm

1:
label entry
	push rbp
	mov rbp, rsp
	push 2
	push 0
	push r12
	push r13
label entry_saving
	push r14
	push r15
	push rbx
	call rax
label entry_called
	pop rbx
	pop r15
	pop r14
	pop r13
	pop r12
	add rsp, 16
	pop rbp
	ret
end JSEntry

	push rbp
	mov rbp, rsp
	push 6
	push 0
	call rbx
label exit_called
	mov rsp, rbp
	pop rbp
	ret
end CEntry_Return1

label stub
	add rax, 1
	ret
end LoadIC

label setup
	pop r15
	push rbp
	mov rbp, rsp
	push rsi
label setup_building
	push rdi
	push rax
	push r15
	ret
end BaselineOutOfLinePrologue

.rept 1000
	ret
end Other
.endr

.section .rodata
	.zero 32
.data
	.quad 0
.bss
	.zero 16 # where a started V8 has the addresses of blob and records
.section .rodata
.type addresses, @object
addresses: .quad blob, records
.size addresses, 16
