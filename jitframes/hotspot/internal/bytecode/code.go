// Package bytecode works out what a method's local variable slots hold at an instruction.
//
// A frame's slots have no types, and a class need not have a table of its variables. But each
// store names the type that it puts in a slot. So a slot has a type wherever the last store on
// every path agrees, which is also how the collector tells references from numbers.
package bytecode

import (
	"encoding/binary"
	"errors"
)

// maxEdges bounds the instructions that handlers cover, each counted for every handler.
const maxEdges = 1 << 20

var (
	errDamaged    = errors.New("the method's bytecode is damaged")
	errSubroutine = errors.New("the method has a subroutine")
	errTooLarge   = errors.New("the method is too large")
)

// A Handler is a row of a method's exception table.
type Handler struct {
	Start, End, Target int
	CatchesAll         bool
}

// Code is a method's instructions.
type Code struct {
	instructions []instruction
	// indexAt has one more than the index of the instruction at each offset, or zero.
	indexAt []int32
	// stored holds the slots that some instruction changes.
	stored map[int]bool
}

type access uint8

const (
	loads access = 1 + iota
	stores
)

type instruction struct {
	access access
	// kind is that of the slot that is loaded or stored.
	kind Kind
	slot int
	// next and handlers may run after this, and previous and throwers before it. All are indexes.
	next, handlers, previous, throwers []int32
}

// Parse reads bytecode as the JVM has rewritten it. Newer JVMs may number their own
// instructions otherwise, so those are an error unless knowsRewritten is set.
func Parse(code []byte, handlers []Handler, knowsRewritten bool) (*Code, error) {
	c := &Code{indexAt: make([]int32, len(code)), stored: map[int]bool{}}
	var targets [][]int
	for at := 0; at < len(code); {
		if code[at] > lastStandard && !knowsRewritten {
			return nil, errDamaged
		}
		one, length, next, err := decode(code, at)
		if err != nil {
			return nil, err
		}
		c.instructions, targets = append(c.instructions, one), append(targets, next)
		c.indexAt[at] = int32(len(c.instructions))
		if at += length; one.access == stores {
			for i := range one.kind.Slots() {
				c.stored[one.slot+i] = true
			}
		}
	}
	if len(c.stored)*len(c.instructions) > 16*maxEdges {
		return nil, errTooLarge
	}
	for from, next := range targets {
		for _, offset := range next {
			to := c.index(offset)
			if to < 0 {
				return nil, errDamaged
			}
			c.instructions[from].next = append(c.instructions[from].next, to)
			c.instructions[to].previous = append(c.instructions[to].previous, int32(from))
		}
	}
	if err := c.addHandlers(handlers); err != nil {
		return nil, err
	}
	return c, nil
}

// index returns -1 if no instruction starts at the offset.
func (c *Code) index(offset int) int32 {
	if offset < 0 || offset >= len(c.indexAt) {
		return -1
	}
	return c.indexAt[offset] - 1
}

func (c *Code) addHandlers(handlers []Handler) error {
	caught, edges := map[int32]bool{}, 0
	for _, handler := range handlers {
		to := c.index(handler.Target)
		if to < 0 || handler.End > len(c.indexAt) || c.index(handler.Start) < 0 {
			return errDamaged
		}
		if edges += max(0, handler.End-handler.Start); edges > maxEdges {
			return errTooLarge
		}
		for offset := handler.Start; offset < handler.End; offset++ {
			if from := c.index(offset); from >= 0 && !caught[from] {
				c.instructions[from].handlers = append(c.instructions[from].handlers, to)
				c.instructions[to].throwers = append(c.instructions[to].throwers, from)
				caught[from] = handler.CatchesAll
			}
		}
	}
	return nil
}

// The opcodes that need more than their length. Those after lastStandard are HotSpot's own.
const (
	iload, iload0, lastLoad    = 0x15, 0x1a, 0x2d
	istore, istore0, lastStore = 0x36, 0x3b, 0x4e
	iinc                       = 0x84
	ifeq, goTo, jsr, ret       = 0x99, 0xa7, 0xa8, 0xa9
	tableSwitch, lookupSwitch  = 0xaa, 0xab
	ireturn, voidReturn        = 0xac, 0xb1
	athrow, wide               = 0xbf, 0xc4
	ifNull, ifNonNull          = 0xc6, 0xc7
	wideGoTo, wideJSR          = 0xc8, 0xc9
	lastStandard               = wideJSR

	// Breakpoint replaces the opcode of an instruction at which a debugger wants to stop.
	Breakpoint = 0xca
	aload0     = 0x2a
)

