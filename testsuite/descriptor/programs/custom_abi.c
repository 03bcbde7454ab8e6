/* Hand-written code in the program itself, without call frame information. A routine gets its
   return address in r13, and a task starts on a fresh stack that has no caller. */
#include "jit.h"

__asm__(".pushsection .text\n"
        "task: mov %rsi, %rsp; lea 1f(%rip), %r13; jmp routine; 1: xor %edi, %edi; call _exit\n"
        ".type task, @function; .size task, . - task\n"
        "routine: sub $32, %rsp;" CALL_NEXT "add $32, %rsp; jmp *%r13\n"
        ".type routine, @function; .size routine, . - routine\n"
        ".popsection");
void task(void **steps, char *stack);

int main(void) {
    enum { STACK_SIZE = 65536 };
    task((void *[]){native, stop}, (char *)malloc(STACK_SIZE) + STACK_SIZE);
}
