/* A program that is not linked with the library, and loads it late, as a runtime's plugin would. */
#include <dlfcn.h>
#include <jitbt.h>
#include <stdio.h>

#define FIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

__attribute__((noipa)) static int trace(void) {
  void *library = dlopen("libjitbt.so.1", RTLD_NOW);
  if (!library) return puts(dlerror());
  uintptr_t pcs[2];
  size_t count = FIND(library, jitbt_capture)(pcs, 2);
  return FIND(library, jitbt_print)(pcs, count, 1) || dlclose(library);
}

int main(void) { return trace() || trace(); }
