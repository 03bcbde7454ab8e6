/* The capture loop.
 *
 * Nearly every frame has a brief rule, for which pc, sp and fp are enough. Where
 * one has not, the frames since the last full state are gone through again with
 * all registers. What has no rule at all is left to the engine, which does the
 * whole capture anew and makes rules on its way. */
#include "capture.h"

#include "error.h"
#include "job.h"

#define UNLIKELY(condition) __builtin_expect(condition, 0)

/* Rule 0, which leaves a frame to the engine, also stands for a miss. */
static __attribute__((noinline)) const frame_rule *rule_at(capture *c, uintptr_t pc, bool interrupted) {
  rule_site site;
  uint32_t epoch = rule_epoch();
  if (find_site(pc, interrupted, &site) && guard_holds(pc, &site.guard, &c->checks)) {
    if (site.guard.kind == GUARD_LIBRARY) c->salt = salt_of(&site.guard);
    if (site.guard.kind != GUARD_CODE && !interrupted) remember_brief(pc, &site, epoch);
  } else if (find_prepared(pc, interrupted, !c->may_ask, &site, &epoch) && guard_holds(pc, &site.guard, &c->checks)) {
    remember_site(pc, interrupted, &site, epoch);
  } else {
    return &frame_rules[0];
  }
  c->offset = site.offset;
  return &frame_rules[site.rule];
}

/* Stores pcs from frame on for as long as rules are brief. Returns true if the
 * capture is done, and otherwise sets *reached to the count at which it gave up. */
