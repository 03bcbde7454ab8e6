#include "error.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "jitbt.h"
#include "system.h"

enum { SHORT_REASON = 192, LONG_REASON = 4096 };

static THREAD_LOCAL const char *reason;
static THREAD_LOCAL char short_reason[SHORT_REASON];

/* Holds a thread's room for a long reason, once it has needed any. */
static pthread_key_t long_reason;
static bool has_key;

static void free_long_reason(void *room) {
  if (reason == room) reason = NULL;
  unmap_memory(room, LONG_REASON);
}

__attribute__((constructor)) static void make_key(void) { has_key = pthread_key_create(&long_reason, free_long_reason) == 0; }

static char *long_room(void) {
  if (!has_key) return NULL;
  char *room = pthread_getspecific(long_reason);
  if (!room && (room = map_memory(LONG_REASON)) && pthread_setspecific(long_reason, room) != 0) {
    unmap_memory(room, LONG_REASON);
    return NULL;
  }
  return room;
}

static char *append(char *at, const char *end, const char *text) {
  while (*text && at < end) *at++ = *text++;
  return at;
}

int fail(const char *constant) {
  reason = constant;
  return -1;
}

int fail_because(const char *what, const char *why) {
  char *room = strlen(what) + (why ? strlen(": ") + strlen(why) : 0) < SHORT_REASON ? NULL : long_room();
  char *start = room ? room : short_reason, *end = start + (room ? LONG_REASON : SHORT_REASON) - 1;
  char *at = append(start, end, what);
  if (why) at = append(append(at, end, ": "), end, why);
  *at = '\0';
  return fail(start);
}

/* strerror may load a translation. */
const char *error_text(int number) { return strerrordesc_np(number) ?: "Unknown error"; }

const char *jitbt_error(void) { return reason ? reason : ""; }
