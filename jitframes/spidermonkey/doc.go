// Package spidermonkey unwinds and names the frames of SpiderMonkey's JITs on
// x86-64, without debug information. It steps from frame to frame. Its internal packages
// have the layout of each build, and read the code, the heap, Ion's snapshots, the C++
// interpreter's frames and WebAssembly. What depends on the CPU is in convention_x64.go.
//
// # Headers
//
// Generated code keeps no frame-pointer chain in versions 78 to 102. Instead,
// every call pushes a header. With H its address:
//
//	H+32  this, then the arguments  \
//	H+24  argument count             | calls to JavaScript only
//	H+16  callee token              /
//	H+8   descriptor
//	H     return address
//
// The token names the function that was called, but the descriptor is about the
// code that called it: it holds the caller's frame type and the size of its
// locals, beside the size of the header itself. The caller's own header is
// therefore at H + header size + local size, and it is that header's token which
// names the function running at the return address. A frame here is a pc
// together with its own header, the one it will return through; its CFA is H+8.
//
// # Frame types
//
// Script frames run in one of three tiers: the Baseline Interpreter and Baseline
// code, which keep rbp at H-8 and a BaselineFrame below it, and Ion code, which
// keeps nothing but rsp. Between them lie the engine's own frames: a Baseline
// stub or an Ion IC call, pushed by an inline cache that calls out, and a
// rectifier, which pads a short argument list and repeats its callee's token.
//
// A run of such frames is an activation. It begins with an entry frame, pushed
// by a trampoline that C++ calls, which holds the callee-saved registers. It
// ends, unless the thread stopped inside it, with an exit header: a header of
// two words with a footer word below it. Code that calls C++ without the help of
// a wrapper pushes an exit header that nothing returns through.
//
// Only the innermost frame of an activation has to be located from its
// registers; each step after that hands the next header on.
//
// # Frame pointers
//
// From version 103 on, every frame pushes rbp just below its header, and the
// descriptor holds the argument count in place of the sizes:
//
//	H+24  this, then the arguments  \ calls to JavaScript only
//	H+16  callee token              /
//	H+8   descriptor
//	H     return address
//	H-8   the caller's rbp; rbp points here
//
// The layout says which style a version has. These frames are chained: a caller
// is always at the saved rbp, so a version with no table can be walked too. The
// entry frame is the same, and has its saved registers below rbp.
//
// What needs care is the innermost frame, as rbp may not be its own. A script's
// code has it but for the first two instructions and the last. Baseline's inline
// caches and the trampolines make a frame only for a call, so their code is run
// ahead to its return. Ion's inline caches, and the handlers of exceptions and
// bailouts, are entered by a jump and run on the frame that they find. Code that
// calls a native itself leaves rbp alone, and the return address in the exit
// header that it pushes is the one by which Ion knows the line.
package spidermonkey
