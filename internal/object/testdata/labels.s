# Each at_NAME symbol holds the distance from outer to a place that tests ask about.
        .macro place name
        .set at_\name, . - outer
        .globl at_\name
        nop
        .endm

        .text
        .globl outer, unsized, described, __alias, alias, another_alias
        .type outer, @function
outer:  place outer
        .type inner, @function
inner:  place inner
        .size inner, . - inner
label:  place after_inner
        .size outer, . - outer
        place gap

unsized: nop
"$x":   place unsized

        .cfi_startproc
        place nameless
        .cfi_endproc

described:
        .cfi_startproc
        nop
        place described
        .cfi_endproc

        .weak weak
__alias: alias: another_alias: weak: a:
        place alias
        .irp name, __alias, alias, another_alias, weak, a
        .type \name, @function
        .size \name, 1
        .endr

        .section .note.GNU-stack, "", @progbits
