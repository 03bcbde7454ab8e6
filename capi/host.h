/* What the parts of the library share. None of it is exported. */
#pragma once
#include <pthread.h>
#include <stdbool.h>

#include "jitbt.h"

/* Go makes the library's thread-local block a static one, of which dlopen has only
 * a kilobyte or so to give. Keep these variables few and small. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Runs job on the engine's thread, the only one that may call Go, and waits for it.
 * One runs at a time. Returns false, with jitbt_error set, if the job failed or
 * there is no engine to run it. Keeps errno. */
bool host_run(void (*job)(void *), void *data);
/* From within a job: makes it fail. */
void host_job_failed(const char *reason);

/* Keeps jobs out. Fails, with jitbt_error set, on a thread that is already inside. */
bool host_lock(void);
void host_unlock(void);

/* Marks one of the engine's threads as always inside, since the program's malloc may capture. */
void host_adopt_thread(void);

/* Sets jitbt_error for this thread, and returns -1. */
int host_fail(const char *reason);

/* How many libraries had been loaded and unloaded when the current job was asked for. */
typedef struct {
  unsigned long long loads, unloads;
} host_library_counts;
extern host_library_counts host_libraries;

/* Starts the Go runtime, and runs server on a thread that may call it. Returns why not, or NULL. */
const char *goruntime_start(void (*server)(void));
