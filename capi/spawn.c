/* A child that is cloned without an exit signal is hidden from wait and sends no SIGCHLD, but
 * exec undoes that. So the helper is a grandchild: a hidden launcher starts it and exits, and
 * init adopts it.
 *
 * A program that is init or a subreaper would adopt it itself. There a hidden keeper, which
 * never calls exec, stays on as the helper's parent.
 *
 * These children share the program's memory, so that starting them costs no copy of it. They
 * run with every signal blocked, and call nothing of libc's but clone. */
#include "spawn.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "error.h"
#include "image.h"
#include "protocol.h"
#include "system.h"

/* Sanitizers replace clone, but not its other name. */
extern __typeof__(clone) __clone;

/* They are static so that the helper can start when memory has run out. */
typedef struct {
  _Alignas(16) char bytes[16 << 10];
} child_stack;
static child_stack launcher_stack, keeper_stack, helper_stack;

static struct {
  int talk, lifeline;
  bool needs_keeper;
  char program_id[16];
} launch;

static pid_t keeper;

/* CLONE_UNTRACED keeps a debugger of the program from taking the child for a thread. */
static int start_child(int (*run)(void *), void *data, child_stack *stack, int flags) {
  int child = __clone(run, stack + 1, CLONE_VM | CLONE_VFORK | CLONE_UNTRACED | flags, data);
  if (child < 0 && errno == EINVAL) child = __clone(run, stack + 1, CLONE_VM | CLONE_VFORK | SIGCHLD, data); /* qemu-user */
  return child < 0 ? -errno : child;
}

int run_in_child(int (*work)(void *), void *data) {
  /* A thread that has left its pid namespace gives its first child to the new one as init. */
  char own[32] = "", childrens[32] = "";
  if (SYSTEM(readlinkat, AT_FDCWD, "/proc/thread-self/ns/pid", own, sizeof own) > 0) {
    SYSTEM(readlinkat, AT_FDCWD, "/proc/thread-self/ns/pid_for_children", childrens, sizeof childrens);
    if (memcmp(own, childrens, sizeof own) != 0) return -EXDEV;
  }
  uint64_t all = -1, mask = 0;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
  int status = 0, child = start_child(work, data, &launcher_stack, 0);
  if (child > 0) SYSTEM(wait4, child, &status, __WALL);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  return child < 0 ? child : WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}

void lift_limit(int resource) {
  struct rlimit limit = {0};
  if (SYSTEM(prlimit64, 0, resource, NULL, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  SYSTEM(prlimit64, 0, resource, &limit, NULL);
}

/* Before Linux 5.9 it takes a loop. The limit on descriptors is no bound for that, as it may have been lowered. */
static void close_from(int first) {
  enum { USUAL_MAX_FILES = 1 << 20 };
  if (SYSTEM(close_range, first, ~0u) == 0) return;
  SYSTEM(close, first);
  int folder = SYSTEM(openat, AT_FDCWD, "/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);
  if (folder < 0)
    for (int number = first; number < USUAL_MAX_FILES; number++) SYSTEM(close, number);
  _Alignas(struct dirent64) char entries[1024];
  for (long size; (size = SYSTEM(getdents64, folder, entries, sizeof entries)) > 0;) {
    for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen) {
      int number = 0;
      for (const char *digit = ((struct dirent64 *)at)->d_name; *digit >= '0'; digit++) number = number * 10 + *digit - '0';
      if (number > first) SYSTEM(close, number);
    }
  }
  SYSTEM(close, first);
}

static int become_helper(void *unused) {
  /* Any event on the lifeline now brings SIGKILL. */
  long self = SYSTEM(getpid);
  SYSTEM(fcntl, HELPER_LIFELINE, F_SETOWN, self);
  SYSTEM(fcntl, HELPER_LIFELINE, F_SETSIG, SIGKILL);
  SYSTEM(fcntl, HELPER_LIFELINE, F_SETFL, O_ASYNC);
  exec_helper(launch.program_id);
  return 1;
}

static int start_helper(void) {
  int helper = start_child(become_helper, NULL, &helper_stack, SIGCHLD);
  if (helper < 0) SAY_NOT_STARTED_BECAUSE("cannot start the helper process", helper);
  return helper;
}

/* The program can write to the keeper's stack, also after it has dropped privileges that the keeper
 * has. Changing the keeper's user would stop the program's core dumps, so it loses its system calls. */
static const struct sock_filter only_wait[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_OWN, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_wait4, 2, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

/* It outlives the thread whose thread-local storage it has. So it never returns, as a stack protector reads that. */
static _Noreturn int keep_helper(void *unused) {
  SYSTEM(prctl, PR_SET_NAME, "jitbt-keeper");
  int helper = start_helper();
  for (int number = 0; number < HELPER_IMAGE; number++) SYSTEM(close, number);
  SYSTEM(chdir, "/");
  struct sock_fprog filter = {sizeof only_wait / sizeof *only_wait, (struct sock_filter *)only_wait};
  SYSTEM(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  while (helper > 0 && SYSTEM(wait4, helper, NULL, 0) == -EINTR) continue;
  for (;;) SYSTEM(exit, 0);
}

static int run_launcher(void *unused) {
  /* The program's soft limits were chosen for the program. */
  lift_limit(RLIMIT_AS), lift_limit(RLIMIT_DATA), lift_limit(RLIMIT_CPU);
  lift_limit(RLIMIT_NOFILE), lift_limit(RLIMIT_FSIZE);
  SYSTEM(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
  if (SYSTEM(dup3, launch.lifeline, HELPER_LIFELINE) < 0 || SYSTEM(dup3, launch.talk, HELPER_SOCKET) < 0 ||
      SYSTEM(dup3, launch.talk, HELPER_ERRORS) < 0)
    return EMFILE;
  close_from(HELPER_IMAGE);
  SYSTEM(setsid); /* away from the terminal's signals */
  SYSTEM(prctl, PR_SET_NO_NEW_PRIVS, 1);
  /* With CLONE_PARENT it is the program's child, and has our lack of an exit signal. */
  int flags = CLONE_VM | CLONE_PARENT | CLONE_PARENT_SETTID;
  if (!launch.needs_keeper) start_helper();
  else if (__clone(keep_helper, &keeper_stack + 1, flags, NULL, &keeper) < 0) return errno;
  return 0;
}

const char *spawn_helper(int talk, int lifeline) {
  if (keeper) return "the last one has not ended";
  int is_subreaper = 0, program = SYSTEM(getpid);
  SYSTEM(prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
  launch.talk = talk, launch.lifeline = lifeline, launch.needs_keeper = is_subreaper || program == 1;
  snprintf(launch.program_id, sizeof launch.program_id, "%d", program);
  int result = run_in_child(run_launcher, NULL);
  if (result == -EXDEV) return "this thread's children would be in another pid namespace";
  return result == 0 ? NULL : error_text(result < 0 ? -result : result);
}

void reap_keeper(void) {
  enum { TRIES = 2000 };
  const struct timespec pause = {.tv_nsec = 1000000};
  for (int i = 0; keeper && i < TRIES; i++) {
    if (SYSTEM(wait4, keeper, NULL, __WCLONE | WNOHANG) != 0) keeper = 0;
    else SYSTEM(kill, keeper, SIGCONT), SYSTEM(nanosleep, &pause);
  }
}

void forget_keeper(void) { keeper = 0; }
