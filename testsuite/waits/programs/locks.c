// Blocks a thread in every way that glibc has. Each says first what it will wait for.
#define _GNU_SOURCE
#include <assert.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static atomic_int unannounced;
static struct timespec far;

static void announce(const char *what, const char *reason, void *object, int owner, int deadlocked) {
	char line[256];
	int size = snprintf(line, sizeof line,
		"{\"what\":\"%s\",\"id\":%d,\"reason\":\"%s\",\"object\":%lu,\"waits_for\":%d,\"deadlocked\":%s}\n",
		what, gettid(), reason, (unsigned long)object, owner, deadlocked ? "true" : "false");
	assert(write(1, line, size) == size);
	unannounced--;
}

static pthread_t start(void *(*run)(void *), void *arg) {
	pthread_t thread;
	unannounced++;
	assert(pthread_create(&thread, NULL, run, arg) == 0);
	return thread;
}

static void await(atomic_int *flag) {
	while (!*flag) usleep(100);
}

struct kind {
	const char *name;
	int type, robust, protocol, shared;
} kinds[] = {
	{"normal", PTHREAD_MUTEX_NORMAL},
	{"recursive", PTHREAD_MUTEX_RECURSIVE},
	{"error-checking", PTHREAD_MUTEX_ERRORCHECK},
	{"adaptive", PTHREAD_MUTEX_ADAPTIVE_NP},
	{"shared", .shared = 1},
	{"robust", .robust = 1},
#ifndef NO_INHERITANCE
	{"inheriting", .protocol = PTHREAD_PRIO_INHERIT},
	{"robust and inheriting", .robust = 1, .protocol = PTHREAD_PRIO_INHERIT},
#endif
};

static pthread_mutex_t *new_mutex(struct kind *kind) {
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, kind->type);
	pthread_mutexattr_setrobust(&attributes, kind->robust);
	pthread_mutexattr_setprotocol(&attributes, kind->protocol);
	pthread_mutexattr_setpshared(&attributes, kind->shared);
	pthread_mutex_t *mutex = malloc(sizeof *mutex);
	assert(pthread_mutex_init(mutex, &attributes) == 0);
	return mutex;
}

static pthread_rwlock_t *new_rwlock(int kind) {
	pthread_rwlockattr_t attributes;
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, kind);
	pthread_rwlock_t *lock = malloc(sizeof *lock);
	pthread_rwlock_init(lock, &attributes);
	return lock;
}

enum way { LOCK, TIMEDLOCK, CLOCKLOCK, MTX, READ, WRITE, TIMEDREAD, TIMEDWRITE, JOIN, TIMEDJOIN };

// A link of a ring holds its own lock, and then waits for that of the next.
struct link {
	const char *what;
	enum way way;
	void *lock;
	struct link *next;
	int deadlocked;
	atomic_int id;
	pthread_t thread;
};

static void *run_link(void *arg) {
	struct link *self = arg, *next = self->next;
	self->thread = pthread_self();
	if (self->way <= MTX) pthread_mutex_lock(self->lock);
	else if (self->way <= TIMEDWRITE) pthread_rwlock_wrlock(self->lock);
	self->id = gettid();
	await(&next->id);
	announce(next->what, next->way <= MTX ? "mutex" : next->way <= TIMEDWRITE ? "rwlock" : "pthread_join",
		next->way < JOIN ? next->lock : (void *)next->thread, next->id, self->deadlocked);
	switch (next->way) {
	case LOCK: pthread_mutex_lock(next->lock); break;
	case TIMEDLOCK: pthread_mutex_timedlock(next->lock, &far); break;
	case CLOCKLOCK: pthread_mutex_clocklock(next->lock, CLOCK_REALTIME, &far); break;
	case MTX: mtx_lock(next->lock); break;
	case READ: pthread_rwlock_rdlock(next->lock); break;
	case WRITE: pthread_rwlock_wrlock(next->lock); break;
	case TIMEDREAD: pthread_rwlock_timedrdlock(next->lock, &far); break;
	case TIMEDWRITE: pthread_rwlock_timedwrlock(next->lock, &far); break;
	case JOIN: pthread_join(next->thread, NULL); break;
	case TIMEDJOIN: pthread_timedjoin_np(next->thread, NULL, &far); break;
	}
	abort();
}

#define RING(deadlocked, ...) ring(deadlocked, (struct link[]){__VA_ARGS__, {0}})

static void ring(int deadlocked, struct link *given) {
	int count = 0;
	while (given[count].what) count++;
	struct link *links = calloc(count, sizeof *links);
	for (int i = 0; i < count; i++)
		links[i] = (struct link){given[i].what, given[i].way, given[i].lock, &links[(i + 1) % count], deadlocked};
	for (int i = 0; i < count; i++) start(run_link, &links[i]);
}

// The main thread holds these locks, and waits for nothing.
static void *wait_for_main(void *mutex) {
	announce("held by a thread that is not blocked", "mutex", mutex, getpid(), 0);
	pthread_mutex_lock(mutex);
	abort();
}

