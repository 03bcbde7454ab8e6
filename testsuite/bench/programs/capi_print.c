// Usage: capi_print own|whole|addresses
// Prints a first trace under 20 calls, then the CPU time of the capture, which starts the engine,
// and of the print. "own" leaves out libc's frames. "addresses" lists, for addr2line, the module
// and offset of each call instead.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <jitbt.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { DEPTH = 20 };

static long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec * 1000000000 + t.tv_nsec;
}

__attribute__((noipa)) static void down(int depth, const char *mode) {
  if (depth > 1) return down(depth - 1, mode);
  uintptr_t pcs[64];
  long start = now();
  size_t count = jitbt_capture(pcs, strcmp(mode, "own") == 0 ? DEPTH + 1 : 64);
  if (strcmp(mode, "addresses") == 0) {
    Dl_info info;
    for (size_t i = 0; i < count && dladdr((void *)pcs[i], &info); i++)
      printf("%s %#lx\n", info.dli_fname, pcs[i] - 1 - (uintptr_t)info.dli_fbase);
    return;
  }
  long captured = now();
  jitbt_print(pcs, count, 1);
  printf("%ld ns, %ld ns\n", captured - start, now() - captured);
}

int main(int argc, char **argv) { down(DEPTH, argv[1]); }
