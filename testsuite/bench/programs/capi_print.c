// Usage: capi_print own|whole|addresses
// Prints a first trace under 20 calls, then the nanoseconds of CPU time that it took, the
// engine's start included. "own" leaves out libc's frames, and "addresses" lists for addr2line
// each address as a module and the offset of its call.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <jitbt.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { DEPTH = 20 };

__attribute__((noipa)) static void down(int depth, const char *mode) {
  if (depth > 1) return down(depth - 1, mode);
  uintptr_t pcs[64];
  struct timespec start, end;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
  size_t count = jitbt_capture(pcs, strcmp(mode, "own") == 0 ? DEPTH + 1 : 64);
  if (strcmp(mode, "addresses") == 0) {
    Dl_info info;
    for (size_t i = 0; i < count && dladdr((void *)pcs[i], &info); i++)
      printf("%s %#lx\n", info.dli_fname, pcs[i] - 1 - (uintptr_t)info.dli_fbase);
    return;
  }
  jitbt_print(pcs, count, 1);
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
  printf("%ld ns\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}

int main(int argc, char **argv) { down(DEPTH, argv[1]); }
