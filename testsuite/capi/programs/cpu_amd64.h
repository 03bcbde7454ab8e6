/* What the tests need of x86-64. cpu_arm64.h has the same names. */
enum { PAGE = 4096, CODE_SIZE = 16, TRAP_SIGNAL = SIGILL };
typedef uint8_t machine_code;

/* Calls its argument in a frame of size + 8 bytes, a multiple of 16, with the return address on top.
   sub $size, %rsp; call *%rdi; add $size, %rsp; ret */
#define CALLS_ARGUMENT(size) {0x48, 0x83, 0xec, size, 0xff, 0xd7, 0x48, 0x83, 0xc4, size, 0xc3}
#define CALLER_CIE {1, 'z', 'R', 0, 1, 0x78, 16, 1, 0, 0x0c, 7, 8, 0x90, 1}
#define CALLER_FDE(size) {0, 0x44, 0x0e, size + 8, 0x46, 0x0e, 8}
/* The same, but calls the code CODE_SIZE bytes before its own. */
#define CALLS_PREVIOUS(size) {0x48, 0x83, 0xec, size, 0xe8, -25, 0xff, 0xff, 0xff, 0x48, 0x83, 0xc4, size, 0xc3}

/* These call their first argument, in a frame that is larger by their second. The first has
   that word at sp, and 16 bytes of their own.
   sub %rsi, %rsp; push %rsi; call *%rdi; pop %rsi; add %rsi, %rsp; ret */
#define HOLDS_OWN_SIZE {0x48, 0x29, 0xf4, 0x56, 0xff, 0xd7, 0x5e, 0x48, 0x01, 0xf4, 0xc3}
/* push %rbp; mov %rsp, %rbp; sub %rsi, %rsp; call *%rdi; leave; ret */
#define SETS_FRAME_POINTER {0x55, 0x48, 0x89, 0xe5, 0x48, 0x29, 0xf4, 0xff, 0xd7, 0xc9, 0xc3}

/* Calls its first argument with its second at sp, in a frame of 16 bytes.
   push %rsi; call *%rdi; pop %rsi; ret */
#define HOLDS_WORD {0x56, 0xff, 0xd7, 0x5e, 0xc3}
#define AT_HOLDS_WORD_RETURN "offset == 3 and pc == start + 3 and end - pc == 2 and u8(pc) == 0x5e"

/* A frame that is found by rbx, as the dynamic linker's lazy binder's is. */
#define BY_OTHER_REGISTER                                                  \
  "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16;"               \
  "mov %rsp, %rbx; .cfi_def_cfa_register rbx; and $-64, %rsp; call *%rdi;" \
  "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa rsp, 8; .cfi_restore rbx; ret"
#define SPOIL_OTHER_REGISTER() __asm__ volatile("xor %%ebx, %%ebx; xor %%r12d, %%r12d" : : : "rbx", "r12")

/* The caller of this frame is found by its frame pointer, which is the second argument. */
#define WITH_FRAME_POINTER \
  "push %rbp; mov %rsi, %rbp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16; call *%rdi; .globl after_call; after_call: pop %rbp; ret"
