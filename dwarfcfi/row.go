package dwarfcfi

import (
	"errors"
	"fmt"
)

// ErrUndefined means that the caller's value of a register is lost. For the
// return column, it marks the outermost frame of a stack.
var ErrUndefined = errors.New("register is undefined")

var errNoCFA = errors.New("no rule gives the frame address")

// A Row holds the rules for the code from Start up to, but not including, End.
type Row struct {
	Start, End uint64

	// CFA gives the canonical frame address, by convention the caller's stack
	// pointer. It is InRegister or ValueExpression, or Undefined if the entry
	// has not set it.
	CFA Rule

	// Registers is sorted by Reg. It leaves out registers that have no rule:
	// the ABI says what becomes of those.
	Registers []RegisterRule

	ReturnColumn uint16 // the register whose rule gives the return address
	ReturnSigned bool   // arm64: the return address carries an authentication code
}

// A RegisterRule says how to recover the caller's value of register Reg.
type RegisterRule struct {
	Reg  uint16
	Rule Rule
}

// RuleKind says how a [Rule] finds its value.
type RuleKind uint8

const (
	Undefined       RuleKind = iota // the value is lost
	SameValue                       // the register is unchanged
	AtOffset                        // saved at CFA+Offset
	ValueOffset                     // equal to CFA+Offset
	InRegister                      // equal to Reg+Offset; only a CFA rule has an Offset
	AtExpression                    // saved at the address that Expression gives
	ValueExpression                 // equal to what Expression gives
)

// A Rule says how to find one value. Fields that its Kind does not use are zero.
type Rule struct {
	Kind       RuleKind
	Reg        uint16
	Offset     int64
	Expression []byte // a DWARF expression; shares the section's memory
}

// String describes the rule, as in "r7+16" or "at cfa-8".
func (r Rule) String() string {
	switch r.Kind {
	case Undefined:
		return "undefined"
	case SameValue:
		return "same value"
	case AtOffset:
		return fmt.Sprintf("at cfa%+d", r.Offset)
	case ValueOffset:
		return fmt.Sprintf("cfa%+d", r.Offset)
	case InRegister:
		if r.Offset == 0 {
			return fmt.Sprintf("r%d", r.Reg)
		}
		return fmt.Sprintf("r%d%+d", r.Reg, r.Offset)
	case AtExpression:
		return fmt.Sprintf("at expression(% x)", r.Expression)
	case ValueExpression:
		return fmt.Sprintf("expression(% x)", r.Expression)
	}
	return fmt.Sprintf("unknown rule %d", r.Kind)
}

// A Machine is the state of the frame being unwound. Its errors reach the
// caller of [Row.FrameAddress] and [RegisterRule.Recover] unchanged.
type Machine interface {
	// Register returns the value of a register in this frame.
	Register(reg uint16) (uint64, error)
	// Read returns the unsigned little-endian value of size bytes, 1 to 8.
	Read(addr uint64, size int) (uint64, error)
}

// FrameAddress computes the canonical frame address.
func (r *Row) FrameAddress(m Machine) (uint64, error) {
	switch r.CFA.Kind {
	case InRegister:
		return registerPlus(m, r.CFA.Reg, r.CFA.Offset)
	case ValueExpression:
		return evaluate(r.CFA.Expression, m)
	}
	return 0, errNoCFA
}

// Recover returns the caller's value of the register, given the frame address,
// or [ErrUndefined]. savedAt is the address that the value was read from, or 0
// if it did not come from memory.
func (r RegisterRule) Recover(m Machine, cfa uint64) (value, savedAt uint64, err error) {
	switch rule := &r.Rule; rule.Kind {
	case SameValue:
		value, err = m.Register(r.Reg)
	case AtOffset:
		savedAt = cfa + uint64(rule.Offset)
		value, err = m.Read(savedAt, wordSize)
	case ValueOffset:
		value = cfa + uint64(rule.Offset)
	case InRegister:
		value, err = registerPlus(m, rule.Reg, rule.Offset)
	case AtExpression:
		if savedAt, err = evaluate(rule.Expression, m, cfa); err == nil {
			value, err = m.Read(savedAt, wordSize)
		}
	case ValueExpression:
		value, err = evaluate(rule.Expression, m, cfa)
	default:
		err = ErrUndefined
	}
	if err != nil {
		return 0, 0, err
	}
	return value, savedAt, nil
}

func registerPlus(m Machine, reg uint16, offset int64) (uint64, error) {
	value, err := m.Register(reg)
	if err != nil {
		return 0, err
	}
	return value + uint64(offset), nil
}
