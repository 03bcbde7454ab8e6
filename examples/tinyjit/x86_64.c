// The x86-64 emitter. The value lives in rbx, and generated code preserves no
// register. Frames, from high addresses to low:
//
//	ENTRY               SCRIPT              EXIT
//	return address      return address      return address
//	rbp, rbx, r12-r15   unused              descriptor word
//	unused              callee's argument
//	callee's argument   descriptor word
//	descriptor word
#include <string.h>

#include "tinyjit.h"

enum { RBX = 3, RBP = 5, R12 = 12, R13, R14, R15 };
enum { STORE = 0x89, LOAD = 0x8b };
enum { WORD = 8, ARGUMENT_OFFSET = 8 };

static const int frame_size[] = {[ENTRY] = 80, [SCRIPT] = 32, [EXIT] = 16};
static const int callee_saved[] = {RBP, RBX, R12, R13, R14, R15};
enum { SAVED_COUNT = sizeof callee_saved / sizeof *callee_saved };

static void put(const void *bytes, size_t size) {
	memcpy(cursor, bytes, size);
	cursor += size;
}

#define EMIT(...) put((uint8_t[]){__VA_ARGS__}, sizeof (uint8_t[]){__VA_ARGS__})

static void put32(int32_t n) { put(&n, sizeof n); }

// mov between a register and [rsp + offset]
static void move(int direction, int reg, int offset) {
	EMIT(0x48 | (reg >> 3) << 2, direction, 0x44 | (reg & 7) << 3, 0x24, offset);
}

static void call(const uint8_t *code) {
	EMIT(0xe8);
	put32(code - (cursor + sizeof(int32_t)));
}

// The frame is filled in below rsp, in the red zone, which signals leave alone.
void emit_prologue(enum frame_type type) {
	int below = frame_size[type] - WORD;
	for (int i = 0; type == ENTRY && i < SAVED_COUNT; i++)
		move(STORE, callee_saved[i], -WORD * (i + 1));
	EMIT(0x48, 0xc7, 0x44, 0x24, -below); // mov qword [rsp - below], descriptor word
	put32(frame_size[type] << 8 | type);
	EMIT(0x48, 0x83, 0xec, below); // sub rsp, below
}

void emit_epilogue(enum frame_type type) {
	int below = frame_size[type] - WORD;
	for (int i = 0; type == ENTRY && i < SAVED_COUNT; i++)
		move(LOAD, callee_saved[i], below - WORD * (i + 1));
	EMIT(0x48, 0x83, 0xc4, below); // add rsp, below
}

void emit_return(void) { EMIT(0xc3); }

void emit_entry_body(void) {
	// Generated code starts from clean registers.
	for (int i = 0; i < SAVED_COUNT; i++) {
		int high = callee_saved[i] >> 3, low = callee_saved[i] & 7;
		EMIT(0x48 | high << 2 | high, 0x31, 0xc0 | low << 3 | low); // xor reg, reg
	}
	EMIT(0x48, 0x89, 0x7c, 0x24, ARGUMENT_OFFSET); // mov [rsp + ARGUMENT_OFFSET], rdi
	EMIT(0xff, 0xd6);                              // call rsi
	EMIT(0x48, 0x89, 0xd8);                        // mov rax, rbx
}

void emit_exit_body(void) {
	EMIT(0x48, 0x89, 0xdf); // mov rdi, rbx
	EMIT(0xff, 0xd0);       // call rax
	EMIT(0x48, 0x89, 0xc3); // mov rbx, rax
}

void emit_load_argument(void) { move(LOAD, RBX, frame_size[SCRIPT] + ARGUMENT_OFFSET); }

void emit_add(int32_t amount) {
	EMIT(0x48, 0x81, 0xc3); // add rbx, amount
	put32(amount);
}

void emit_call(const uint8_t *function) {
	move(STORE, RBX, ARGUMENT_OFFSET);
	call(function);
}

void emit_host_call(const uint8_t *exit_stub, host_function *function, const void *operand) {
	EMIT(0x48, 0xb8); // mov rax, function
	put(&function, sizeof function);
	EMIT(0x48, 0xbe); // mov rsi, operand
	put(&operand, sizeof operand);
	call(exit_stub);
}
