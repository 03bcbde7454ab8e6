/* What the programs in this folder share. Each runs a list of steps, native and generated, in
   which every step calls the next. So the list, read backwards, is the true stack. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef void step(void **rest);

/* CODE assembles into data, so that the code has no call frame information. */
#define CODE(name, text)                                                                     \
    __asm__(".pushsection .rodata\n" #name ": " text "\n" #name "_end:\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")));                          \
    extern const char name##_end[] __attribute__((visibility("hidden")))

#define CALL_NEXT "add $8, %rdi; call *-8(%rdi);"

#define SIZE(name) (name##_end - name)
#define INSTALL(name) install(name, SIZE(name))

/* install copies code to anonymous memory. */
static inline char *install(const char *code, size_t size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        abort();
    return memcpy(copy, code, size);
}

__attribute__((noipa)) void native(void **rest) { ((step *)rest[0])(rest + 1); }

__attribute__((noipa)) void stop(void **rest) { __asm__ volatile("" : : "r"(rest)); }
