/* Reads of a stack that cannot fault. The thread's own stack has known bounds.
 * Of any other, such as a fiber's, the kernel is asked once for each page. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Pages may be larger, but what holds for one holds for each such part of it. */
enum { PAGE_BYTES = 4096, WORD_BYTES = sizeof(uintptr_t) };

static inline uintptr_t page_of(uintptr_t addr) { return addr & -(uintptr_t)PAGE_BYTES; }

/* Memory from low up to high is known to be readable. */
typedef struct {
  uintptr_t low, high;
} stack_window;

static inline bool window_has_word(stack_window window, uintptr_t addr) {
  return window.low <= addr && addr <= window.high - WORD_BYTES;
}

/* Returns the window in which a capture starts, whose own frame is at sp. Finding
 * a thread's bounds allocates, so it is done only if may_allocate is true. */
stack_window first_window(uintptr_t sp, bool may_allocate);

/* Returns a window that has the word at addr, or else the same window. */
stack_window move_window(stack_window window, uintptr_t addr);

static inline bool read_word(stack_window *window, uintptr_t addr, uintptr_t *word) {
  if (!window_has_word(*window, addr)) {
    *window = move_window(*window, addr);
    if (!window_has_word(*window, addr)) return false;
  }
  __builtin_memcpy(word, (void *)addr, WORD_BYTES);
  return true;
}

/* Asks the kernel. */
bool word_is_readable(uintptr_t addr);
static inline bool page_is_readable(uintptr_t page) { return word_is_readable(page); }

#pragma GCC visibility pop
