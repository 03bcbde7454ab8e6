/* The library holds a copy of the helper's executable, and so works wherever it is moved. It
 * prefers the file that is installed beside it: programs then share its pages, and a system may
 * forbid running what is not a file. */
#include "image.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "protocol.h"
#include "system.h"

#define HELPER_NAME "jitbt-helper"
#define IMAGE_PATH "/proc/self/fd/3"
_Static_assert(HELPER_IMAGE == 3, "IMAGE_PATH names it");

#ifndef MFD_EXEC
#define MFD_EXEC 0x10
#endif

__asm__(".pushsection .helper, \"a\"\n.p2align 4\nimage_start:\n.incbin \"" HELPER_NAME "\"\nimage_end:\n.popsection");
__attribute__((visibility("hidden"))) extern const char image_start[], image_end[];

/* The file as it was when the library was loaded. After a chdir or chroot, its path may lead to anyone's. */
static char file_path[PATH_MAX];
static struct stat file_at_load;

__attribute__((constructor)) static void find_file(void) {
  Dl_info library;
  const char *slash = dladdr(file_path, &library) ? strrchr(library.dli_fname, '/') : NULL;
  if (!slash) return;
  snprintf(file_path, sizeof file_path, "%.*s/" HELPER_NAME, (int)(slash - library.dli_fname), library.dli_fname);
  SYSTEM(newfstatat, AT_FDCWD, file_path, &file_at_load);
}

/* The build id is in the first page. */
static bool is_our_build(int file) {
  static char page[4096];
  struct stat now = {0};
  SYSTEM(fstat, file, &now);
  if (now.st_dev != file_at_load.st_dev || now.st_ino != file_at_load.st_ino || now.st_size != image_end - image_start ||
      now.st_ctim.tv_sec != file_at_load.st_ctim.tv_sec || now.st_ctim.tv_nsec != file_at_load.st_ctim.tv_nsec ||
      SYSTEM(pread64, file, page, sizeof page, 0) != sizeof page)
    return false;
  char difference = 0;
  for (size_t i = 0; i < sizeof page; i++) difference |= page[i] ^ image_start[i];
  return difference == 0;
}

/* qemu-user pretends about /proc/self, but not about /proc/thread-self. */
static const char emulator[] = "/proc/thread-self/exe";

static bool is_emulated(void) {
  Elf64_Ehdr header = {.e_machine = EM_OWN};
  int file = SYSTEM(openat, AT_FDCWD, emulator, O_RDONLY | O_CLOEXEC);
  SYSTEM(read, file, &header, sizeof header);
  SYSTEM(close, file);
  return header.e_machine != EM_OWN;
}

/* Runs HELPER_IMAGE, which stays open since an interpreter needs it. Returns minus the error's number. */
static long exec_image(char *program_id) {
  char *arguments[] = {HELPER_NAME, program_id, NULL}, *environment[] = {"GOTRACEBACK=none", NULL};
  long result = SYSTEM(execveat, HELPER_IMAGE, "", arguments, environment, AT_EMPTY_PATH);
  if (result == -ENOSYS || result == -ENOENT) result = SYSTEM(execve, IMAGE_PATH, arguments, environment); /* emulators */
  if (result == -ENOEXEC && is_emulated()) {
    char *emulated[] = {HELPER_NAME, IMAGE_PATH, program_id, NULL};
    SYSTEM(execve, emulator, emulated, environment);
  }
  return result;
}

/* Returns 0 or minus the error's number. */
static long copy_image(void) {
  long result = SYSTEM(memfd_create, HELPER_NAME, MFD_EXEC);
  if (result == -EINVAL) result = SYSTEM(memfd_create, HELPER_NAME, 0); /* before Linux 6.3 */
  for (const char *at = image_start; result >= 0 && at < image_end; at += result)
    result = SYSTEM(write, HELPER_IMAGE, at, image_end - at);
  return result < 0 ? result : 0;
}

static void exec_file(char *program_id) {
  SYSTEM(close, HELPER_IMAGE);
  if (S_ISREG(file_at_load.st_mode) && is_our_build(SYSTEM(openat, AT_FDCWD, file_path, O_RDONLY | O_NONBLOCK | O_NOCTTY)))
    exec_image(program_id);
  SYSTEM(close, HELPER_IMAGE);
}

void exec_helper(char *program_id) {
  /* The helper can ask for any of the program's memory. If that is closed to debuggers, so should
   * the helper be from its first instruction, as a process is that cannot read its executable. */
  bool is_secret = SYSTEM(prctl, PR_GET_DUMPABLE) != 1;
  if (!is_secret) exec_file(program_id);
  long result = copy_image();
  if (result == 0 && is_secret && !is_emulated()) SYSTEM(fchmod, HELPER_IMAGE, S_IXUSR);
  if (result == 0) result = exec_image(program_id);
  if (is_secret) exec_file(program_id);
  SAY_NOT_STARTED_BECAUSE("cannot start the helper process from memory, nor as " HELPER_NAME " beside the library", result);
}

void say_not_started(const char *what, size_t size, long result) {
  message_head head = {MESSAGE_MARK, SAY_NOT_STARTED, -result};
  struct iovec pieces[] = {{&head, sizeof head}, {(void *)what, size}};
  struct msghdr whole = {.msg_iov = pieces, .msg_iovlen = 2};
  SYSTEM(sendmsg, HELPER_SOCKET, &whole, MSG_NOSIGNAL);
}
