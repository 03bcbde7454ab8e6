/* Generated code that only a descriptor describes. The true stacks are known by construction. */
#include "trace.h"

#include "generated.h"

static caller *inner, *outer;
static action *leaf = look;

FRAME void between(void) { inner(leaf); }

static void compile(void) {
  void *code = map_code();
  inner = emit(code, 24);
  outer = emit(code + CODE_SIZE, 72);
}

static void announce(void) {
  describe("inner.toml", inner, 24);
  describe("outer.toml", outer, 72);
  OK(jitbt_name_code(inner, CODE_SIZE, "parse", "app.toy", 12));
  OK(jitbt_name_code(outer, CODE_SIZE, "serve", "app.toy", 30));
}

FRAME void capture_once(void) { take(&(struct trace){0}, (capturer *[]){jitbt_capture}, 1); }

// What a capture learned before the descriptor came must not outlast it.
FRAME void late(void) {
  compile();
  inner(capture_once);
  announce();
  outer(between);
}

FRAME void reused(void) {
  compile();
  announce();
  outer(between);
  OK(jitbt_forget_code(inner, CODE_SIZE));
  describe("inner.toml", emit(inner, 104), 104);
  outer(between);
}

FRAME void look_prepared(void) {
  struct trace t;
  take(&t, (capturer *[]){jitbt_capture_prepared}, 1);
  show(&t);
}

FRAME void prepared(void) {
  compile();
  announce();
  OK(jitbt_prepare());
  leaf = look_prepared;
  outer(between);
}

// The frame holds its own size, so one pc has no one rule.
FRAME void sized_by_word(void) {
  void (*generated)(action *, size_t) = WRITE_CODE(map_code(), HOLDS_OWN_SIZE);
  const char *text = "code = { anonymous = true }\n"
                     "[[frame]]\ncfa = 'sp + u64(sp) + 16'\nsaved = { pc = -8 }\nkeep = ['callee-saved']\n";
  OK(jitbt_load_descriptor("sized.toml", text, strlen(text)));
  generated(look, 32);
  generated(look, 160);
}

FRAME void frame_pointer(void) {
  void (*generated)(action *, size_t) = WRITE_CODE(map_code(), SETS_FRAME_POINTER);
  const char *text = "code = { anonymous = true }\n[[frame]]\ncfa = 'fp + 16'\nsaved = { pc = -8, fp = -16 }\n";
  OK(jitbt_load_descriptor("chain.toml", text, strlen(text)));
  generated(look, 32);
  generated(look, 160);
}

FRAME void mistake(void) {
  const char *text = "code = { anonymous = true }\n[[frame]]\ncfa = 'sp + nonsense'\nsaved = { pc = -8 }\n";
  CHECK(jitbt_load_descriptor("mistake.toml", text, strlen(text)) == -1);
  puts(jitbt_error());
}

FRAME void stop(void) { __asm__ volatile(""); }

// For a debugger, which stops here twice.
FRAME void watched(void) {
  compile();
  announce();
  leaf = stop;
  outer(between);
  OK(jitbt_forget_code(inner, CODE_SIZE));
  outer(between);
}

SCENES(SCENE(late), SCENE(reused), SCENE(prepared), SCENE(sized_by_word), SCENE(frame_pointer), SCENE(mistake),
       SCENE(watched))
