/* An interpreter that links a record for each script call into a thread-local list. One call
   of interpret runs two script calls. */
#include "jit.h"

__thread struct record {
    struct record *caller;
    const char *function;
    unsigned line;
} *top_record;

__attribute__((noipa)) void interpret(void **rest) {
    static unsigned line;
    struct record outer = {top_record, "outer", ++line}, inner = {&outer, "inner", ++line};
    top_record = &inner;
    native(rest);
    top_record = outer.caller;
}

void start(void) { interpret((void *[]){interpret, stop}); }