// lengths has a digit for each opcode, sixteen to a group. Zero is for those that vary or are unknown.
const lengths = "" +
	"1111111111111111" + "2323322222111111" + "1111111111111111" + "1111112222211111" +
	"1111111111111111" + "1111111111111111" + "1111111111111111" + "1111111111111111" +
	"1111311111111111" + "1111111113333333" + "3333333332001111" + "1133333335532311" +
	"3311043355033333" + "3333333333331111" + "2223002313331200" + "0000000000000000"

// unrewritten gives the standard opcode for those of HotSpot's that load, jump or return. Where
// it has fused a load with the next instruction, that instruction is still in its place.
var unrewritten = [256]byte{
	0xdc: aload0, 0xdd: aload0, 0xde: aload0, 0xdf: aload0, 0xec: aload0,
	0xe0: iload, 0xe1: iload, 0xe2: iload, 0xed: iload,
	0xe4: lookupSwitch, 0xe5: lookupSwitch, 0xe8: voidReturn,
}

// kindsInOrder is the order of the typed loads and stores.
var kindsInOrder = [...]Kind{Int, Long, Float, Double, Reference}

// decode returns the instruction at an offset, its length, and the offsets that may follow it.
func decode(code []byte, at int) (one instruction, length int, next []int, err error) {
	op, rest := code[at], code[at+1:]
	if standard := unrewritten[op]; standard != 0 {
		op = standard
	}
	if op == tableSwitch || op == lookupSwitch {
		length, next, err = decodeSwitch(code, at, op)
		return one, length, next, err
	}
	length = int(lengths[op] - '0')
	isWide := op == wide && len(rest) > 0
	if isWide {
		if op, rest, length = rest[0], rest[1:], 4; op == iinc {
			length = 6
		}
	}
	if length == 0 || at+length > len(code) {
		return one, 0, nil, errDamaged
	}
	operand := func() int {
		if isWide {
			return int(binary.BigEndian.Uint16(rest))
		}
		return int(rest[0])
	}
	next = []int{at + length}
	switch {
	case op >= iload && op < iload0:
		one = instruction{access: loads, kind: kindsInOrder[op-iload], slot: operand()}
	case op >= istore && op < istore0:
		one = instruction{access: stores, kind: kindsInOrder[op-istore], slot: operand()}
	case op == iinc:
		one = instruction{access: loads, kind: Int, slot: operand()}
	case op == jsr, op == ret, op == wideJSR:
		err = errSubroutine
	case isWide:
		err = errDamaged
	case op >= iload0 && op <= lastLoad:
		one = instruction{access: loads, kind: kindsInOrder[(op-iload0)/4], slot: int(op-iload0) % 4}
	case op >= istore0 && op <= lastStore:
		one = instruction{access: stores, kind: kindsInOrder[(op-istore0)/4], slot: int(op-istore0) % 4}
	case op >= ifeq && op < goTo, op == ifNull, op == ifNonNull:
		next = append(next, at+int(int16(binary.BigEndian.Uint16(rest))))
	case op == goTo:
		next[0] = at + int(int16(binary.BigEndian.Uint16(rest)))
	case op == wideGoTo:
		next[0] = at + int(int32(binary.BigEndian.Uint32(rest)))
	case op >= ireturn && op <= voidReturn, op == athrow:
		next = nil
	}
	return one, length, next, err
}

// decodeSwitch reads aligned integers: the default, and then either bounds and a jump for each value, or a count and pairs.
func decodeSwitch(code []byte, at int, op byte) (length int, next []int, err error) {
	const size = 4
	start := (at + size) &^ (size - 1)
	count := (len(code) - start) / size
	number := func(i int) int { return int(int32(binary.BigEndian.Uint32(code[start+i*size:]))) }
	if count < 2 || op == tableSwitch && count < 3 {
		return 0, nil, errDamaged
	}
	stride, end := 2, 2+2*number(1)
	if op == tableSwitch {
		stride, end = 1, 4+number(2)-number(1)
	}
	if end < 2 || end > count {
		return 0, nil, errDamaged
	}
	next = []int{at + number(0)}
	for i := 3; i < end; i += stride {
		next = append(next, at+number(i))
	}
	return start + end*size - at, next, nil
}
