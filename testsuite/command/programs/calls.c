// Usage: calls CALL FRAME
// Sleeps in a system call that a stop would disturb, under a frame of some shape, until
// standard input ends. It fails if the call has returned early.
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
// Keeps a local, and keeps the call before it from being a jump.
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { SIZE = 4000000 };
static char data[SIZE];
static struct iovec halves[] = {{data, SIZE / 2}, {data + SIZE / 2, SIZE / 2}};
static struct epoll_event event = {.events = EPOLLIN};
static struct timeval hour = {.tv_sec = 3600};
static sigset_t signals;
static int pair[2], poller, ok;

// These have no frame pointer, whatever the flags, and leave their caller's where it is.
#define CALL(name, test) \
  __attribute__((optimize("O2", "omit-frame-pointer"))) FRAME static void in_##name(void) { ok = test; }
CALL(write, write(1, data, SIZE) == SIZE)
CALL(writev, writev(1, halves, 2) == SIZE)
CALL(sendto, send(pair[0], data, SIZE, 0) == SIZE)
CALL(recvfrom, recv(pair[0], data, 2, MSG_WAITALL) == 2)
CALL(read, read(pair[0], data, 1) == 1)
CALL(epoll_pwait, epoll_pwait(poller, &event, 1, -1, NULL) == 1)
CALL(rt_sigtimedwait, sigwaitinfo(&signals, NULL) == SIGUSR1)

static void (*volatile call)(void);
static volatile int three = 3;

FRAME static void plain(void) { call(); KEEP(0); }
FRAME static void locals(void) { char some[200]; KEEP(some); call(); KEEP(some); }
FRAME static void large(void) { char pages[100000]; KEEP(pages); call(); KEEP(pages); }
FRAME static void aligned(void) { _Alignas(64) char line[64] = {0}; KEEP(line); call(); KEEP(line); }
FRAME static void sized(void) { char *some = alloca(100 * three); KEEP(some); call(); KEEP(some); }
FRAME static void pushing(void) {
  ((void (*)(int, int, int, int, int, int, int, int, int))call)(1, 2, 3, 4, 5, 6, 7, 8, 9);
  KEEP(0);
}
FRAME static void table(void) {
  switch (three) {
    case 0: puts("0"); break;
    case 1: abort();
    case 2: putchar('2'); break;
    case 3: call(); break;
    case 4: fflush(stdout); break;
    case 5: getchar(); break;
    case 6: sync(); break;
  }
  KEEP(0);
}
__attribute__((cold)) FRAME static void rarely(void) { KEEP(0); }
FRAME static void cold(void) {
  char some[40];
  KEEP(some);
  if (three) { rarely(); call(); }
  KEEP(some);
}

// An aligned frame has one of several sizes, and old return addresses around it would leave open which.
FRAME static void wipe(void) { char below[512] = {0}; KEEP(below); }
FRAME static void enter(void (*frame)(void)) { char above[128] = {0}; KEEP(above); wipe(); frame(); KEEP(above); }

// The child ends the call once standard input has ended.
static void wake_later(pid_t parent) {
  close(pair[0]);
  getchar();
  kill(parent, SIGUSR1);
  send(pair[1], "2", 1, MSG_NOSIGNAL);
  while (call == in_sendto && read(pair[1], data, SIZE) > 0) {}
  _exit(0);
}

int main(int argc, char **argv) {
#define PICK(arg, prefix, name) !strcmp(arg, #name) ? prefix##name:
  call = PICK(argv[1], in_, write) PICK(argv[1], in_, writev) PICK(argv[1], in_, sendto) PICK(argv[1], in_, recvfrom)
      PICK(argv[1], in_, read) PICK(argv[1], in_, epoll_pwait) in_rt_sigtimedwait;
  void (*volatile frame)(void) = PICK(argv[2], , locals) PICK(argv[2], , large) PICK(argv[2], , aligned)
      PICK(argv[2], , sized) PICK(argv[2], , pushing) PICK(argv[2], , table) PICK(argv[2], , cold) plain;

  sigaddset(&signals, SIGUSR1);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &hour, sizeof hour);
  if (call == in_recvfrom) send(pair[1], "1", 1, 0);
  epoll_ctl(poller = epoll_create1(0), EPOLL_CTL_ADD, 0, &event);
  pid_t self = getpid();
  if (!fork()) wake_later(self);
  enter(frame);
  return !ok;
}
