/* gdb sleeps in sigsuspend until SIGCHLD tells it that the inferior has
 * stopped. Go refuses to block that signal on its own threads, so one of them
 * can take it just before gdb sleeps, and gdb then never wakes. This passes
 * the signal on to gdb's thread. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct sigaction gdb_action;

static void forward(int signal, siginfo_t *info, void *context) {
  int saved_errno = errno;
  pid_t main_thread = getpid();
  if (syscall(SYS_gettid) != main_thread)
    syscall(SYS_tgkill, main_thread, main_thread, signal);
  else if (gdb_action.sa_flags & SA_SIGINFO)
    gdb_action.sa_sigaction(signal, info, context);
  else
    gdb_action.sa_handler(signal);
  errno = saved_errno;
}

/* Call after the Go runtime has started. Calling again does no harm. */
void jitbt_forward_sigchld(void) {
  struct sigaction action;
  if (sigaction(SIGCHLD, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN || action.sa_sigaction == forward)
    return;
  gdb_action = action;
  action.sa_sigaction = forward;
  action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGCHLD, &action, NULL);
}
