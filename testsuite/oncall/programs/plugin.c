// Built under two names, whose code is at the same offset.
void NAME(void) {
  for (volatile int i = 0; i < 20000000; i++) {
  }
}
