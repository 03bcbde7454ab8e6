/* What the library and the Python shim (python/jitbt/library.py) agree on.
 * It is private: change JITBT_ABI on both sides with any change here or in a
 * request's or query's JSON. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define JITBT_ABI 8
#define JITBT_MAX_REGS 35 /* the flags come after the architecture's others */

/* A callback reports success by setting *done, since ctypes makes up a return
 * value when the Python function raises. */
typedef void (*jitbt_read_fn)(uint64_t addr, void *buffer, size_t size, int *done);
/* Points *json at the answer to a query (host.go), which lasts until the next call. */
typedef void (*jitbt_query_fn)(const char *question, const char **json);

/* One frame's registers; bit i of known says whether value[i] is. As the answer
 * of jitbt_unwind, the caller's registers and the frame's own id. */
typedef struct {
  uint64_t cfa, second_cfa, start;
  uint64_t dead_end; /* a pc to ask about again, though it was JITBT_NATIVE */
  uint64_t known;
  uint64_t value[JITBT_MAX_REGS];
} jitbt_frame;

/* The answers of jitbt_claims and jitbt_unwind. */
enum {
  JITBT_DECLINED,
  JITBT_NATIVE, /* declined, and so it will be until jitbt_new_stack returns nonzero */
  JITBT_CLAIMED,
  JITBT_OUT_OF_STEP, /* our walk does not come by this frame: send its registers */
};

/* The kinds of gdb's frames that jitbt_calls tells apart. */
enum { JITBT_OTHER_FRAME, JITBT_DUMMY_FRAME, JITBT_INLINE_FRAME };

/* Go cannot call a C function pointer itself. */
static inline int jitbt_host_read(jitbt_read_fn read, uint64_t addr, void *buffer, size_t size) {
  int done = 0;
  read(addr, buffer, size, &done);
  return done;
}

static inline const char *jitbt_host_query(jitbt_query_fn query, const char *question) {
  const char *json = NULL;
  query(question, &json);
  return json;
}
