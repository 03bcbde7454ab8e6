/* Two generated functions without a frame pointer, made known through the library. */
#include <assert.h>
#include <jitbt.h>

#include "../../descriptor/programs/jit.h"

CODE(plain, "sub $24, %rsp;" CALL_NEXT "add $24, %rsp; ret");

enum { SLOT = 32, SLOTS = 100 };
static char *parse, *serve;

static void describe(const char *name, const char *text) { assert(jitbt_load_descriptor(name, text, strlen(text)) == 0); }

static void generate(void) {
  static char code[SLOTS][SLOT];
  for (int i = 0; i < SLOTS; i++) memcpy(code[i], plain, SIZE(plain));
  char *base = install(code[0], sizeof code);
  parse = base + 70 * SLOT, serve = base + 21 * SLOT;
  /* Enough names, out of order, for a list of several levels. */
  for (int i = 0; i < SLOTS; i++) {
    char *start = base + i * 37 % SLOTS * SLOT;
    const char *name = start == parse ? "parse" : start == serve ? "serve" : "other";
    assert(jitbt_name_code(start, SLOT, name, "app.toy", (start - base) / SLOT) == 0);
  }
#define RULE "[[frame]]\ncfa = 'sp + 32'\nsaved = { pc = -8 }\nkeep = ['callee-saved']\n"
  describe("older.toml", "name = 'older'\n" RULE);
  /* The newer one comes first, and takes parse alone. */
  describe("newer.toml", "name = 'newer'\ncode = { range = [\"u64(sym('parse'))\", \"u64(sym('parse')) + 32\"] }\n" RULE);
}
