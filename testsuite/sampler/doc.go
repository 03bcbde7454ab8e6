// Package sampler scores jitbt at random stops of a busy program, against
// stacks that are known without jitbt. It works for any runtime, on x86-64.
//
// # The program
//
// It works in rounds, for ever. Before each, the thread that will do the work
// writes to standard output while its stack has only native code: from an event
// loop, a job queue or a launcher. workloads/rounds.js does that for JavaScript.
//
// # The true stack
//
// Most rounds run at full speed, so that the JIT warms up. At the print before
// a chosen round, elfutils gives the native stack. From there the thread is
// stepped, and a shadow stack follows each call, return and signal:
//
//   - A return address that is popped into a register, pushed again or patched
//     where it lies is still the same call.
//   - One that sp has passed is gone, as after an exception.
//   - One that was written by hand shows itself by being returned through, and
//     is then added to the stops made under it. One that is only there for the
//     runtime to read is no frame.
//   - Where a signal's handler sends the thread to a stub, the place that was
//     interrupted may be shown as the stub's caller.
//
// Stepping is slow, so now and then the sampler steps over calls: it lets each call run
// to a hardware breakpoint at its return address. Stops are thus spread over the
// stepped instructions rather than over time, which favours prologues, stubs and
// other short code. Only stops with generated code on the stack count.
//
// # Replay
//
// No two runs stop alike. So a stop that is not right keeps its registers, its mappings, the
// pages that a walk reads and its true stack. A failing test saves them and prints a command:
//
//	go run ./testsuite/sampler/sample -replay FILE
//
// That needs the program's files, but not the process. Its engine is new, so a fault that comes
// of what an engine remembers from earlier stops does not recur; the command then shows both answers.
//
// # Node
//
// Node prints only from JavaScript, and a large program's rounds are too long to
// step into. So with Options.Pause the main thread is interrupted at a random
// time, and stepped until it returns into generated code. Every frame is whole
// there, and elfutils follows the frame pointers. A print ends a round, and so
// does the deoptimiser when it takes a return address off the stack.
//
// # Java
//
// The main thread prints after each lap of its work. At a random time the JVM is
// asked for a thread dump, and the thread is taken while that holds it. No other
// unwinder gives pcs there, so the round builds on jitbt's own stack, but only if
// that reaches the root and has the methods and lines of the dump. If not, it counts
// as a failed stop. Three in four calls of native code run at full speed, and a round
// ends where a frame is deoptimised.
//
// # CPython
//
// A stripped copy of the interpreter runs with workloads/python/witness.c preloaded. That is built
// with the version's own headers, and on a signal lists the frames by Python's own accessors. A round
// begins at a random time, at the next call of a function, where elfutils gives the native stack.
//
//   - Each call of the evaluation loop runs the frames up to the one that it was called with.
//   - Python's list is whole at each call, return and indirect jump. Between two of them, the
//     calls before and the calls after are both right.
//   - Each call's name, file, line and native frame must be Python's. Only under
//     generated code may a line be unknown.
//
// Every stop counts. elfutils cannot cross generated code, so with the JIT a round begins
// outside it, and every other one at the call that enters it.
//
// # .NET
//
// The main thread is interrupted at a random time, which is a round's first stop, and then stepped for the others.
// Nothing else unwinds managed frames, so the stack is learnt afterwards: the thread steps over calls until it is back
// in Main, and each return shows a caller. A round is dropped if that takes too long, or if the runtime stops the thread.
// Each method must have the name that the runtime's jitdump gives its code. Lines are not compared.
//
// # Names
//
// A workload may spell out its call tree in its function names: only a calls
// a$b, and only a$b calls a$b$c, though through any functions that have no $.
// A name that ends in _ may also call itself. Such frames must all be there, in
// order, and a direct caller's line must be one that has its callee's name.
//
// A workload may also mark a line, by an xor with 0x2bad0000 plus its number. At
// that instruction the innermost call must be the line's function at that line, or
// say what is unknown. No note excuses a function or a line that is shown and false.
//
// # Go
//
// Each stop is of a new run of the compiler. After a random amount of CPU time, a thread that runs is stopped,
// walked and sent SIGQUIT. Go then prints its own trace of that instruction, with the runtime's frames, and
// each function, file and line must be equal. In a system call or the vDSO, Go starts at an outer frame, and
// only those beyond it are compared. A run does not count if Go has no trace, as within a change of stacks.
//
// So those are stepped through as well, in a program that does little else, with a shadow stack of its calls.
//
// # Erlang
//
// A normal scheduler is interrupted at a random time, or the dirty one if that is busy. elfutils gives
// the frames of C. The thread then runs on to a function's entry, an exception or a switch, where
// the emulator's own rule gives the stack: each word without a tag is a return address.
//
//   - The true stack has the addresses that were returned through or dropped on the
//     way, and those that are left above the highest sp.
//   - Under the scheduler's own C code it is the saved stack of the current process, if there is one.
//   - Names and lines come from calls of the emulator's own look-up, which a replay does not repeat.
//
// # Haskell
//
// The program prints after each collection, as workloads/haskell/host.c does,
// and a round begins when that thread next calls StgRun. The Haskell thread's Sp
// is then in memory, so its frames can be read with no search. From there:
//
//   - A frame begins when a return point is stored by rbp, and ends when it is
//     overwritten or rbp has left it behind.
//   - It is the running procedure's own from that store until the jump to another
//     procedure, and again once control has come back to it, by a return or an
//     exception. An own frame may be shown or not. Every other must be.
//   - After a C function that edits the stack, the frames are read again from
//     the saved Sp. Within it, the stack before and the stack after are both right.
//   - Within StgRun's own code, the Haskell frames may all be left out.
//
// A return through a frame that the shadow lacks is an error of the run. Only
// stops under StgRun count, and only pcs are compared.
package sampler
