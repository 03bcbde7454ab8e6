/* The library's one lock, which is held for a job and for a change to the tables. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Fails, with jitbt_error set, where waiting would never end. The thread cannot be cancelled until unlock. */
bool lock(void);
void unlock(void);

/* lock, for a job. It gives how many libraries have been loaded and unloaded. */
bool lock_and_count_libraries(uint64_t *loads, uint64_t *unloads);

#pragma GCC visibility pop
