/* The main thread and three workers sleep, and the last thread crashes. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { WORKERS = 3 };
static _Atomic pid_t sleepers[1 + WORKERS];

static void park(long slot) {
  for (sleepers[slot] = gettid();;) pause();
}

static void *worker(void *slot) {
  park((long)slot);
  return NULL;
}

static int asleep(pid_t thread) {
  char path[64], state = 0;
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  FILE *stat = fopen(path, "r");
  if (!stat) return 0;
  fscanf(stat, "%*d %*s %c", &state);
  fclose(stat);
  return state == 'S';
}

static void fault(volatile int *nowhere) { *nowhere = 1; }

static void *crasher(void *nowhere) {
  pthread_setname_np(pthread_self(), "crasher");
  for (int i = 0; i <= WORKERS; i++)
    while (!asleep(sleepers[i])) sched_yield();
  fault(nowhere);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  for (long i = 1; i <= WORKERS; i++) pthread_create(&thread, &small, worker, (void *)i);
  pthread_create(&thread, &small, crasher, NULL);
  park(0);
}
