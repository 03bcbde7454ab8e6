// Package golang unwinds and names the frames of Go programs, stripped or not.
//
// # Frames
//
// Go's code has no .eh_frame. Each module has a table of its functions instead, which gives for
// every instruction the size of the frame, the file and line, and the calls that are inlined
// there. The return address lies at sp plus that size. No register is kept for the caller but the
// frame pointer, which a function with a frame saves just below its return address.
//
// The runtime's "module data" says where that table and the text lie. It has no symbol, and is
// known by its first two words, which point to the table and to the names within it.
//
// # Stacks
//
// A goroutine is a g, with a stack of its own in the heap, which moves when it grows. A thread
// is an m. It has a g named g0, whose stack is the thread's own, and on which the scheduler, C code
// and the vDSO run. A g that is not running has its pc and sp in its field sched.
//
//	  the thread's stack (g0)               the goroutine's stack
//
//	start_thread, ...                       runtime.goexit
//	runtime.mstart                          main.main
//	                                        runtime.cgocall
//	runtime.asmcgocall  ------------------> (its frame; the thread's stack has the depth)
//	C code
//	crosscall2
//	(its frame, at g0.sched.sp) <---------- runtime.cgocallback
//	                                        Go code that C has called
//	runtime.mcall  -----------------------> (its caller, in g.sched)
//	the scheduler
//
// A handful of functions in assembly move sp from one stack to another. The table marks them, and
// their frame sizes hold only until they do. switches.go has a rule for each kind. A signal may also
// make it seem that the interrupted instruction has called sigpanic or asyncPreempt.
//
// # Layouts
//
// The offsets in g and m change with most releases. They are read from the program's own
// descriptions of those types. The lists of goroutines and threads have no symbols either, and are
// found among the addresses that the functions which add to them use.
package golang
