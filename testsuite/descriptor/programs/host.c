/* Calls start, from the library that the argument names or else from this program. */
#include <dlfcn.h>

void start(void) __attribute__((weak));

int main(int argc, char **argv) {
    void (*function)(void) = argc > 1 ? dlsym(dlopen(argv[1], RTLD_NOW), "start") : start;
    function();
    return 0;
}
