namespace outer {
enum class Colour : unsigned char { Red, Blue = 200 };

// Only the unit of its constructor describes it.
struct Keyed {
  Keyed();
  virtual void key();
  int first, hidden;
};

template <typename T> struct Second { T second; };
struct Pair { short left, right; };
typedef Pair Alias;

namespace inner {
struct Thing : Keyed, Second<long> {
  static constexpr unsigned Flag = 1 << 10;
  enum { Slot0, Slot1 };
  unsigned mask(int slot) { return Flag << slot; }

  int own, hidden;
  union {
    long either;
    struct { int pad, deep; };
  };
  unsigned low : 13, high : 3;
  Alias pair;
};
}  // namespace inner
}  // namespace outer
