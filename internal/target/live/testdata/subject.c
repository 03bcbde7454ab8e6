// A process to be paused. Its argument picks a behaviour. Once that is set up
// it prints the address of `marker`. At the end of its input it prints how many
// signals it has had, and exits with status 7.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
  char text[8];
  atomic_long progress;
} marker = {"marker!"};
static atomic_long signals;
static char **arguments;

static void count(int signal) { signals++; }

static void start(void *(*run)(void *), const char *name) {
  pthread_t thread;
  while (pthread_create(&thread, NULL, run, NULL) != 0) sched_yield();
  if (name) pthread_setname_np(thread, name);
  pthread_detach(thread);
}

static void *idle(void *unused) {
  for (;;) pause();
}

// Each thread starts the next and exits, so none lasts.
static void *relay(void *unused) {
  marker.progress++;
  start(relay, NULL);
  return NULL;
}

// Spends its life taking signals, and exits if one is lost or doubled.
static void *storm(void *unused) {
  for (long sent = 1;; sent++) {
    syscall(SYS_tgkill, getpid(), gettid(), SIGRTMIN);
    if (signals != sent) _exit(1);
    marker.progress++;
  }
}

// The parent of a vfork sleeps uninterruptibly until the child exits.
static void *stuck(void *unused) {
  char byte;
  if (vfork() == 0) _exit(read(0, &byte, 1));
  return idle(NULL);
}

static void *polling(void *unused) {
  struct epoll_event event;
  for (int poller = epoll_create1(0);;) epoll_wait(poller, &event, 1, -1);
}

static void *again(void *unused) {
  execl(arguments[0], arguments[0], "exec", "quietly", NULL);
  _exit(1);
}

static void *serve(void *unused) {
  if (!arguments[2]) dprintf(1, "%p\n", (void *)&marker);
  while (getchar() != EOF) {}
  dprintf(1, "%ld\n", signals);
  _exit(7);
}

static int mode(const char *name) { return strcmp(arguments[1], name) == 0; }

int main(int argc, char **argv) {
  arguments = argv;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal(SIGRTMIN, count);
  if (mode("idle")) start(idle, "first"), start(idle, "second) x");
  if (mode("storm")) start(storm, "storm");
  if (mode("polling")) start(polling, "polling");
  if (mode("stuck")) start(stuck, "stuck");
  if (mode("relay"))
    for (int i = 0; i < 4; i++) start(relay, NULL);
  if (mode("headless")) {
    start(serve, "survivor");
    syscall(SYS_exit, 0);
  }
  if (mode("exec")) {
    if (!argv[2]) {
      alarm(120);  // this mode reads no input, and must not outlive a dead test
      dprintf(1, "%p\n", (void *)&marker);
    }
    for (int i = 0; i < 16; i++) start(idle, NULL);
    start(again, NULL);
    idle(NULL);
  }
  serve(NULL);
}
