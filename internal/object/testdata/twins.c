/* Two functions with the same code, for a linker to fold. Each has ten lines to itself. */
#include <stdlib.h>

#if PART != 2
#line 10
__attribute__((noinline)) void fill(int amount)
{
	volatile int level = amount;
	if (amount > 9)
		abort();
	level = 0;
}
#endif

#if PART != 1
#line 20
__attribute__((noinline)) void drain_tank(int amount)
{
	volatile int level = amount;
	if (amount > 9)
		abort();
	level = 0;
}

#line 30
void fill(int);
int main(int argc, char **argv) { fill(argc); drain_tank(argc); return 0; }
#endif
