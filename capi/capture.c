/* The capture loop.
 *
 * Nearly every frame has a brief rule, for which pc, sp and fp are enough. Where
 * one has not, the frames since the last full state are gone through again with
 * all registers. What has no rule at all is left to the engine, which finishes
 * the capture and makes rules on its way. */
#include "capture.h"

#include "_cgo_export.h"
#include "host.h"
#include "stack.h"

#define UNLIKELY(condition) __builtin_expect(condition, 0)

/* How often a stack may fail to rise, as where it changes to another. */
enum { MAX_TURNS = 32 };

typedef struct {
  uintptr_t *pcs;
  size_t count, max;
  bool may_ask;
  stack_window window;
  guard_checks checks;
  unsigned turn_count;
  struct {
    uintptr_t pc, sp;
  } turns[MAX_TURNS];
} capture;

/* Rule 0, which leaves a frame to the engine, also stands for a miss. */
static __attribute__((noinline)) const frame_rule *rule_at(capture *c, uintptr_t pc, bool interrupted) {
  rule_site site;
  uint32_t epoch = rule_epoch();
  if (find_site(pc, interrupted, &site) && guard_holds(pc, &site.guard, &c->checks)) {
    if (!interrupted && site.guard.kind == GUARD_NONE) remember_lasting(pc, site.rule, epoch);
    return &frame_rules[site.rule];
  }
  if (!find_prepared(pc, interrupted, !c->may_ask, &site, &epoch) || !guard_holds(pc, &site.guard, &c->checks))
    return &frame_rules[0];
  remember_site(pc, interrupted, &site, epoch);
  return &frame_rules[site.rule];
}

static inline bool read_word(capture *c, uintptr_t addr, uintptr_t *word) {
  if (!window_has_word(c->window, addr)) {
    c->window = move_window(c->window, addr);
    if (!window_has_word(c->window, addr)) return false;
  }
  __builtin_memcpy(word, (void *)addr, WORD_BYTES);
  return true;
}

static inline bool is_known(const frame_state *frame, unsigned reg) { return frame->known >> reg & 1; }

/* Stores pcs from frame on for as long as rules are brief. Returns true if the
 * capture is done, and otherwise sets *reached to the count at which it gave up. */
static inline bool follow_brief_rules(capture *c, const frame_state *frame, size_t *reached) {
  *reached = c->count;
  if (frame->interrupted || !is_known(frame, REG_FP)) return false;
  uintptr_t pc = frame->regs[REG_PC], sp = frame->regs[REG_SP], fp = frame->regs[REG_FP];
  uintptr_t *out = c->pcs + c->count;
  size_t room = c->max - c->count;
  /* While low <= sp, one comparison shows that all of a frame can be read. */
  uintptr_t high = window_has_word(c->window, sp) ? c->window.high : 0;

  for (;;) {
    uint32_t brief = lasting_rule(pc);
    if (UNLIKELY(brief == BRIEF_NONE) && (brief = rule_at(c, pc, false)->brief) == BRIEF_NONE) break;
    if (UNLIKELY(brief & BRIEF_OUTERMOST)) {
      *out++ = pc;
      goto done;
    }
    uintptr_t size = brief >> BRIEF_SIZE_SHIFT, fp_depth = (brief & BRIEF_FP_WORDS) * WORD_BYTES, callee_pc = pc;
    /* A recursion goes round here, without waiting for each look-up. */
    do {
      uintptr_t cfa = sp + size;
      if (brief & BRIEF_FROM_FP) {
        cfa = fp + size;
        if (UNLIKELY(cfa < sp + WORD_BYTES || cfa - fp_depth < sp)) goto gave_up;
      }
      *out = pc;
      if (UNLIKELY(cfa > high)) {
        if (!read_word(c, cfa - WORD_BYTES, &pc) || (fp_depth && !read_word(c, cfa - fp_depth, &fp))) goto gave_up;
        high = window_has_word(c->window, cfa - WORD_BYTES) ? c->window.high : 0;
      } else {
        __builtin_memcpy(&pc, (void *)(cfa - WORD_BYTES), WORD_BYTES);
        if (fp_depth) __builtin_memcpy(&fp, (void *)(cfa - fp_depth), WORD_BYTES);
      }
      sp = cfa;
      out++;
      if (UNLIKELY(--room == 0)) goto done;
    } while (pc == callee_pc);
  }
gave_up:
  *reached = out - c->pcs;
  return false;
done:
  c->count = out - c->pcs;
  return true;
}

static inline bool evaluate(capture *c, const frame_state *frame, rule_term term, uintptr_t *value) {
  if (!is_known(frame, term.base)) return false;
  *value = frame->regs[term.base] + term.offset;
  return !term.load || read_word(c, *value, value);
}

/* Only through a frame at which the stack does not rise can a capture come round again. */
static bool may_turn(capture *c, uintptr_t pc, uintptr_t sp) {
  for (unsigned i = 0; i < c->turn_count; i++)
    if (c->turns[i].pc == pc && c->turns[i].sp == sp) return false;
  if (c->turn_count == MAX_TURNS) return false;
  c->turns[c->turn_count].pc = pc;
  c->turns[c->turn_count++].sp = sp;
  return true;
}

