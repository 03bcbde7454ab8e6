/* Usage: family [fork | vfork | exec] [PROGRAM]
   Stops under a generated frame that is named for who it is. A child goes on to run PROGRAM. */
#include <sys/wait.h>
#include <unistd.h>

#include "named.h"

#ifndef ALONE
#define ALONE alone
#endif
#define TEXT(name) QUOTE(name)
#define QUOTE(name) #name

static char **arguments;

void stop(void) {}

static void replace(void) {
  execl(arguments[2], arguments[2], NULL);
  _exit(1);
}

static void split(void) {
  if ((strcmp(arguments[1], "vfork") ? fork() : vfork()) == 0) {
    through("child", stop);
    replace();
  }
  through("parent", stop);
  wait(NULL);
}

static void ALONE(void) { through(TEXT(ALONE), trap); }

int main(int argc, char **argv) {
  arguments = argv;
  if (argc == 1) {
    ALONE();
  } else if (!strcmp(argv[1], "exec")) {
    through("parent", stop);
    through("replacing", replace);
  } else {
    through("splitting", split);
  }
}
