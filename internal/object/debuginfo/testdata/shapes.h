#define ALWAYS_INLINE inline __attribute__((always_inline))

extern int volatile sink;

namespace shapes {
struct Square {
  int side;
  ALWAYS_INLINE int area() const {
    return side * sink; // innermost
  }
};
} // namespace shapes

int measure(int side);
[[noreturn]] __attribute__((cold)) void complain();
