// A JIT of one function, which it announces in each way in turn. The function
// keeps its address but changes its frame size, so a stale rule would show.
#include <elf.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

void __register_frame(void *), __register_frame_table(void *), __deregister_frame(void *);

enum { CODE_SIZE = 32, FILLERS = 300 };

struct __attribute__((packed)) cie { uint32_t length, id; uint8_t body[16]; };
struct __attribute__((packed)) fde { uint32_t length, cie; uint64_t start, size; uint8_t body[8]; };
struct __attribute__((packed)) section { struct cie cie; struct fde fdes[2]; uint32_t end; };

static uint8_t *code, frame_size;

__attribute__((noipa)) void leaf(void) {
#ifdef CRASH_AT
  static int calls;
  if (++calls == CRASH_AT) __builtin_trap();
#endif
}

#ifdef __aarch64__
// paciasp; str lr, [sp, -SIZE]!; blr x0; ldr lr, [sp], SIZE; autiasp; ret
#define BODY (uint32_t[]){0xd503233f, 0xf8000ffe | (-frame_size & 0x1ff) << 12, 0xd63f0000, 0xf84007fe | frame_size << 12, 0xd50323bf, 0xd65f03c0}
#define CIE_RULES(encoding) 4, 0x78, 30, 1, encoding, 0x0c, 31, 0
#define FDE_RULES 0x41, 0x2d, 0x41, 0x0e, frame_size, 0x9e, frame_size / 8
#define MACHINE EM_AARCH64
#else
// sub $SIZE-8, %rsp; call *%rdi; add $SIZE-8, %rsp; ret
#define BODY (uint8_t[]){0x48, 0x83, 0xec, frame_size - 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, frame_size - 8, 0xc3}
#define CIE_RULES(encoding) 1, 0x78, 16, 1, encoding, 0x0c, 7, 8, 0x90, 1
#define FDE_RULES 0x44, 0x0e, frame_size, 0x46, 0x0e, 8
#define MACHINE EM_X86_64
#endif

static void compile(void) {
  frame_size += 16;
  memcpy(code, (BODY), sizeof(BODY));
  __builtin___clear_cache(code, code + CODE_SIZE);
}

__attribute__((noipa)) void run(void (*callee)(void)) { ((void (*)(void (*)(void)))code)(callee); }

// The second FDE is for the code at start, and the first for the bytes after it.
static struct section *describe(uint64_t start, uint8_t encoding) {
  struct section *s = calloc(1, sizeof *s);
  s->cie = (struct cie){sizeof s->cie - 4, 0, {1, 'z', 'R', 0, CIE_RULES(encoding)}};
  for (int i = 0; i < 2; i++)
    s->fdes[i] = (struct fde){sizeof(struct fde) - 4, (char *)&s->fdes[i].cie - (char *)s,
                              start + (1 - i) * CODE_SIZE, CODE_SIZE, {0, FDE_RULES}};
  return s;
}

static struct section *describe_at(uint8_t *start) { return describe((uintptr_t)start, 0); }

struct entry { struct entry *next, *previous; void *image; uint64_t size; };
struct { uint32_t version, action; struct entry *relevant, *first; } __jit_debug_descriptor = {1};

// Lists an object as LuaJIT and PHP make them: no code bytes, and addresses that
// count from .text. gdb is not told, as there is no __jit_debug_register_code.
static void list_object(void) {
  enum { TEXT_RELATIVE = 0x24 };
  static struct object { Elf64_Ehdr header; Elf64_Shdr sections[5]; Elf64_Sym symbols[2]; char names[40]; struct section frames; } o;
#define PART(field) offsetof(struct object, field), sizeof o.field
  o = (struct object){
      {{0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1}, ET_REL, MACHINE, 1,
       .e_shoff = sizeof o.header, .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 5, .e_shstrndx = 4},
      {{0},
       {1, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, (uintptr_t)code, 0, CODE_SIZE},
       {7, SHT_PROGBITS, SHF_ALLOC, 0, PART(frames)},
       {17, SHT_SYMTAB, 0, 0, PART(symbols), 4},
       {0, SHT_STRTAB, 0, 0, PART(names)}},
      {{0}, {25, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 0, CODE_SIZE}},
      "\0.text\0.eh_frame\0.symtab\0TRACE_1",
      *describe(0, TEXT_RELATIVE)};
  static struct entry entry = {.image = &o, .size = sizeof o};
  __jit_debug_descriptor.first = &entry;
}

static _Unwind_Reason_Code keep_going(struct _Unwind_Context *context, void *unused) { return _URC_NO_REASON; }
static void trace(void) { _Unwind_Backtrace(keep_going, NULL); }

int main(void) {
  code = mmap(NULL, (FILLERS + 1) * 2 * CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  compile();
  struct section *whole = describe_at(code);
  __register_frame(whole);
  for (int i = 1; i <= FILLERS; i++) __register_frame(describe_at(code + i * 2 * CODE_SIZE));
  run(leaf);

  // An unwind through the code makes libgcc sort its records.
  run(trace);
  run(leaf);

  __deregister_frame(whole);
  compile();
  run(leaf);

  struct fde *single = &describe_at(code)->fdes[1];
  __register_frame(single);
  run(leaf);

  __deregister_frame(single);
  compile();
  list_object();
  run(leaf);

  __jit_debug_descriptor.first = NULL;
  compile();
  void *table[] = {describe_at(code + 2 * CODE_SIZE * (FILLERS + 1)), describe_at(code), NULL};
  __register_frame_table(table);
  run(leaf);
}
