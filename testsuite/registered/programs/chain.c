// Code for LLVM to compile at run time. It prints, and then waits for input.
long write(int, const void *, unsigned long), read(int, void *, unsigned long);
#define FRAME __attribute__((noinline))

static inline __attribute__((always_inline)) int announce(void) { return write(1, "ready\n", 6); }
FRAME int inner(int n) { char pad[80]; announce(); return read(0, pad, n) + pad[n & 7]; }
FRAME int middle(int n) { return inner(n + 1) * n; }
FRAME int outer(int n) { volatile int pad[70]; pad[n & 7] = n; return middle(n + 1) + pad[n & 7]; }
int start(void) { return outer(1) == -1; }
