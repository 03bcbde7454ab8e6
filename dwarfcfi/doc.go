// Package dwarfcfi reads DWARF call frame information, the tables in
// .eh_frame and .debug_frame that say how to find a function's caller.
//
// Unwinding one frame takes three steps, and only the last sees a process:
//
//  1. [Table.Find] returns the [Entry] of the function that holds a pc.
//  2. [Entry.Row] runs the entry's instructions to the [Row] for that pc.
//  3. [Row.FrameAddress] and [RegisterRule.Recover] apply the row to a
//     [Machine], giving the canonical frame address (CFA) and the caller's
//     registers. Neither allocates when it succeeds.
//
// A return address may lie just past the end of the function that made the
// call, so look it up less one. Look up the innermost pc, and the pc of a frame
// that a signal interrupted (see [Entry.Signal]), as they are.
//
// Targets are 64-bit and little-endian, and registers go by their DWARF
// numbers. The package opens no file and decodes nothing until it is asked.
// Damaged bytes give an error, never a panic or a hang. So does a row with more
// than 256 register rules or 64 remembered states, and an expression that
// stacks more than 64 values or takes more than 10,000 steps.
package dwarfcfi
