/* Traps under one generated function, whose address is fixed so that a perf map can name it. */
#include <string.h>
#include <sys/mman.h>

static void callee(void) { __builtin_trap(); }

int main(void) {
  /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
  static const unsigned char bytes[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  void *code = mmap((void *)0x200000000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  memcpy(code, bytes, sizeof bytes);
  ((void (*)(void (*)(void)))code)(callee);
  return 0;
}
