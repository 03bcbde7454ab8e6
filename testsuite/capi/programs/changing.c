/* Code that comes and goes. small.so and large.so are two builds of library.c. */
#include "trace.h"

#include <dlfcn.h>

#include "generated.h"

FRAME void agree_and_look(void) { agree(), look(); }

static void *load(const char *path, caller **enter) {
  void *library = dlopen(path, RTLD_NOW);
  CHECK(library && (*enter = dlsym(library, "enter")));
  return library;
}

// The twin may know nothing of the code, but must not use what it knew of other code.
FRAME void never_wrong(void) {
  struct trace t[2];
  take(t, (capturer *[]){libgcc_capture, jitbt_capture_prepared}, COUNT(t));
  CHECK(is_prefix(&t[1], &t[0]));
}

// Nothing calls jitbt between one library's end and the next one's start, so the second takes the
// first one's address, and often its link map too.
static void swap(const char *first, const char *second, action *between) {
  caller *old, *new;
  void *library = load(first, &old);
  OK(jitbt_prepare());
  old(agree_and_look);
  dlclose(library);
  if (between) between();
  library = load(second, &new);
  CHECK(new == old);
  new(never_wrong);
  new(agree_and_look);
  dlclose(library);
}

FRAME void other_library(void) { swap("./small.so", "./large.so", NULL); }

static void rebuild(void) { CHECK(unlink("plugin.so") == 0 && link("large.so", "plugin.so") == 0); }
FRAME void same_path(void) {
  CHECK(link("small.so", "plugin.so") == 0);
  swap("./plugin.so", "./plugin.so", rebuild);
}

static struct trace kept;
FRAME void keep(void) { take(&kept, (capturer *[]){jitbt_capture}, 1); }

FRAME void unloaded(void) {
  caller *enter;
  void *library = load("./small.so", &enter);
  enter(keep);
  show(&kept);
  dlclose(library);
  show(&kept);
}

// The program tells libgcc alone, and reuses the record's memory too.
FRAME void reregistered(void) {
  void *code = map_code();
  for (int size = 8; size < 120; size += 16) {
    struct eh_frame record;
    caller *generated = emit_registered(code, size, &record);
    generated(never_wrong);
    generated(agree);
    __deregister_frame(&record);
  }
}

FRAME void renamed(void) {
  void *code = map_code();
  const char *names[] = {"first", "second", NULL};
  for (size_t i = 0; i < COUNT(names); i++) {
    struct eh_frame record;
    caller *generated = emit_registered(code, 24 + 16 * i, &record);
    if (names[i]) OK(jitbt_name_code(code, CODE_SIZE, names[i], "app.toy", 1));
    generated(agree_and_look);
    OK(jitbt_forget_code(code, CODE_SIZE));
    __deregister_frame(&record);
  }
}

enum { THREADS = 16, LOADS = 150 };
static _Atomic int loads, stopping;

FRAME void capture_until_stopped(void) {
  do agree(), never_wrong(), sched_yield();
  while (!stopping);
}

static int find_name(const jitbt_call *call, void *name) {
  if (!call->function || !strstr(call->function, "_frame")) return 0;
  strcpy(name, call->function);
  return 1;
}

static __thread const char *loaded_name;
FRAME void agree_with_name(void) {
  struct trace t;
  char name[64] = "";
  never_wrong(), agree();
  take(&t, (capturer *[]){jitbt_capture}, 1);
  OK(jitbt_resolve(t.pcs, t.count, find_name, name));
  CHECK(strcmp(name, loaded_name) == 0);
}

FRAME void load_and_capture(void) {
  for (int turn; (turn = loads++) < LOADS;) {
    caller *enter;
    void *library = load(turn % 2 ? "./small.so" : "./large.so", &enter);
    loaded_name = turn % 2 ? "small_frame" : "large_frame";
    enter(agree_with_name);
    dlclose(library);
  }
}

// With few loaders the libraries really go; the other threads capture all the while.
FRAME void stress(void) {
  enum { LOADERS = 2 };
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(i < LOADERS ? load_and_capture : capture_until_stopped);
  for (int i = 0; i < THREADS; i++) {
    stopping = i >= LOADERS;
    pthread_join(threads[i], NULL);
  }
}

// Now every thread has a library on its stack.
FRAME void stress_all_loading(void) {
  pthread_t threads[THREADS];
  loads = 0;
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(load_and_capture);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

SCENES(SCENE(other_library), SCENE(same_path), SCENE(unloaded), SCENE(reregistered), SCENE(renamed), SCENE(stress),
       SCENE(stress_all_loading))
