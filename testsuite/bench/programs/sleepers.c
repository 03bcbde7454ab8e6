/* Usage: sleepers THREADS. Half of them wait on a condition, and half in epoll_wait.
   The main thread never sleeps, and times its pauses as serve.js does. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t ready;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int poller;

static void *wait_for_ever(void *polls) {
  struct epoll_event event;
  pthread_barrier_wait(&ready);
  while (polls) epoll_wait(poller, &event, 1, -1);
  for (pthread_mutex_lock(&lock);;) pthread_cond_wait(&never, &lock);
}

static long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000L + t.tv_nsec;
}

int main(int argc, char **argv) {
  long threads = atol(argv[1]), parent = getppid();
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_barrier_init(&ready, NULL, threads + 1);
  poller = epoll_create1(0);
  for (long i = 0; i < threads; i++) {
    pthread_t thread;
    if (pthread_create(&thread, &small, wait_for_ever, (void *)(i % 2))) abort();
  }
  pthread_barrier_wait(&ready);
  // It spins only between two questions, so that it does not slow other benchmarks.
  int timing = 1;
  for (long longest = 0, last = now(); getppid() == parent;) {
    long start = now();
    if (timing) while (now() - start < 200000) {} else usleep(1000);
    long end = now();
    if (end - last > longest) longest = end - last;
    last = end;
    if (unlink("ask") == 0) {
      dprintf(1, "%ld\n", longest);
      longest = 0;
      timing = !timing;
    }
  }
}
