// A healthy program with pairs of threads that wait for each other by turns, so that looks at
// different moments show a cycle. Each announces the only thread that it ever waits for.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { PAIRS = 6 };

static struct pair {
	pthread_mutex_t mutexes[2];
	pthread_rwlock_t rwlocks[2];
	pthread_barrier_t phase;
	atomic_int ids[2];
} pairs[PAIRS];
static atomic_int announced;

static void *run(void *arg) {
	int self = (long)arg % 2, kind = (long)arg / 2;
	struct pair *pair = &pairs[kind];
	pair->ids[self] = gettid();
	pthread_barrier_wait(&pair->phase);
	dprintf(1, "{\"id\":%d,\"waits_for\":%d,\"wakes\":true}\n", gettid(), pair->ids[1 - self]);
	announced++;
	for (unsigned round = 0;; round++) {
		int turn = round % 2, reads = turn != self;
		if (reads) pthread_barrier_wait(&pair->phase);
		if (kind % 3 != 2) pthread_mutex_lock(&pair->mutexes[turn]);
		else if (reads) pthread_rwlock_rdlock(&pair->rwlocks[turn]);
		else pthread_rwlock_wrlock(&pair->rwlocks[turn]);
		if (!reads) pthread_barrier_wait(&pair->phase), usleep(kind < 3 ? 300 : 3000);
		if (kind % 3 != 2) pthread_mutex_unlock(&pair->mutexes[turn]);
		else pthread_rwlock_unlock(&pair->rwlocks[turn]);
	}
}

int main(void) {
	for (int i = 0; i < PAIRS; i++) {
		pthread_mutexattr_t attributes;
		pthread_mutexattr_init(&attributes);
		pthread_mutexattr_setprotocol(&attributes, i % 3 == 1 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
		for (int j = 0; j < 2; j++) pthread_mutex_init(&pairs[i].mutexes[j], &attributes);
		pthread_barrier_init(&pairs[i].phase, NULL, 2);
	}
	pthread_t thread;
	// The two of a pair are far apart in the list of threads.
	for (long i = 0; i < 2 * PAIRS; i++) pthread_create(&thread, NULL, run, (void *)(i % PAIRS * 2 + i / PAIRS));
	while (announced < 2 * PAIRS) usleep(100);
	dprintf(1, "ready\n");
	for (;;) pause();
}
