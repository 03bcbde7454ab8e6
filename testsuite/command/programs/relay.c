// A library whose builds can differ in a name alone (-Dstep=...), or in their code too (-DLONGER).
char spare[1 << 20]; // keeps later segments' addresses far from their offsets

static void step(void (*callback)(void)) {
#ifdef LONGER
  __asm__ volatile(".fill 100, 1, 0x90");
#endif
  callback();
}

void relay(void (*callback)(void)) { step(callback); }
