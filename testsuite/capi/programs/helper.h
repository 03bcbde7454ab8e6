/* What the tests of the helper process share. It follows trace.h. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static int has_own_line(const jitbt_call *call, void *unused) {
  return call->function && strcmp(call->function, "take") == 0 && call->file && strstr(call->file, "trace.h") ? 1 : 2;
}

/* named is whether a new trace has its first name and line. */
FRAME int named(void) {
  struct trace t;
  take(&t, (capturer *[]){jitbt_capture}, 1);
  return jitbt_resolve(t.pcs, t.count, has_own_line, NULL) == 1;
}

#define WORKS() (agree(), named() ? (void)0 : (dprintf(2, "%s:%d: no names: %s\n", __FILE__, __LINE__, jitbt_error()), _exit(1)))

/* fails requires that each call fails and says nothing false, and shows why. */
FRAME void fails(void) {
  struct trace t[2];
  take(t, (capturer *[]){libgcc_capture, jitbt_capture}, COUNT(t));
  CHECK(t[1].count > 0 && is_prefix(&t[1], &t[0]));
  CHECK(jitbt_resolve(t[0].pcs, t[0].count, has_own_line, NULL) == -1 && jitbt_prepare() == -1);
  CHECK(jitbt_print(t[0].pcs, 1, 1) == -1);
  dprintf(1, "%s\n", jitbt_error());
}

static inline const char *proc_file(pid_t process, const char *name) {
  static char text[8192];
  sprintf(text, "/proc/%d/%s", process, name);
  int file = open(text, O_RDONLY);
  memset(text, 0, sizeof text);
  if (file >= 0) (void)!read(file, text, sizeof text - 1), close(file);
  return text;
}

/* helper_of returns a program's running helper, which has the program's id as its argument, or 0. */
static inline pid_t helper_of(pid_t program) {
  DIR *all = opendir("/proc");
  pid_t found = 0;
  for (struct dirent *entry; !found && (entry = readdir(all));) {
    const char *command = proc_file(atoi(entry->d_name), "cmdline");
    if (strcmp(command, "jitbt-helper") == 0 && atoi(command + sizeof "jitbt-helper") == program) found = atoi(entry->d_name);
  }
  closedir(all);
  return found;
}

static inline pid_t own_helper(void) {
  pid_t helper = helper_of(getpid());
  CHECK(helper > 0);
  return helper;
}

/* The scene's alarm ends a wait in vain. */
static inline void await_end(pid_t process) {
  while (*proc_file(process, "cmdline")) usleep(1000);
}

static inline void in_child(action *f) {
  int status;
  pid_t child = fork();
  if (child == 0) alarm(100), f(), _exit(0);
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Returns the old soft limit. */
static inline rlim_t set_soft_limit(int resource, rlim_t value) {
  struct rlimit old;
  CHECK(getrlimit(resource, &old) == 0 && setrlimit(resource, &(struct rlimit){value, old.rlim_max}) == 0);
  return old.rlim_cur;
}

/* A user that has no other processes. */
static inline uid_t become_new_user(void) {
  uid_t user = 100000 + getpid();
  CHECK(setgroups(0, NULL) == 0 && setgid(user) == 0 && setuid(user) == 0);
  return user;
}

static inline void forbid(int call, int result) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, result),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(code), code}) == 0);
}
