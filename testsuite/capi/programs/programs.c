/* Descriptors whose rules read the frame. The engine and the capture loop must make the same of
   them, and the twin that cannot ask the engine shows that the loop needs no help. */
#include "trace.h"

#include "generated.h"

FRAME void load(const char *text) {
  OK(jitbt_load_descriptor("test.toml", text, strlen(text)));
  OK(jitbt_prepare());
}

static struct trace seen[3];

FRAME void capture_each_way(void) {
  take(seen, (capturer *[]){jitbt_capture_prepared, jitbt_capture, jitbt_capture_prepared}, COUNT(seen));
  require_equal(&seen[0], &seen[1]);
  require_equal(&seen[2], &seen[1]);
}

/* x is the word at sp, which is -7. */
static const char *const truths[] = {
    "x + 9 == 2 and x - 1 == -8 and x * 3 == -21 and -x == 7 and ~x == 6",
    "x // 2 == -4 and x % 2 == 1 and x // -2 == 3 and 15 % x == -6",
    "x & 15 == 9 and x | 2 == -5 and x ^ 1 == -8 and x << 2 == -28 and x << 64 == 0",
    "u64(sp) >> 60 == 15 and i64(sp) >> 1 == -4 and i64(sp) >> 99 == -1",
    "u8(sp) == 249 and u16(sp) == 65529 and u32(sp + 1) == 0xffffffff and i8(sp) == i16(sp) == i32(sp) == -7",
    "x < 0 and x <= -7 and x > -8 and x >= -7 and x != 0 and not (x < -7 or x > -7 or x <= -8 or x >= 0)",
    "-8 < x < -6 and not -8 < x < -7",
    "(x or 3) == -7 and (x + 7 or 3) == 3 and (x and 3) == 3 and (4 if x else 5) == 4 and (4 if x + 7 else 5) == 5",
    "x in (1, -7) and x not in [1, 2] and x + 8 in sizes and x not in sizes and sizes[x + 9] == 30",
    AT_HOLDS_WORD_RETURN " and not interrupted",
};

FRAME void operators(void) {
  machine_code bytes[] = HOLDS_WORD;
  char *code = write_code(map_code(), bytes, sizeof bytes), text[512];
  for (size_t i = 0; i < COUNT(truths); i++) {
    snprintf(text, sizeof text,
             "code = { range = [%p, %p] }\nconst = { sizes = [10, 20, 30] }\nlet = { x = 'i64(sp)' }\n"
             "[[frame]]\nwhen = '%s'\ncfa = 'sp + 16'\nsaved = { pc = -8 }\nkeep = ['callee-saved']\n"
             "[[frame]]\noutermost = true\n",
             code, code + sizeof bytes, truths[i]);
    load(text);
    ((void (*)(action *, long))code)(capture_each_way, -7);
    show(&seen[0]);
  }
}

/* Only a chain of records knows how large the frames are. */
struct record { struct record *older; uint64_t size; } *newest;
static caller *small, *middle, *large;

FRAME void native(void) { small(capture_each_way); }

FRAME void carried(void) {
  char *code = map_code();
  small = emit(code, 24), middle = emit(code + CODE_SIZE, 56);
  large = WRITE_CODE(code + 2 * CODE_SIZE, CALLS_PREVIOUS(104));
  // The record between two entries belongs to neither, so going on and entering again differ.
  struct record records[] = {{&records[1], 24}, {&records[2], 0}, {&records[3], 56}, {NULL, 104}};
  newest = records;
  load("code = { anonymous = true }\ncarry = { record = \"u64(sym('newest'))\" }\nreenter = { record = 'u64(record)' }\n"
       "[[frame]]\ncfa = 'sp + u64(record + 8) + 8'\nsaved = { pc = -8 }\ncaller = { record = 'u64(record)' }\n"
       "keep = ['callee-saved']\n");
  large(native);
  show(&seen[0]);
}

static caller *doomed;
static struct eh_frame doomed_record;

FRAME void unmap_and_capture(void) {
  __deregister_frame(&doomed_record);
  CHECK(munmap(doomed, PAGE) == 0);
  take(seen, (capturer *[]){jitbt_capture_prepared}, 1);
  show(&seen[0]);
  exit(0);
}

// The check that a rule is not stale must not itself read freed code.
FRAME void unmapped(void) {
  doomed = emit_registered(map_code(), 24, &doomed_record);
  OK(jitbt_prepare());
  doomed(capture_each_way);
  doomed(unmap_and_capture);
}

SCENES(SCENE(operators), SCENE(carried), SCENE(unmapped))
