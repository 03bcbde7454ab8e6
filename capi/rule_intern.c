/* Gives equal rules one number, however many helpers say them. */
#include <string.h>

#include "rule.h"
#include "system.h"

frame_rule frame_rules[MAX_RULES];

/* Numbers by their rules' digests, with linear probing. */
static uint16_t slots[2 * MAX_RULES];
static unsigned rule_count = 1;

static size_t program_size(const frame_rule *rule) { return rule->program_length * sizeof(instruction); }

static bool same_rule(const frame_rule *a, const frame_rule *b) {
  return memcmp(a, b, offsetof(frame_rule, program)) == 0 && memcmp(&a->cfa, &b->cfa, sizeof a->cfa) == 0 &&
         memcmp(a->regs, b->regs, sizeof a->regs) == 0 &&
         (!a->program_length || memcmp(a->program, b->program, program_size(a)) == 0);
}

static size_t first_slot(const frame_rule *rule) {
  uint64_t digest = witness_digest(&rule->cfa, sizeof rule->cfa) + witness_digest(rule->regs, sizeof rule->regs) +
                    witness_digest(rule->program, program_size(rule));
  return digest % (2 * MAX_RULES);
}

static const instruction *keep_program(const frame_rule *rule) {
  enum { BLOCK = 256 << 10 }; /* more than a message holds */
  static char *next;
  static size_t left;
  size_t size = program_size(rule);
  if (size > left) {
    char *block = map_memory(BLOCK);
    if (!block) return NULL;
    next = block, left = BLOCK;
  }
  next += size, left -= size;
  return memcpy(next - size, rule->program, size);
}

bool intern_rule(const frame_rule *rule, uint16_t *number) {
  size_t slot = first_slot(rule);
  while (slots[slot] && !same_rule(&frame_rules[slots[slot]], rule)) slot = (slot + 1) % (2 * MAX_RULES);
  if (!slots[slot] && rule_count < MAX_RULES) {
    const instruction *program = NULL;
    if (rule->program_length > 0 && !(program = keep_program(rule))) return false;
    frame_rules[rule_count] = *rule;
    frame_rules[rule_count].program = program;
    slots[slot] = rule_count++;
  }
  *number = slots[slot];
  return true;
}
