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

void jitbt_forward_sigchld(void);

int jitbt_start(jitbt_read_fn read, jitbt_query_fn query) {
  int abi = jitbtGoStart(read, query);
  jitbt_forward_sigchld();
  return abi;
}

#define ENTER(call) (keep_signal_stack(), (call))

void jitbt_event(char *name, int inferior) { ENTER(jitbtGoEvent(name, inferior)); }
int jitbt_new_stack(int inferior, int pid, int thread, jitbt_frame *top) { return ENTER(jitbtGoNewStack(inferior, pid, thread, top)); }
int jitbt_claims(uint64_t pc) { return ENTER(jitbtGoClaims(pc)); }
int jitbt_unwind(int level, uint64_t pc, uint64_t sp, int resume, jitbt_frame *frame) { return ENTER(jitbtGoUnwind(level, pc, sp, resume, frame)); }
char *jitbt_calls(int level, uint64_t pc, int kind) { return ENTER(jitbtGoCalls(level, pc, kind)); }
char *jitbt_request(char *text) { return ENTER(jitbtGoRequest(text)); }
