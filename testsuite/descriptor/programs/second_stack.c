/* Generated code whose frames are on a stack of its own, in the heap. r12 points into it, and rsp
   stays where the entry code left it. A frame is a name and a return address. */
#include "jit.h"

#define JUMP_TO_NEXT "lea 2f(%rip), %rax; mov %rax, -8(%r12); sub $8, %r12; add $8, %rdi; jmp *-8(%rdi); 2:"

#define FUNCTION(name, body)                                                              \
    "lea 1f(%rip), %rax; mov %rax, -8(%r12); sub $8, %r12;" body                          \
    "add $16, %r12; jmp *-8(%r12); 1: .asciz \"" #name "\""

CODE(entry, "push %r12; mov %rsi, %r12;" JUMP_TO_NEXT "pop %r12; ret");
CODE(outer, FUNCTION(outer, JUMP_TO_NEXT));
CODE(inner, FUNCTION(inner, CALL_NEXT));

char *entry_code;

__attribute__((noipa)) void enter(void **rest) {
    enum { STACK_SIZE = 4096 };
    char *stack = malloc(STACK_SIZE);
    ((void (*)(void **, char *))entry_code)(rest, stack + STACK_SIZE);
    free(stack);
}

int main(void) {
    entry_code = INSTALL(entry);
    void *calls_script = INSTALL(outer), *calls_native = INSTALL(inner);
    enter((void *[]){calls_script, calls_script, calls_native, enter, calls_script, calls_native, stop});
    return 0;
}
