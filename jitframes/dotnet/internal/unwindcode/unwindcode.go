// Package unwindcode reads the unwind codes of Windows on x86-64, which .NET keeps for its code on Linux too.
//
// A function's codes list what its prologue does, last step first, each with the offset at which it is done.
// They say nothing of epilogues, which have a fixed form instead and are known by their bytes.
// No Go library evaluates them: those that read PE files only list them, and lack the code that .NET has added.
package unwindcode

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A Rule finds the caller of every frame at one pc.
type Rule struct {
	// Base is the register from which the offsets count.
	Base target.Reg
	// Return is the offset of the return address, above which the caller's frame begins.
	Return int64
	Saved  []machine.Slot
}

// The operations. A register or a small size shares their byte, and larger operands take further slots.
const (
	push, allocLarge, allocSmall, setFrame, save, saveFar = 0, 1, 2, 3, 4, 5
	saveVector, saveVectorFar, setFrameFar                = 8, 9, 11
)

const (
	// HeaderSize is how many bytes Size needs.
	HeaderSize = 4
	slotSize   = 2
	// frameUnit scales the distance from sp at which the frame register is set.
	frameUnit = 16
)

// registers is in the order in which instructions number them.
var registers = [16]target.Reg{
	target.RAX, target.RCX, target.RDX, target.RBX, target.RSP, target.RBP, target.RSI, target.RDI,
	target.R8, target.R9, target.R10, target.R11, target.R12, target.R13, target.R14, target.R15,
}

// ErrSplit is for code that a compiler has moved away from the rest of its method.
var ErrSplit = errors.New("methods that are split into hot and cold parts are not supported")

// Size returns the length of the record that begins with header.
func Size(header []byte) int {
	in := decode.At(header, 2)
	return HeaderSize + slotSize*int(in.U8())
}

// PrologueSize returns how many bytes of code the record that begins with header describes.
func PrologueSize(header []byte) int {
	in := decode.At(header, 1)
	return int(in.U8())
}

// At returns the rule outside epilogues, when the function has run up to offset.
func At(record []byte, offset uint64) (Rule, error) {
	const versionBits, chained = 7, 4 << 3
	in := decode.At(record, 0)
	kind, _, slots, frame := in.U8(), in.U8(), in.U8(), in.U8()
	if kind&chained != 0 {
		return Rule{}, ErrSplit
	}
	if kind&versionBits != 1 {
		in.Fail(fmt.Errorf("unwind codes of version %d", kind&versionBits))
	}
	// Saves count from the sp at the prologue's end, and pushes from the sp of their own time.
	rule, end := Rule{Base: target.RSP}, int64(0)
	for in = in.Sub(slotSize * uint64(slots)); in.More(); {
		done, both := uint64(in.U8()) <= offset, in.U8()
		op, arg := both&15, both>>4
		number := operand(&in, op, arg, frame)
		switch {
		case !done:
		case op == push:
			rule.Saved = append(rule.Saved, machine.Slot{Reg: registers[arg], Offset: rule.Return})
			rule.Return += target.WordSize
		case op == allocSmall, op == allocLarge:
			rule.Return += number
		case op == save, op == saveFar:
			rule.Saved = append(rule.Saved, machine.Slot{Reg: registers[arg], Offset: end + number})
		case op == setFrame, op == setFrameFar:
			if rule.Saved != nil {
				in.Fail(errors.New("unwind codes save a register after the frame is set"))
			}
			rule.Base, rule.Return, end = registers[frame&15], -number, -number
		}
	}
	return rule, in.Err()
}

// operand returns an operation's size or offset in bytes.
func operand(in *decode.Cursor, op, arg, frame byte) int64 {
	switch {
	case op == push:
		return 0
	case op == allocSmall:
		return (int64(arg) + 1) * target.WordSize
	case op == setFrame:
		return int64(frame>>4) * frameUnit
	case op == setFrameFar:
		return int64(in.Uint(4)) * frameUnit
	case op == allocLarge && arg == 0, op == save, op == saveVector:
		return int64(in.Uint(2)) * target.WordSize
	case op == allocLarge, op == saveFar, op == saveVectorFar:
		return int64(in.Uint(4))
	}
	in.Fail(fmt.Errorf("unknown unwind code %d", op))
	return 0
}
