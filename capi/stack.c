#include "stack.h"

#include <errno.h>
#include <pthread.h>

#include "system.h"

/* Without a limit on the main stack, its reported bounds take in the heap. */
enum { MAX_STACK_BYTES = 1 << 30 };

static THREAD_LOCAL volatile struct {
  bool asked;
  uintptr_t limit, high;
  /* The stack is mapped from the deepest sp that has been seen, but perhaps not from its limit. */
  uintptr_t deepest;
} own_stack;

static void find_own_stack(void) {
  own_stack.asked = true;
  int saved_errno = errno;
  pthread_attr_t attributes;
  int error = pthread_getattr_np(pthread_self(), &attributes);
  if (error == EMFILE || error == ENFILE || error == ENOMEM) own_stack.asked = false;
  if (error == 0) {
    void *low;
    size_t size;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    uintptr_t high = (uintptr_t)low + size;
    own_stack.limit = size < MAX_STACK_BYTES ? (uintptr_t)low : high - MAX_STACK_BYTES;
    own_stack.deepest = high;
    own_stack.high = high; /* last, as a signal handler may look at any time */
  }
  errno = saved_errno;
}

stack_window first_window(uintptr_t sp, bool may_allocate) {
  if (may_allocate && !own_stack.asked) find_own_stack();
  if (sp < own_stack.limit || sp >= own_stack.high) return (stack_window){page_of(sp), page_of(sp) + PAGE_BYTES};
  if (sp < own_stack.deepest) own_stack.deepest = sp;
  return (stack_window){own_stack.deepest, own_stack.high};
}

stack_window move_window(stack_window window, uintptr_t addr) {
  stack_window own = {own_stack.deepest, own_stack.high};
  if (own.high != 0 && window_has_word(own, addr)) return own;

  uintptr_t first = page_of(addr), last = page_of(addr + WORD_BYTES - 1);
  if (!page_is_readable(first) || (last != first && !page_is_readable(last))) return window;
  bool adjoins = window.low <= first && first <= window.high;
  return (stack_window){adjoins ? window.low : first, last + PAGE_BYTES};
}

/* The kernel reads the new mask before it rejects the operation, so this changes nothing. */
bool word_is_readable(uintptr_t addr) {
  enum { NO_OPERATION = -1, MASK_BYTES = 8 };
  return addr != 0 && SYSTEM(rt_sigprocmask, NO_OPERATION, addr, NULL, MASK_BYTES) == -EINVAL;
}
