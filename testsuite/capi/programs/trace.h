/* What the tests of the C API share. A program is a list of named scenes; see play. */
#define _GNU_SOURCE
#include <jitbt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#ifdef __aarch64__
#include "cpu_arm64.h"
#else
#include "cpu_amd64.h"
#endif

#define ASM_FUNCTION(name, body) \
  __asm__(".pushsection .text; .p2align 2; .globl " #name ";" #name ": .cfi_startproc;" body "; .cfi_endproc; .popsection")

#ifdef __clang__
#define FRAME __attribute__((noinline, unused)) static
#else
#define FRAME __attribute__((noipa, unused)) static
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) \
  ((condition) ? (void)0 : (dprintf(2, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), _exit(1)))
#define OK(call) ((call) != -1 ? (void)0 : (dprintf(2, "%s:%d: %s\n", __FILE__, __LINE__, jitbt_error()), _exit(1)))

enum { MAX_DEPTH = 256, STACK_SIZE = 256 << 10 };

typedef void action(void);
typedef size_t capturer(uintptr_t *pcs, size_t max);
struct trace { uintptr_t pcs[MAX_DEPTH]; size_t count; };

struct collector { uintptr_t *pcs; size_t max, seen; };

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *data) {
  struct collector *c = data;
  uintptr_t pc = _Unwind_GetIP(context);
  if (pc == 0 || c->seen > c->max) return _URC_END_OF_STACK;  // libgcc gives the root a caller at 0
  if (c->seen++ > 0) c->pcs[c->seen - 2] = pc;                // the first is libgcc_capture's own
  return _URC_NO_REASON;
}

FRAME size_t libgcc_capture(uintptr_t *pcs, size_t max) {
  struct collector c = {pcs, max, 0};
  _Unwind_Backtrace(collect, &c);
  return c.seen - 1;
}

/* take captures in each way from one call site, so that even the first addresses are equal. */
FRAME void take(struct trace *traces, capturer *const *ways, size_t count) {
  for (volatile size_t i = 0; i < count; i++) traces[i].count = ways[i](traces[i].pcs, MAX_DEPTH);
}

static inline int is_prefix(const struct trace *part, const struct trace *whole) {
  return part->count <= whole->count && memcmp(part->pcs, whole->pcs, part->count * sizeof(uintptr_t)) == 0;
}

static inline void require_equal(const struct trace *got, const struct trace *want) {
  if (got->count == want->count && is_prefix(got, want)) return;
  dprintf(2, "got %zu addresses, want %zu\n", got->count, want->count);
  for (size_t i = 0; i < got->count || i < want->count; i++)
    dprintf(2, "%16lx %16lx\n", i < got->count ? got->pcs[i] : 0, i < want->count ? want->pcs[i] : 0);
  jitbt_print(want->pcs, want->count, 2);
  _exit(1);
}

/* agree requires libgcc's addresses of a capture that may be cold, and of one that is warm. */
FRAME void agree(void) {
  struct trace t[3];
  take(t, (capturer *[]){libgcc_capture, jitbt_capture, jitbt_capture}, COUNT(t));
  require_equal(&t[1], &t[0]);
  require_equal(&t[2], &t[0]);
}

/* agree_prepared is agree for a handler that may have interrupted anything. */
FRAME void agree_prepared(void) {
  struct trace t[2];
  take(t, (capturer *[]){libgcc_capture, jitbt_capture_prepared}, COUNT(t));
  require_equal(&t[1], &t[0]);
}

static inline int print_name(const jitbt_call *call, void *unused) {
  const char *name = call->function ? call->function : "??";
  printf(" %s", name);
  return strcmp(name, "main") == 0 || strcmp(name, "play") == 0;
}

/* show prints a line of names, down to the scene. */
static inline void show(const struct trace *t) {
  OK(jitbt_resolve(t->pcs, t->count, print_name, NULL));
  printf("\n");
}

/* look shows its own stack, which must be the same cold and warm. */
FRAME void look(void) {
  struct trace t[2];
  take(t, (capturer *[]){jitbt_capture, jitbt_capture}, COUNT(t));
  require_equal(&t[1], &t[0]);
  show(&t[0]);
}

/* map_guarded returns memory between two pages that cannot be read. */
static inline char *map_guarded(size_t size) {
  char *start = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED && mprotect(start + PAGE, size, PROT_READ | PROT_WRITE) == 0);
  return start + PAGE;
}

static inline void handle(int signal, void *handler, int flags) {
  CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
}

static inline void use_signal_stack(size_t size) {
  CHECK(sigaltstack(&(stack_t){.ss_sp = map_guarded(size), .ss_size = size}, NULL) == 0);
}

FRAME void *run_action(void *f) {
  ((action *)f)();
  return NULL;
}

static inline pthread_t spawn(action *f) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run_action, f) == 0);
  return thread;
}

static inline void on_thread(action *f) { pthread_join(spawn(f), NULL); }

FRAME void on_fiber(action *f, char *stack, size_t size) {
  ucontext_t back, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  fiber.uc_link = &back;
  makecontext(&fiber, f, 0);
  swapcontext(&back, &fiber);
}

struct scene { const char *name; action *run; };
#define SCENE(function) {#function, function}

/* play runs the scenes that the arguments name. A hang ends in SIGALRM. */
FRAME int play(char **names, const struct scene *scenes, size_t count) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  alarm(120);
  for (; *names; names++) {
    size_t i = 0;
    while (i < count && strcmp(*names, scenes[i].name) != 0) i++;
    CHECK(i < count);
    scenes[i].run();
  }
  return 0;
}

#define SCENES(...)                                     \
  int main(int argc, char **argv) {                     \
    static const struct scene scenes[] = {__VA_ARGS__}; \
    return play(argv + 1, scenes, COUNT(scenes));       \
  }
