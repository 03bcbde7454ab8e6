/* Usage: crowd THREADS DEPTH [SPARE_GIB]. Parks that many threads, each under DEPTH calls of
   ping and pong, and prints a line. The spare memory is a hole in the kernel's core. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_barrier_t ready;
static volatile int sink, forever = 1;
static int depth;

static int park(void) {
  pthread_barrier_wait(&ready);
  while (forever) pause();
  return 0;
}

static int pong(int n);
__attribute__((noipa)) static int ping(int n) { return sink = n <= 1 ? park() : pong(n - 1); }
__attribute__((noipa)) static int pong(int n) { return sink = n <= 1 ? park() : ping(n - 1); }

static void *run(void *arg) { sink = ping(depth); return arg; }

int main(int argc, char **argv) {
  int threads = atoi(argv[1]);
  depth = atoi(argv[2]);
  if (argc > 3) {
    char *spare = mmap(0, (size_t)atoi(argv[3]) << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *spare = 1;
  }
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, (32 << 10) + 32 * (size_t)depth);
  pthread_barrier_init(&ready, 0, threads + 1);
  for (int i = 0; i < threads; i++) {
    pthread_t thread;
    if (pthread_create(&thread, &attr, run, 0)) abort();
  }
  pthread_barrier_wait(&ready);
  puts("ready");
  fflush(stdout);
  for (;;) pause();
}
