// A language runtime whose exceptions carry a stack trace: captured at every
// throw, and named only if a handler prints it.
#include <jitbt.h>
#include <unistd.h>

#include <cstdio>
#include <iterator>
#include <stdexcept>

#include "orc.h"

class Error : public std::runtime_error {
 public:
  explicit Error(const char *what) : runtime_error(what) {
    count = jitbt_capture(pcs, std::size(pcs));
  }

  void print() const {
    std::fprintf(stderr, "error: %s\n", what());
    if (jitbt_print(pcs, count, STDERR_FILENO) < 0) std::fprintf(stderr, "no trace: %s\n", jitbt_error());
  }

 private:
  uintptr_t pcs[64];
  size_t count;
};

static inline void require(bool condition, const char *otherwise) {
  if (!condition) throw Error(otherwise);
}

// The generated code calls this.
extern "C" long runtime_divide(long dividend, long divisor) {
  require(divisor != 0, "division by zero");
  return dividend / divisor;
}

[[gnu::noinline]] static void run(const char *path) {
  auto checkout = reinterpret_cast<long (*)(long)>(compile(path, "checkout"));
  for (long items = 2; items >= 0; items--)
    std::printf("%ld items: %ld\n", items, checkout(items));
}

int main(int argc, char **argv) {
  try {
    run(argc > 1 ? argv[1] : "orders.ll");
  } catch (const Error &error) {
    std::fflush(stdout);
    error.print();
    return 1;
  }
}
