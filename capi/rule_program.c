/* Runs the programs that the engine makes of descriptors; see internal/unwind/program.go. */
#include "capture.h"

enum { MAX_DEPTH = 48, WORD_BITS = 64 };

static bool combine(uint32_t op, int64_t *left, int64_t b) {
  int64_t a = *left;
  uint64_t bits = a;
  switch (op) {
  case OP_ADD: *left = bits + b; return true;
  case OP_SUBTRACT: *left = bits - b; return true;
  case OP_MULTIPLY: *left = bits * b; return true;
  case OP_AND: *left = a & b; return true;
  case OP_OR: *left = a | b; return true;
  case OP_XOR: *left = a ^ b; return true;
  case OP_EQUAL: *left = a == b; return true;
  case OP_LESS: *left = a < b; return true;
  case OP_SHIFT_LEFT: *left = (uint64_t)b < WORD_BITS ? bits << b : 0; return b >= 0;
  case OP_SHIFT_RIGHT: *left = (uint64_t)b < WORD_BITS ? bits >> b : 0; return b >= 0;
  case OP_SHIFT_RIGHT_SIGNED: *left = a >> ((uint64_t)b < WORD_BITS ? b : WORD_BITS - 1); return b >= 0;
  case OP_DIVIDE:
  case OP_MODULO: {
    if (b == 0 || (b == -1 && a == INT64_MIN)) return false;
    bool rounded_up = a % b != 0 && (a % b < 0) != (b < 0);
    *left = op == OP_DIVIDE ? a / b - rounded_up : a % b + (rounded_up ? b : 0);
    return true;
  }
  }
  return false;
}

/* Less than a word is read from aligned words, lest the read reach into a page that it does not need. */
static bool load(capture *c, int64_t *top, int64_t size) {
  uintptr_t addr = *top, word;
  if (size == WORD_BYTES) return read_word(&c->window, addr, (uintptr_t *)top);
  *top = 0;
  for (uintptr_t at = addr + size - 1; size-- > 0; at--) {
    if (!read_word(&c->window, at - at % WORD_BYTES, &word)) return false;
    *top = *top << 8 | (word >> at % WORD_BYTES * 8 & 0xff);
  }
  return true;
}

step_result run_program(capture *c, frame_state *frame, const frame_rule *rule) {
  int64_t stack[MAX_DEPTH], *top = stack;
  bool carries = false;
  for (const instruction *at = rule->program, *end = at + rule->program_length; at < end; at++) {
    if (top == &stack[MAX_DEPTH - 1]) break;
    int64_t operand = at->operand;
    switch (at->op) {
    case OP_FAIL: return NEEDS_ENGINE;
    case OP_CONSTANT: *++top = operand; break;
    case OP_OFFSET: *++top = c->offset; break;
    case OP_INTERRUPTED: *++top = frame->interrupted; break;
    case OP_GET:
      if (!is_known(frame, operand)) return NEEDS_ENGINE;
      *++top = frame->regs[operand];
      break;
    case OP_SET: frame->regs[operand] = *top--, frame->known |= REG_BIT(operand); break;
    case OP_GET_CARRIED: *++top = c->carried.words[operand]; break;
    case OP_SET_CARRIED: c->carried.words[operand] = *top--; break;
    case OP_ENTER:
      if (c->carried.started && c->carried.owner != operand) return NEEDS_ENGINE;
      c->carried.owner = operand, carries = true;
      if (!c->carried.started) *++top = CARRIED_NOTHING;
      else if (c->carried.pc == frame->regs[REG_PC] && c->carried.sp == frame->regs[REG_SP]) *++top = CARRIED_FOR_FRAME;
      else *++top = CARRIED_EARLIER;
      break;
    case OP_LOAD:
      if (!load(c, top, operand)) return NEEDS_ENGINE;
      break;
    case OP_SKIP: at += operand; break;
    case OP_SKIP_IF_ZERO: at += *top-- == 0 ? operand : 0; break;
    case OP_KEEP: frame->known &= operand; break;
    case OP_OUTERMOST: return NO_CALLER;
    case OP_CALLED:
      frame->regs[REG_PC] = bare_address(frame->regs[REG_PC]);
      if (carries) c->carried.started = true, c->carried.pc = frame->regs[REG_PC], c->carried.sp = frame->regs[REG_SP];
      frame->interrupted = false;
      return FOUND_CALLER;
    default:
      top--;
      if (!combine(at->op, top, top[1])) return NEEDS_ENGINE;
    }
  }
  return NEEDS_ENGINE;
}
