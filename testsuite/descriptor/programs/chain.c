/* Generated code that keeps a frame pointer. */
#include "jit.h"

#ifdef __aarch64__
CODE(framed, "stp fp, lr, [sp, -16]!; mov fp, sp; sub sp, sp, 48;" CALL_NEXT "mov sp, fp; ldp fp, lr, [sp], 16; ret");
#else
CODE(framed, "push %rbp; mov %rsp, %rbp; sub $48, %rsp;" CALL_NEXT "leave; ret");
#endif

#ifdef DESCRIPTOR
__asm__(".pushsection .jitbt, \"a\"\n.incbin \"" DESCRIPTOR "\"\n.byte 0\n.popsection");
#endif

int main(void) {
    native((void *[]){INSTALL(framed), INSTALL(framed), native, INSTALL(framed), stop});
    return 0;
}
