/* Stacks that are damaged on purpose. A capture must keep the sound frames, and return. */
#include "trace.h"

static uintptr_t planted;

void with_frame_pointer(action *, uintptr_t);
extern char after_call[];
ASM_FUNCTION(with_frame_pointer, WITH_FRAME_POINTER);

enum { SOUND = 3 };  // take, capture_all_ways, with_frame_pointer
static struct trace traces[3];
FRAME void capture_all_ways(void) {
  take(traces, (capturer *[]){jitbt_capture, jitbt_capture, jitbt_capture_prepared}, COUNT(traces));
}

// Returns the most addresses that any way found beyond the damage.
static size_t beyond(uintptr_t frame_pointer) {
  with_frame_pointer(capture_all_ways, frame_pointer);
  size_t most = 0;
  for (size_t i = 0; i < COUNT(traces); i++) {
    CHECK(traces[i].count >= SOUND && traces[i].pcs[SOUND - 1] == (uintptr_t)after_call);
    if (traces[i].count - SOUND > most) most = traces[i].count - SOUND;
  }
  return most;
}

FRAME void wild_pointers(void) {
  uintptr_t guard = (uintptr_t)map_guarded(PAGE) + PAGE;
  uintptr_t wild[] = {0, 8, 0xdeadbeefdeadbeef, 1ul << 47, (1ul << 47) - 16, -1, -8, -16, guard, guard - 8, guard - 12};
  for (size_t i = 0; i < COUNT(wild); i++) CHECK(beyond(wild[i]) == 0);
}

FRAME void wild_pointers_on_thread(void) { on_thread(wild_pointers); }

// The prepared twin cannot tell these from code that it has no rule for, and ends with them.
FRAME void not_code(void) {
  uintptr_t values[] = {0x4141414141414141, (uintptr_t)traces};
  for (size_t i = 0; i < COUNT(values); i++) {
    CHECK(beyond((uintptr_t)(uintptr_t[]){0, values[i]}) <= 1);
    CHECK(traces[0].count == SOUND && traces[1].count == SOUND);
  }
}

FRAME void cycle(void) {
  uintptr_t frames[] = {(uintptr_t)&frames[2], (uintptr_t)after_call, (uintptr_t)&frames[0], (uintptr_t)after_call};
  CHECK(beyond((uintptr_t)frames) < 16);
}

FRAME void follow_planted(void) { CHECK(beyond(planted) == 0); }

FRAME void past_signal_stack(void) {
  stack_t stack;
  use_signal_stack(STACK_SIZE);
  sigaltstack(NULL, &stack);
  planted = (uintptr_t)stack.ss_sp + stack.ss_size;
  handle(SIGUSR1, follow_planted, SA_ONSTACK);
  raise(SIGUSR1);
}

// What was a fiber's stack at one capture cannot be read at the next.
FRAME void freed_fiber(void) {
  char *stack = map_guarded(2 * STACK_SIZE);
  on_fiber(capture_all_ways, stack, 2 * STACK_SIZE);
  CHECK(mprotect(stack + STACK_SIZE, STACK_SIZE, PROT_NONE) == 0);
  planted = (uintptr_t)stack + 2 * STACK_SIZE - 64;
  on_fiber(follow_planted, stack, STACK_SIZE);
}

static uintptr_t trampoline;
FRAME void note_trampoline(void) { trampoline = (uintptr_t)__builtin_return_address(0); }

// Frames of true return addresses, signal trampolines, stack addresses and noise.
FRAME void noise(void) {
  handle(SIGUSR1, note_trampoline, 0);
  raise(SIGUSR1);
  capture_all_ways();
  struct trace real = traces[0];
  uintptr_t words[128];
  srandom(1);
  for (int round = 0; round < 300; round++) {
    for (size_t i = 0; i < COUNT(words); i++) {
      uintptr_t kinds[] = {real.pcs[random() % real.count], (uintptr_t)after_call, trampoline,
                           (uintptr_t)&words[random() % COUNT(words)], (uintptr_t)random() << random() % 34};
      words[i] = kinds[random() % COUNT(kinds)];
    }
    beyond((uintptr_t)words);
  }
}

SCENES(SCENE(wild_pointers), SCENE(wild_pointers_on_thread), SCENE(not_code), SCENE(cycle), SCENE(past_signal_stack),
       SCENE(freed_fiber), SCENE(noise))
