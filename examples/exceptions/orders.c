// Stands for a program in your language: ORC compiles its IR at run time.
long runtime_divide(long dividend, long divisor);

static long unit_price(long total, long items) {
  return runtime_divide(total, items);
}

__attribute__((noinline)) static long price_with_tax(long total, long items) {
  return unit_price(total, items) * 120 / 100;
}

long checkout(long items) {
  return price_with_tax(4200, items) + 5;
}
