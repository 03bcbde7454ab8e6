// start prints the nanoseconds of CPU time that one warm capture takes under $DEPTH calls.
// $BY is jitbt, libgcc or libunwind.
#include <dlfcn.h>
#include <jitbt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unwind.h>

enum { MAX = 256, REPEATS = 2000 };
static uintptr_t pcs[MAX];
static size_t count;

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *unused) {
  pcs[count++] = _Unwind_GetIP(context);
  return count < MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static int (*unw_backtrace)(uintptr_t *, int);

static void by_jitbt(void) { count = jitbt_capture(pcs, MAX); }
static void by_libgcc(void) { count = 0, _Unwind_Backtrace(collect, NULL); }
static void by_libunwind(void) { count = unw_backtrace(pcs, MAX); }
static void (*capture)(void);

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

__attribute__((noinline)) static void measure(void) {
  double start = 0;
  for (volatile int i = -REPEATS; i < REPEATS; i++) {
    if (i == 0) start = now();
    capture();
  }
  dprintf(1, "%.0f ns, %zu frames\n", (now() - start) / REPEATS, count);
}

// 200 functions with frames of several sizes: recursion would let one rule serve every frame.
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define HUNDRED(F, n) TEN(F, n##0) TEN(F, n##1) TEN(F, n##2) TEN(F, n##3) TEN(F, n##4) \
                      TEN(F, n##5) TEN(F, n##6) TEN(F, n##7) TEN(F, n##8) TEN(F, n##9)
#define DEFINE(n)                                        \
  static void call##n(int depth) {                       \
    volatile char pad[16 + n % 7 * 16];                  \
    pad[depth % 16] = n;                                 \
    depth > 1 ? calls[depth - 2](depth - 1) : measure(); \
    pad[0]++;                                            \
  }
#define NAME(n) call##n,
static void (*calls[200])(int);
HUNDRED(DEFINE, 1) HUNDRED(DEFINE, 2)
static void (*calls[200])(int) = {HUNDRED(NAME, 1) HUNDRED(NAME, 2)};

int start(void) {
  const char *by = getenv("BY");
  capture = strcmp(by, "jitbt") == 0 ? by_jitbt : strcmp(by, "libgcc") == 0 ? by_libgcc : by_libunwind;
  // Linking libunwind would replace libgcc's _Unwind_Backtrace.
  if (capture == by_libunwind && !(unw_backtrace = dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace"))) return 1;
  int depth = atoi(getenv("DEPTH"));
  calls[depth - 1](depth);
  return 0;
}
