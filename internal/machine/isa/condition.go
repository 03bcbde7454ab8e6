package isa

import "github.com/jitbt/jitbt/internal/target"

// A Condition is what a branch or a selection tests. Condition|1 is its opposite.
type Condition uint8

const (
	NotModelled Condition = 2 * iota
	Equal
	Below
	BelowOrEqual
	Less
	LessOrEqual
	Negative
	Overflow
	// BitsClear and BitsSet test a register, and not the flags.
	BitsClear
	BitsSet = BitsClear | 1
)

// Holds reports whether flags meet a condition, and whether they show that.
func (c Condition) Holds(flags target.Flags) (holds, known bool) {
	known = true
	has := func(flag target.FlagSet) bool {
		known = known && flags.Known&flag != 0
		return flags.Set&flag != 0
	}
	switch c &^ 1 {
	case Equal:
		holds = has(target.FlagZero)
	case Below:
		holds = has(target.FlagBorrow)
	case BelowOrEqual:
		holds = has(target.FlagZero) || has(target.FlagBorrow)
	case Less:
		holds = has(target.FlagSign) != has(target.FlagOverflow)
	case LessOrEqual:
		holds = has(target.FlagZero) || has(target.FlagSign) != has(target.FlagOverflow)
	case Negative:
		holds = has(target.FlagSign)
	case Overflow:
		holds = has(target.FlagOverflow)
	default:
		return false, false
	}
	return known && holds != (c&1 != 0), known
}

// Flags works out what a change that SetsFlags leaves in them. Only a subtraction
// gives the borrow, since architectures differ in what the others do to it.
func (op Op) Flags(size uint8, a, b int64) target.Flags {
	result := signed(op.Apply(size, a, b), size)
	a, b = signed(a, size), signed(b, size)
	flags := target.Flags{Known: target.AllFlags}
	if op != Subtract {
		flags.Known &^= target.FlagBorrow
	} else if uint64(a) < uint64(b) {
		flags.Set |= target.FlagBorrow
	}
	if result == 0 {
		flags.Set |= target.FlagZero
	} else if result < 0 {
		flags.Set |= target.FlagSign
	}
	if op == Add && (a^result)&(b^result) < 0 || op == Subtract && (a^b)&(a^result) < 0 {
		flags.Set |= target.FlagOverflow
	}
	return flags
}
