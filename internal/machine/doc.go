// Package machine reads machine code, for frames that no table describes.
//
// Packages x64 and arm64 decode an instruction into an isa.Instruction, which names
// no architecture. Code is followed in three ways, each written once on that:
//
//   - Simulate runs code on from one stop, on a copy of its registers and flags. The
//     language runtimes use it between safepoints, to find the CallerState.
//   - Layout and FramePointers follow paths and see no register's value, so what they
//     say of a pc holds for every frame there. The native steps of the walk use them.
//   - A Flow looks the other way, at how control can have come to an instruction.
package machine
