/* What the programs in this folder share. Each runs a list of steps, native and generated, in
   which every step calls the next. So the list, read backwards, is the true stack. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef void step(void **rest);

/* CODE assembles into data, so that the code has no call frame information. */
#define CODE(name, text)                                                                     \
    __asm__(".pushsection .rodata\n.balign 4\n" #name ": " text "\n" #name "_end:\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")));                          \
    extern const char name##_end[] __attribute__((visibility("hidden")))

#ifdef __aarch64__
#define CALL_NEXT "ldr x1, [x0], 8; blr x1;"
#else
#define CALL_NEXT "add $8, %rdi; call *-8(%rdi);"
#endif

#define SIZE(name) (name##_end - name)
#define INSTALL(name) install(name, SIZE(name))

/* install copies code to anonymous memory. */
static inline char *install(const char *code, size_t size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        abort();
    memcpy(copy, code, size);
    __builtin___clear_cache(copy, copy + size);
    return copy;
}

__attribute__((noipa)) void native(void **rest) { ((step *)rest[0])(rest + 1); }

__attribute__((noipa)) void stop(void **rest) { __asm__ volatile("" : : "r"(rest)); }
