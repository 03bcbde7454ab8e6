// On a second thread, runs generated code that lifts its return address, makes
// one by hand, takes a signal and is left by longjmp. Its argument picks which.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void Generated(void (*callee)(void));
static Generated *generated;
static jmp_buf out;

static void spin(void) {
	for (volatile int i = 0; i < 5; i++) {}
}
static void handler(int number) { spin(); }
static void trap(void) { raise(SIGUSR1); }
static void leave(void) { longjmp(out, 1); }
static void abandon(void) {
	if (!setjmp(out)) generated(leave);
	spin();
}

#define CODE(bytes) bytes, sizeof bytes
static const struct {
	const char *name, *code;
	size_t size;
	void (*callee)(void);
} tricks[] = {
	// pop rsi; push rax; push rsi; call rdi; pop rsi; pop rax; jmp rsi
	{"lift", CODE("\x5e\x50\x56\xff\xd7\x5e\x58\xff\xe6"), spin},
	// lea rax, 1f; push rax; lea rax, 2f; jmp rax; 1: ret; 2: call rdi; ret
	{"forge", CODE("\x48\x8d\x05\x0a\x00\x00\x00\x50\x48\x8d\x05\x03\x00\x00\x00\xff\xe0\xc3\xff\xd7\xc3"), spin},
	// push rax; call rdi; pop rax; ret
	{"signal", CODE("\x50\xff\xd7\x58\xc3"), trap},
	{"longjmp", CODE("\x50\xff\xd7\x58\xc3"), abandon},
};

static void *work(void *callee) {
	while (write(1, "round\n", 6) > 0) generated(callee);
	return NULL;
}

int main(int argc, char **argv) {
	int i = 0;
	while (strcmp(tricks[i].name, argv[1])) i++;
	generated = mmap((void *)0x100000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	memcpy(generated, tricks[i].code, tricks[i].size);
	signal(SIGUSR1, handler);
	pthread_t thread;
	pthread_create(&thread, NULL, work, tricks[i].callee);
	pthread_join(thread, NULL);
}
