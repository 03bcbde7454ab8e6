/* The same captures twice, with marks around the second for a debugger to watch between. */
#include "trace.h"

#include <dlfcn.h>

#include "generated.h"

static volatile int lap;
static capturer *ways[] = {jitbt_capture, jitbt_capture_prepared};

FRAME void begin(void) { __asm__ volatile(""); }
FRAME void end(void) { __asm__ volatile(""); }

FRAME void capture_twice(void) {
  struct trace t[2];
  for (lap = 0; lap < 2; lap++) {
    if (lap == 1) begin();
    take(t, ways, COUNT(t));
  }
  end();
  require_equal(&t[1], &t[0]);
}

FRAME void thread(void) { on_thread(capture_twice); }
FRAME void library(void) { ((caller *)dlsym(dlopen("./small.so", RTLD_NOW), "enter"))(capture_twice); }

FRAME void generated(void) {
  static struct eh_frame record;
  emit_registered(map_code(), 24, &record)(capture_twice);
}

SCENES(SCENE(capture_twice), SCENE(thread), SCENE(library), SCENE(generated))
