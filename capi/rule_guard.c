/* Whether the code that a rule was made for is still there. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>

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

static bool witness_is_mapped(uintptr_t pc, const rule_guard *guard, guard_checks *checks) {
  if (guard->kind == GUARD_LIBRARY) {
    struct dl_find_object library;
    return _dl_find_object((void *)guard->witness, &library) == 0 &&
           page_of((uintptr_t)library.dlfo_map_start) == page_of(guard->witness);
  }
  for (uintptr_t page = page_of(guard->witness); page < guard->witness + guard->size; page += PAGE_BYTES) {
    /* The thread is going to return to that page, so asking the kernel would be a waste. */
    bool is_live = !checks->wary && page == page_of(pc - 1);
    if (!is_live && page != checks->readable_page && !page_is_readable(page)) return false;
    checks->readable_page = page;
  }
  return true;
}

bool guard_holds(uintptr_t pc, const rule_guard *guard, guard_checks *checks) {
  if (guard->kind == GUARD_NONE) return true;
  if (guard->kind == GUARD_GENERATED) return guard_kind_at(pc) == GUARD_CODE && page_is_readable(page_of(pc));
  for (unsigned i = 0; i < checks->count && i < RECENT_CHECKS; i++)
    if (checks->held[i].witness == guard->witness && checks->held[i].digest == guard->digest) return true;
  if (!witness_is_mapped(pc, guard, checks) || witness_digest((void *)guard->witness, guard->size) != guard->digest)
    return false;
  unsigned slot = checks->count++ % RECENT_CHECKS;
  checks->held[slot].witness = guard->witness;
  checks->held[slot].digest = guard->digest;
  return true;
}
