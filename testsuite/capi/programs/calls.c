/* What jitbt_resolve lists, and what each function refuses. The script knows the lines. */
#include "trace.h"

#include <fcntl.h>

#include "generated.h"

static uintptr_t pcs[4];
#define INLINE static inline __attribute__((always_inline))
INLINE void innermost(void) { CHECK(jitbt_capture(pcs, 2) == 2); }
INLINE void middle(void) { innermost(); }
FRAME void outer(void) { middle(); }

static const char *base(const char *path) { return path ? basename(path) : "-"; }

static int print_fields(const jitbt_call *call, void *data) {
  CHECK(data == pcs && call->pc == pcs[call->index]);
  printf("%zu %s %s:%d %s%s\n", call->index, call->function ?: "-", base(call->file), call->line, base(call->module),
         call->inlined ? " inlined" : "");
  return 0;
}

FRAME void list_fields(void) { CHECK(jitbt_resolve(pcs, COUNT(pcs), print_fields, pcs) == 0); }

FRAME void fields(void) {
  struct eh_frame record;
  caller *generated = emit_registered(map_code(), 24, &record);
  char function[] = "script", file[] = "app.toy";
  OK(jitbt_name_code(generated, CODE_SIZE, function, file, 7));
  function[0] = file[0] = '!';
  generated(outer);
  pcs[2] = 0, pcs[3] = UINTPTR_MAX;
  on_thread(list_fields);
  __deregister_frame(&record);
}

static int end_at_second(const jitbt_call *call, void *seen) { return ++*(int *)seen == 2 ? 42 : 0; }

FRAME void ending(void) {
  int seen = 0;
  outer();
  CHECK(jitbt_resolve(NULL, 0, end_at_second, &seen) == 0 && seen == 0);
  CHECK(jitbt_resolve(pcs, 2, end_at_second, &seen) == 42 && seen == 2);
}

static int reenter(const jitbt_call *call, void *unused) {
  ending(), agree();
  return strcmp(call->function, "innermost") == 0;
}

FRAME void reentry(void) {
  outer();
  CHECK(jitbt_resolve(pcs, 1, reenter, NULL) == 1);
}

FRAME void has_no_error(void) { CHECK(*jitbt_error() == 0); }

FRAME void refusals(void) {
  outer();
  CHECK(jitbt_print(pcs, 2, open("/dev/full", O_WRONLY)) == -1 && *jitbt_error());
  CHECK(jitbt_print(pcs, 2, -1) == -1);
  CHECK(jitbt_name_code(pcs, 1, NULL, NULL, 0) == -1);
  CHECK(jitbt_name_code(pcs, 0, "empty", NULL, 0) == -1);
  CHECK(jitbt_name_code(pcs, SIZE_MAX, "wraps", NULL, 0) == -1);
  CHECK(jitbt_forget_code(pcs, SIZE_MAX) == -1);
  on_thread(has_no_error);
}

static int is_named(const jitbt_call *call, void *want) { return strcmp(call->function ?: "", want) == 0; }
static int named(char *return_address, char *want) {
  return jitbt_resolve((uintptr_t[]){(uintptr_t)return_address}, 1, is_named, want) == 1;
}

FRAME void overlaps(void) {
  char *code = map_code();
  OK(jitbt_name_code(code, 16, "a", NULL, 0));
  OK(jitbt_name_code(code + 16, 16, "b", NULL, 0));
  OK(jitbt_name_code(code + 32, 16, "c", NULL, 0));
  CHECK(named(code + 16, "a") && named(code + 17, "b") && named(code + 49, ""));
  OK(jitbt_name_code(code + 8, 16, "d", NULL, 0));
  CHECK(named(code + 4, "") && named(code + 12, "d") && named(code + 28, "") && named(code + 36, "c"));
  OK(jitbt_forget_code(code + 47, 1));
  CHECK(named(code + 12, "d") && named(code + 36, ""));
}

SCENES(SCENE(fields), SCENE(ending), SCENE(reentry), SCENE(refusals), SCENE(overlaps))
