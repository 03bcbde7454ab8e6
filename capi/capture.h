#pragma once
#include "rule.h"

/* The rest of a capture, for the engine to do. */
typedef struct {
  frame_state frame; /* the first whose pc is not yet stored */
  uintptr_t thread_pointer;
  uintptr_t *pcs;
  size_t count, max;
} capture_job;
