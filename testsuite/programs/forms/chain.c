/* Generated code that keeps a frame pointer. */
#include "jit.h"

CODE(framed, "push %rbp; mov %rsp, %rbp; sub $48, %rsp;" CALL_NEXT "leave; ret");

#ifdef DESCRIPTOR
__asm__(".pushsection .jitbt, \"a\"\n.incbin \"" DESCRIPTOR "\"\n.byte 0\n.popsection");
#endif

int main(void) {
    native((void *[]){INSTALL(framed), INSTALL(framed), native, INSTALL(framed), stop});
    return 0;
}
