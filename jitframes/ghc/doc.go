// Package ghc unwinds Haskell code compiled by GHC for x86-64.
//
// Haskell code has a stack of its own in the heap, with rbp as its pointer
// (Sp). It calls by pushing a frame and jumping, and returns by jumping to the
// address at Sp. Just below each such return point lies its info table, which
// gives the frame's type and size:
//
//	stack                     code
//	Sp -> | return point | -+    | layout: size, bitmap | -16
//	      | saved values |  |    | type                 |  -8
//	      | return point |  +--> | instructions         |
//
// A Haskell thread (TSO) has a chain of stack chunks. Each chunk ends exactly
// with an underflow frame, which names the older chunk, or with the stop frame.
// Every Sp that is worked out is checked against that.
//
// The scheduler enters Haskell through StgRun, which saves the C registers and
// reserves a fixed area. rsp then stays put, but for the arguments of C calls,
// so all the frames of one activation share it, and the stop frame's caller is
// StgRun's. r13 (BaseReg) points into the Capability, which names the running TSO.
//
// An unsafe C call leaves rbp and r13 valid. A safe one is wrapped in
// suspendThread and resumeThread, between which a collection may move the TSO
// and its stack. They are then found through the OS thread's Task, whose
// InCalls hold one suspended TSO for each nested safe call.
//
// The registers named here and StgRun's code are one row in convention.go.
package ghc
