// The native side of Tour.cs and Endings.cs.

int relay(int (*back)(void)) { return back() + 1; }

int smash(volatile int *nowhere) { return *nowhere = 1; }
