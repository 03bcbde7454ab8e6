// Spends three quarters of its time under heavy, and the rest under light. The argument says how.
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

KEPT static void work(int n) {
  for (volatile int i = 0; i < n; i++) {
  }
}

KEPT static void heavy(int n) { work(3 * n); }
KEPT static void light(int n) { work(n); }

KEPT static void steady(long rounds) {
  while (rounds--) heavy(50000), light(50000);
}

// The period is 10 ms of the thread's own time.
KEPT static void periodic(void) {
  for (struct timespec now; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0;)
    now.tv_nsec % 10000000 < 7500000 ? heavy(10000) : light(30000);
}

KEPT static void descend(int depth) { depth ? descend(depth - 1) : steady(-1); }

// A stop would make its wait fail.
KEPT static void *sleeper(void *unused) {
  struct epoll_event event;
  epoll_wait(epoll_create1(0), &event, 1, -1);
  exit(1);
}

// Works in short runs until its input ends.
KEPT static int serve(void) {
  struct epoll_event event = {EPOLLIN};
  int waits = epoll_create1(0), ready = epoll_ctl(waits, EPOLL_CTL_ADD, 0, &event);
  while (ready == 0) steady(4), ready = epoll_wait(waits, &event, 1, 1);
  return ready < 0;
}

KEPT static void *later(void *unused) {
  getchar();
  steady(1500);
  exit(0);
}

KEPT static void call_first(void *library) { ((void (*)(void))dlsym(library, "first"))(); }
KEPT static void call_second(void *library) { ((void (*)(void))dlsym(library, "second"))(); }

KEPT static void plugins(char **paths) {
  for (int i = 0;; i ^= 1) {
    void *library = dlopen(paths[i], RTLD_NOW);
    i ? call_second(library) : call_first(library);
    dlclose(library);
  }
}

static int asleep(int tid) {
  char path[64];
  sprintf(path, "/proc/self/task/%d/syscall", tid);
  FILE *file = fopen(path, "r");
  int first = fgetc(file);
  fclose(file);
  return first != 'r';
}

// Returns when each has come to its wait.
static void start(int count, void *(*body)(void *)) {
  pthread_t thread;
  for (int i = 0; i < count; i++) pthread_create(&thread, 0, body, 0);
  for (int awake = 1; awake; usleep(1000)) {
    DIR *tasks = opendir("/proc/self/task");
    awake = 0;
    for (struct dirent *task; (task = readdir(tasks));) {
      int tid = atoi(task->d_name);
      awake |= tid && tid != getpid() && !asleep(tid);
    }
    closedir(tasks);
  }
}

int main(int argc, char **argv) {
  const char *how = argv[1];
  if (!strcmp(how, "deep") || !strcmp(how, "serve") || !strcmp(how, "later")) start(100, sleeper);
  if (!strcmp(how, "later")) start(1, later);
  fputs("ready\n", stderr);
  if (!strcmp(how, "steady")) steady(-1);
  if (!strcmp(how, "periodic")) periodic();
  if (!strcmp(how, "deep")) descend(2000);
  if (!strcmp(how, "serve")) return serve();
  if (!strcmp(how, "plugins")) plugins(argv + 2);
  pause();
}
