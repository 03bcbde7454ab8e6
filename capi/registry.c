/* What a JIT has told the library. It is kept in plain C memory, where the engine
 * reads it alike from the helper, under gdb and in a core (jitframes/registered/registry.go).
 * A process may be stopped at any instruction, so each change shows by a single store. */
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "jitbt.h"
#include "job.h"
#include "lock.h"
#include "rule.h"

enum { REGISTRY_VERSION = 1, LEVELS = 16 };

/* Named ranges never overlap, and form a skip list in ascending order, so that a
 * reader finds one among millions in a few dozen reads. */
typedef struct range {
  uintptr_t start, end;
  const char *function, *file; /* within the same allocation */
  int32_t line;
  uint32_t levels;
  struct range *next[];
} range;

typedef struct descriptor {
  struct descriptor *next; /* an older one */
  const char *name, *text; /* within the same allocation */
  uint64_t size;
} descriptor;

struct {
  uint64_t version;
  uint64_t descriptor_changes;
  descriptor *descriptors;
  range *ranges[LEVELS];
} jitbt_registry = {.version = REGISTRY_VERSION};

#define PUBLISH(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* Finds, for each level, the link to the first range that ends after addr. */
static void find_links(uintptr_t addr, range **links[LEVELS]) {
  range **next = jitbt_registry.ranges;
  for (int level = LEVELS - 1; level >= 0; level--) {
    while (next[level] && next[level]->end <= addr) next = next[level]->next;
    links[level] = &next[level];
  }
}

/* Removes what overlaps the addresses from start to end, and leaves links at the gap. */
static void clear(uintptr_t start, uintptr_t end, range **links[LEVELS]) {
  find_links(start, links);
  for (range *old; (old = *links[0]) && old->start < end; free(old))
    for (int level = old->levels - 1; level >= 0; level--) PUBLISH(links[level], old->next[level]);
}

/* A quarter of each level's ranges reach the next, chosen by a hash of the address. */
static uint32_t levels_for(uintptr_t start) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint32_t levels = 1 + __builtin_clzll(start * golden_ratio | 1) / 2;
  return levels < LEVELS ? levels : LEVELS;
}

static range *new_range(uintptr_t start, uintptr_t end, const char *function, const char *file, int line) {
  uint32_t levels = levels_for(start);
  size_t function_size = strlen(function) + 1;
  range *fresh = malloc(sizeof(range) + levels * sizeof(range *) + function_size + strlen(file) + 1);
  if (!fresh) return NULL;
  char *text = (char *)&fresh->next[levels];
  *fresh = (range){start, end, strcpy(text, function), strcpy(text + function_size, file), line, levels};
  return fresh;
}

int jitbt_name_code(const void *code, size_t size, const char *function, const char *file, int line) {
  uintptr_t start = (uintptr_t)code, end = start + size;
  if (end <= start) return fail("the range of code is empty or wraps around");
  if (!function) return fail("the function's name is NULL");
  range *fresh = new_range(start, end, function, file ? file : "", line);
  if (!fresh) return fail("out of memory");
  if (!lock()) {
    free(fresh);
    return -1;
  }
  range **links[LEVELS];
  clear(start, end, links);
  for (uint32_t level = 0; level < fresh->levels; level++) {
    fresh->next[level] = *links[level];
    PUBLISH(links[level], fresh);
  }
  unlock();
  return 0;
}

int jitbt_forget_code(const void *code, size_t size) {
  uintptr_t start = (uintptr_t)code, end = start + size;
  if (end < start) return fail("the range of code wraps around");
  if (size == 0) return 0;
  if (!lock()) return -1;
  range **links[LEVELS];
  clear(start, end, links);
  rules_forget(start, end);
  unlock();
  return 0;
}

static bool add_descriptor(descriptor *fresh) {
  job check = {.request = {ASK_CHECK_DESCRIPTOR, .address = (uintptr_t)fresh->text, .count = fresh->size,
                           .name = (uintptr_t)fresh->name}};
  if (!run_job(&check) || !lock()) return false;
  fresh->next = jitbt_registry.descriptors;
  PUBLISH(&jitbt_registry.descriptors, fresh);
  for (descriptor **link = &fresh->next, *old; (old = *link); link = &old->next) {
    if (strcmp(old->name, fresh->name) == 0) {
      PUBLISH(link, old->next);
      free(old);
      break;
    }
  }
  PUBLISH(&jitbt_registry.descriptor_changes, jitbt_registry.descriptor_changes + 1);
  rules_forget(0, UINTPTR_MAX);
  unlock();
  return true;
}

int jitbt_load_descriptor(const char *name, const char *text, size_t size) {
  if (!name || !text) return fail("the descriptor's name or text is NULL");
  descriptor *fresh = size < PTRDIFF_MAX ? malloc(sizeof *fresh + size + strlen(name) + 1) : NULL;
  if (!fresh) return fail("out of memory");
  char *room = (char *)(fresh + 1);
  *fresh = (descriptor){.name = strcpy(room + size, name), .text = memcpy(room, text, size), .size = size};
  if (add_descriptor(fresh)) return 0;
  free(fresh);
  return -1;
}
