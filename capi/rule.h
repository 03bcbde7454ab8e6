/* The rules that the engine prepares for the capture loop, and the tables that keep them.
 *
 * A return address is looked up in three places, nearest first:
 *
 *   briefs    one word for a pc in a module
 *   sites     the rule for a pc, with the guard under which it holds
 *   prepared  all code that jitbt_prepare saw, sorted
 *
 * Any thread or signal handler may read and fill them, and none ever waits.
 *
 * Nobody tells us when a library is unloaded or generated code is freed, so a
 * rule for such code has a guard, which every capture checks anew. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch.h"

#pragma GCC visibility push(hidden)

/* 2^64 over the golden ratio, by which a product spreads the bits of a word. */
#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

/* This is only ever a base. */
enum { REG_CFA = REG_COUNT };

typedef struct {
  uintptr_t regs[REG_COUNT + 1];
  reg_set known;
  bool interrupted; /* the pc is not a return address */
} frame_state;

static inline bool is_known(const frame_state *frame, unsigned reg) { return frame->known >> reg & 1; }

/* A register plus an offset, or the word at that address. */
typedef struct {
  int32_t offset;
  uint16_t base, load;
} rule_term;

enum rule_kind { RULE_ENGINE, RULE_STEP, RULE_SIGNAL, RULE_OUTERMOST, RULE_PROGRAM };

/* internal/unwind/program.go explains these. */
enum {
  OP_FAIL, OP_CONSTANT, OP_OFFSET, OP_INTERRUPTED, OP_GET, OP_SET, OP_GET_CARRIED, OP_SET_CARRIED, OP_ENTER,
  OP_LOAD, OP_SKIP, OP_SKIP_IF_ZERO, OP_KEEP, OP_CALLED, OP_OUTERMOST,
  OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_MODULO, OP_AND, OP_OR, OP_XOR,
  OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_SHIFT_RIGHT_SIGNED, OP_EQUAL, OP_LESS,
};
enum { CARRIED_FOR_FRAME, CARRIED_NOTHING, CARRIED_EARLIER };
enum { MAX_CARRIED = 8 };

typedef struct {
  int64_t op, operand;
} instruction;

/* The usual rule, in 32 bits: the CFA is sp or fp plus a size. Below it is a gap of some
 * words, and then the return address. fp is unchanged, or saved some words below the gap. */
enum {
  BRIEF_NONE = 0,
  BRIEF_FP_WORDS = (1 << BRIEF_FP_BITS) - 1,
  BRIEF_FROM_FP = 1 << BRIEF_FP_BITS,
  BRIEF_OUTERMOST = BRIEF_FROM_FP << 1,
  BRIEF_GAP_SHIFT = BRIEF_FP_BITS + 2,
  BRIEF_GAP_WORDS = (1 << BRIEF_GAP_BITS) - 1,
  BRIEF_SIZE_SHIFT = BRIEF_GAP_SHIFT + BRIEF_GAP_BITS,
};

typedef struct {
  uint32_t kind, brief;
  reg_set kept, recovered;
  int32_t cfa_addend;
  uint32_t program_length;
  const instruction *program;
  rule_term cfa, regs[REG_COUNT];
} frame_rule;

/* Rules are shared, and never change or go. Number 0 leaves a frame to the engine. */
enum { MAX_RULES = 1 << 15 };
extern frame_rule frame_rules[MAX_RULES];

enum guard_kind {
  GUARD_NONE,      /* the code was loaded at start-up */
  GUARD_LIBRARY,   /* the witness is a build id, in a library's first page */
  GUARD_CODE,      /* the witness is the code itself */
  GUARD_GENERATED, /* any code outside the libraries; too weak to be remembered */
};

/* A guard holds while the witness, some bytes of the process, has the same digest. */
typedef struct {
  uintptr_t witness;
  uint64_t digest;
  uint32_t size;
  uint16_t kind;
  uint16_t paired; /* the aligned pairs of pages that it lies in were all code, so each may be checked as one */
} rule_guard;

typedef struct {
  rule_guard guard;
  uint32_t rule;
  uint32_t offset; /* of the pc in its prepared region */
} rule_site;

/* A row lasts until the next. */
typedef struct {
  uint32_t offset, rule;
} prepared_row;

typedef struct {
  uintptr_t start, end;
  rule_guard guard;
  uint32_t first_row, row_count;
  bool forgotten;
} prepared_region;

/* Sorted regions that do not overlap: those of one module, or of all runtimes. */
typedef struct {
  prepared_region *regions;
  prepared_row *rows;
  size_t region_count;
} prepared_layer;

/* The first layer that has a pc counts. One without regions ends the list. */
typedef struct {
  uint32_t epoch;
  prepared_layer *layers;
} prepared_table;

/* A word of briefs has the rest of the pc above its brief rule. If the rule has a
 * guard, the guard's salt is mixed into that, so it matches only once the guard has held. */
enum { BRIEFS_BITS = 16 };
extern uint64_t briefs[1 << BRIEFS_BITS];

#define SALTED (UINT32_C(1) << 31)

static inline uint32_t salt_of(const rule_guard *guard) {
  return guard->kind == GUARD_NONE ? 0 : SALTED | (guard->digest ^ guard->witness) * SCATTER >> 32;
}

static inline uint32_t find_brief(uintptr_t pc, uint32_t salt) {
  uint64_t word = __atomic_load_n(&briefs[pc % (1 << BRIEFS_BITS)], __ATOMIC_RELAXED);
  uint64_t difference = word >> 32 ^ pc >> BRIEFS_BITS;
  return __builtin_expect(difference == 0 || difference == salt, 1) ? (uint32_t)word : BRIEF_NONE;
}

/* An epoch ends when rules that were right may have become wrong, as with a new descriptor. */
uint32_t rule_epoch(void);

/* Finds what is known of a pc. The caller must check the guard. */
bool find_site(uintptr_t pc, bool interrupted, rule_site *site);
/* As a last resort, a rule will do that the engine might now make otherwise. */
bool find_prepared(uintptr_t pc, bool interrupted, bool last_resort, rule_site *site, uint32_t *epoch);
void remember_site(uintptr_t pc, bool interrupted, const rule_site *site, uint32_t epoch);
void remember_brief(uintptr_t pc, const rule_site *site, uint32_t epoch);

/* The next three are called under the library's lock. */

/* Finds or adds the rule that equals a given one, whose program it copies. The number is 0
 * if the table is full. Returns false if memory has run out. */
bool intern_rule(const frame_rule *rule, uint16_t *number);
/* Returns true if nothing reads an earlier table any more. */
bool publish_prepared(prepared_table *table);
/* The range from 0 to UINTPTR_MAX ends the epoch. */
void rules_forget(uintptr_t start, uintptr_t end);

/* The guard that code at pc needs, as far as the loader can tell. */
enum guard_kind guard_kind_at(uintptr_t pc);
/* helper/rule_guard.go has its twin. */
uint64_t witness_digest(const void *bytes, size_t size);

/* What one capture has checked already. */
enum { RECENT_CHECKS = 4, RECENT_PAGES = 8 };
typedef struct {
  struct {
    uintptr_t witness;
    uint64_t digest;
  } held[RECENT_CHECKS];
  struct {
    uintptr_t start, size;
  } readable[RECENT_PAGES];
  unsigned count, readable_count;
} guard_checks;

bool guard_holds(uintptr_t pc, const rule_guard *guard, guard_checks *checks);

#pragma GCC visibility pop
