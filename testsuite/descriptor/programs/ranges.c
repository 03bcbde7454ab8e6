/* Generated code without a frame pointer, listed both in an array and in a linked list. */
#include "jit.h"

/* The body overwrites the two registers that the prologue saves, and keeps an argument. */
#define FUNCTION(locals, argument)                                                        \
    "push %rbx; push %r12; sub $" #locals ", %rsp;"                                       \
    "mov $-1, %rbx; mov $-1, %r12; movq $" #argument ", (%rsp);" CALL_NEXT                \
    "add $" #locals ", %rsp; pop %r12; pop %rbx; ret"

CODE(outer, FUNCTION(8, 1));
CODE(middle, FUNCTION(104, 20));
CODE(inner, FUNCTION(40, -300));

struct blob {
    const char *start, *end;
    unsigned frame_size, line;
    const char *name;
} blobs[3];
size_t nblobs;

struct node {
    struct node *next;
    struct blob blob;
    const char *file;
} *newest;

static void *compile(const char *name, const char *code, size_t size, unsigned locals, unsigned line) {
    enum { PUSHED = 24 }; /* the return address, rbx and r12 */
    char *start = install(code, size);
    struct blob blob = {start, start + size, locals + PUSHED, line, name};
    blobs[nblobs++] = blob;
    struct node *node = malloc(sizeof *node);
    *node = (struct node){newest, blob, "app.toy"};
    newest = node;
    return start;
}

#define COMPILE(name, locals, line) compile(#name, name, SIZE(name), locals, line)

int main(void) {
    void *first = COMPILE(outer, 8, 30), *second = COMPILE(middle, 104, 20), *third = COMPILE(inner, 40, 10);
    native((void *[]){first, second, native, second, third, stop});
    return 0;
}
