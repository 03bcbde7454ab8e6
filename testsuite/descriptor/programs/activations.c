/* Typed frames, found from a root that the exit stub sets. A frame's header is its return address
   and a word with its caller's size << 8 | kind. The entry frame keeps the root's previous value.
   With -DTHREADS the root is thread-local, and two threads stop with different stacks. */
#include "jit.h"
#include <pthread.h>
#include <unistd.h>

#ifdef THREADS
__thread long before_the_root[3] = {1};
__thread
#endif
void *jit_top;

#define ENTRY "0"
#define SCRIPT "1"

CODE(entry, "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; push (%rsi);"
            "mov %rsi, %r15; mov $-1, %rbp; mov $-1, %rbx; mov $-1, %r12; mov $-1, %r13; mov $-1, %r14;"
            "push $" ENTRY ";" CALL_NEXT "add $8, %rsp;"
            "pop (%r15); pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

/* A script frame's first local points to its name. */
#define FUNCTION(name, size)                                                              \
    "lea 1f(%rip), %rax; push %rax; sub $" #size " - 8, %rsp;"                            \
    "push $" #size " << 8 | " SCRIPT ";" CALL_NEXT "add $" #size " + 8, %rsp; ret;"       \
    "1: .asciz \"" #name "\""

CODE(small, FUNCTION(small, 16));
CODE(large, FUNCTION(large, 208));
CODE(leave, "mov %rsp, (%r15);" CALL_NEXT "ret");

__attribute__((noipa)) void enter(void **rest) { ((void (*)(void **, void **))INSTALL(entry))(rest, &jit_top); }

#ifdef THREADS
static pthread_barrier_t both_inside;

__attribute__((noipa)) void parked(void **rest) {
    pthread_barrier_wait(&both_inside);
    for (;;)
        pause();
}

__attribute__((noipa)) void meet(void **rest) {
    pthread_barrier_wait(&both_inside);
    native(rest);
}

static void *worker(void *unused) {
    enter((void *[]){INSTALL(large), INSTALL(large), INSTALL(leave), parked});
    return NULL;
}
#define LAST meet, stop
#else
#define LAST stop
#endif

__attribute__((noipa)) void start(void) {
#ifdef THREADS
    pthread_t thread;
    pthread_barrier_init(&both_inside, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
#endif
    enter((void *[]){INSTALL(large), INSTALL(small), INSTALL(leave), enter, INSTALL(small), INSTALL(leave), LAST});
}
