// What the compiler (tinyjit.c) asks of a machine's emitter (x86_64.c, aarch64.c).
#pragma once
#include <stdint.h>

// Generated code keeps no frame pointer. The lowest word of each frame is a
// descriptor word: the frame's size in bytes << 8 | its type.
enum frame_type {
	ENTRY,  // C called generated code; holds C's callee-saved registers
	SCRIPT, // a function of the script
	EXIT,   // generated code called C
};

typedef long host_function(long value, const void *operand);
typedef long entry_trampoline(long argument, const void *function);

// The next instruction goes here. Each emit function writes at most MAX_EMIT bytes.
extern uint8_t *cursor;
enum { MAX_EMIT = 128 };

// The stack pointer moves in the last instruction of a prologue and of an
// epilogue, so a frame is either whole or absent.
void emit_prologue(enum frame_type type);
void emit_epilogue(enum frame_type type);
void emit_return(void);

void emit_entry_body(void);
void emit_exit_body(void);

// These work on the value: a register that starts as a function's argument and
// ends as its result.
void emit_load_argument(void);
void emit_add(int32_t amount);
void emit_call(const uint8_t *function);
void emit_host_call(const uint8_t *exit_stub, host_function *function, const void *operand);