static void *lock_and_end(void *mutex) {
	pthread_mutex_lock(mutex);
	unannounced--;
	return NULL;
}

static void *wait_for_nobody(void *mutex) {
	announce("held by a thread that has ended", "mutex", mutex, 0, 0);
	pthread_mutex_lock(mutex);
	abort();
}

struct relock {
	const char *what;
	pthread_mutex_t *mutex;
	pthread_cond_t condition;
	atomic_int locked;
};

static void *wait_to_relock(void *arg) {
	struct relock *r = arg;
	pthread_mutex_lock(r->mutex);
	r->locked = 1;
	announce(r->what, "mutex", r->mutex, getpid(), 0);
	pthread_cond_timedwait(&r->condition, r->mutex, &far);
	abort();
}

static void relock(struct kind *kind) {
	struct relock *r = calloc(1, sizeof *r);
	r->what = kind->name, r->mutex = new_mutex(kind);
	start(wait_to_relock, r);
	await(&r->locked);
	pthread_mutex_lock(r->mutex);
	pthread_cond_signal(&r->condition);
}

static void *write_behind_readers(void *lock) {
	announce("a writer behind a reader", "rwlock", lock, 0, 0);
	pthread_rwlock_wrlock(lock);
	abort();
}

static void *read_behind_writer(void *lock) {
	while (pthread_rwlock_tryrdlock(lock) == 0) pthread_rwlock_unlock(lock), usleep(100);
	announce("a reader behind a writer that waits", "rwlock", lock, 0, 0);
	pthread_rwlock_rdlock(lock);
	abort();
}

// None of these is a mutex, though the words after each futex read as one that the main thread holds.
static void *wait_on_futex(void *arg) {
	pthread_mutex_t lookalike = {.__data = {.__lock = 2, .__owner = getpid(), .__nusers = 1}};
	announce("a futex", "", NULL, 0, 0);
	for (;;) syscall(SYS_futex, &lookalike, FUTEX_WAIT_PRIVATE, 2, NULL, NULL, 0);
}

static void *wait_on_semaphore(void *arg) {
	sem_t semaphore;
	sem_init(&semaphore, 0, 0);
	announce("a semaphore", "", NULL, 0, 0);
	for (;;) sem_wait(&semaphore);
}

static void *wait_on_condition(void *arg) {
	static pthread_mutex_t mutex;
	static pthread_cond_t condition;
	pthread_mutex_lock(&mutex);
	announce("an idle pool", "", NULL, 0, 0);
	for (;;) pthread_cond_wait(&condition, &mutex);
}

static void *wait_on_stream(void *stream) {
	announce("a lock of the library's own", "", NULL, 0, 0);
	flockfile(stream);
	abort();
}

static void *wait_on_barrier(void *arg) {
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, 2);
	announce("a barrier", "", NULL, 0, 0);
	pthread_barrier_wait(&barrier);
	abort();
}

int main(void) {
	far.tv_sec = time(NULL) + 86400;
	struct kind *normal = &kinds[0];
	for (struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
		RING(1, {kind->name, LOCK, new_mutex(kind)}, {kind->name, LOCK, new_mutex(kind)});
		RING(0, {kind->name, TIMEDLOCK, new_mutex(kind)}, {"normal", LOCK, new_mutex(normal)});
		relock(kind);
		pthread_mutex_t *held = new_mutex(kind);
		pthread_mutex_lock(held);
		start(wait_for_main, held);
		if (kind->type == PTHREAD_MUTEX_NORMAL) RING(1, {kind->name, LOCK, new_mutex(kind)});
	}
	RING(0, {"clocklock", CLOCKLOCK, new_mutex(normal)}, {"normal", LOCK, new_mutex(normal)});
	RING(1, {"reader", READ, new_rwlock(0)}, {"writer", WRITE, new_rwlock(0)}, {"join", JOIN}, {"C11", MTX, new_mutex(normal)});
	RING(0, {"timed reader", TIMEDREAD, new_rwlock(0)}, {"normal", LOCK, new_mutex(normal)});
	RING(0, {"timed writer", TIMEDWRITE, new_rwlock(0)}, {"normal", LOCK, new_mutex(normal)});
	RING(0, {"timed join", TIMEDJOIN}, {"normal", LOCK, new_mutex(normal)});

	pthread_rwlock_t *shared = new_rwlock(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_rdlock(shared);
	start(write_behind_readers, shared);
	start(read_behind_writer, shared);

	pthread_mutex_t *orphan = new_mutex(normal);
	pthread_join(start(lock_and_end, orphan), NULL);
	start(wait_for_nobody, orphan);

	flockfile(stderr);
	start(wait_on_stream, stderr);
	start(wait_on_futex, NULL);
	start(wait_on_semaphore, NULL);
	start(wait_on_barrier, NULL);
	for (int i = 0; i < 3; i++) start(wait_on_condition, NULL);
	while (unannounced) usleep(100);
	assert(write(1, "ready\n", 6) == 6);
	for (;;) pause();
}
