/* The library's way to the kernel. It passes by libc, whose functions set errno, act on
 * cancellation, and may be replaced by the program or a sanitizer. */
#pragma once
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch.h"

/* Static thread-local storage is never allocated late, but dlopen has only a kilobyte or so
 * of it to give. Keep these variables few and small. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Returns minus the error's number on failure. */
#define SYSTEM(name, ...) SYSTEM_WITH(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0)
#define SYSTEM_WITH(number, a, b, c, d, e, ...) system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

/* Returns zeroed memory, or NULL. Unlike malloc it takes no lock, and calls no heap profiler that calls us. */
static inline void *map_memory(size_t size) {
  long start = SYSTEM(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  return start < 0 ? NULL : (void *)start;
}

static inline void unmap_memory(void *start, size_t size) { SYSTEM(munmap, start, size); }
