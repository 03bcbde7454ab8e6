// Package hotspot unwinds and names the frames of HotSpot, the JVM of OpenJDK.
//
// libjvm exports tables that give the offset and type of the fields that a
// debugger needs (internal/vm). They lead to the code cache, in which each piece
// of generated code is a blob with a header (blob.go). There are three shapes
// of frame (step.go). Registers and slots are in convention.go; those here are x86-64's.
//
// An interpreted frame has a frame pointer:
//
//	rbp+8   return address
//	rbp     the caller's rbp
//	rbp-8   the caller's sp, from before an adapter or the callee moved it
//	rbp-24  Method*
//	rbp-64  the bytecode being run, as of the last call
//
// Compiled methods (nmethods), JNI wrappers and most stubs have a frame of the
// size that their blob states. Its last two words are the caller's rbp and the
// return address. rbp is an ordinary register in such code, and the only one
// that Java code preserves. When a method is deoptimised, the return address
// into it is replaced by a handler's, and the true one is kept in its frame.
//
// The call stub is how C++ calls Java. It has a frame pointer, and saves the registers
// that C expects to be preserved, so native unwinding goes on behind it.
//
// All that holds at safepoints. Elsewhere the code ahead is simulated (stop.go). A frame's
// calls come from its Method (method.go), or from the scopes recorded for its pc (site.go).
//
// A call's variables (variables.go) have their names and types from its method (method_variables.go,
// internal/bytecode). In compiled code their places come from its scope (internal/frameinfo).
//
// Only values (internal/java) and virtual threads need Java's heap (internal/heap). Those threads keep frames
// there (continuation.go, chunk.go), and are listed from it (green.go).
package hotspot
