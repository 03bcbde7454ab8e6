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
// Every complete frame is linked through fp. The word below the link says what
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
// A script frame does not say which tier made it; the code at its pc does. A stop may
// find a frame missing or half made, which simulating the code ahead shows (stop.go).
//
// Native code enters through JSEntry, whose Entry frame saves the registers that
// C preserves, as script code preserves none. Script code leaves through an Exit
// frame, or calls C directly. Either way fp is kept, so no isolate is needed,
// and a worker's stack is like any other. Only a gap calls for the isolate (gap.go).
//
// # Packages
//
// This one knows frames. Below it, layout has each build's offsets, heap reads objects and variables,
// syntax finds declarations in source, and code and wasm say which calls an instruction stands
// for. Without a layout the chain is still walked.
package v8
