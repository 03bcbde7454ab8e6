/* The moments in which a program throws: it has run out of something, or has lost it. */
#include "trace.h"

#include <dlfcn.h>
#include <sys/socket.h>

#include "generated.h"
#include "helper.h"

FRAME void no_threads(void) {
  become_new_user();
  rlim_t old = set_soft_limit(RLIMIT_NPROC, 1);
  fails();
  // At some of these the helper starts, and then cannot make its threads.
  for (int limit = 2; limit < 8; limit++) set_soft_limit(RLIMIT_NPROC, limit), CHECK(named() || *jitbt_error());
  set_soft_limit(RLIMIT_NPROC, old);
  WORKS();
}

static rlim_t use_up_memory(void) {
  rlim_t old = set_soft_limit(RLIMIT_AS, 0);
  while (malloc(1)) continue;
  return old;
}

FRAME void no_memory(void) {
  libgcc_capture(NULL, 0);
  rlim_t old = use_up_memory();
  WORKS();
  CHECK(jitbt_prepare() == -1 && strcmp(jitbt_error(), "out of memory") == 0);
  CHECK(jitbt_name_code(&old, 1, "f", NULL, 0) == -1 && strcmp(jitbt_error(), "out of memory") == 0);
  set_soft_limit(RLIMIT_AS, old);
  OK(jitbt_prepare());
  agree_prepared();
}

FRAME void no_memory_later(void) {
  OK(jitbt_prepare());
  no_memory();
}

enum { FEW_FILES = 32 };

static void use_up_descriptors(void) {
  set_soft_limit(RLIMIT_NOFILE, FEW_FILES);
  while (open("/dev/null", O_RDONLY) >= 0) continue;
}

FRAME void no_descriptors(void) {
  use_up_descriptors();
  for (int last = FEW_FILES - 1; last > FEW_FILES - 5; last--) fails(), CHECK(close(last) == 0);
  WORKS();
}

// The helper has been started, but has opened no file.
FRAME void no_descriptors_later(void) {
  CHECK(jitbt_load_descriptor("empty.toml", "", 0) == -1);
  use_up_descriptors();
  WORKS();
}

// Nor can a child open them.
FRAME void no_descriptors_or_threads(void) {
  become_new_user();
  CHECK(jitbt_load_descriptor("empty.toml", "", 0) == -1);
  use_up_descriptors();
  rlim_t old = set_soft_limit(RLIMIT_NPROC, 1);
  agree();
  CHECK(!named() && strstr(jitbt_error(), "too many open files"));
  set_soft_limit(RLIMIT_NPROC, old);
  WORKS();
}

static int sockets[8];

FRAME void each_holds_its_byte(void) {
  char got[8];
  for (size_t i = 0; i < COUNT(sockets); i++)
    CHECK(read(sockets[i], got, sizeof got) == 1 && read(sockets[i], got, sizeof got) == -1 && errno == EAGAIN);
  for (size_t i = 0; i < COUNT(sockets); i++) CHECK(write(sockets[i], "a", 1) == 1);
}

// The library's numbers come to be those of the program's own sockets.
FRAME void reused_numbers(void) {
  WORKS();
  pid_t first = own_helper();
  closefrom(3);
  for (size_t i = 0; i < COUNT(sockets); i += 2) CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, &sockets[i]) == 0);
  for (size_t i = 0; i < COUNT(sockets); i++) CHECK(write(sockets[i], "a", 1) == 1);
  await_end(first);
  in_child(each_holds_its_byte);
  WORKS();
  each_holds_its_byte();
}

FRAME void standard_numbers(void) {
  close(0), close(1);
  WORKS();
  CHECK(open("/dev/null", O_RDWR) == 0 && dup(0) == 1);
}

FRAME void broken_output(void) {
  uintptr_t pc = (uintptr_t)broken_output;
  int ends[2];
  signal(SIGPIPE, SIG_DFL);
  CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
  CHECK(jitbt_print(&pc, 1, ends[1]) == -1 && strcmp(jitbt_error(), "Broken pipe") == 0);
  rlim_t old = set_soft_limit(RLIMIT_FSIZE, 0);
  CHECK(jitbt_print(&pc, 1, creat("large", 0600)) == -1 && strcmp(jitbt_error(), "File too large") == 0);
  set_soft_limit(RLIMIT_FSIZE, old);
}

static struct trace kept;
FRAME void keep(void) { take(&kept, (capturer *[]){jitbt_capture}, 1); }

// small.so is stripped, and names small.debug.
FRAME void truncated_debug_file(void) {
  ((caller *)dlsym(dlopen("./small.so", RTLD_NOW), "enter"))(keep);
  show(&kept);
  CHECK(system("cp small.debug whole.debug") == 0 && truncate("small.debug", 0) == 0);
  show(&kept);
  puts(jitbt_error());
  CHECK(system("cat whole.debug >small.debug") == 0);
  show(&kept);
}

// The caller is about to be lost, so this cannot return.
static action *lose_caller;
FRAME void capture_lose_capture(void) {
  struct trace t[2][3];
  for (volatile int lap = 0; lap < 2; lap++) {
    if (lap == 1) lose_caller();
    take(t[lap], (capturer *[]){jitbt_capture, jitbt_capture, jitbt_capture_prepared}, 3);
  }
  for (int i = 0; i < 3; i++) CHECK(t[1][i].count >= 2 && is_prefix(&t[1][i], &t[0][0]));
  show(&t[1][0]);
  puts(jitbt_error());
  _exit(0);
}

static void truncate_library(void) { CHECK(truncate("doomed.so", 0) == 0); }
FRAME void truncated_library(void) {
  lose_caller = truncate_library;
  ((caller *)dlsym(dlopen("./doomed.so", RTLD_NOW), "enter"))(capture_lose_capture);
}

static void *code;
static void unmap_code(void) { CHECK(munmap(code, PAGE) == 0); }
static void protect_code(void) { CHECK(mprotect(code, PAGE, PROT_NONE) == 0); }
FRAME void from_generated(action *loss, void *page) {
  static struct eh_frame record;
  lose_caller = loss;
  emit_registered(code = page, 24, &record)(capture_lose_capture);
}
FRAME void unmapped_code(void) { from_generated(unmap_code, map_code()); }
FRAME void protected_code(void) { from_generated(protect_code, map_code()); }

// The library checks such pages two at a time, so each of a pair is tried.
static char *among_code(int index) {
  char *pages = mmap(NULL, 6 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages + (uintptr_t)pages % (2 * PAGE) + (2 + index) * PAGE;
}
FRAME void unmapped_even_page(void) { from_generated(unmap_code, among_code(0)); }
FRAME void unmapped_odd_page(void) { from_generated(unmap_code, among_code(1)); }

SCENES(SCENE(no_threads), SCENE(no_memory), SCENE(no_memory_later), SCENE(no_descriptors), SCENE(no_descriptors_later),
       SCENE(no_descriptors_or_threads), SCENE(reused_numbers), SCENE(standard_numbers), SCENE(broken_output),
       SCENE(truncated_debug_file), SCENE(truncated_library), SCENE(unmapped_code), SCENE(protected_code),
       SCENE(unmapped_even_page), SCENE(unmapped_odd_page))
