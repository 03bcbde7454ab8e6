/* The life of the helper process, which the program must not notice. */
#include "trace.h"

#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "generated.h"
#include "helper.h"

FRAME void works(void) { WORKS(); }

static volatile int children_heard;
FRAME void hear_child(void) { children_heard++; }

static void has_no_children(void) { CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD && children_heard == 0); }

FRAME void unseen(void) {
  handle(SIGCHLD, hear_child, 0);
  for (int i = 0; i < 3; i++) {
    WORKS();
    has_no_children();
    pid_t helper = own_helper();
    CHECK(kill(helper, SIGKILL) == 0);
    await_end(helper);
  }
  WORKS();
  has_no_children();
  // Not even a hidden child is left as a zombie.
  CHECK(waitpid(-1, NULL, WNOHANG | __WALL) <= 0);
}

FRAME void subreaper(void) { CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0); }

FRAME void unseen_with_own_proc(void) {
  CHECK(getpid() == 1 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 && mount("proc", "/proc", "proc", 0, NULL) == 0);
  unseen();
}

// The library must not make the namespace's first process, whose end would close it.
FRAME void as_init(void) {
  CHECK(unshare(CLONE_NEWPID | CLONE_NEWNS) == 0);
  fails();
  in_child(unseen_with_own_proc);
}

static int ready[2];
static action *last_act;

static void start_then_act(void) {
  WORKS();
  pid_t helper = own_helper();
  CHECK(write(ready[1], &helper, sizeof helper) == sizeof helper);
  last_act();
  for (;;) pause();
}

// Returns the program, once its helper has ended.
static pid_t outlive_helper(action *act, int signal) {
  pid_t program, helper;
  CHECK(pipe(ready) == 0);
  last_act = act;
  if ((program = fork()) == 0) alarm(100), start_then_act();
  close(ready[1]);
  CHECK(read(ready[0], &helper, sizeof helper) == sizeof helper);
  if (signal) CHECK(kill(helper, SIGSTOP) == 0 && kill(program, signal) == 0);
  await_end(helper);
  return program;
}

static void do_nothing(void) {}
static void do_exit(void) { _exit(0); }
static void do_exec(void) { execlp("sleep", "sleep", "100", NULL); }

// The child holds the library's sockets, since no fork handler runs.
static void leave_child(void) {
  if (_Fork() == 0) close(ready[0]), poll(&(struct pollfd){.fd = ready[1]}, 1, 120000);
  _exit(0);
}

FRAME void ends_with_program(void) {
  CHECK(waitpid(outlive_helper(do_exit, 0), NULL, 0) > 0);
  CHECK(waitpid(outlive_helper(do_nothing, SIGKILL), NULL, 0) > 0);
  pid_t sleeper = outlive_helper(do_exec, 0);
  CHECK(waitpid(sleeper, NULL, WNOHANG) == 0 && kill(sleeper, SIGKILL) == 0 && waitpid(sleeper, NULL, 0) > 0);
  CHECK(waitpid(outlive_helper(leave_child, 0), NULL, 0) > 0);
}

FRAME void outlives_thread(void) {
  on_thread(works);
  pid_t helper = own_helper();
  usleep(50000);
  WORKS();
  CHECK(own_helper() == helper);
}

FRAME void work_and_exit(void) {
  while (*proc_file(getpid(), "maps")) usleep(1000);
  WORKS();
}

// No thread of the library's keeps the process alive.
FRAME void main_exits(void) { spawn(work_and_exit), pthread_exit(NULL); }

FRAME void keeps_no_descriptor(void) {
  int ends[2];
  char byte;
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], 0) == 0 && dup2(ends[1], 200) == 200);
  WORKS();
  close(0), close(200), close(ends[1]);
  CHECK(read(ends[0], &byte, 1) == 0);
}

FRAME void other_environment(void) {
  setenv("GODEBUG", "inittrace=1", 1), setenv("GOMEMLIMIT", "nonsense", 1), setenv("LD_PRELOAD", "/nowhere.so", 1);
  for (int signal = 1; signal < NSIG; signal++)
    if (signal != SIGALRM) sigaction(signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  CHECK(setsid() > 0);
  WORKS();
  pid_t helper = own_helper();
  CHECK(getsid(helper) != getsid(0) && getpgid(helper) != getpgrp());
}

FRAME void on_tick(void) {}

// A profiler's signals must not keep the wait from ending.
FRAME void stopped(void) {
  WORKS();
  pid_t helper = own_helper();
  handle(SIGUSR1, on_tick, 0);
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL) == 0);
  CHECK(kill(helper, SIGSTOP) == 0);
  // Its other threads go on answering until one of them has taken the signal.
  while (!strstr(proc_file(helper, "status"), "State:\tT")) usleep(1000);
  WORKS();
  await_end(helper);
}

static _Atomic int stopping;
FRAME void name_until_stopped(void) {
  while (!stopping) CHECK(named() || *jitbt_error()), pthread_testcancel();
}