/* GCC says that fp is saved at fp to the very end of a function that realigns its stack. */
static bool fp_is_restored(const frame_state *frame, const frame_rule *rule) {
  rule_term term = rule->regs[REG_FP];
  uintptr_t fp = frame->regs[REG_FP];
  return frame->interrupted && term.load && term.base == REG_FP && term.offset == 0 &&
         (fp < frame->regs[REG_SP] || fp >= frame->regs[REG_CFA]);
}

/* Turns frame into its caller. Returns false if it has none that can be believed. */
static bool follow_rule(capture *c, frame_state *frame, const frame_rule *rule) {
  uintptr_t cfa, pc = frame->regs[REG_PC], sp = frame->regs[REG_SP], values[REG_COUNT];
  if (rule->kind == RULE_OUTERMOST || !evaluate(c, frame, rule->cfa, &cfa)) return false;
  frame->regs[REG_CFA] = cfa += rule->cfa_addend;
  frame->known |= 1 << REG_CFA;

  uint32_t wanted = rule->recovered, kept = rule->kept, found = 0;
  if (fp_is_restored(frame, rule)) wanted &= ~(1 << REG_FP), kept |= 1 << REG_FP;
  for (uint32_t rest = wanted; rest; rest &= rest - 1) {
    int reg = __builtin_ctz(rest);
    found |= evaluate(c, frame, rule->regs[reg], &values[reg]) << reg;
  }
  frame->regs[REG_SP] = cfa;
  for (uint32_t rest = found; rest; rest &= rest - 1) frame->regs[__builtin_ctz(rest)] = values[__builtin_ctz(rest)];
  frame->known = (frame->known & kept) | found | (~wanted & 1 << REG_SP);
  frame->interrupted = rule->kind == RULE_SIGNAL;

  if (!is_known(frame, REG_PC) || !is_known(frame, REG_SP)) return false;
  if (frame->regs[REG_SP] > sp) return true;
  return (frame->regs[REG_PC] != pc || frame->regs[REG_SP] != sp) && may_turn(c, frame->regs[REG_PC], frame->regs[REG_SP]);
}

static void run_capture_job(void *job) { goCapture(job); }

static size_t finish_without_rule(capture *c, const frame_state *frame) {
  if (c->may_ask) {
    capture_job job = {*frame, (uintptr_t)__builtin_thread_pointer(), c->pcs, c->count, c->max};
    if (host_run(run_capture_job, &job)) return job.count;
  }
  /* A sound rule led here, so the pc counts unless it is plainly not code. */
  uintptr_t pc = frame->regs[REG_PC];
  if (frame->interrupted || page_is_readable(page_of(pc - 1))) c->pcs[c->count++] = pc;
  return c->count;
}

/* What the ways in have pushed, from the lowest address up. */
typedef struct {
  uintptr_t padding, r15, r14, r13, r12, rbp, rbx, return_address;
} entry_frame;

__attribute__((used, visibility("hidden"))) size_t capture_from(uintptr_t *pcs, size_t max, bool may_ask, const entry_frame *entry) {
  enum { RBX = 3, R12 = 12, R13, R14, R15 };
  frame_state frame;
  frame.regs[RBX] = entry->rbx, frame.regs[REG_FP] = entry->rbp;
  frame.regs[R12] = entry->r12, frame.regs[R13] = entry->r13, frame.regs[R14] = entry->r14, frame.regs[R15] = entry->r15;
  frame.regs[REG_PC] = entry->return_address, frame.regs[REG_SP] = (uintptr_t)(entry + 1);
  frame.known = 1 << RBX | 1 << REG_FP | 1 << REG_SP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15 | 1 << REG_PC;
  frame.interrupted = false;

  /* Field by field, as clearing the arrays would take as long as a short capture. */
  capture c;
  c.pcs = pcs, c.count = 0, c.max = max, c.may_ask = may_ask;
  c.checks.count = 0, c.checks.readable_page = 0, c.turn_count = 0;
  c.window = first_window((uintptr_t)&entry->return_address, may_ask);

  for (size_t reached; c.count < max && !follow_brief_rules(&c, &frame, &reached);) {
    while (c.count <= reached) {
      const frame_rule *rule = rule_at(&c, frame.regs[REG_PC], frame.interrupted);
      if (rule->kind == RULE_ENGINE) return finish_without_rule(&c, &frame);
      pcs[c.count++] = frame.regs[REG_PC];
      if (!follow_rule(&c, &frame, rule)) return c.count;
    }
  }
  return c.count;
}

/* C cannot read its caller's registers. They are only copied, so none needs restoring. */
#define PUSH(reg) "push %" #reg "\n.cfi_adjust_cfa_offset 8\n"
#define WAY_IN(name, may_ask)                                                              \
  __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" \
          #name ":\n.cfi_startproc\nendbr64\n"                                             \
          PUSH(rbx) PUSH(rbp) PUSH(r12) PUSH(r13) PUSH(r14) PUSH(r15) PUSH(rax)            \
          "mov $" #may_ask ", %edx\nmov %rsp, %rcx\ncall capture_from\n"                   \
          "add $56, %rsp\n.cfi_adjust_cfa_offset -56\nret\n"                               \
          ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

WAY_IN(jitbt_capture, 1);
WAY_IN(jitbt_capture_prepared, 0);

static void run_prepare_job(void *unused) { goPrepare(); }

int jitbt_prepare(void) {
  first_window((uintptr_t)__builtin_frame_address(0), true);
  return host_run(run_prepare_job, NULL) ? 0 : -1;
}
