/* Crashes under 1,000 calls of down, each with a little over 1 KB of stack. */
static void bottom(void) { __builtin_trap(); }

static int down(int n) {
  volatile char pad[1024];
  if (n == 1) bottom();
  pad[0] = down(n - 1);
  return pad[0];
}

int main(void) { return down(1000); }
