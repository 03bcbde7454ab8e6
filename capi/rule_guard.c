/* Whether the code that a rule was made for is still there. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "load_serial.h"
#include "rule.h"
#include "stack.h"

enum guard_kind guard_kind_at(uintptr_t pc) {
  struct dl_find_object code, loader;
  if (_dl_find_object((void *)pc, &code) != 0) return GUARD_CODE;
  /* dlopen adds to the end of the list, so all up to the loader came at start-up. */
  if (_dl_find_object((void *)_r_debug.r_ldbase, &loader) == 0)
    for (struct link_map *map = loader.dlfo_link_map; map; map = map->l_prev)
      if (map == code.dlfo_link_map) return GUARD_NONE;
  return GUARD_LIBRARY;
}

/* Each pair of words is mixed apart from the others, so the CPU does several at once. */
static inline uint64_t mix(const char *first, const char *second, uint64_t key) {
  uint64_t a, b;
  memcpy(&a, first, sizeof a);
  memcpy(&b, second, sizeof b);
  unsigned __int128 product = (unsigned __int128)(a ^ key) * (b + key + SCATTER);
  return product ^ product >> 64;
}

uint64_t witness_digest(const void *bytes, size_t size) {
  const char *at = bytes, *end = at + size;
  uint64_t digest = size, key = SCATTER;
  if (size < WORD_BYTES) {
    while (at < end) digest = digest << 8 | (unsigned char)*at++;
    return digest;
  }
  for (; end - at > 2 * WORD_BYTES; at += 2 * WORD_BYTES, key += SCATTER) digest += mix(at, at + WORD_BYTES, key);
  return digest + mix(end - at < WORD_BYTES ? end - WORD_BYTES : at, end - WORD_BYTES, key);
}

static bool is_readable(uintptr_t page, bool paired, guard_checks *checks) {
  for (unsigned age = 1; age <= checks->readable_count && age <= RECENT_PAGES; age++) {
    unsigned i = (checks->readable_count - age) % RECENT_PAGES;
    if (page - checks->readable[i].start < checks->readable[i].size) return true;
  }
  /* A word that lies across two pages tests both. */
  uintptr_t start = page & -(uintptr_t)(2 * PAGE_BYTES), size = 2 * PAGE_BYTES;
  if (!paired || !word_is_readable(start + PAGE_BYTES - WORD_BYTES / 2)) {
    if (!word_is_readable(page)) return false;
    start = page, size = PAGE_BYTES;
  }
  unsigned slot = checks->readable_count++ % RECENT_PAGES;
  checks->readable[slot].start = start, checks->readable[slot].size = size;
  return true;
}

/* Code that is on the stack may have been unmapped, or its file truncated. Only the kernel can tell. */
static bool witness_agrees(const rule_guard *guard, guard_checks *checks) {
  for (uintptr_t page = page_of(guard->witness); page < guard->witness + guard->size; page += PAGE_BYTES)
    if (!is_readable(page, guard->paired, checks)) return false;
  return witness_digest((void *)guard->witness, guard->size) == guard->digest;
}

/* A build id is read once for each loading of a library. */
static bool library_agrees(const rule_guard *guard, guard_checks *checks) {
  enum { STAMP_BITS = 10 };
  static uint64_t stamps[1 << STAMP_BITS];
  struct dl_find_object library;
  if (_dl_find_object((void *)guard->witness, &library) != 0 ||
      page_of((uintptr_t)library.dlfo_map_start) != page_of(guard->witness))
    return false;
  uint64_t serial = load_serial(library.dlfo_link_map), stamp = ((guard->digest ^ guard->witness) * SCATTER + serial) * SCATTER;
  uint64_t *slot = &stamps[stamp >> (64 - STAMP_BITS)];
  if (serial != 0 && __atomic_load_n(slot, __ATOMIC_RELAXED) == stamp) return true;
  if (!witness_agrees(guard, checks)) return false;
  if (serial != 0) __atomic_store_n(slot, stamp, __ATOMIC_RELAXED);
  return true;
}

bool guard_holds(uintptr_t pc, const rule_guard *guard, guard_checks *checks) {
  if (guard->kind == GUARD_NONE) return true;
  if (guard->kind == GUARD_GENERATED) return guard_kind_at(pc) == GUARD_CODE && is_readable(page_of(pc), false, checks);
  for (unsigned i = 0; i < checks->count && i < RECENT_CHECKS; i++)
    if (checks->held[i].witness == guard->witness && checks->held[i].digest == guard->digest) return true;
  if (!(guard->kind == GUARD_LIBRARY ? library_agrees(guard, checks) : witness_agrees(guard, checks))) return false;
  unsigned slot = checks->count++ % RECENT_CHECKS;
  checks->held[slot].witness = guard->witness;
  checks->held[slot].digest = guard->digest;
  return true;
}
