// crash WHAT HANDLER: fails in the function "victim", under a handler that ends the process.
// It first prints the signal and the address of the fault, or nothing if there is to be none.
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static const char *what, *how;
static sigjmp_buf recovered;
static volatile int zero;
static char *page;
enum { PAGE = 4096, LARGE = 64 << 20 };

#define IS(text, word) (strcmp(text, word) == 0)

static void expect(const char *signal, const volatile void *address) {
    printf(address ? "%s %p\n" : "%s\n", signal, (void *)address);
    fflush(stdout);
}

static void handle(int number) {
    if (IS(how, "nested") && number != SIGILL && number != SIGTRAP)
        __builtin_trap();
    if (IS(how, "raise") || IS(how, "return")) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (IS(how, "wait")) {
        char byte;
        expect("waiting", NULL);
        _exit(read(0, &byte, 1) != 0);
    }
    abort();
}

static void handle_info(int number, siginfo_t *info, void *context) { handle(number); }
static void jump(int number, siginfo_t *info, void *context) { siglongjmp(recovered, 1); }
static void mend(int number, siginfo_t *info, void *context) { mprotect(page, PAGE, PROT_READ | PROT_WRITE); }

static void install(int number, void (*with_info)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = IS(how, "return") ? 0 : SA_NODEFER | SA_ONSTACK};
    if (with_info)
        action.sa_sigaction = with_info, action.sa_flags |= SA_SIGINFO;
    sigaction(number, &action, NULL);
}

// survive leaves the record of a fault in the thread, and its siginfo_t on the handlers' stack.
static void survive(void (*handler)(int, siginfo_t *, void *)) {
    install(SIGSEGV, handler);
    if (!sigsetjmp(recovered, 1))
        *(volatile char *)page = 1;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
}

__attribute__((noipa)) int victim(void) {
    if (IS(what, "write")) {
        expect("SIGSEGV", page + 24);
        page[24 + zero] = 1;
    } else if (IS(what, "read")) {
        expect("SIGSEGV", (void *)0x1238);
        return ((volatile long *)(0x1230L + zero))[1];
    } else if (IS(what, "constant")) {
        static const char text[4 * PAGE] = {1};
        expect("SIGSEGV", text + 2 * PAGE);
        *(volatile char *)(text + 2 * PAGE) = 0;
    } else if (IS(what, "truncated")) {
        volatile char *file = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
        expect("SIGBUS", file + 8);
        return file[8];
    } else if (IS(what, "divide")) {
        expect("SIGFPE pc", NULL);
        return (zero + 7) / zero;
    } else if (IS(what, "illegal")) {
        expect("SIGILL pc", NULL);
#ifdef __aarch64__
        __asm__ volatile("udf 0");
#else
        __asm__ volatile("ud2");
#endif
    } else if (IS(what, "wild")) {
        expect("SIGSEGV", NULL);
        return *(volatile int *)(0xdeadbeefdeadbee0 + zero);
    } else if (IS(what, "sent")) {
        survive(jump);
        install(SIGSEGV, NULL);
        raise(SIGSEGV);
    } else if (IS(what, "timer")) {
        for (survive(mend);;)
            ++*(volatile char *)page;
    } else if (IS(what, "paging")) {
        // The timer mostly strikes while the kernel brings in a page, or in a string instruction.
        char *large = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (survive(jump);; madvise(large, LARGE / 16, MADV_DONTNEED))
            memset(large, 1, LARGE / 16);
    }
    return 0;
}

static void *run(void *unused) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    exit(victim());
}

int main(int count, char **args) {
    what = args[1], how = args[2];
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
    for (int i = 0; i < 6 && !IS(how, "none"); i++)
        install(numbers[i], IS(how, "info") ? handle_info : NULL);
    if (!IS(how, "wait"))
        run(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_join(thread, NULL);
}
