/* Runs the Python file argv[1]. It calls outside_python before, during and after the life of the interpreter. */
#include <Python.h>

#ifdef COPY_VARIABLES
/* Without PIC, these references make the linker give the program its own copies of the variables. */
extern char runtime[] __asm__("_PyRuntime");
const void *volatile referred;
static void refer(void) {
  referred = runtime, referred = &PyCode_Type, referred = &PyUnicode_Type, referred = &PyType_Type, referred = Py_None;
#if PY_MINOR_VERSION >= 11
  referred = &Py_Version;
#endif
}
#else
static void refer(void) {}
#endif

__attribute__((noinline)) void outside_python(void) { __asm__ volatile(""); }

int main(int argc, char **argv) {
  refer();
  outside_python();
  Py_Initialize();
  outside_python();
  int failed = argc < 2 || PyRun_SimpleFileEx(fopen(argv[1], "r"), argv[1], 1);
  Py_Finalize();
  outside_python();
  return failed;
}
