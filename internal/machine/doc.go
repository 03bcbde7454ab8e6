// Package machine reads machine code, for frames that no table describes.
//
// Code has what every architecture can tell. It follows paths through the
// instructions and sees no register's value, so what it says of a pc holds for
// every frame there. The _path files model an instruction, the _layout files read
// a frame off a path, and the _idioms files know C libraries' code by its bytes.
// The _effect files restate an instruction in terms that name no architecture, for
// the analysis of generated code.
//
// Ahead, Predict and Follow are another matter. They run x86-64 code on from one
// stop, on a copy of its registers, and each works out more values than the one
// before. The language runtimes use them between safepoints, along with a few
// tests for single idioms: ExitAt, JumpAt, JustStored and OutOfLine. A Flow looks
// the other way, at how control can have come to an instruction, and FramePointers
// sizes a frame whose frame pointer is unknown.
package machine
