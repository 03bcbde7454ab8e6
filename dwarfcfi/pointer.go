package dwarfcfi

import (
	"errors"
	"fmt"
)

// An encoding is a DW_EH_PE byte: how a pointer is stored (the low four bits),
// what it is relative to (the next three) and whether it is indirect.
type encoding byte

const (
	peAbsptr  encoding = 0x00
	peULEB128 encoding = 0x01
	peUdata2  encoding = 0x02
	peUdata4  encoding = 0x03
	peUdata8  encoding = 0x04
	peSigned  encoding = 0x08
	peSLEB128 encoding = 0x09
	peSdata2  encoding = 0x0a
	peSdata4  encoding = 0x0b
	peSdata8  encoding = 0x0c

	pePCRel   encoding = 0x10
	peTextRel encoding = 0x20
	peDataRel encoding = 0x30
	peFuncRel encoding = 0x40
	peAligned encoding = 0x50

	peIndirect encoding = 0x80
	peOmit     encoding = 0xff

	peFormatMask encoding = 0x0f
	peBaseMask   encoding = 0x70
)

var errIndirect = errors.New("indirect pointer, and no memory to read it from")

// size is the number of bytes in a value, or 0 if that varies or is unknown.
func (e encoding) size() uint64 {
	switch e & peFormatMask {
	case peUdata2, peSdata2:
		return 2
	case peUdata4, peSdata4:
		return 4
	case peAbsptr, peSigned, peUdata8, peSdata8:
		return 8
	}
	return 0
}

// bases holds what turns a stored value into an address.
type bases struct {
	text, data, function uint64
	readWord             func(addr uint64) (uint64, error)
}

// number reads a value in e's format and applies no base to it.
func (c *cursor) number(e encoding) uint64 {
	switch format := e & peFormatMask; {
	case format == peULEB128:
		return c.ULEB()
	case format == peSLEB128:
		return uint64(c.SLEB())
	case format.size() == 0:
		c.Fail(unknownEncoding(e))
		return 0
	case format&peSigned != 0:
		return uint64(c.Int(format.size()))
	default:
		return c.Uint(format.size())
	}
}

func (c *cursor) pointer(e encoding, b bases) uint64 {
	var addr uint64
	switch e & peBaseMask {
	case peAbsptr:
	case pePCRel:
		addr = c.here()
	case peTextRel:
		addr = b.text
	case peDataRel:
		addr = b.data
	case peFuncRel:
		addr = b.function
	case peAligned:
		c.Bytes(-c.here() % wordSize)
	default:
		c.Fail(unknownEncoding(e))
	}
	addr += c.number(e)
	if c.Err() != nil || e&peIndirect == 0 {
		return addr
	}
	if b.readWord == nil {
		c.Fail(errIndirect)
		return 0
	}
	target, err := b.readWord(addr)
	if err != nil {
		c.Fail(fmt.Errorf("indirect pointer at %#x: %w", addr, err))
	}
	return target
}

func unknownEncoding(e encoding) error {
	return fmt.Errorf("unknown pointer encoding %#02x", byte(e))
}
