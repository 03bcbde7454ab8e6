/* What the parts of one capture share. */
#pragma once
#include "rule.h"
#include "stack.h"

#pragma GCC visibility push(hidden)

/* How often a stack may fail to rise, as where it changes to another. */
enum { MAX_TURNS = 32 };

typedef struct {
  uintptr_t *pcs;
  size_t count, max;
  bool may_ask;
  stack_window window;
  guard_checks checks;
  uint32_t offset; /* of the site that was found last */
  uint32_t salt;   /* of the library whose guard held last */
  unsigned turn_count;
  struct {
    uintptr_t pc, sp;
  } turns[MAX_TURNS];
  /* The words that one descriptor hands on, and the frame that they are meant for. */
  struct {
    bool started;
    int64_t owner, words[MAX_CARRIED];
    uintptr_t pc, sp;
  } carried;
} capture;

typedef enum { FOUND_CALLER, NO_CALLER, DAMAGED, NEEDS_ENGINE } step_result;

/* Turns frame into its caller by a program. */
step_result run_program(capture *c, frame_state *frame, const frame_rule *rule);

#pragma GCC visibility pop
