/* The library keeps two sockets. Messages go through one. The other is a lifeline: when its
 * last descriptor goes, as at exit or exec, the kernel kills the helper, even a stopped one. */
#include "channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

#include "error.h"
#include "spawn.h"
#include "system.h"

/* In milliseconds. A working helper says twice a second that it is alive. */
enum { WAIT_STEP = 250, MAX_SILENCE = 5000, MAX_START = 30000, MAX_WITHOUT_PROGRESS = 120000 };

/* The program may close any descriptor and reuse its number, so each is known by its inode. */
typedef struct {
  int number;
  dev_t device;
  ino_t inode; /* 0 if there is none */
} kept_socket;

static kept_socket talk, lifeline;
static bool has_spoken;
/* The helper gives up root by itself. Of other users, it has the real one that started it. */
static struct {
  long user, group;
  bool was_root;
} starter;

channel_loss channel_lost;

static bool lose(const char *what, const char *why) {
  channel_lost = (channel_loss){what, why};
  return false;
}

static bool is_ours(const kept_socket *kept) {
  struct stat now = {0};
  return kept->inode != 0 && SYSTEM(fstat, kept->number, &now) == 0 && now.st_ino == kept->inode && now.st_dev == kept->device;
}

static void drop(kept_socket *kept) {
  if (is_ours(kept)) SYSTEM(close, kept->number);
  kept->inode = 0;
}

/* A daemon that has closed the standard descriptors counts on getting their numbers back. */
static int above_standard(int number) {
  if (number > 2) return number;
  int moved = SYSTEM(fcntl, number, F_DUPFD_CLOEXEC, 3);
  SYSTEM(close, number);
  return moved == -EINVAL ? -EMFILE : moved;
}

static void keep(kept_socket *kept, int number) {
  struct stat made = {0};
  if (number >= 0) SYSTEM(fstat, number, &made);
  *kept = (kept_socket){number, made.st_dev, made.st_ino};
}

static int make_pair(kept_socket *ours, kept_socket *theirs) {
  int ends[2] = {0}, error = SYSTEM(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
  if (error) return error;
  keep(ours, above_standard(ends[0]));
  keep(theirs, above_standard(ends[1]));
  return ours->number < 0 ? ours->number : theirs->number < 0 ? theirs->number : 0;
}

bool channel_is_open(void) {
  return is_ours(&talk) && is_ours(&lifeline) &&
         (starter.was_root || (starter.user == SYSTEM(getuid) && starter.group == SYSTEM(getgid)));
}

void channel_close(void) {
  /* A child that ran no fork handlers may hold them open. */
  if (is_ours(&lifeline)) SYSTEM(shutdown, lifeline.number, SHUT_RDWR);
  if (is_ours(&talk)) SYSTEM(shutdown, talk.number, SHUT_RDWR);
  drop(&talk), drop(&lifeline);
  reap_keeper();
}

void channel_leave(void) {
  drop(&talk), drop(&lifeline);
  forget_keeper();
}

bool channel_open(void) {
  channel_close();
  kept_socket their_talk = {0}, their_lifeline = {0};
  int error = make_pair(&talk, &their_talk);
  if (!error) error = make_pair(&lifeline, &their_lifeline);
  struct timeval step = {.tv_usec = WAIT_STEP * 1000};
  if (!error) error = SYSTEM(setsockopt, talk.number, SOL_SOCKET, SO_RCVTIMEO, &step, sizeof step);
  const char *problem = error ? error_text(-error) : spawn_helper(their_talk.number, their_lifeline.number);
  drop(&their_talk), drop(&their_lifeline);
  if (problem) {
    channel_close();
    return lose("cannot start the helper process", problem);
  }
  has_spoken = false;
  starter.user = SYSTEM(getuid), starter.group = SYSTEM(getgid);
  starter.was_root = starter.user == 0 || SYSTEM(geteuid) == 0;
  return true;
}

long channel_send(const void *head, size_t head_size, const void *body, size_t body_size, int descriptor) {
  struct iovec pieces[] = {{(void *)head, head_size}, {(void *)body, body_size}};
  struct msghdr whole = {.msg_iov = pieces, .msg_iovlen = 2};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  if (descriptor >= 0) {
    whole.msg_control = control, whole.msg_controllen = sizeof control;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&whole);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor), rights->cmsg_level = SOL_SOCKET, rights->cmsg_type = SCM_RIGHTS;
    __builtin_memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  long sent = is_ours(&talk) ? SYSTEM(sendmsg, talk.number, &whole, MSG_NOSIGNAL | MSG_DONTWAIT) : -EBADF;
  return sent < 0 ? sent : 0;
}

static long milliseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The first line that a failing Go runtime writes, piece by piece. */
typedef struct {
  char text[256];
  size_t size;
} last_words;

/* Returns true once the line is whole. */
static bool add_words(last_words *words, const message *piece, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char next = i < sizeof piece->head ? ((const char *)&piece->head)[i] : piece->body[i - sizeof piece->head];
    if (words->size == sizeof words->text / 2 || (next == '\n' && words->size > 0)) return true;
    if (next >= ' ' && next <= '~') words->text[words->size++] = next;
  }
  return false;
}

/* A cap on memory is the likely cause. */
static void add_cap(last_words *words, int resource, const char *what) {
  struct rlimit limit = {0};
  size_t size = strlen(words->text);
  if (size > 0 && SYSTEM(prlimit64, 0, resource, NULL, &limit) == 0 && limit.rlim_max != RLIM_INFINITY)
    snprintf(words->text + size, sizeof words->text - size, " (it may have %lu MiB of %s)", limit.rlim_max >> 20, what);
}

static void lose_with_words(last_words *words) {
  words->text[words->size] = '\0';
  add_cap(words, RLIMIT_AS, "address space"), add_cap(words, RLIMIT_DATA, "memory");
  lose(has_spoken ? "the helper process ended" : "the helper process ended as it started", words->size ? words->text : NULL);
}

const message *channel_receive(void) {
  static message got;
  static last_words words;
  words.size = 0;
  for (long silent = 0, waited = 0, before = milliseconds(); is_ours(&talk);) {
    struct iovec pieces[] = {{&got.head, sizeof got.head}, {got.body, MAX_BODY}};
    struct msghdr whole = {.msg_iov = pieces, .msg_iovlen = 2};
    long size = SYSTEM(recvmsg, talk.number, &whole, 0);
    /* Time for which this process was itself stopped does not count. */
    long now = milliseconds(), step = now - before < WAIT_STEP ? now - before : WAIT_STEP;
    before = now, silent += step, waited += step;

    if (size >= (long)sizeof got.head && got.head.mark == MESSAGE_MARK) {
      got.size = size - sizeof got.head, got.body[got.size] = '\0';
      has_spoken = true, silent = 0;
      if (got.head.kind != SAY_ALIVE) return &got;
    } else if (size == 0 || (size > 0 && add_words(&words, &got, size))) {
      lose_with_words(&words);
      return NULL;
    } else if (size < 0 && size != -EINTR && size != -EAGAIN && size != -ECONNRESET) { /* a reset precedes what was sent */
      lose("cannot hear the helper process", error_text(-size));
      return NULL;
    }
    if (silent >= (has_spoken ? MAX_SILENCE : MAX_START) || waited >= MAX_WITHOUT_PROGRESS) {
      lose("the helper process does not answer", NULL);
      return NULL;
    }
  }
  lose("the program closed the library's socket during the call", NULL);
  return NULL;
}
