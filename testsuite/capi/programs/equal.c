/* Stacks of every shape, on which jitbt_capture must equal _Unwind_Backtrace. */
#include "trace.h"

#include <errno.h>
#include <link.h>
#include <setjmp.h>
#include <time.h>

#include "generated.h"

FRAME void descend(int depth, action *f) { depth ? descend(depth - 1, f) : f(); }
FRAME void recursion(void) { descend(200, agree); }

static volatile int run_time_size = 100;

FRAME void variable_size(void) {
  char pad[run_time_size];
  __asm__ volatile("" : : "r"(pad) : "memory");
  agree();
}

// gcc describes this frame with DWARF expressions.
FRAME void realigned(void) {
  _Alignas(128) char aligned[128];
  char pad[run_time_size];
  __asm__ volatile("" : : "r"(pad), "r"(aligned) : "memory");
  variable_size();
}

FRAME void huge_frame(void) {
  char pad[1 << 20];
  __asm__ volatile("" : : "r"(pad) : "memory");
  realigned();
}

// Frames on each side of the sizes that a brief rule can hold on arm64.
#define SIZED(size, next)                        \
  FRAME void sized_##size(void) {                \
    char pad[size];                              \
    __asm__ volatile("" : : "r"(pad) : "memory"); \
    next();                                      \
  }
SIZED(32736, agree) SIZED(32752, sized_32736) SIZED(32768, sized_32752)
SIZED(65504, sized_32768) SIZED(65520, sized_65504) SIZED(65536, sized_65520)
FRAME void frame_sizes(void) { sized_65536(); }

void by_other_register(action *);
ASM_FUNCTION(by_other_register, BY_OTHER_REGISTER);
FRAME void spill_registers(void) {
  SPOIL_OTHER_REGISTER();
  agree();
}
FRAME void other_register(void) { by_other_register(spill_registers); }

static sigjmp_buf escape;
FRAME _Noreturn void agree_and_escape(void) {
  agree();
  siglongjmp(escape, 1);
}
FRAME void ends_in_call(void) { agree_and_escape(); }
FRAME void no_return(void) {
  if (!sigsetjmp(escape, 1)) ends_in_call();
}

static int compare(const void *a, const void *b) { return agree(), 0; }
// The dynamic linker holds its lock meanwhile.
static int visit(struct dl_phdr_info *info, size_t size, void *data) { return agree(), 1; }
FRAME void callbacks(void) {
  qsort((int[]){3, 1, 2}, 3, sizeof(int), compare);
  dl_iterate_phdr(visit, NULL);
  atexit(agree);
}

__attribute__((constructor)) static void before_main(void) {
  if (getenv("BEFORE_MAIN")) agree();
}

FRAME void thread(void) { on_thread(huge_frame); }
FRAME void fiber(void) { on_fiber(realigned, map_guarded(STACK_SIZE), STACK_SIZE); }

FRAME void raise_second(void) { raise(SIGUSR2); }
FRAME void nested_signals(void) {
  handle(SIGUSR1, raise_second, 0);
  handle(SIGUSR2, realigned, 0);
  raise(SIGUSR1);
}

FRAME void signal_stack(void) {
  use_signal_stack(STACK_SIZE);
  handle(SIGUSR1, agree, SA_ONSTACK);
  raise(SIGUSR1);
}

// The byte before this pc belongs to another function.
FRAME void trap(void) { __builtin_trap(); }
FRAME void first_instruction(void) {
  handle(TRAP_SIGNAL, agree_and_escape, 0);
  if (!sigsetjmp(escape, 1)) trap();
}

FRAME void registered(void) {
  struct eh_frame record;
  emit_registered(map_code(), 40, &record)(nested_signals);
  __deregister_frame(&record);
}

static volatile int steps;
FRAME void agree_at_step(void) { agree(), steps++; }

#ifdef __aarch64__
FRAME void agree_and_skip(int signal, siginfo_t *info, ucontext_t *context) { agree_at_step(), context->uc_mcontext.pc += 4; }

// A program cannot step itself, so this has a trap at each state of the link register.
void stepped(void);
ASM_FUNCTION(stepped, "brk 0;" SIGN "brk 0; stp x29, x30, [sp, -32]!;"
                      ".cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24; mov x30, 0; brk 0;"
                      "ldp x29, x9, [sp], 32; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_register x30, x9; brk 0;"
                      "mov x30, x9; .cfi_restore x30; brk 0;" AUTHENTICATE "brk 0; ret");

FRAME void every_instruction(void) {
  handle(SIGTRAP, agree_and_skip, SA_SIGINFO);
  by_other_register(stepped);
  CHECK(steps == 6);
}
#else
FRAME void nothing(void) {}

// The trap flag stops in prologues, epilogues, a PLT, the lazy binder and the vDSO.
FRAME void every_instruction(void) {
  struct eh_frame record;
  caller *generated = emit_registered(map_code(), 24, &record);
  handle(SIGTRAP, agree_at_step, 0);
  __asm__ volatile("pushf; orw $0x100, (%%rsp); popf" : : : "memory");
  generated(nothing);
  by_other_register(nothing);
  clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
  handle(SIGTRAP, nothing, 0);
  __asm__ volatile("pushf; andw $~0x100, (%%rsp); popf" : : : "memory");
  __deregister_frame(&record);
  CHECK(steps > 50);
}
#endif

FRAME void short_buffers(void) {
  CHECK(jitbt_capture(NULL, 0) == 0);
  uintptr_t *end = (uintptr_t *)(map_guarded(PAGE) + PAGE), want[3];
  for (size_t max = 1; max <= COUNT(want); max++) {
    libgcc_capture(want, max);
    errno = EDOM;
    CHECK(jitbt_capture(end - max, max) == max && errno == EDOM);
    CHECK(memcmp(end - max + 1, want + 1, (max - 1) * sizeof *want) == 0);
  }
}

enum { DEEP = 50000 };
FRAME void agree_deeply(void) {
  static uintptr_t got[2 * DEEP], want[2 * DEEP];
  size_t count = jitbt_capture(got, COUNT(got));
  CHECK(count > DEEP && count == libgcc_capture(want, COUNT(want)));
  CHECK(memcmp(got + 1, want + 1, (count - 1) * sizeof *got) == 0);
}
FRAME void deep(void) { descend(DEEP, agree_deeply); }

SCENES(SCENE(recursion), SCENE(huge_frame), SCENE(other_register), SCENE(no_return), SCENE(callbacks), SCENE(thread),
       SCENE(fiber), SCENE(nested_signals), SCENE(signal_stack), SCENE(first_instruction), SCENE(registered),
       SCENE(every_instruction), SCENE(short_buffers), SCENE(deep), SCENE(frame_sizes))
