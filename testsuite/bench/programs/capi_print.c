// Usage: capi_print own|whole|addresses
// Prints a first trace under 20 calls, then the CPU time of the capture, which starts the helper,
// and of the print, in both processes. "own" leaves out libc's frames. "addresses" lists, for
// addr2line, the module and offset of each call instead.
#include "trace.h"

#include <dlfcn.h>
#include <time.h>

#include "helper.h"

enum { DEPTH = 20 };

static long spent(clockid_t clock) {
  struct timespec t;
  CHECK(clock_gettime(clock, &t) == 0);
  return t.tv_sec * 1000000000 + t.tv_nsec;
}

__attribute__((noipa)) static void down(int depth, const char *mode) {
  if (depth > 1) return down(depth - 1, mode);
  uintptr_t pcs[64];
  long start = spent(CLOCK_PROCESS_CPUTIME_ID);
  size_t count = jitbt_capture(pcs, strcmp(mode, "own") == 0 ? DEPTH + 1 : 64);
  if (strcmp(mode, "addresses") == 0) {
    Dl_info info;
    for (size_t i = 0; i < count && dladdr((void *)pcs[i], &info); i++)
      printf("%s %#lx\n", info.dli_fname, pcs[i] - 1 - (uintptr_t)info.dli_fbase);
    return;
  }
  long capture = spent(CLOCK_PROCESS_CPUTIME_ID) - start;
  clockid_t helper;
  CHECK(clock_getcpuclockid(own_helper(), &helper) == 0);
  capture += spent(helper);
  start = spent(CLOCK_PROCESS_CPUTIME_ID) + spent(helper);
  jitbt_print(pcs, count, 1);
  printf("%ld ns, %ld ns\n", capture, spent(CLOCK_PROCESS_CPUTIME_ID) + spent(helper) - start);
}

int main(int argc, char **argv) { down(DEPTH, argv[1]); }
