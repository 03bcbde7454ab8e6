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

/* What Go and its threads reserve, and the part that is writable. It ends the process if it cannot. */
static const size_t ADDRESS_SPACE = (size_t)1792 << 20, WRITABLE = 192 << 20;

typedef struct {
  void *(*run)(void *);
  void *data;
} routine;

/* The thread that Go's constructor asked for, which boots the runtime. */
static routine boot;

/* Go may look at handlers but not change them. */
int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  return __real_sigaction(signal, NULL, old);
}

/* Go unblocks signals on each new thread by a bare system call. A SIGURG is left waiting
 * for that moment, and its handler blocks them again for good. The handler is borrowed
 * from the program only while a thread is starting. */
static THREAD_LOCAL bool is_starting;
static pthread_mutex_t borrowing = PTHREAD_MUTEX_INITIALIZER; /* held with all signals blocked */
static int borrowers;
static struct sigaction program_sigurg;

static void on_sigurg(int signal, siginfo_t *info, void *context);

static void borrow_sigurg(void) {
  struct sigaction ours = {.sa_sigaction = on_sigurg, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigfillset(&ours.sa_mask);
  pthread_mutex_lock(&borrowing);
  if (borrowers++ == 0) __real_sigaction(SIGURG, &ours, &program_sigurg);
  pthread_mutex_unlock(&borrowing);
}

static void return_sigurg(void) {
  struct sigaction current;
  pthread_mutex_lock(&borrowing);
  if (--borrowers == 0 && __real_sigaction(SIGURG, NULL, &current) == 0 && current.sa_sigaction == on_sigurg)
    __real_sigaction(SIGURG, &program_sigurg, NULL);
  pthread_mutex_unlock(&borrowing);
}

static void on_sigurg(int signal, siginfo_t *info, void *context) {
  if (is_starting) {
    is_starting = false;
    sigfillset(&((ucontext_t *)context)->uc_sigmask);
    return_sigurg();
  } else if (program_sigurg.sa_handler != SIG_DFL && program_sigurg.sa_handler != SIG_IGN) {
    if (program_sigurg.sa_flags & SA_SIGINFO)
      program_sigurg.sa_sigaction(signal, info, context);
    else
      program_sigurg.sa_handler(signal);
  }
}

static void *begin_thread(void *allocated) {
  host_adopt_thread();
  routine start = *(routine *)allocated;
  free(allocated);
  pthread_setname_np(pthread_self(), "jitbt");
  is_starting = true;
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
  borrow_sigurg();
  int error = __real_pthread_create(thread, attributes, begin_thread, allocated);
  if (error) free(allocated), return_sigurg();
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return error;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data) {
  if (boot.run) return create_thread(thread, attributes, (routine){run, data});
  boot = (routine){run, data};
  return 0;
}

static struct rlimit program_files;
static void (*serve)(void);

static void *await_boot_and_serve(void *unused) {
  goStart();
  /* Go has raised this limit, which would break select and pass to the program's children. */
  setrlimit(RLIMIT_NOFILE, &program_files);
  serve();
  return unused;
}

static bool has_room(size_t size, int protection) {
  void *room = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, size) == 0;
}

const char *goruntime_start(void (*server)(void)) {
  static const char no_thread[] = "the engine cannot start a thread";
  if (!has_room(ADDRESS_SPACE, PROT_NONE)) return "the engine needs 1.75 GiB of address space, which the limit does not leave";
  if (!has_room(WRITABLE, PROT_READ | PROT_WRITE)) return "the engine needs 192 MiB of memory, which the limit does not leave";

  pthread_t thread;
  if (!serve) { /* Go must not boot twice, even if the second thread failed. */
    getrlimit(RLIMIT_NOFILE, &program_files);
    if (create_thread(&thread, NULL, boot) != 0) return no_thread;
    serve = server;
  }
  if (create_thread(&thread, NULL, (routine){await_boot_and_serve, NULL}) != 0) return no_thread;
  return NULL;
}
