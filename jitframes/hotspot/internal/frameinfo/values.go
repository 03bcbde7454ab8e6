// Package frameinfo reads what the compilers record of a frame at a safepoint: where
// each Java variable is (values.go), and which words the collector must know of (oopmap.go).
//
// The JVM's tables do not give the codes of values. One that is not known here is an error.
package frameinfo

import (
	"errors"
	"math/bits"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// A list of values is a count, and then a code and its operands for each.
const (
	locationCode = iota
	intCode
	oopCode
	longCode
	doubleCode
	_ // defines an object, which is done only in a list of its own
	objectIDCode
)

// A Form says how a Value is kept.
type Form uint8

const (
	// Dead is a value that the code does not need, and Dissolved an object that it has not allocated.
	Dead Form = iota
	Dissolved
	// Int and Wide are numbers of 32 and 64 bits, of any type.
	Int
	Wide
	Reference
	NarrowReference
	// Unknown is one that only other architectures use.
	Unknown
)

// A Place says what the Number of a Value is.
type Place uint8

const (
	// Constant is the number's bits, or a reference's index, from one, among those of the compiled method.
	Constant Place = iota
	// Stack is a number of bytes from the frame's sp.
	Stack
	// Register is one of the JVM's numbers for them.
	Register
)

// A Value is that of one slot. A long or a double is that of the second of its slots.
type Value struct {
	Form   Form
	Place  Place
	Number uint64
}

// A Format says how a location is packed in an integer.
type Format struct {
	typeMask, whereMask, offsetShift uint32
	forms                            map[uint32]Form
}

// ReadFormat takes it from the JVM's tables.
func ReadFormat(in vm.Reader) *Format {
	constant := func(name string) uint32 { return uint32(in.Constant("Location::" + name)) }
	return &Format{constant("TYPE_MASK"), constant("WHERE_MASK"), constant("OFFSET_SHIFT"), map[uint32]Form{
		constant("invalid"): Dead, constant("normal"): Int, constant("int_in_long"): Int, constant("lng"): Wide,
		constant("dbl"): Wide, constant("oop"): Reference, constant("narrowoop"): NarrowReference,
	}}
}

var errValues = errors.New("the compiler's record of the variables is damaged")

// Values reads the list for a method with so many slots. It is empty if the compiler has kept none.
func (f *Format) Values(in vm.Reader, at target.Addr, slots int) []Value {
	next := func() uint32 { return in.NextCompressed(&at) }
	count := int(next())
	if count != slots && count != 0 {
		in.Fail(errValues)
		return nil
	}
	values := make([]Value, count)
	for i := range values {
		switch next() {
		case locationCode:
			values[i] = f.location(next())
		case intCode:
			values[i] = Value{Int, Constant, uint64(uint32(vm.Signed(next())))}
		case oopCode:
			values[i] = Value{Reference, Constant, uint64(next())}
		case longCode:
			low, high := uint32(vm.Signed(next())), uint32(vm.Signed(next()))
			values[i] = Value{Wide, Constant, uint64(high)<<32 | uint64(low)}
		case doubleCode:
			// Each half is reversed, as most end in zeros.
			high, low := bits.Reverse32(next()), bits.Reverse32(next())
			values[i] = Value{Wide, Constant, uint64(high)<<32 | uint64(low)}
		case objectIDCode:
			next()
			values[i] = Value{Form: Dissolved}
		default:
			in.Fail(errValues)
		}
	}
	return values
}

func (f *Format) location(packed uint32) Value {
	form, known := f.forms[packed&f.typeMask]
	if !known {
		form = Unknown
	}
	number := uint64(packed >> f.offsetShift)
	if packed&f.whereMask != 0 {
		return Value{form, Register, number}
	}
	return Value{form, Stack, number * slotSize}
}
