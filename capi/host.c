/* The way into the engine. The program's threads never run Go themselves, since Go
 * would change their signal masks and stacks and knows nothing of fibers. They hand
 * a job to one thread of ours. */
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <link.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

enum { MAX_REASON = 1024 };

host_library_counts host_libraries;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool inside;
static THREAD_LOCAL int cancel_state;
/* The process that started the engine, or zero. An id also tells a child that ran no fork handlers. */
static _Atomic pid_t engine_process;
/* Set in the child of a process with threads, one of which may have held the loader's lock. */
static bool loader_may_be_locked;

static sem_t asked, answered;
static struct {
  void (*run)(void *);
  void *data;
  char failure[MAX_REASON];
} job;

static pthread_key_t error_key;

int host_fail(const char *reason) {
  free(pthread_getspecific(error_key));
  pthread_setspecific(error_key, strdup(reason));
  return -1;
}

const char *jitbt_error(void) {
  const char *reason = pthread_getspecific(error_key);
  return reason ? reason : "";
}

bool host_lock(void) {
  if (inside) {
    host_fail("called from within another call of the library");
    return false;
  }
  inside = true;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_mutex_lock(&lock);
  return true;
}

void host_unlock(void) {
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(cancel_state, NULL);
  inside = false;
}

static void await(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) continue;
}

void host_adopt_thread(void) { inside = true; }

static void serve(void) {
  for (;;) {
    await(&asked);
    job.run(job.data);
    sem_post(&answered);
  }
}

void host_job_failed(const char *reason) { snprintf(job.failure, sizeof job.failure, "%s", reason); }

static int count_libraries(struct dl_phdr_info *info, size_t size, void *counts) {
  *(host_library_counts *)counts = (host_library_counts){info->dlpi_adds, info->dlpi_subs};
  return 1;
}

/* Returns why the job failed, or NULL. */
static const char *hand_over(void (*run)(void *), void *data) {
  if (!engine_process) {
    const char *failure = goruntime_start(serve);
    if (failure) return failure;
    engine_process = getpid();
  }
  job.run = run, job.data = data, job.failure[0] = '\0';
  sem_post(&asked);
  await(&answered);
  return job.failure[0] ? job.failure : NULL;
}

bool host_run(void (*run)(void *), void *data) {
  int saved_errno = errno;
  bool done = false;
  if (engine_process && engine_process != getpid()) {
    host_fail("the engine does not survive fork");
  } else {
    /* Before our lock, since a thread that waits for that may hold the loader's. */
    host_library_counts libraries = {0};
    if (!inside && !loader_may_be_locked) dl_iterate_phdr(count_libraries, &libraries);
    if (host_lock()) {
      if (loader_may_be_locked) host_libraries.unloads++; /* assume the worst */
      if (libraries.loads > host_libraries.loads) host_libraries.loads = libraries.loads;
      if (libraries.unloads > host_libraries.unloads) host_libraries.unloads = libraries.unloads;
      const char *failure = hand_over(run, data);
      if (failure) host_fail(failure);
      done = !failure;
      host_unlock();
    }
  }
  errno = saved_errno;
  return done;
}

/* A fork waits for the current job, so that the child's tables are whole. One from
 * a signal handler may find its own thread inside, and cannot wait. */
static THREAD_LOCAL bool locked_for_fork;

static void before_fork(void) { locked_for_fork = !inside && host_lock(); }

static void after_fork(void) {
  if (locked_for_fork) host_unlock();
}

static void after_fork_in_child(void) {
  loader_may_be_locked |= !__libc_single_threaded;
  after_fork();
}

__attribute__((constructor)) static void set_up(void) {
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  pthread_key_create(&error_key, free);
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
