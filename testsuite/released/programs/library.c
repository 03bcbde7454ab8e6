/* Stands in for libjitbt.so.1 of version 0.1.0. A program that is linked to it asks for that
   release's symbols, and one that runs with it has that release's jitbt_registry in its core. */
#include <stdlib.h>
#include <string.h>

#include "jitbt.h"

enum { LEVELS = 16 };

/* A skip list in ascending order. */
struct range {
  uintptr_t start, end;
  const char *function, *file;
  int32_t line;
  uint32_t levels;
  struct range *next[];
};

struct descriptor {
  struct descriptor *next; /* an older one */
  const char *name, *text; /* the text has no final zero */
  uint64_t size;
};

struct {
  uint64_t version, descriptor_changes;
  struct descriptor *descriptors;
  struct range *ranges[LEVELS];
} jitbt_registry = {.version = 1};

int jitbt_name_code(const void *code, size_t size, const char *function, const char *file, int line) {
  static uint32_t count;
  uint32_t levels = 1 + __builtin_ctz(++count) / 2;
  uintptr_t start = (uintptr_t)code;
  struct range *added = malloc(sizeof *added + levels * sizeof added);
  *added = (struct range){start, start + size, strdup(function), strdup(file ? file : ""), line, levels};
  for (uint32_t level = 0; level < levels; level++) {
    struct range **link = &jitbt_registry.ranges[level];
    while (*link && (*link)->start < start) link = &(*link)->next[level];
    added->next[level] = *link;
    *link = added;
  }
  return 0;
}

int jitbt_load_descriptor(const char *name, const char *text, size_t size) {
  struct descriptor *added = malloc(sizeof *added + size + strlen(name) + 1);
  char *room = (char *)(added + 1);
  *added = (struct descriptor){jitbt_registry.descriptors, strcpy(room + size, name), memcpy(room, text, size), size};
  jitbt_registry.descriptors = added;
  jitbt_registry.descriptor_changes++;
  return 0;
}

/* These only have to link. */
size_t jitbt_capture(uintptr_t *pcs, size_t max) { abort(); }
int jitbt_prepare(void) { abort(); }
size_t jitbt_capture_prepared(uintptr_t *pcs, size_t max) { abort(); }
int jitbt_resolve(const uintptr_t *pcs, size_t count, int (*each)(const jitbt_call *, void *), void *data) { abort(); }
int jitbt_print(const uintptr_t *pcs, size_t count, int fd) { abort(); }
int jitbt_forget_code(const void *start, size_t size) { abort(); }
const char *jitbt_error(void) { abort(); }
