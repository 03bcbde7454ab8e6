// The main of the Haskell workloads, and the C functions that they call.
#include <Rts.h>
#include <unistd.h>

extern StgClosure ZCMain_main_closure;

// A round begins after each collection.
static void announce(const struct GCDetails_ *details) {
  // Without the timer a run repeats itself, and no signal comes between the sampler's steps.
  static bool stopped;
  if (!stopped) stopTimer();
  stopped = true;
  if (write(STDOUT_FILENO, ".", 1) < 0) _exit(1);
}

__attribute__((noinline)) long scramble(long n) {
  for (int i = 0; i < 8; i++) n = n * 31 % 1009 + i;
  return n;
}

long apply_twice(long (*function)(long), long n) { return function(function(n)) + 1; }

int main(int argc, char **argv) {
  RtsConfig config = defaultRtsConfig;
  config.rts_opts = "-A64k";  // short rounds
  config.rts_hs_main = HS_BOOL_TRUE;
  config.gcDoneHook = announce;
  hs_main(argc, argv, &ZCMain_main_closure, config);
}