// Rules and prepared tables outlast the helper that made them.
FRAME void killed_at_work(void) {
  signal(SIGPIPE, SIG_DFL);
  OK(jitbt_prepare());
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT(threads); i++) threads[i] = spawn(name_until_stopped);
  for (int kills = 0; kills < 10; usleep(kills * 2000)) {
    pid_t helper = helper_of(getpid());
    kills += helper > 0 && kill(helper, SIGKILL) == 0;
    agree_prepared();
  }
  stopping = 1;
  for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
  WORKS();
  OK(jitbt_prepare());
  agree_prepared();
}

FRAME void cancelled(void) {
  for (int i = 0; i < 20; i++) {
    pthread_t thread = spawn(name_until_stopped);
    usleep(i * 300);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
  }
  WORKS();
}

FRAME void has_own_helper(void) {
  WORKS();
  CHECK(own_helper() != helper_of(getppid()));
}

FRAME void forked(void) {
  WORKS();
  pid_t helper = own_helper();
  in_child(has_own_helper);
  int status;
  if (_Fork() == 0) has_own_helper(), _exit(0);
  CHECK(wait(&status) > 0 && status == 0);
  WORKS();
  CHECK(own_helper() == helper);
}

FRAME void has_no_privileges(void) {
  WORKS();
  const char *status = proc_file(own_helper(), "status");
  CHECK(strstr(status, "Uid:\t65534\t65534\t65534\t65534\n") && strstr(status, "Gid:\t65534\t65534\t65534\t65534\n"));
  CHECK(strstr(status, "Groups:\t \n") && strstr(status, "CapPrm:\t0000000000000000\n"));
  CHECK(prctl(PR_GET_DUMPABLE) == 1);
}

// The keeper shares the program's memory, so it must be able to do nothing.
FRAME void keeper_is_confined(void) {
  WORKS();
  pid_t keeper = atoi(strstr(proc_file(own_helper(), "status"), "PPid:") + strlen("PPid:"));
  CHECK(strcmp(proc_file(keeper, "comm"), "jitbt-keeper\n") == 0);
  while (!strstr(proc_file(keeper, "status"), "Seccomp:\t2\n")) usleep(1000);
}

// Only the program may read this map.
FRAME void perf_map(void) {
  static struct eh_frame record;
  caller *generated = emit_registered(map_code(), 24, &record);
  char path[64];
  sprintf(path, "/tmp/perf-%d.map", getpid());
  unlink(path);
  int map = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  FILE *text = fdopen(map, "w");
  CHECK(fprintf(text, "%lx %x from_map\n", (uintptr_t)generated, CODE_SIZE) > 0 && fflush(text) == 0);
  generated(look);
  unlink(path);
}

// Closing any descriptor of a file would end the program's lock on it.
static int locked;
FRAME void sees_lock(void) {
  struct flock lock = {.l_type = F_WRLCK};
  CHECK(fcntl(locked, F_GETLK, &lock) == 0 && lock.l_pid == getppid());
}

FRAME void keeps_file_lock(void) {
  locked = open("data", O_RDWR | O_CREAT, 0600);
  CHECK(fcntl(locked, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
  CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, locked, 0) != MAP_FAILED);
  WORKS();
  in_child(sees_lock);
}

FRAME void new_user(void) { become_new_user(); }

FRAME void not_dumpable(void) { CHECK(prctl(PR_SET_DUMPABLE, 0) == 0); }

// As under the strictest setting of Yama.
FRAME void no_ptrace(void) {
  forbid(SYS_ptrace, SECCOMP_RET_KILL_PROCESS);
  forbid(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
}

FRAME void jailed(void) {
  mkdir("jail", 0755);
  CHECK(chroot("jail") == 0 && chdir("/") == 0);
}

// Without its files, the program has only the names that it exports.
FRAME void frames_only(void) {
  agree();
  OK(jitbt_prepare());
  agree_prepared();
  CHECK(!named());
  puts(jitbt_error());
}

// The program's file is for root alone.
FRAME void regains_root(void) {
  CHECK(seteuid(100000) == 0);
  agree();
  CHECK(!named() && seteuid(0) == 0);
  WORKS();
}

FRAME void no_memfd(void) { forbid(SYS_memfd_create, SECCOMP_RET_ERRNO | EACCES); }

FRAME void old_kernel(void) {
  forbid(SYS_close_range, SECCOMP_RET_ERRNO | ENOSYS);
  forbid(SYS_pidfd_open, SECCOMP_RET_ERRNO | ENOSYS);
}

FRAME void no_exec(void) {
  forbid(SYS_execve, SECCOMP_RET_ERRNO | EPERM);
  forbid(SYS_execveat, SECCOMP_RET_ERRNO | EPERM);
}

SCENES(SCENE(works), SCENE(fails), SCENE(unseen), SCENE(subreaper), SCENE(as_init), SCENE(ends_with_program),
       SCENE(outlives_thread), SCENE(main_exits), SCENE(keeps_no_descriptor), SCENE(other_environment), SCENE(stopped),
       SCENE(killed_at_work), SCENE(cancelled), SCENE(forked), SCENE(has_no_privileges), SCENE(new_user),
       SCENE(not_dumpable), SCENE(no_ptrace), SCENE(jailed), SCENE(frames_only), SCENE(regains_root), SCENE(no_memfd),
       SCENE(no_exec), SCENE(keeper_is_confined), SCENE(perf_map), SCENE(keeps_file_lock), SCENE(old_kernel))
