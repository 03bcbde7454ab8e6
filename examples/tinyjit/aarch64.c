// The arm64 emitter. The value lives in x19, and generated code preserves no
// register. A call leaves its return address in lr, and the prologue signs it
// where the CPU can. Frames, from high addresses to low:
//
//	ENTRY               SCRIPT              EXIT
//	fp, x28-x19         unused              return address
//	callee's argument   callee's argument   descriptor word
//	return address      return address
//	descriptor word     descriptor word
#include <string.h>

#include "tinyjit.h"

enum { X0, X1, X16 = 16, X17, X19 = 19, FP = 29, LR, SP };
enum { STORE, LOAD };
enum { WORD = 8, ARGUMENT_OFFSET = 16, SAVED_OFFSET = 24 };
// There is no red zone to fill a frame in before sp moves, so an entry frame has
// this in place of its type until it holds C's registers.
enum { UNSAVED = 3 };

static const int frame_size[] = {[ENTRY] = 112, [SCRIPT] = 32, [EXIT] = 16};

static void emit(uint32_t instruction) {
	memcpy(cursor, &instruction, sizeof instruction);
	cursor += sizeof instruction;
}

// str or ldr between a register and [sp + offset]
static void move(int direction, int reg, int offset) {
	emit(0xf9000000 | direction << 22 | offset / WORD << 10 | SP << 5 | reg);
}

static void copy(int to, int from) { emit(0xaa0003e0 | from << 16 | to); }

// movz, and movk for each higher part
static void set(int reg, uint64_t value) {
	emit(0xd2800000 | (value & 0xffff) << 5 | reg);
	for (int part = 1; value >>= 16; part++)
		emit(0xf2800000 | part << 21 | (value & 0xffff) << 5 | reg);
}

static void call(const uint8_t *code) { emit(0x94000000 | ((code - cursor) / 4 & 0x3ffffff)); }

static void call_register(int reg) { emit(0xd63f0000 | reg << 5); }

static void move_callee_saved(int direction) {
	for (int reg = X19; reg <= FP; reg++)
		move(direction, reg, SAVED_OFFSET + WORD * (reg - X19));
}

void emit_prologue(enum frame_type type) {
	int words = frame_size[type] / WORD;
	emit(0xd503233f); // paciasp
	set(X17, frame_size[type] << 8 | (type == ENTRY ? UNSAVED : type));
	emit(0xa9800000 | (-words & 0x7f) << 15 | LR << 10 | SP << 5 | X17); // stp x17, lr, [sp, -size]!
}

void emit_epilogue(enum frame_type type) {
	int words = frame_size[type] / WORD;
	if (type == ENTRY)
		move_callee_saved(LOAD);
	emit(0xa8c00000 | words << 15 | LR << 10 | SP << 5 | X17); // ldp x17, lr, [sp], size
}

void emit_return(void) {
	emit(0xd50323bf); // autiasp
	emit(0xd65f03c0); // ret
}

void emit_entry_body(void) {
	move_callee_saved(STORE);
	set(X17, frame_size[ENTRY] << 8 | ENTRY);
	move(STORE, X17, 0);
	// Generated code starts from clean registers.
	for (int reg = X19; reg <= FP; reg++)
		set(reg, 0);
	move(STORE, X0, ARGUMENT_OFFSET);
	call_register(X1);
	copy(X0, X19);
}

void emit_exit_body(void) {
	copy(X0, X19);
	call_register(X16);
	copy(X19, X0);
}

void emit_load_argument(void) { move(LOAD, X19, frame_size[SCRIPT] + ARGUMENT_OFFSET); }

void emit_add(int32_t amount) {
	set(X17, (uint32_t)amount);
	emit(0x8b20c000 | X17 << 16 | X19 << 5 | X19); // add x19, x19, w17, sxtw
}

void emit_call(const uint8_t *function) {
	move(STORE, X19, ARGUMENT_OFFSET);
	call(function);
}

void emit_host_call(const uint8_t *exit_stub, host_function *function, const void *operand) {
	set(X16, (uintptr_t)function);
	set(X1, (uintptr_t)operand);
	call(exit_stub);
}
