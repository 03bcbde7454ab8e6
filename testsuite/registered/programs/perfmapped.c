/* Generates one function, and for each argument names it so in the perf map and calls it.
 * The callee traps, or with -DWAIT prints a line and spins. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void callee(void) {
#ifdef WAIT
  write(1, "\n", 1);
  for (;;) {}
#endif
  __asm__ volatile("int3");
}

int main(int argc, char **argv) {
  /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
  static const unsigned char bytes[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, bytes, sizeof bytes);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE *map = fopen(path, "w");
  for (int i = 1; i < argc; i++) {
    fprintf(map, "%p %zx %s\n", code, sizeof bytes, argv[i]);
    fflush(map);
    ((void (*)(void (*)(void)))code)(callee);
  }
}
