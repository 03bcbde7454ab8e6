package dwarfcfi

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
)

const (
	maxStackDepth = 64
	maxSteps      = 10_000
)

// The operators (DWARF 5, section 7.7.1) that have a meaning in call frame
// information, where there is no debugging entry, frame base or object.
const (
	opAddr       = 0x03
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst1s    = 0x09
	opConst2u    = 0x0a
	opConst2s    = 0x0b
	opConst4u    = 0x0c
	opConst4s    = 0x0d
	opConst8u    = 0x0e
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opOver       = 0x14
	opPick       = 0x15
	opSwap       = 0x16
	opRot        = 0x17
	opAbs        = 0x19
	opAnd        = 0x1a
	opDiv        = 0x1b
	opMinus      = 0x1c
	opMod        = 0x1d
	opMul        = 0x1e
	opNeg        = 0x1f
	opNot        = 0x20
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opShra       = 0x26
	opXor        = 0x27
	opBra        = 0x28
	opEq         = 0x29
	opGe         = 0x2a
	opGt         = 0x2b
	opLe         = 0x2c
	opLt         = 0x2d
	opNe         = 0x2e
	opSkip       = 0x2f
	opLit0       = 0x30
	opLit31      = 0x4f
	opReg0       = 0x50
	opReg31      = 0x6f
	opBreg0      = 0x70
	opBreg31     = 0x8f
	opRegx       = 0x90
	opBregx      = 0x92
	opDerefSize  = 0x94
	opNop        = 0x96
)

var (
	errStackEmpty   = errors.New("DWARF expression takes a value that is not on its stack")
	errStackFull    = fmt.Errorf("DWARF expression stacks more than %d values", maxStackDepth)
	errTooManySteps = fmt.Errorf("DWARF expression takes more than %d steps", maxSteps)
	errDivideByZero = errors.New("DWARF expression divides by zero")
	errWildBranch   = errors.New("DWARF expression branches out of itself")
	errReadSize     = errors.New("DWARF expression reads a size outside 1 to 8 bytes")
)

// An evaluator is a stack machine. Its cursor keeps the first error, whether
// from decoding, from the stack or from the Machine.
type evaluator struct {
	cursor
	stack [maxStackDepth]uint64
	depth int
}

// evaluate runs an expression on a stack that starts with the given values.
func evaluate(code []byte, m Machine, initial ...uint64) (uint64, error) {
	e := evaluator{cursor: cursor{Cursor: decode.At(code, 0)}}
	e.depth = copy(e.stack[:], initial)
	for steps := 0; e.More(); steps++ {
		if steps == maxSteps {
			return 0, errTooManySteps
		}
		e.step(m)
	}
	result := e.pop()
	if e.Err() != nil {
		return 0, e.Err()
	}
	return result, nil
}

func (e *evaluator) step(m Machine) {
	switch op := e.U8(); {
	case opLit0 <= op && op <= opLit31:
		e.push(uint64(op - opLit0))
	case opBreg0 <= op && op <= opBreg31:
		e.pushRegister(m, uint16(op-opBreg0), e.SLEB())
	case opReg0 <= op && op <= opReg31: // strictly a location, but gdb and libgcc take the value
		e.pushRegister(m, uint16(op-opReg0), 0)
	default:
		e.operate(m, op)
	}
}

