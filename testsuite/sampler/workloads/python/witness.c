/* Preloaded into a CPython, and built with its headers. On SIGUSR2 the main thread lists its own
   frames, by Python's own accessors and line decoder. It allocates nothing and runs on a stack of
   its own, so the program's state, stale words included, is as it was. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <setjmp.h>
#include <signal.h>

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#if PY_MINOR_VERSION == 10
typedef PyFrameObject Frame;
#define INNERMOST(state) (state)->frame
#define CALLER(frame) (frame)->f_back
#define IS_ENTRY(frame) 0
#define BEGAN_LOOP(frame) 1
#define HAS_STARTED(frame) 1
#define LINE(frame) PyFrame_GetLineNumber(frame)
#else
typedef _PyInterpreterFrame Frame;
#define CALLER(frame) (frame)->previous
#define HAS_STARTED(frame) !_PyFrame_IsIncomplete(frame)
#endif

#if PY_MINOR_VERSION == 11
#define IS_ENTRY(frame) 0
#define BEGAN_LOOP(frame) (frame)->is_entry
#define LINE(frame) PyCode_Addr2Line((frame)->f_code, _PyInterpreterFrame_LASTI(frame) * sizeof(_Py_CODEUNIT))
#elif PY_MINOR_VERSION >= 12
#define IS_ENTRY(frame) ((frame)->owner > FRAME_OWNED_BY_FRAME_OBJECT)
#define BEGAN_LOOP(frame) (CALLER(frame) && IS_ENTRY(CALLER(frame)))
#define LINE(frame) PyUnstable_InterpreterFrame_GetLine(frame)
#endif

#if PY_MINOR_VERSION >= 13
#define INNERMOST(state) (state)->current_frame
#define CODE(frame) _PyFrame_GetCode(frame)
#else
#define CODE(frame) (frame)->f_code
#if PY_MINOR_VERSION >= 11
#define INNERMOST(state) (state)->cframe->current_frame
#endif
#endif

enum { MOST_FRAMES = 2000, LONGEST_ROW = 512, NO_FILE = -1 };

static char rows[MOST_FRAMES * LONGEST_ROW], own_stack[1 << 18];
static sigjmp_buf broken;
static volatile sig_atomic_t listing;

/* list returns the length of the rows, or zero if the frames are no list. */
static size_t list(void) {
	char *end = rows;
	int count = 0;
	for (Frame *frame = INNERMOST(PyGILState_GetThisThreadState()); frame; frame = CALLER(frame)) {
		if (++count == MOST_FRAMES)
			return 0;
		if (IS_ENTRY(frame))
			continue;
		PyCodeObject *code = CODE(frame);
		if (!PyCode_Check(code))
			return 0;
		int started = HAS_STARTED(frame);
		end += sprintf(end, "%p\t%d\t%d\t%d\t%.200s\t%.200s\n", (void *)frame, BEGAN_LOOP(frame), started, started ? LINE(frame) : 0,
		    (char *)PyUnicode_DATA(code->co_name), (char *)PyUnicode_DATA(code->co_filename));
	}
	return end - rows;
}

static void on_request(int number) {
	volatile size_t length = 0;
	int saved = errno;
	listing = 1;
	if (!sigsetjmp(broken, 0))
		length = list();
	listing = 0;
	/* The tracer takes the rows from the arguments. */
	(void)!write(NO_FILE, rows, length);
	errno = saved;
}

static void on_fault(int number) {
	if (listing)
		siglongjmp(broken, 1);
	signal(number, SIG_DFL);
}

__attribute__((constructor)) static void install(void) {
	sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_ONSTACK | SA_RESTART}, NULL);
	struct sigaction fault = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER};
	sigaction(SIGSEGV, &fault, NULL);
	sigaction(SIGBUS, &fault, NULL);
}
