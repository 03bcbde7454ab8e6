/* What a program relies on, and a library with a Go runtime behind it could break. */
#include "trace.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int ignore(const jitbt_call *call, void *data) { return 0; }

FRAME void use_library(void) {
  struct trace t;
  agree();
  take(&t, (capturer *[]){jitbt_capture}, 1);
  OK(jitbt_resolve(t.pcs, t.count, ignore, NULL));
}

static int status_of(action *f) {
  int status;
  pid_t child = fork();
  if (child == 0) alarm(60), f(), _exit(0);
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

// Prints the soft limit, which the script has lowered.
FRAME void file_limit(void) {
  struct rlimit files;
  use_library();
  getrlimit(RLIMIT_NOFILE, &files);
  printf("%lu files\n", files.rlim_cur);
}

static sigjmp_buf escape;
static int *volatile null;
FRAME void recover(int signal) { siglongjmp(escape, signal); }

// Runtimes turn faults into exceptions, with handlers that know nothing of SA_ONSTACK.
FRAME void own_handlers(void) {
  int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG, SIGPROF, SIGINT};
  for (size_t i = 0; i < COUNT(signals); i++) handle(signals[i], recover, 0);
  use_library();
  if (!sigsetjmp(escape, 1)) *null = 1, CHECK(!"faulted");
  for (volatile size_t i = 0; i < COUNT(signals); i++)
    if (!sigsetjmp(escape, 1)) raise(signals[i]), CHECK(!"handled");
}

static volatile int strays;
FRAME void count_stray(void) { strays++; }

// Go preempts its threads with SIGURG.
FRAME void no_stray_signals(void) {
  handle(SIGURG, count_stray, 0);
  OK(jitbt_prepare());
  use_library();
  CHECK(strays == 0);
}

FRAME void own_mask_and_stack(void) {
  sigset_t all, before = {0}, after = {0};
  stack_t old, new;
  sigfillset(&all);
  sigdelset(&all, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  pthread_sigmask(SIG_BLOCK, NULL, &before);
  use_signal_stack(STACK_SIZE);
  sigaltstack(NULL, &old);
  use_library();
  pthread_sigmask(SIG_BLOCK, NULL, &after);
  sigaltstack(NULL, &new);
  CHECK(memcmp(&before, &after, sizeof after) == 0 && new.ss_sp == old.ss_sp && new.ss_flags == 0);
}

// A thread of the library's that left these unblocked would take them, and die or drop them.
FRAME void waited_signals(void) {
  use_library();
  int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGCHLD, SIGUSR1, SIGPIPE};
  for (size_t i = 0; i < COUNT(signals); i++) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signals[i]);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), signals[i]);
    use_library();
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){0}) == signals[i]);
  }
}

FRAME void die_of_fault(void) { use_library(), *null = 1; }

FRAME void die_of_pipe(void) {
  int ends[2];
  signal(SIGPIPE, SIG_DFL);
  use_library();
  CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "", 1) == 0);
}

static struct trace before_fork;

FRAME void call_everything(void) {
  use_library();
  CHECK(jitbt_load_descriptor("empty.toml", "", 0) == -1 && strstr(jitbt_error(), "empty.toml"));
  OK(jitbt_name_code(&before_fork, 1, "f", NULL, 0));
  OK(jitbt_forget_code(&before_fork, 1));
}

FRAME void fork_at_once(void) { CHECK(status_of(call_everything) == 0); }

FRAME void prepare_again(void) {
  OK(jitbt_prepare());
  agree_prepared();
}

FRAME void fork_prepared(void) {
  OK(jitbt_prepare());
  CHECK(status_of(agree) == 0 && status_of(agree_prepared) == 0 && status_of(prepare_again) == 0);
}

static _Atomic int stopping;
FRAME void keep_busy(void) {
  while (!stopping) {
    OK(jitbt_resolve(before_fork.pcs, before_fork.count, ignore, NULL));
    OK(jitbt_name_code(&before_fork, 1, "f", NULL, 0));
    OK(jitbt_forget_code(&before_fork, 1));
  }
}

// Another thread holds the library's locks at some of the forks.
FRAME void fork_while_busy(void) {
  take(&before_fork, (capturer *[]){jitbt_capture}, 1);
  pthread_t busy = spawn(keep_busy);
  for (int i = 0; i < 30; i++) CHECK(status_of(call_everything) == 0);
  stopping = 1;
  pthread_join(busy, NULL);
  use_library();
}

FRAME void no_room(void) {
  uintptr_t pcs[4];
  jitbt_capture(pcs, COUNT(pcs));
  CHECK(jitbt_prepare() == -1);
  puts(jitbt_error());
}

SCENES(SCENE(file_limit), SCENE(own_handlers), SCENE(no_stray_signals), SCENE(own_mask_and_stack), SCENE(waited_signals),
       SCENE(die_of_fault), SCENE(die_of_pipe), SCENE(fork_at_once), SCENE(fork_prepared), SCENE(fork_while_busy),
       SCENE(no_room))
