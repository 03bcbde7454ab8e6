/* x86-64; see arch.h. */
enum { REG_FP = 6, REG_SP = 7, REG_PC = 16, REG_COUNT = 17 };

/* A call leaves no gap above its return address, and fp may be any of the pushes that follow. */
enum { BRIEF_FP_BITS = 8, BRIEF_GAP_BITS = 0 };

static inline uintptr_t bare_address(uintptr_t address) { return address; }

#define PUSH(reg) "push %" #reg "\n.cfi_adjust_cfa_offset 8\n"
#define WAY_IN(name, may_ask)                                                                     \
  ASM_FUNCTION(name, "endbr64\n" PUSH(rbx) PUSH(rbp) PUSH(r12) PUSH(r13) PUSH(r14) PUSH(r15) PUSH(rax) \
                     "mov $" #may_ask ", %edx\nmov %rsp, %rcx\ncall capture_from\n"               \
                     "add $56, %rsp\n.cfi_adjust_cfa_offset -56\nret\n")

typedef struct {
  uintptr_t padding, r15, r14, r13, r12, rbp, rbx, return_address;
} entry_frame;

static inline reg_set unpack_entry(const entry_frame *entry, uintptr_t *regs) {
  enum { RBX = 3, R12 = 12, R13, R14, R15 };
  regs[RBX] = entry->rbx, regs[REG_FP] = entry->rbp;
  regs[R12] = entry->r12, regs[R13] = entry->r13, regs[R14] = entry->r14, regs[R15] = entry->r15;
  return REG_BIT(RBX) | REG_BIT(REG_FP) | REG_BIT(R12) | REG_BIT(R13) | REG_BIT(R14) | REG_BIT(R15);
}

#define AUDIT_ARCH_OWN AUDIT_ARCH_X86_64
#define EM_OWN EM_X86_64

static inline __attribute__((always_inline)) long system_call(long number, long a, long b, long c, long d, long e) {
  register long fourth __asm__("r10") = d, fifth __asm__("r8") = e, sixth __asm__("r9") = 0;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "rcx", "r11", "memory");
  return number;
}
