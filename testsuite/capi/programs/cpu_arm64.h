/* What the tests need of arm64; cpu_amd64.h explains each name. All code here signs its return address. */
enum { PAGE = 65536 /* the largest */, CODE_SIZE = 32, TRAP_SIGNAL = SIGTRAP };
typedef uint32_t machine_code;

#define PACIASP 0xd503233f
#define BLR_X0 0xd63f0000
#define AUTIASP_RET 0xd50323bf, 0xd65f03c0

/* sub sp, sp, size + 8; str x30, [sp, size]; the call; ldr x30, [sp, size]; add sp, sp, size + 8 */
#define IN_FRAME(size, call)                                                \
  {PACIASP, 0xd10003ff | (size + 8) << 10, 0xf90003fe | size / 8 << 10, call, \
   0xf94003fe | size / 8 << 10, 0x910003ff | (size + 8) << 10, AUTIASP_RET}
#define CALLS_ARGUMENT(size) IN_FRAME(size, BLR_X0)
#define CALLER_CIE {1, 'z', 'R', 0, 4, 0x78, 30, 1, 0, 0x0c, 31, 0}
#define CALLER_FDE(size) {0, 0x43, 0x2d, 0x0e, size + 8, 0x9e, 1}
#define CALLS_PREVIOUS(size) IN_FRAME(size, 0x97fffff5)

/* sub sp, sp, 16; str x30, [sp, 8]; sub sp, sp, x1; str x1, [sp];
   blr x0; ldr x1, [sp]; add sp, sp, x1; ldp x1, x30, [sp], 16 */
#define HOLDS_OWN_SIZE \
  {PACIASP, 0xd10043ff, 0xf90007fe, 0xcb2163ff, 0xf90003e1, BLR_X0, 0xf94003e1, 0x8b2163ff, 0xa8c17be1, AUTIASP_RET}
/* stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, x1; blr x0; mov sp, x29; ldp x29, x30, [sp], 16 */
#define SETS_FRAME_POINTER {PACIASP, 0xa9bf7bfd, 0x910003fd, 0xcb2163ff, BLR_X0, 0x910003bf, 0xa8c17bfd, AUTIASP_RET}

/* stp x1, x30, [sp, -16]!; blr x0; ldp x1, x30, [sp], 16 */
#define HOLDS_WORD {PACIASP, 0xa9bf7be1, BLR_X0, 0xa8c17be1, AUTIASP_RET}
#define AT_HOLDS_WORD_RETURN "offset == 12 and pc == start + 12 and end - pc == 12 and u8(pc) == 0xe1"

#define SIGN "hint 25; .cfi_window_save;"
#define AUTHENTICATE "hint 29; .cfi_window_save;"

#define BY_OTHER_REGISTER                                                                            \
  SIGN "stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8;" \
       "mov x19, sp; .cfi_def_cfa_register x19; and sp, x19, -64; blr x0; mov sp, x19;"              \
       "ldp x19, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x19; .cfi_restore x30;" AUTHENTICATE "ret"
#define SPOIL_OTHER_REGISTER() __asm__ volatile("mov x19, 0; mov x20, 0" : : : "x19", "x20")

#define WITH_FRAME_POINTER                                                                                \
  SIGN "stp x29, x30, [sp, -16]!; mov x29, x1; .cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8;" \
       "blr x0; .globl after_call; after_call: ldp x29, x30, [sp], 16;" AUTHENTICATE "ret"
