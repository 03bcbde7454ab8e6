/* Keeps the Go runtime out of the program's way. Left alone it would start at load
 * time, take over signal handlers, and leave SIGCHLD, SIGPROF and others open on its
 * threads, where they are lost to sigwait or run a handler on a goroutine's tiny stack.
 *
 * The library is linked with --wrap for the two functions through which Go does so. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "_cgo_export.h"
#include "host.h"

/* Weak, so that the package also links without --wrap, as go build has it. */
__attribute__((weak)) extern __typeof__(pthread_create) __real_pthread_create;
__attribute__((weak)) extern __typeof__(sigaction) __real_sigaction;

/* What Go and its threads reserve. It ends the process if it cannot. */
static const size_t ADDRESS_SPACE = (size_t)1792 << 20;

typedef struct {
  void *(*run)(void *);
  void *data;
} routine;

/* The thread that Go's constructor asked for, which boots the runtime. */
static routine boot;
static THREAD_LOCAL bool is_our_thread;
static struct sigaction program_sigurg;

/* Go may look at handlers but not change them. */
int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  return __real_sigaction(signal, NULL, old);
}

/* Go unblocks signals on each of its threads by a bare system call. A SIGURG is left
 * waiting for that moment, and its handler blocks them again for good. */
static void on_sigurg(int signal, siginfo_t *info, void *context) {
  if (is_our_thread)
    sigfillset(&((ucontext_t *)context)->uc_sigmask);
  else if (program_sigurg.sa_handler == SIG_DFL || program_sigurg.sa_handler == SIG_IGN)
    return;
  else if (program_sigurg.sa_flags & SA_SIGINFO)
    program_sigurg.sa_sigaction(signal, info, context);
  else
    program_sigurg.sa_handler(signal);
}

static void *begin_thread(void *allocated) {
  routine start = *(routine *)allocated;
  free(allocated);
  is_our_thread = true;
  pthread_setname_np(pthread_self(), "jitbt");
  pthread_kill(pthread_self(), SIGURG);
  return start.run(start.data);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, routine start) {
  routine *allocated = malloc(sizeof start);
  if (!allocated) return EAGAIN;
  *allocated = start;
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  int error = __real_pthread_create(thread, attributes, begin_thread, allocated);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (error) free(allocated);
  return error;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data) {
  if (boot.run) return create_thread(thread, attributes, (routine){run, data});
  boot = (routine){run, data};
  return 0;
}

static void *boot_and_serve(void *serve) {
  /* Go raises this limit, which would break select and pass to the program's children. */
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  pthread_t thread;
  while (create_thread(&thread, NULL, boot) != 0) sched_yield();
  goStart();
  setrlimit(RLIMIT_NOFILE, &files);
  return ((void *(*)(void *))serve)(NULL);
}

const char *goruntime_start(void *(*serve)(void *)) {
  void *room = mmap(NULL, ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return "the engine needs 1.75 GiB of address space, which the limit does not leave";
  munmap(room, ADDRESS_SPACE);

  struct sigaction action = {.sa_sigaction = on_sigurg, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}, old;
  sigfillset(&action.sa_mask);
  __real_sigaction(SIGURG, &action, &old);
  if (old.sa_sigaction != on_sigurg) program_sigurg = old;

  pthread_t thread;
  return create_thread(&thread, NULL, (routine){boot_and_serve, serve}) ? "cannot start the engine's thread" : NULL;
}
