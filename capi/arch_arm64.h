/* arm64; see arch.h. */
enum { REG_FP = 29, REG_SP = 31, REG_PC = 32, REG_COUNT = 33 };

/* fp is saved beside the return address, and GCC puts both below the locals. */
enum { BRIEF_FP_BITS = 2, BRIEF_GAP_BITS = 12 };

/* xpaclri, which does nothing on a CPU that cannot sign. */
static inline uintptr_t bare_address(uintptr_t address) {
  register uintptr_t lr __asm__("x30") = address;
  __asm__("hint 7" : "+r"(lr));
  return lr;
}

/* The hints are paciasp, which is also a landing pad, and autiasp. */
#define WAY_IN(name, may_ask)                                                                    \
  ASM_FUNCTION(name, "hint 25\n.cfi_window_save\nstp x29, x30, [sp, -96]!\n"                     \
                     ".cfi_def_cfa_offset 96\n.cfi_offset x29, -96\n.cfi_offset x30, -88\n"      \
                     "mov x29, sp\nstp x19, x20, [sp, 16]\nstp x21, x22, [sp, 32]\n"             \
                     "stp x23, x24, [sp, 48]\nstp x25, x26, [sp, 64]\nstp x27, x28, [sp, 80]\n"  \
                     "mov w2, " #may_ask "\nmov x3, sp\nbl capture_from\nldp x29, x30, [sp], 96\n" \
                     ".cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"               \
                     "hint 29\n.cfi_window_save\nret\n")

enum { FIRST_PRESERVED = 19 };

typedef struct {
  uintptr_t fp, return_address, preserved[REG_FP - FIRST_PRESERVED];
} entry_frame;

static inline reg_set unpack_entry(const entry_frame *entry, uintptr_t *regs) {
  __builtin_memcpy(&regs[FIRST_PRESERVED], entry->preserved, sizeof entry->preserved);
  regs[REG_FP] = entry->fp;
  return REG_BIT(REG_FP + 1) - REG_BIT(FIRST_PRESERVED);
}

#define AUDIT_ARCH_OWN AUDIT_ARCH_AARCH64
#define EM_OWN EM_AARCH64

static inline __attribute__((always_inline)) long system_call(long number, long a, long b, long c, long d, long e) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}
