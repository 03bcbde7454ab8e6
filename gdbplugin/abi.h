/* What the library and the Python shim (python/jitbt/library.py) agree on.
 * It is private: change JITBT_ABI on both sides with any change here or in a
 * request's JSON. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define JITBT_ABI 5
#define JITBT_MAX_REGS 35 /* the flags come after the architecture's others */

/* A callback reports success by setting *done, since ctypes makes up a return
 * value when the Python function raises. */
typedef void (*jitbt_read_fn)(uint64_t addr, void *buffer, size_t size, int *done);
/* Points *json at a description of the target, or of gdb's files, which lasts until the next call. */
typedef void (*jitbt_query_fn)(int of_files, const char **json);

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
  JITBT_NATIVE, /* declined, and so it will be while the module stays loaded */
  JITBT_CLAIMED,
  JITBT_LOST, /* our walk does not come by this frame: send its registers */
};

int jitbt_host_read(jitbt_read_fn read, uint64_t addr, void *buffer, size_t size);
const char *jitbt_host_query(jitbt_query_fn query, int of_files);
