/* An interpreter for docs/adding-a-runtime.md. Each line of a script is "def NAME", or a statement of
 * the function above it: "call NAME N", "via NAME N", which calls through C, or "where". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct call { struct call *caller; const char *name; long line, n; }; /* on the heap */
struct run { struct run *outer; struct call *top; const char *file; }; /* on the C stack */

const int toy_version = 1;
__thread struct run *volatile toy_run;

enum { MAX_LINES = 1000 };
static struct { char op[8], name[32]; long n; } lines[MAX_LINES + 2];

static struct call *enter(struct call *caller, const char *name, long n) {
  for (long line = 1; line <= MAX_LINES; line++) {
    if (strcmp(lines[line].op, "def") || strcmp(lines[line].name, name)) continue;
    struct call *call = malloc(sizeof *call);
    *call = (struct call){caller, lines[line].name, line, n};
    return call;
  }
  exit(1);
}

static void where(void) {
  for (struct run *run = toy_run; run; run = run->outer)
    for (struct call *call = run->top; call; call = call->caller) printf("%s@%s:%ld:1\n", call->name, run->file, call->line);
  fflush(stdout);
}

void toy_eval(const char *file, const char *name, long n) {
  struct run run = {toy_run, enter(NULL, name, n), file};
  toy_run = &run;
  while (run.top) {
    struct call *call = run.top;
    long at = ++call->line;
    if (!strcmp(lines[at].op, "call")) run.top = enter(call, lines[at].name, lines[at].n);
    else if (!strcmp(lines[at].op, "via")) toy_eval(file, lines[at].name, lines[at].n);
    else if (!strcmp(lines[at].op, "where")) where();
    else run.top = call->caller, free(call);
  }
  toy_run = run.outer;
}

int main(int argc, char **argv) {
  FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
  char text[80];
  for (int at = 1; script && at <= MAX_LINES && fgets(text, sizeof text, script); at++)
    sscanf(text, "%7s %31s %ld", lines[at].op, lines[at].name, &lines[at].n);
  toy_eval(argv[1], "start", 0);
  return 0;
}
