/* Built with several values of NAME and SIZE, which give the same addresses other frames. */
__attribute__((noipa)) static void NAME(void (*callee)(void)) {
  volatile char pad[SIZE];
  pad[0] = 0;
  callee();
  pad[0]++;
}

void enter(void (*callee)(void)) { NAME(callee); }
