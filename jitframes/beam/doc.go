// Package beam unwinds Erlang code that the JIT of the BEAM emulator has compiled for x86-64.
//
// Each Erlang process has a stack of its own, at the top of its heap block. Compiled
// code runs with rsp on that stack, and r13 pointing at the process. Frames record no
// size. But every term has a tag in its low two bits, and a return address has none:
//
//	stop or rsp -> | term           |
//	               | return address |  into the caller
//	               | term           |
//	               | frame pointer  |  only with +JPperf
//	               | return address |
//	               | exit address   |  where the first function returns to
//	hend        ->
//
// That holds wherever the emulator itself may scan the stack: at a call of a function
// or a BIF, a collection, an exception or a switch. In between, the newest frame has
// slots that still hold old return addresses, and short calls leave odd ones. So code
// that was stopped there is run ahead to the next such point.
//
// Code that all modules share comes in named fragments. One of them, process_main, is the
// scheduler's loop. It has the one frame of generated code on the thread's own stack, and
// rbx points into that. To call C, code keeps its sp in rbp or in the process's stop, and
// moves rsp to the foot of that frame. The walk follows it the other way: from C to the
// process's stack, and from the exit address to the caller of process_main.
//
// A process that is not running its own code has its sp in stop, and its pc in i. That is
// how one is read that waits, or that a scheduler works on in C alone, as dirty ones do.
//
// The emulator lists its fragments and functions for gdb, in a format of its own. Lines come
// from each module's table, since that list leaves out the places that have none.
//
// The registers named here are one row in convention.go.
package beam
