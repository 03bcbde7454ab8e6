#include "shapes.h"

int volatile sink;

namespace app {
namespace {
struct Counter {
  static ALWAYS_INLINE void bump(int n);
};
void Counter::bump(int n) {
  sink = shapes::Square{n}.area(); // inlined call
}
} // namespace
} // namespace app

extern "C" void spin();

int main(int argc, char **) {
  for (int i = 0; i < argc; i++)
    app::Counter::bump(i); // outer call
  if (measure(argc) == 7)
    complain();
  spin();
  return sink;
}
