/* The helper has no rights over the program or its files. The calling thread sends it the memory
 * and opens the files that it wants, so it sees just what the program may see at that moment. */
#include "serve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "spawn.h"
#include "system.h"

static long reply(int64_t value) { return channel_send(&value, sizeof value, NULL, 0, -1); }

/* A body or descriptor that cannot be sent gives way to the reason. */
static long reply_with(const void *body, size_t size, int descriptor) {
  long error = channel_send(&(int64_t){0}, sizeof(int64_t), body, size, descriptor);
  return error ? reply(error) : 0;
}

/* Opens a file or folder by a descriptor that only holds it, so that it cannot be swapped for a device. */
static int reopen(int held, const char *path) {
  struct stat status = {0};
  SYSTEM(fstat, held, &status);
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return -EINVAL;
  char link[32] = "/proc/thread-self/fd/", *digit = link + sizeof "/proc/thread-self/fd/" - 1;
  for (int rest = held; rest >= 10; rest /= 10) digit++;
  do *digit-- = '0' + held % 10;
  while (held /= 10);
  int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, file = SYSTEM(openat, AT_FDCWD, link, flags);
  return file == -ENOENT ? SYSTEM(openat, AT_FDCWD, path, flags) : file;
}

static int open_wanted(const message *want) {
  int held = SYSTEM(openat, AT_FDCWD, want->body, O_PATH | O_CLOEXEC | (want->head.a & O_NOFOLLOW));
  if (held < 0 || want->head.a & O_PATH) return held;
  int file = reopen(held, want->body);
  SYSTEM(close, held);
  return file;
}

static long reply_with_file(int file) {
  if (file < 0) return reply(file);
  long error = reply_with(NULL, 0, file);
  SYSTEM(close, file);
  return error;
}

/* A child can make room among its copies of the descriptors. */
static int serve_file_in_child(void *want) {
  lift_limit(RLIMIT_NOFILE);
  SYSTEM(close, 0), SYSTEM(close, 1);
  return -reply_with_file(open_wanted(want));
}

static long serve_file(const message *want) {
  int file = open_wanted(want), result = file == -EMFILE ? run_in_child(serve_file_in_child, (void *)want) : -1;
  /* A child that was killed may or may not have replied. */
  return result >= 0 ? -result : result == -EINTR ? result : reply_with_file(file);
}

long serve(const message *want) {
  switch (want->head.kind) {
  case WANT_MEMORY: return reply_with((void *)want->head.a, want->head.b, -1);
  case WANT_FILE: return serve_file(want);
  default: return reply(guard_kind_at(want->head.a));
  }
}
