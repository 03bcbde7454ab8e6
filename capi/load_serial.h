#pragma once
#include <link.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Returns a number that tells this loading of a library from every other, or 0 if there is none.
 * It takes no lock, and reads nothing of the library, whose file may have been truncated. */
uint64_t load_serial(const struct link_map *library);

#pragma GCC visibility pop
