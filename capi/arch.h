/* All that the library knows of the CPU. The header for each one gives:
 *
 *   REG_FP, REG_SP, REG_PC, REG_COUNT   registers, by their numbers in internal/target
 *   BRIEF_FP_BITS, BRIEF_GAP_BITS       the widths of a brief rule's fields (rule.h)
 *   bare_address                        a return address without its signature
 *   WAY_IN                              defines a function that saves its caller's registers,
 *                                       and calls capture_from with them
 *   entry_frame, unpack_entry           what it saves, and how to make registers of that
 *   AUDIT_ARCH_OWN, EM_OWN              its numbers in seccomp and in ELF
 *   system_call                         one with up to five arguments; a sixth is 0 */
#pragma once
#include <stdint.h>

typedef uint64_t reg_set;
#define REG_BIT(reg) ((reg_set)1 << (reg))

#define ASM_FUNCTION(name, body)                                                           \
  __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" \
          #name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

#if defined __x86_64__
#include "arch_amd64.h"
#elif defined __aarch64__
#include "arch_arm64.h"
#else
#error "the C library needs x86-64 or arm64"
#endif
