#include <stdio.h>
#include <string.h>

int table_first = 1;
static volatile int table_second = 2;

static __attribute__((noinline)) int hidden(void) { return table_second; }

static int chosen(void) { return 0; }
static int (*choose(void))(void) { return chosen; }
static int indirect(void) __attribute__((ifunc("choose")));

int (*volatile taken)(void);

// It says that it is loaded, and waits for its input to end.
int main(int argc, char **argv) {
  taken = getchar;
  puts("ready");
  fflush(stdout);
  getchar();
  return hidden() + indirect() + strlen(argv[argc - 1]);
}