static inline bool follow_brief_rules(capture *c, const frame_state *frame, size_t *reached) {
  *reached = c->count;
  /* From an sp in the upper half of the address space, a frame could wrap around. */
  if (frame->interrupted || !is_known(frame, REG_FP) || (intptr_t)frame->regs[REG_SP] < 0) return false;
  uintptr_t pc = frame->regs[REG_PC], sp = frame->regs[REG_SP], fp = frame->regs[REG_FP];
  uintptr_t *out = c->pcs + c->count;
  size_t room = c->max - c->count;
  /* While low <= sp, one comparison shows that all of a frame can be read. */
  uintptr_t high = window_has_word(c->window, sp) ? c->window.high : 0;

  for (;;) {
    uint32_t brief = find_brief(pc, c->salt);
    if (UNLIKELY(brief == BRIEF_NONE) && (brief = rule_at(c, pc, false)->brief) == BRIEF_NONE) break;
    if (UNLIKELY(brief & BRIEF_OUTERMOST)) {
      *out++ = pc;
      goto done;
    }
    uintptr_t size = brief >> BRIEF_SIZE_SHIFT, fp_depth = (brief & BRIEF_FP_WORDS) * WORD_BYTES, callee_pc = pc;
    uintptr_t gap = (brief >> BRIEF_GAP_SHIFT & BRIEF_GAP_WORDS) * WORD_BYTES;
    /* A recursion goes round here, without waiting for each look-up. */
    do {
      uintptr_t cfa = sp + size;
      if (brief & BRIEF_FROM_FP) {
        cfa = fp + size;
        if (UNLIKELY(cfa < sp + gap + WORD_BYTES || cfa - gap - fp_depth < sp)) goto gave_up;
      }
      uintptr_t top = cfa - gap;
      *out = pc;
      if (UNLIKELY(cfa > high)) {
        if (!read_word(&c->window, top - WORD_BYTES, &pc) || (fp_depth && !read_word(&c->window, top - fp_depth, &fp))) goto gave_up;
        high = window_has_word(c->window, cfa - WORD_BYTES) ? c->window.high : 0;
      } else {
        __builtin_memcpy(&pc, (void *)(top - WORD_BYTES), WORD_BYTES);
        if (fp_depth) __builtin_memcpy(&fp, (void *)(top - fp_depth), WORD_BYTES);
      }
      pc = bare_address(pc), sp = cfa;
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
  return !term.load || read_word(&c->window, *value, value);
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

static step_result follow_terms(capture *c, frame_state *frame, const frame_rule *rule) {
  uintptr_t cfa, values[REG_COUNT];
  if (rule->kind == RULE_OUTERMOST) return NO_CALLER;
  if (!evaluate(c, frame, rule->cfa, &cfa)) return DAMAGED;
  frame->regs[REG_CFA] = cfa += rule->cfa_addend;
  frame->known |= REG_BIT(REG_CFA);

  reg_set wanted = rule->recovered, kept = rule->kept, found = 0;
  if (fp_is_restored(frame, rule)) wanted &= ~REG_BIT(REG_FP), kept |= REG_BIT(REG_FP);
  for (reg_set rest = wanted; rest; rest &= rest - 1) {
    int reg = __builtin_ctzll(rest);
    found |= (reg_set)evaluate(c, frame, rule->regs[reg], &values[reg]) << reg;
  }
  frame->regs[REG_SP] = cfa;
  for (reg_set rest = found; rest; rest &= rest - 1) frame->regs[__builtin_ctzll(rest)] = values[__builtin_ctzll(rest)];
  frame->known = (frame->known & kept) | found | (~wanted & REG_BIT(REG_SP));
  frame->interrupted = rule->kind == RULE_SIGNAL;
  if (!frame->interrupted) frame->regs[REG_PC] = bare_address(frame->regs[REG_PC]);
  return is_known(frame, REG_PC) && is_known(frame, REG_SP) ? FOUND_CALLER : DAMAGED;
}

/* Turns frame into its caller, if it has one that can be believed. */
static step_result follow_rule(capture *c, frame_state *frame, const frame_rule *rule) {
  uintptr_t pc = frame->regs[REG_PC], sp = frame->regs[REG_SP];
  step_result result = rule->kind == RULE_PROGRAM ? run_program(c, frame, rule) : follow_terms(c, frame, rule);
  if (result != FOUND_CALLER || frame->regs[REG_SP] > sp) return result;
  bool moved = frame->regs[REG_PC] != pc || frame->regs[REG_SP] != sp;
  if (moved && may_turn(c, frame->regs[REG_PC], frame->regs[REG_SP])) return FOUND_CALLER;
  /* The engine has no limit on turns, and knows of frames on a second stack. */
  return NEEDS_ENGINE;
}

/* Returns false if the engine could get further. */
static inline bool follow_rules(capture *c, frame_state *frame) {
  for (size_t reached; c->count < c->max && !follow_brief_rules(c, frame, &reached);) {
    while (c->count <= reached) {
      uintptr_t pc = frame->regs[REG_PC];
      const frame_rule *rule = rule_at(c, pc, frame->interrupted);
      if (rule->kind == RULE_ENGINE) {
        /* A sound rule led here, so the pc counts unless it is plainly not code. */
        if (frame->interrupted || page_is_readable(page_of(pc - 1))) c->pcs[c->count++] = pc;
        return false;
      }
      c->pcs[c->count++] = pc;
      step_result result = follow_rule(c, frame, rule);
      if (result == DAMAGED && c->may_ask) fail("the trace is cut short: a frame's caller cannot be read (corrupt stack?)");
      if (result != FOUND_CALLER) return result != NEEDS_ENGINE;
    }
  }
  return true;
}

static inline void first_frame(const entry_frame *entry, frame_state *frame) {
  frame->known = unpack_entry(entry, frame->regs) | REG_BIT(REG_SP) | REG_BIT(REG_PC);
  frame->regs[REG_SP] = (uintptr_t)(entry + 1), frame->regs[REG_PC] = bare_address(entry->return_address);
  frame->interrupted = false;
}

/* found addresses are in pcs already, and stand if the engine cannot be asked. */
static __attribute__((noinline)) size_t ask_engine(uintptr_t *pcs, size_t max, size_t found, const frame_state *frame) {
  job job = {
      .request = {ASK_CAPTURE, .count = max, .known = frame->known,
                  .thread_pointer = (uintptr_t)__builtin_thread_pointer()},
      .answer = {pcs, .borrowed = true},
  };
  for (int reg = 0; reg < REG_COUNT; reg++) job.request.regs[reg] = is_known(frame, reg) ? frame->regs[reg] : 0;
  bool done = run_job(&job);
  size_t count = job.answer.filled / sizeof *pcs;
  return done || count > found ? count : found;
}

__attribute__((used, visibility("hidden"))) size_t capture_from(uintptr_t *pcs, size_t max, bool may_ask, const entry_frame *entry) {
  /* Field by field, as clearing the arrays would take as long as a short capture. */
  capture c;
  c.pcs = pcs, c.count = 0, c.max = max, c.may_ask = may_ask, c.salt = 0;
  c.checks.count = 0, c.checks.readable_count = 0;
  c.turn_count = 0, c.carried.started = false;
  c.window = first_window((uintptr_t)&entry->return_address, may_ask);
  frame_state frame;
  first_frame(entry, &frame);
  if (follow_rules(&c, &frame) || !may_ask) return c.count;

  first_frame(entry, &frame);
  return ask_engine(pcs, max, c.count, &frame);
}

/* C cannot read its caller's registers. They are only copied, so none needs restoring. */
WAY_IN(jitbt_capture, 1);
WAY_IN(jitbt_capture_prepared, 0);
