/* A job for the engine, which runs in the helper process. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "channel.h"

#pragma GCC visibility push(hidden)

typedef struct {
  void *bytes;
  size_t size, filled;
  bool borrowed; /* bytes is the asker's, with room for the request's count of words */
} answer;

typedef struct job {
  request request; /* run_job adds the state of the process */
  answer answer;
  size_t call_count;
  bool lacks_memory;
  /* Takes the messages about a table, or returns false if one makes no sense. */
  bool (*take_table)(struct job *, const message *);
} job;

/* Runs a job under the lock. Returns false, with jitbt_error set, if it failed, and may then
 * still have a whole answer. A job that only fell short sets jitbt_error too. Keeps errno. */
bool run_job(job *job);

/* run_job in two steps. The asker unlocks. */
bool lock_for_job(job *job);
bool run_locked_job(job *job);

/* During a job: the number in frame_rules for the helper's number of a rule. */
uint32_t own_rule_number(uint32_t helpers);

static inline bool is_whole(const answer *answer) { return answer->bytes && answer->filled == answer->size; }
void free_answer(answer *answer);

#pragma GCC visibility pop
