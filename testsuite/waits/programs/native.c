// What the Python programs do in C. Through ctypes, a PyDLL keeps the GIL during a call and a CDLL lets go of it.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

pthread_mutex_t mutex;
static atomic_int locked, held;

// Called without the GIL. It returns, to ask for that, once another thread has it for good.
void lock_and_return(void) {
	pthread_mutex_lock(&mutex);
	locked = 1;
	while (!held) usleep(100);
}

void await_lock(void) {
	while (!locked) usleep(100);
}

// Called with the GIL.
void lock_with_gil(const char *last_words) {
	held = 1;
	if (write(1, last_words, strlen(last_words)) > 0) pthread_mutex_lock(&mutex);
}
