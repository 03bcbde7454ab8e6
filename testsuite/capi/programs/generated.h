/* A JIT of functions that call their argument. Whatever the size of the frame, the call returns
   to the same offset, so a stale rule would be found, and would be wrong. */
void __register_frame(void *), __deregister_frame(void *);

typedef void caller(action *);

/* The guards keep qemu-user from listing the page as a part of its neighbour, which is not executable. */
static inline void *map_code(void) {
  void *code = map_guarded(PAGE);
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  return code;
}

static inline void *write_code(void *code, const machine_code *instructions, size_t size) {
  memcpy(code, instructions, size);
  __builtin___clear_cache(code, (char *)code + size);
  return code;
}
#define WRITE_CODE(code, ...) write_code(code, (machine_code[])__VA_ARGS__, sizeof((machine_code[])__VA_ARGS__))

/* The size is 8 more than a multiple of 16. */
static inline caller *emit(void *code, uint8_t size) { return WRITE_CODE(code, CALLS_ARGUMENT(size)); }

struct __attribute__((packed, aligned(8))) eh_frame {
  uint32_t cie_length, cie_id;
  uint8_t cie[16];
  uint32_t fde_length, to_cie;
  uint64_t start, size;
  uint8_t fde[8];
  uint32_t end;
};

/* emit_registered also tells libgcc, through a record that lives until __deregister_frame. */
static inline caller *emit_registered(void *code, uint8_t size, struct eh_frame *record) {
  *record = (struct eh_frame){20, 0, CALLER_CIE, 28, 28, (uintptr_t)code, CODE_SIZE, CALLER_FDE(size)};
  __register_frame(record);
  return emit(code, size);
}

/* describe loads a descriptor for code that emit made. */
static inline void describe(const char *name, void *code, uint8_t size) {
  char text[256];
  int length = snprintf(text, sizeof text, "code = { range = [%p, %p] }\n"
                        "[[frame]]\ncfa = 'sp + %d'\nsaved = { pc = -8 }\nkeep = ['callee-saved']\n",
                        code, code + CODE_SIZE, size + 8);
  OK(jitbt_load_descriptor(name, text, length));
  memset(text, '!', sizeof text);  // the library must have its own copy
}
