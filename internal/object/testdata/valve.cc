#include <stdlib.h>
volatile int pressure;

static inline __attribute__((always_inline)) void verify(int limit) {
	if (pressure > limit)
		abort(); // line 6
}

namespace plant {
namespace {
template <typename T> struct Valve {
	__attribute__((noinline)) void open(T limit) {
		verify(limit); // line 13
		pressure = 0;
	}
};
}
}

int main(int argc, char **) {
	plant::Valve<int>().open(argc);
	return 1;
}
