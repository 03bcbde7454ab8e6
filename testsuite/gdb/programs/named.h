/* The smallest JIT that names its code: through(NAME, next) calls next from a frame of that name.
   Every build keeps its code at one address, so whatever is remembered of another shows. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

__asm__(".pushsection .jitbt, \"a\"\n.ascii \""
        "name = 'named'\\n"
        "[code]\\n"
        "range = ['0x10000000', '0x10001000']\\n"
        "function = '''cstring(u64(fp - 8))'''\\n"
        "[[frame]]\\n"
        "cfa = 'fp + 16'\\n"
        "saved = { pc = -8, fp = -16 }\\n"
        "\"\n.byte 0\n.popsection");

static void (*through)(const char *name, void next(void));

__attribute__((constructor)) static void generate(void) {
  /* push %rbp; mov %rsp,%rbp; push %rdi; push %rdi; call *%rsi; leave; ret */
  static const unsigned char bytes[] = {0x55, 0x48, 0x89, 0xe5, 0x57, 0x57, 0xff, 0xd6, 0xc9, 0xc3};
  void *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  if (code == MAP_FAILED) abort();
  through = memcpy(code, bytes, sizeof bytes);
}

static void trap(void) { __asm__ volatile("int3"); }
