#include "job.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "error.h"
#include "lock.h"
#include "serve.h"
#include "system.h"

/* The table of rules outlasts a helper, so each helper's numbers are translated. */
static uint16_t rule_numbers[MAX_RULES];

uint32_t own_rule_number(uint32_t helpers) { return helpers < MAX_RULES ? rule_numbers[helpers] : 0; }

/* Holds the names of one trace when memory has run out, which is a time for traces. */
static _Alignas(uint64_t) char reserve[64 << 10];
static atomic_flag reserve_is_taken;

void free_answer(answer *answer) {
  answer->filled = 0;
  if (answer->borrowed) return;
  if (answer->bytes == reserve) atomic_flag_clear(&reserve_is_taken);
  else if (answer->bytes) unmap_memory(answer->bytes, answer->size);
  answer->bytes = NULL;
}

static bool begin_answer(job *job, size_t size) {
  answer *answer = &job->answer;
  free_answer(answer);
  answer->size = size;
  if (answer->borrowed) return size / sizeof(uintptr_t) <= job->request.count;
  answer->bytes = map_memory(size);
  if (!answer->bytes && !job->take_table && size <= sizeof reserve && !atomic_flag_test_and_set(&reserve_is_taken))
    answer->bytes = reserve;
  job->lacks_memory |= !answer->bytes;
  return true;
}

static bool add_to_answer(answer *answer, const message *data) {
  if (data->size > answer->size - answer->filled) return false;
  if (answer->bytes) memcpy((char *)answer->bytes + answer->filled, data->body, data->size);
  answer->filled += data->size;
  return true;
}

static bool take_rule(job *job, const message *said) {
  frame_rule rule;
  memcpy(&rule, said->body, sizeof rule);
  if (said->head.a >= MAX_RULES || said->size != sizeof rule + rule.program_length * sizeof(instruction)) return false;
  rule.program = (const instruction *)(said->body + sizeof rule);
  /* The helper says a rule only once, so one that is lost takes a new helper. */
  bool kept = intern_rule(&rule, &rule_numbers[said->head.a]);
  job->lacks_memory |= !kept;
  return kept;
}

static void take_sites(const job *job, const message *said) {
  for (size_t at = 0; at + sizeof(learned_site) <= said->size; at += sizeof(learned_site)) {
    learned_site learned;
    memcpy(&learned, said->body + at, sizeof learned);
    if ((learned.site.rule = own_rule_number(learned.site.rule)))
      remember_site(learned.pc, learned.interrupted, &learned.site, job->request.epoch);
  }
}

/* Returns false if the conversation cannot go on. */
static bool take(job *job, const message *said) {
  switch (said->head.kind) {
  case SAY_RULE: return take_rule(job, said);
  case SAY_SITES: return take_sites(job, said), true;
  case SAY_ANSWER: return begin_answer(job, said->head.a);
  case SAY_DATA: return add_to_answer(&job->answer, said);
  default: return job->take_table && job->take_table(job, said);
  }
}

static const message *lose(const char *what, const char *why) {
  channel_lost = (channel_loss){what, why};
  return NULL;
}

/* Returns SAY_DONE, or NULL if the helper is lost. */
static const message *converse(job *job) {
  free_answer(&job->answer);
  job->lacks_memory = false;
  long error = channel_send(&job->request, sizeof job->request, NULL, 0, -1);
  /* A helper that has ended may have said why. */
  while (error == 0 || error == -EPIPE || error == -ECONNRESET) {
    const message *said = channel_receive();
    if (!said || said->head.kind == SAY_DONE) return said;
    if (said->head.kind == SAY_NOT_STARTED) return lose(said->body, error_text(said->head.a));
    if (said->head.kind < SAY_ALIVE) error = serve(said);
    else if (!take(job, said)) return lose(job->lacks_memory ? "out of memory" : "the helper process makes no sense", NULL);
  }
  return lose("cannot reach the helper process", error_text(-error));
}

bool lock_for_job(job *job) { return lock_and_count_libraries(&job->request.loads, &job->request.unloads); }

static void describe_process(request *request) {
  struct dl_find_object library;
  request->epoch = rule_epoch(), request->user = SYSTEM(geteuid);
  request->own_link_map = _dl_find_object(rule_numbers, &library) == 0 ? (uintptr_t)library.dlfo_link_map : 0;
  request->program_headers = getauxval(AT_PHDR), request->program_name = getauxval(AT_EXECFN);
  request->vdso = getauxval(AT_SYSINFO_EHDR), request->loader = getauxval(AT_BASE), request->heap_end = SYSTEM(brk, 0);
}

bool run_locked_job(job *job) {
  int saved_errno = errno;
  describe_process(&job->request);
  /* A helper that was lost since the last job need not cost this one. */
  const message *done = channel_is_open() ? converse(job) : NULL;
  if (!done && channel_open()) done = converse(job);

  if (!done) {
    free_answer(&job->answer);
    fail_because(channel_lost.what, channel_lost.why);
    channel_close();
  } else if (job->lacks_memory) {
    fail("out of memory");
  } else {
    job->call_count = done->head.b;
    if (done->size > 0) fail_because(done->body, NULL);
  }
  errno = saved_errno;
  return done && !job->lacks_memory && !done->head.a;
}

bool run_job(job *job) {
  if (!lock_for_job(job)) return false;
  bool done = run_locked_job(job);
  unlock();
  return done;
}
