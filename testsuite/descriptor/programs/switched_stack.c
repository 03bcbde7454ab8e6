/* Generated code that moves rsp to a stack in the heap, and back to the C stack to call native
   code. r12 holds the C stack's top. The frame pointers lead down in memory and up again. */
#include "jit.h"

#define FRAME(body) "push %rbp; mov %rsp, %rbp;" body CALL_NEXT "leave; ret"

CODE(to_heap, "push %rbp; mov %rsp, %rbp; push %r12; push %r12; mov %rsp, %r12; mov %rsi, %rsp;"
              CALL_NEXT "mov -8(%rbp), %r12; leave; ret");
CODE(on_heap, FRAME(""));
CODE(to_c_stack, FRAME("mov %r12, %rsp;"));

__attribute__((noipa)) void enter(void **rest) {
    enum { STACK_SIZE = 4096 };
    char *stack = malloc(STACK_SIZE);
    ((void (*)(void **, char *))INSTALL(to_heap))(rest, stack + STACK_SIZE);
    free(stack);
}

int main(void) {
    enter((void *[]){INSTALL(on_heap), INSTALL(to_c_stack), stop});
    return 0;
}
