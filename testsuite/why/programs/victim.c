// A library that reads address 0x1238 in "victim", for each runtime.
static volatile long zero;

__attribute__((noipa)) long victim(void) { return *(volatile long *)(0x1238 + zero); }

long Java_Victim_fail(void) { return victim() + 1; }
long napi_register_module_v1(void) { return victim() + 1; }
