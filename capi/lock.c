#include "lock.h"

#include <link.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include "channel.h"
#include "error.h"
#include "system.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL volatile bool inside;
static THREAD_LOCAL int cancel_state;

/* The process that the library's state belongs to. It also tells a child that ran no fork handlers. */
static _Atomic long owner;
/* Set in the child of a process with threads, one of which may have held the loader's lock. */
static _Atomic bool loader_may_be_locked;

static bool is_new_child(void) { return owner != SYSTEM(getpid); }

static void become_owner(void) {
  loader_may_be_locked |= !__libc_single_threaded;
  owner = SYSTEM(getpid);
  channel_leave();
}

static void leave(void) {
  int state = cancel_state;
  inside = false;
  pthread_setcancelstate(state, NULL);
}

bool lock(void) {
  if (inside) {
    fail("called from within another call of the library");
    return false;
  }
  inside = true;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  if (pthread_mutex_trylock(&mutex) == 0) return true;
  if (!is_new_child()) return pthread_mutex_lock(&mutex) == 0;
  fail("this process was cloned, without fork's handlers, during another thread's call of the library");
  leave();
  return false;
}

void unlock(void) {
  pthread_mutex_unlock(&mutex);
  leave();
}

typedef struct {
  uint64_t loads, unloads;
} library_counts;

static int count_libraries(struct dl_phdr_info *info, size_t size, void *counts) {
  *(library_counts *)counts = (library_counts){info->dlpi_adds, info->dlpi_subs};
  return 1;
}

bool lock_and_count_libraries(uint64_t *loads, uint64_t *unloads) {
  static library_counts latest;
  /* Before our lock, since a thread that waits for that may hold the loader's. */
  library_counts now = {0};
  bool is_child = is_new_child(), can_count = !inside && !loader_may_be_locked && !is_child;
  if (can_count) dl_iterate_phdr(count_libraries, &now);
  if (!lock()) return false;
  if (is_child && is_new_child()) become_owner();
  if (now.loads > latest.loads) latest.loads = now.loads;
  if (now.unloads > latest.unloads) latest.unloads = now.unloads;
  static uint64_t assumed_unloads;
  assumed_unloads += !can_count;
  *loads = latest.loads, *unloads = latest.unloads + assumed_unloads;
  return true;
}

/* A fork waits for the current job, so that the child's tables are whole. One from
 * a signal handler may find its own thread inside, and cannot wait. */
static THREAD_LOCAL bool locked_for_fork;

static void before_fork(void) { locked_for_fork = !inside && lock(); }

static void after_fork(void) {
  if (locked_for_fork) unlock();
}

static void after_fork_in_child(void) {
  if (inside) become_owner();
  after_fork();
}

__attribute__((constructor)) static void set_up(void) {
  owner = SYSTEM(getpid);
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
