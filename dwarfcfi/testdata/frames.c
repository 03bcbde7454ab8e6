/* Functions whose frames differ in shape, for comparing rows with readelf. */
extern long use(void *, ...);

long leaf(long a) { return a + 1; }

long saves_registers(long a, long b, long c, double d) {
  long first = use(0, a, b, c, d);
  return use(0, first, a, b, c, d) + a * b * c;
}

long large_frame(void) {
  char buffer[100000];
  return use(buffer) + 1;
}

long variable_frame(int size) {
  char buffer[size];
  return use(buffer) + 1;
}

/* On x86-64 its CFA is an expression. */
long realigned_frame(int size) {
  _Alignas(64) char aligned[64];
  char buffer[size];
  return use(aligned, buffer, 1, 2, 3, 4, 5, 6, 7, 8) + 1;
}

/* Each early epilogue remembers and restores the state. */
long several_exits(long a, long b) {
  if (use(0, a))
    return use(0, b);
  if (use(0, b))
    return use(0, a, b);
  return a * b;
}
