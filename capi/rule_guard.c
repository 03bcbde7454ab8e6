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

static uint64_t mix(uint64_t digest, uint64_t word) {
  digest = (digest ^ word) * 0x9e3779b97f4a7c15;
  return digest ^ digest >> 32;
}

uint64_t witness_digest(const void *bytes, size_t size) {
  const unsigned char *at = bytes;
  uint64_t digest = size, word;
  for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
    memcpy(&word, at, sizeof word);
    digest = mix(digest, word);
  }
  for (word = 0; size > 0; size--) word = word << 8 | *at++;
  return mix(digest, word);
}

static bool witness_is_mapped(const rule_guard *guard, guard_checks *checks) {
  if (guard->kind == GUARD_LIBRARY) {
    struct dl_find_object library;
    return _dl_find_object((void *)guard->witness, &library) == 0 &&
           page_of((uintptr_t)library.dlfo_map_start) == page_of(guard->witness);
  }
  for (uintptr_t page = page_of(guard->witness); page < guard->witness + guard->size; page += PAGE_BYTES) {
    if (page != checks->readable_page && !page_is_readable(page)) return false;
    checks->readable_page = page;
  }
  return true;
}

bool guard_holds(uintptr_t pc, const rule_guard *guard, guard_checks *checks) {
  if (guard->kind == GUARD_NONE) return true;
  if (guard->kind == GUARD_GENERATED) return guard_kind_at(pc) == GUARD_CODE && page_is_readable(page_of(pc));
  for (unsigned i = 0; i < checks->count && i < RECENT_CHECKS; i++)
    if (checks->held[i].witness == guard->witness && checks->held[i].digest == guard->digest) return true;
  if (!witness_is_mapped(guard, checks) || witness_digest((void *)guard->witness, guard->size) != guard->digest)
    return false;
  unsigned slot = checks->count++ % RECENT_CHECKS;
  checks->held[slot].witness = guard->witness;
  checks->held[slot].digest = guard->digest;
  return true;
}
