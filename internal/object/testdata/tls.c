// The main thread, or with an argument a second one, prints its thread pointer,
// the address of its variable root, and what pthread_getspecific gives for each key.
// WHERE is the function that finds root.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { KEYS = 100 };

__thread char own[7] = {1};
static pthread_key_t keys[KEYS];
void *where(void);

static void *report(void *self) {
  // From 64 on, glibc has no block of values.
  for (int i = 0; i < 50; i++)
    if (i % 3) pthread_setspecific(keys[i], (char *)self + i);
  // Two keys lose their values, and the number of one is used again.
  pthread_key_delete(keys[4]);
  pthread_key_delete(keys[40]);
  pthread_key_create(&keys[4], NULL);
  pthread_key_t deleted = keys[40];

  printf("%p %p", __builtin_thread_pointer(), WHERE());
  for (int i = 0; i < KEYS; i++) printf(" %u %lu", keys[i], keys[i] == deleted ? 0 : (unsigned long)pthread_getspecific(keys[i]));
  puts("");
  fflush(stdout);
  return NULL;
}

static void *second(void *self) {
  report(self);
  for (;;) pause();
}

int main(int argc, char **argv) {
  pthread_t thread;
  for (int i = 0; i < KEYS; i++) pthread_key_create(&keys[i], NULL);
  if (argc > 1) pthread_create(&thread, NULL, second, argv);
  else report(own);
  for (;;) pause();
}
