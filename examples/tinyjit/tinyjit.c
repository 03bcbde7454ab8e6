// Usage: tinyjit SCRIPT NUMBER
// Compiles SCRIPT to machine code, and prints what its last function makes of NUMBER.
//
// A function works on one value, which starts as its argument n. Each line is one of:
//
//	func NAME    start a function
//	add K        add K to the value
//	call NAME    pass the value through an earlier function
//	via NAME     the same, but by way of C, which enters generated code again
//	check        have C crash if the value is negative
//	wait         have C wait for a line of input
//	end          return the value
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tinyjit.h"

enum { MAX_SPANS = 1024, CODE_SIZE = MAX_SPANS * 2 * MAX_EMIT };

// A span is a run of instructions that a debugger can treat alike.
// tinyjit.toml reads these, and the three globals below.
struct span {
	const uint8_t *start, *end;
	const uint8_t *function;
	const char *name;
	uint32_t line;
	uint16_t type;
	uint16_t has_frame; // not in a prologue, nor at a return
};

struct span spans[MAX_SPANS];
size_t span_count;
const char *script_path;

static struct span current; // the one being emitted
uint8_t *cursor;
static entry_trampoline *enter;
static const uint8_t *exit_stub;

static void end_span(void) {
	if (span_count == MAX_SPANS)
		errx(1, "%s is too long", script_path);
	current.end = cursor;
	spans[span_count++] = current;
	current.start = cursor;
}

static void begin_function(enum frame_type type, const char *name) {
	current.type = type;
	current.function = cursor;
	current.name = name;
	emit_prologue(type);
	end_span();
	current.has_frame = 1;
}

static void end_function(void) {
	emit_epilogue(current.type);
	end_span();
	current.has_frame = 0;
	emit_return();
	end_span();
}

static const uint8_t *compile_stub(enum frame_type type, const char *name, void emit_body(void)) {
	begin_function(type, name);
	emit_body();
	end_function();
	return current.function;
}

static const uint8_t *find_function(const char *name) {
	for (size_t i = 0; i < span_count; i++)
		if (spans[i].type == SCRIPT && !strcmp(spans[i].name, name))
			return spans[i].function;
	errx(1, "%s:%u: no function \"%s\"", script_path, current.line, name);
}

static long host_via(long value, const void *function) { return enter(value, function); }

static long host_check(long value, const void *unused) {
	(void)unused;
	if (value < 0)
		__builtin_trap();
	return value;
}

static long host_wait(long value, const void *prompt) {
	puts(prompt);
	fflush(stdout);
	getchar();
	return value;
}

static void compile_statement(const char *verb, const char *operand) {
	int belongs_in_function = strcmp(verb, "func") != 0;
	if (belongs_in_function != current.has_frame)
		errx(1, "%s:%u: \"%s\" is out of place", script_path, current.line, verb);
	if (!strcmp(verb, "end")) {
		end_function();
		return;
	}
	if (!strcmp(verb, "func")) {
		begin_function(SCRIPT, strdup(operand));
		emit_load_argument();
	} else if (!strcmp(verb, "add")) {
		emit_add(atoi(operand));
	} else if (!strcmp(verb, "call")) {
		emit_call(find_function(operand));
	} else if (!strcmp(verb, "via")) {
		emit_host_call(exit_stub, host_via, find_function(operand));
	} else if (!strcmp(verb, "check")) {
		emit_host_call(exit_stub, host_check, NULL);
	} else if (!strcmp(verb, "wait")) {
		emit_host_call(exit_stub, host_wait, "waiting");
	} else {
		errx(1, "%s:%u: unknown statement \"%s\"", script_path, current.line, verb);
	}
	end_span();
}

// Returns the script's last function.
static const uint8_t *compile(FILE *script) {
	uint8_t *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	current.start = cursor = code;
	enter = (entry_trampoline *)compile_stub(ENTRY, "Entry", emit_entry_body);
	exit_stub = compile_stub(EXIT, "Exit", emit_exit_body);

	char line[256];
	while (fgets(line, sizeof line, script)) {
		char verb[64], operand[64] = "";
		current.line++;
		if (sscanf(line, "%63s %63s", verb, operand) > 0 && verb[0] != '#')
			compile_statement(verb, operand);
	}
	if (current.type != SCRIPT || current.has_frame)
		errx(1, "%s does not end with a whole function", script_path);

	if (mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	__builtin___clear_cache((char *)code, (char *)cursor);
	return current.function;
}

int main(int argc, char **argv) {
	if (argc != 3)
		errx(2, "usage: tinyjit SCRIPT NUMBER");
	script_path = argv[1];
	FILE *script = fopen(script_path, "r");
	if (!script)
		err(1, "%s", script_path);
	const uint8_t *function = compile(script);
	fclose(script);
	printf("%ld\n", enter(atol(argv[2]), function));
}
