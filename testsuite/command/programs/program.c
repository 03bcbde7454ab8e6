// Traps within relay. An argument is first made the coredump_filter.
#include <stdio.h>

void relay(void (*callback)(void));

static void fault(void) { __builtin_trap(); }

int main(int argc, char **argv) {
  if (argc > 1) {
    FILE *filter = fopen("/proc/self/coredump_filter", "w");
    fputs(argv[1], filter);
    fclose(filter);
  }
  relay(fault);
}