func (e *evaluator) operate(m Machine, op byte) {
	switch op {
	case opNop:
	case opAddr:
		e.push(e.Uint(wordSize))
	case opConst1u, opConst2u, opConst4u, opConst8u:
		e.push(e.Uint(1 << ((op - opConst1u) / 2)))
	case opConst1s, opConst2s, opConst4s, opConst8s:
		e.push(uint64(e.Int(1 << ((op - opConst1s) / 2))))
	case opConstu:
		e.push(e.ULEB())
	case opConsts:
		e.push(uint64(e.SLEB()))

	case opRegx:
		e.pushRegister(m, e.register(), 0)
	case opBregx:
		e.pushRegister(m, e.register(), e.SLEB())
	case opDeref:
		e.pushMemory(m, e.pop(), wordSize)
	case opDerefSize:
		e.pushMemory(m, e.pop(), int(e.U8()))

	case opDup:
		e.push(e.peek(0))
	case opOver:
		e.push(e.peek(1))
	case opPick:
		e.push(e.peek(int(e.U8())))
	case opDrop:
		e.pop()
	case opSwap:
		top, second := e.pop(), e.pop()
		e.push(top)
		e.push(second)
	case opRot:
		top, second, third := e.pop(), e.pop(), e.pop()
		e.push(top)
		e.push(third)
		e.push(second)

	case opAbs:
		value := int64(e.pop())
		e.push(uint64(max(value, -value)))
	case opNeg:
		e.push(-e.pop())
	case opNot:
		e.push(^e.pop())
	case opPlusUconst:
		e.push(e.pop() + e.ULEB())
	case opDiv, opMod:
		if e.peek(0) == 0 {
			e.Fail(errDivideByZero)
			return
		}
		fallthrough
	case opAnd, opOr, opXor, opPlus, opMinus, opMul, opShl, opShr, opShra, opEq, opNe, opLt, opLe, opGt, opGe:
		right, left := e.pop(), e.pop()
		e.push(binaryOperation(op, left, right))

	case opSkip:
		e.branch(e.Int(2))
	case opBra:
		if distance := e.Int(2); e.pop() != 0 {
			e.branch(distance)
		}
	default:
		e.Fail(fmt.Errorf("DWARF operator %#02x has no meaning in call frame information", op))
	}
}

// binaryOperation divides and compares with sign, and takes a modulus without.
func binaryOperation(op byte, left, right uint64) uint64 {
	var holds bool
	switch op {
	case opAnd:
		return left & right
	case opOr:
		return left | right
	case opXor:
		return left ^ right
	case opPlus:
		return left + right
	case opMinus:
		return left - right
	case opMul:
		return left * right
	case opDiv:
		return uint64(int64(left) / int64(right))
	case opMod:
		return left % right
	case opShl:
		return left << right
	case opShr:
		return left >> right
	case opShra:
		return uint64(int64(left) >> right)
	case opEq:
		holds = left == right
	case opNe:
		holds = left != right
	case opLt:
		holds = int64(left) < int64(right)
	case opLe:
		holds = int64(left) <= int64(right)
	case opGt:
		holds = int64(left) > int64(right)
	case opGe:
		holds = int64(left) >= int64(right)
	}
	if holds {
		return 1
	}
	return 0
}

func (e *evaluator) push(value uint64) {
	if e.depth == maxStackDepth {
		e.Fail(errStackFull)
		return
	}
	e.stack[e.depth] = value
	e.depth++
}

// peek returns the value that has n others above it.
func (e *evaluator) peek(n int) uint64 {
	if n >= e.depth {
		e.Fail(errStackEmpty)
		return 0
	}
	return e.stack[e.depth-1-n]
}

func (e *evaluator) pop() uint64 {
	value := e.peek(0)
	e.depth = max(e.depth-1, 0)
	return value
}

func (e *evaluator) pushResult(value uint64, err error) {
	if err != nil {
		e.Fail(err)
	}
	e.push(value)
}

func (e *evaluator) pushRegister(m Machine, reg uint16, offset int64) {
	if e.Err() == nil {
		e.pushResult(registerPlus(m, reg, offset))
	}
}

func (e *evaluator) pushMemory(m Machine, addr uint64, size int) {
	if size < 1 || size > wordSize {
		e.Fail(errReadSize)
	}
	if e.Err() == nil {
		e.pushResult(m.Read(addr, size))
	}
}

func (e *evaluator) branch(distance int64) {
	end := e.Pos() + e.Left()
	if e.Seek(e.Pos() + uint64(distance)); e.Pos() > end {
		e.Fail(errWildBranch)
	}
}
