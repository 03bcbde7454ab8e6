package dwarfcfi

import (
	"errors"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
)

const wordSize = 8

var errRegisterNumber = errors.New("register number is above 65535")

// A cursor reads bytes that have an address, which pointers may be relative to.
type cursor struct {
	decode.Cursor
	addr uint64 // of offset 0
}

// here is the address of the next byte.
func (c *cursor) here() uint64 { return c.addr + c.Pos() }

// sub takes the next n bytes as a cursor of their own.
func (c *cursor) sub(n uint64) cursor { return cursor{c.Sub(n), c.addr} }

func (c *cursor) register() uint16 {
	reg := c.ULEB()
	if reg > math.MaxUint16 {
		c.Fail(errRegisterNumber)
		return 0
	}
	return uint16(reg)
}
