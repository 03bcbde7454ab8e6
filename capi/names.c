/* Names for captured addresses. The engine only works out the answer: the program's
 * callback and file descriptor may block, so they are served outside the lock. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "error.h"
#include "jitbt.h"
#include "job.h"
#include "system.h"

static void free_on_cancel(void *answer) { free_answer(answer); }

static const char *string_at(const answer *answer, const char *offset) {
  return offset && (size_t)offset < answer->size ? (char *)answer->bytes + (size_t)offset : NULL;
}

static int list_calls(const job *job, int (*each)(const jitbt_call *, void *), void *data) {
  const answer *answer = &job->answer;
  int result = 0;
  for (size_t i = 0; is_whole(answer) && i < job->call_count && i < answer->size / sizeof(jitbt_call) && result == 0; i++) {
    jitbt_call call = ((jitbt_call *)answer->bytes)[i];
    call.function = string_at(answer, call.function), call.file = string_at(answer, call.file);
    call.module = string_at(answer, call.module), call.note = string_at(answer, call.note);
    result = each(&call, data);
  }
  return result;
}

int jitbt_resolve(const uintptr_t *pcs, size_t count, int (*each)(const jitbt_call *, void *), void *data) {
  if (count == 0) return 0;
  if (!pcs || !each) return fail("the addresses or the callback are NULL");
  job job = {.request = {ASK_RESOLVE, (uintptr_t)pcs, count}};
  bool done = run_job(&job);
  int result = list_calls(&job, each, data);
  free_answer(&job.answer);
  return result != 0 || done ? result : -1;
}

/* write, but without the signals by which it ends a program. */
static ssize_t write_quietly(int fd, const char *text, size_t size) {
  sigset_t fatal, mask, pending;
  sigemptyset(&fatal), sigaddset(&fatal, SIGPIPE), sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &mask);
  sigpending(&pending);
  ssize_t written = write(fd, text, size);
  if (written < 0) written = -errno;
  /* A pipe that breaks part of the way raises the signal too. One that was pending is the program's. */
  if (sigismember(&pending, SIGPIPE)) sigdelset(&fatal, SIGPIPE);
  if (sigismember(&pending, SIGXFSZ)) sigdelset(&fatal, SIGXFSZ);
  if (written != (ssize_t)size) sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return written;
}

/* Returns 0 or an error's number. */
static int write_all(int fd, const char *text, size_t size) {
  while (size > 0) {
    ssize_t written = write_quietly(fd, text, size);
    if (written == -EINTR) continue;
    if (written < 0) return -written;
    text += written, size -= written;
  }
  return 0;
}

static void write_addresses(int fd, const uintptr_t *pcs, size_t count) {
  char line[64];
  for (size_t i = 0; i < count; i++)
    if (write_all(fd, line, snprintf(line, sizeof line, "#%-2zu 0x%016" PRIxPTR " in ?? ()\n", i, pcs[i])) != 0) return;
}

static int write_answer(int fd, answer *answer) {
  int error;
  pthread_cleanup_push(free_on_cancel, answer);
  error = write_all(fd, answer->bytes, answer->size);
  pthread_cleanup_pop(true);
  return error ? fail(error_text(error)) : 0;
}

int jitbt_print(const uintptr_t *pcs, size_t count, int fd) {
  if (count == 0) return 0;
  if (!pcs) return fail("the addresses are NULL");
  job job = {.request = {ASK_DESCRIBE, (uintptr_t)pcs, count}};
  bool done = run_job(&job);
  if (is_whole(&job.answer)) return write_answer(fd, &job.answer) == 0 && done ? 0 : -1;
  free_answer(&job.answer);
  write_addresses(fd, pcs, count);
  return -1;
}
