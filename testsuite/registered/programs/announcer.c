/* Generates two functions at fixed addresses, and waits in them for the end of its input.
 * First it does what its arguments say:
 *
 *   w NAME, a NAME   name the inner function in the perf map, opened with that mode
 *   o NAME           name the outer function, by appending
 *   k                keep the perf map open from now on
 *   u ID             become that user
 *   exec             let some time pass, and go on as a new program
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef void function(void *, void *);
static char *const inner = (char *)0x20000000, *const outer = (char *)0x20000100;

static void waits(void) {
  char byte;
  while (read(0, &byte, 1) > 0) {}
}

int main(int argc, char **argv) {
  int keeps = 0;
  for (char **arg = argv + 1; *arg; arg++) {
    if (!strcmp(*arg, "exec")) {
      usleep(200000);
      *arg = argv[0];
      execv(argv[0], arg);
    } else if (**arg == 'k') {
      keeps = 1;
    } else if (**arg == 'u') {
      if (setuid(atoi(*++arg)) || prctl(PR_SET_DUMPABLE, 1)) return 1;
    } else {
      char path[64];
      snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
      FILE *map = fopen(path, **arg == 'w' ? "w" : "a");
      fprintf(map, "%p 100 %s\n", **arg == 'o' ? outer : inner, arg[1]);
      keeps ? fflush(map) : fclose(map);
      arg++;
    }
  }
  mmap(inner, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  memcpy(inner, "\x50\xff\xd6\x58\xc3", 5); /* push %rax; call *%rsi; pop %rax; ret */
  memcpy(outer, "\x50\xff\xd7\x58\xc3", 5); /* the same with %rdi */
  ((function *)outer)(inner, waits);
}
