// Prints where the kernel keeps the flags: in a thread's registers, and above a signal trampoline's sp.
#define _GNU_SOURCE
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/user.h>

int main(void) {
#ifdef __aarch64__
  printf("%zu %zu", offsetof(struct user_regs_struct, pstate), sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pstate));
#else
  printf("%zu %zu", offsetof(struct user_regs_struct, eflags), offsetof(ucontext_t, uc_mcontext.gregs[REG_EFL]));
#endif
}
