// Package dotnet unwinds and names the frames of .NET's CoreCLR, without its debugging libraries.
//
// Every managed call has a machine frame, unless it was inlined, which leaves no trace. Its code
// comes from the JIT, or was compiled ahead of time into the assembly (ReadyToRun). Either way it is
// one or more functions: the method's body, and a funclet for each catch, filter and finally.
//
//	pc -> range section -> JIT heap: nibble map -> code header ---> function, MethodDesc
//	                    -> ReadyToRun image: list of functions ---> function; entry table -> MethodDesc
//	                    -> stubs
//	function   -> unwind codes -> the caller
//	MethodDesc -> Module, row -> metadata: the name
//	                          -> IL offset, by the JIT's bounds -> portable PDB: the line
//
// A function's frame is an ordinary one, which Windows' unwind codes describe:
//
//	return address
//	pushed registers, usually rbp first
//	locals and outgoing arguments        <- sp, unless the method has used stackalloc
//
// The chain of rbp must not be followed. A funclet runs on top of the exception's dispatcher with the
// rbp of its method's frame, a loop that was replaced on the stack has two frames for one call, and
// small methods set no rbp. The codes of a replaced loop cover both of its frames.
//
// Native code and managed code call each other directly, and the runtime's own library has call frame
// information. So P/Invoke, callbacks and exceptions need nothing more, but for the few routines in
// helpers.go, whose tables do not tell the truth. Stubs have no tables, and are run ahead until they leave.
package dotnet
