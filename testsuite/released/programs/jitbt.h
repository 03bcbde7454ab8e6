/* Stack traces from inside a program: cheap to capture, named only when wanted.
 *
 * Unless a function says otherwise:
 *   Threads    Any number of threads may call it at once.
 *   Lifetimes  It keeps none of the pointers that it is given.
 *   Failure    It returns 0, or -1 with the reason in jitbt_error().
 *   Signals    It must not be called from a signal handler.
 *
 * The engine is written in Go and runs on threads of its own, which the first
 * call that needs it starts. They do not survive fork, so a child that is forked
 * after that call has no engine; a child that is forked earlier starts its own. */
#ifndef JITBT_H
#define JITBT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores up to max of the calling thread's return addresses, its caller's first,
 * and returns how many. After a signal trampoline comes the interrupted address.
 * For code that it has not met before, the call waits for the engine. After that
 * it takes no lock and allocates nothing. It makes a system call only to see that a
 * page can be read, on a stack other than the thread's own or in generated code.
 *
 * Failure  A stack that is damaged, or that nothing describes, ends the capture.
 *          It can fault only if generated code that is still on the stack was
 *          unmapped without jitbt_forget_code.
 * Signals  Only where the interrupted code holds no lock of malloc or the loader.
 *          Crash handlers use jitbt_capture_prepared.
 * Fork     Without an engine it does as jitbt_capture_prepared. */
size_t jitbt_capture(uintptr_t *pcs, size_t max);

/* Prepares jitbt_capture_prepared for all code that is loaded or registered now.
 * Call it again after adding code.
 *
 * Fork     Fails without an engine. What the parent prepared still holds. */
int jitbt_prepare(void);

/* As jitbt_capture, but never asks the engine.
 *
 * Failure  Code that was neither prepared nor met before also ends the capture.
 * Signals  Async-signal-safe.
 * Fork     Works in any child. */
size_t jitbt_capture_prepared(uintptr_t *pcs, size_t max);

/* One source-level call. Only the library makes these, and later versions may add
 * fields at the end. What is unknown is NULL or 0. */
typedef struct jitbt_call {
  size_t index;         /* of pc among the addresses given */
  uintptr_t pc;         /* as given */
  const char *function; /* demangled */
  const char *file;
  int line;
  const char *module; /* the program's or library's path; NULL for generated code */
  int inlined;        /* nonzero if inlined into the next call, which has the same index */
} jitbt_call;

/* Calls each for every call that the captured addresses stand for, innermost
 * first, and at least once for each address. If each returns nonzero, that ends
 * the listing and is returned. Addresses are named by the code that is there now,
 * so resolve them before unloading or freeing it. Of a descriptor's names, only
 * those that follow from the address are known.
 *
 * Lifetimes  A call and its strings last until each returns.
 * Threads    each runs on the calling thread with no lock held, and may use this
 *            library. It must return, and not throw or jump out.
 * Fork       Fails without an engine. */
int jitbt_resolve(const uintptr_t *pcs, size_t count, int (*each)(const jitbt_call *call, void *data), void *data);

/* Writes the calls that jitbt_resolve would list to fd, as the jitbt command does.
 *
 * Failure  Also if a write fails. A broken pipe raises SIGPIPE, as with write.
 * Fork     Without an engine it writes the bare addresses, and fails. */
int jitbt_print(const uintptr_t *pcs, size_t count, int fd);

/* Loads size bytes of a frame descriptor, ahead of the others and in place of any
 * that was loaded under the same name. gdb and the jitbt command see it too.
 *
 * Failure  A faulty descriptor changes nothing; the reason has name and line.
 * Fork     Fails without an engine. */
int jitbt_load_descriptor(const char *name, const char *text, size_t size);

/* Names size bytes of generated code, and forgets every named range that they
 * overlap. file may be NULL and line 0. gdb and the jitbt command see the name too.
 * Native functions keep their symbols' names. A name does not say how to unwind:
 * register call frame information or load a descriptor for that.
 *
 * Failure  If function is NULL, the range is empty or wraps, or memory runs out.
 * Fork     Works in any child. */
int jitbt_name_code(const void *start, size_t size, const char *function, const char *file, int line);

/* Forgets every named range that overlaps size bytes at start, and how to unwind
 * those bytes. Call it when generated code is freed, named or not, before its
 * memory is used again.
 *
 * Failure  If the range wraps.
 * Fork     Works in any child. */
int jitbt_forget_code(const void *start, size_t size);

/* Says why this thread's last failed call failed. Never NULL; empty if none has.
 *
 * Lifetimes  The text lasts until another call fails on this thread, or it exits.
 * Fork       Works in any child. */
const char *jitbt_error(void);

#ifdef __cplusplus
}
#endif
#endif
