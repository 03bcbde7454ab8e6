/* Usage: spread THREADS MODULES. Stops with that many idle threads, and that many copies of
   a small library loaded, each beside four more mappings. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static pthread_barrier_t ready;

static void *idle(void *arg) {
  pthread_barrier_wait(&ready);
  for (;;) pause();
}

int main(int argc, char **argv) {
  int threads = atoi(argv[1]), modules = atoi(argv[2]);
  struct link_map *small;
  dlinfo(dlopen("libdl.so.2", RTLD_NOW), RTLD_DI_LINKMAP, &small);
  int original = open(small->l_name, O_RDONLY);
  for (int i = 0; i < modules; i++) {
    char path[64];
    snprintf(path, sizeof path, "./spread-%d-%d.so", modules, i);
    int copy = creat(path, 0644);
    sendfile(copy, original, &(off_t){0}, 1 << 20);
    close(copy);
    if (!dlopen(path, RTLD_NOW)) abort();
    for (int j = 0; j < 4; j++) mmap(0, 4096, PROT_READ, MAP_PRIVATE, original, 4096);
  }
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 32 << 10);
  pthread_barrier_init(&ready, 0, threads + 1);
  for (int i = 0; i < threads; i++) pthread_create(&(pthread_t){0}, &attr, idle, 0);
  pthread_barrier_wait(&ready);
  raise(SIGTRAP);
}
