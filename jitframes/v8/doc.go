// Package v8 unwinds and names the frames of V8, the engine of Node.js, on x86-64.
//
// # Code
//
// V8's code lies in three places, and no call frame information covers any:
//
//   - The builtins, which include the interpreter, are one blob in the binary's text.
//   - That blob may be mapped or copied a second time, in reach of short calls from JIT code.
//   - Sparkplug, Maglev, TurboFan, regexp and WebAssembly code is in anonymous memory.
//
// # Frames
//
// Every complete frame is linked through rbp. The word below the link says what
// kind it is: a context (odd) in a script frame, and else twice a frame type.
//
//	          script frame               typed frame
//	fp+24...  arguments
//	fp+16     receiver
//	fp+8      return address             return address
//	fp        caller's fp                caller's fp
//	fp-8      context                    type * 2
//	fp-16     function
//	fp-24     count of arguments
//	fp-32     bytecode array             (Ignition and Sparkplug)
//	fp-40     offset in the bytecode     (Ignition)
//
// A script frame does not say which tier made it; the code at its pc does.
//
// Native code enters through JSEntry, whose Entry frame saves the registers that
// C preserves, as script code preserves none. Script code leaves through an Exit
// frame, or calls C directly. Either way rbp is kept, so no isolate is needed,
// and a worker's stack is like any other. Only a gap calls for the isolate (gap.go).
//
// # Layouts
//
// V8 exports many offsets and type numbers as v8dbg_* constants. The rest come
// from small tables by version. With no table the chain is still walked, and
// only what the constants describe is shown.
package v8
