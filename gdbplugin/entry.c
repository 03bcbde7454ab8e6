/* The functions that the shim calls. Each is documented with its Go twin.
 *
 * A signal that arrives while Go runs needs an alternate stack. While gdb reads
 * its init files and -ex commands it has one, which Go adopts; gdb then frees
 * it and leaves the thread with none. So every way in checks first. */
#include <signal.h>

#include "_cgo_export.h"

static void keep_signal_stack(void) {
  static char spare[256 << 10];
  stack_t stack;
  if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

int jitbt_start(jitbt_read_fn read, jitbt_query_fn query) { return jitbtGoStart(read, query); }

void jitbt_new_stack(int thread, jitbt_frame *top) {
  keep_signal_stack();
  jitbtGoNewStack(thread, top);
}

void jitbt_modules_changed(int unloaded) {
  keep_signal_stack();
  jitbtGoModulesChanged(unloaded);
}

int jitbt_claims(uint64_t pc) {
  keep_signal_stack();
  return jitbtGoClaims(pc);
}

int jitbt_unwind(int level, uint64_t pc, uint64_t sp, int resume, jitbt_frame *frame) {
  keep_signal_stack();
  return jitbtGoUnwind(level, pc, sp, resume, frame);
}

char *jitbt_calls(int level, uint64_t pc) {
  keep_signal_stack();
  return jitbtGoCalls(level, pc);
}

char *jitbt_request(char *text) {
  keep_signal_stack();
  return jitbtGoRequest(text);
}
