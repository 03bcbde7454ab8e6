/* jitbt_capture_prepared, in the handlers that it is for. */
#include "trace.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <sys/time.h>

#include "generated.h"

static sigjmp_buf escape;
static struct trace crash;

FRAME void on_crash(void) {
  agree_prepared();
  take(&crash, (capturer *[]){jitbt_capture_prepared}, 1);
  siglongjmp(escape, 1);
}

FRAME void survive(action *f) {
  use_signal_stack(32 << 10);
  handle(SIGSEGV, on_crash, SA_ONSTACK);
  handle(SIGABRT, on_crash, SA_ONSTACK);
  if (!sigsetjmp(escape, 1)) f();
}

static int *volatile null;
FRAME void store(void) { *null = 1; }

static caller *generated;
FRAME void store_from_generated(void) { generated(store); }

FRAME void fault(void) {
  static struct eh_frame record;
  generated = emit_registered(map_code(), 24, &record);
  OK(jitbt_prepare());
  survive(store_from_generated);
  enum { HANDLER_FRAMES = 3 };  // take, on_crash and the trampoline
  CHECK(crash.pcs[HANDLER_FRAMES] - (uintptr_t)store < 24);
  OK(jitbt_print(crash.pcs, crash.count, 1));
}

FRAME void survive_abort(void) { survive(abort); }

// The thread has never called the library.
FRAME void new_thread(void) {
  OK(jitbt_prepare());
  on_thread(survive_abort);
  CHECK(crash.count > 6);
}

FRAME void forever(void) {
  if (!null) forever();
}

FRAME void survive_overflow(void) { survive(forever); }
FRAME void overflow(void) {
  OK(jitbt_prepare());
  on_thread(survive_overflow);
  CHECK(crash.count == MAX_DEPTH);
}

FRAME void ends_at_miss(void) {
  struct trace t[2];
  take(t, (capturer *[]){libgcc_capture, jitbt_capture_prepared}, COUNT(t));
  CHECK(is_prefix(&t[1], &t[0]) && t[1].count < t[0].count);
}

FRAME void miss(void) {
  ends_at_miss();
  OK(jitbt_prepare());
  caller *enter = dlsym(dlopen("./small.so", RTLD_NOW), "enter");
  enter(ends_at_miss);
  OK(jitbt_prepare());
  enter(agree_prepared);
}

static _Atomic int ticks;
FRAME void on_tick(void) {
  uintptr_t pcs[MAX_DEPTH];
  CHECK(jitbt_capture_prepared(pcs, MAX_DEPTH) >= 3);  // the handler, the trampoline, and what was interrupted
  ticks++;
}

static int ignore(const jitbt_call *call, void *data) { return 0; }

// A profiler's signals strike while the thread is inside the library.
FRAME void during_calls(void) {
  OK(jitbt_prepare());
  handle(SIGPROF, on_tick, SA_ONSTACK | SA_RESTART);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  void *code = map_code();
  while (ticks < 50) {
    struct trace t;
    take(&t, (capturer *[]){jitbt_capture}, 1);
    OK(jitbt_resolve(t.pcs, t.count, ignore, NULL));
    OK(jitbt_name_code(code, CODE_SIZE, "f", NULL, 0));
    OK(jitbt_forget_code(code, CODE_SIZE));
  }
  setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

SCENES(SCENE(fault), SCENE(new_thread), SCENE(overflow), SCENE(miss), SCENE(during_calls))
