// Keeps a compiler busy in a deep recursion of its own.
constexpr long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
constexpr long sum() {
  long total = 0;
  for (int i = 0; i < 1000000; i++) total += fib(i % 12);
  return total;
}
static_assert(sum() > 0, "");
