package dwarfcfi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

const (
	wordSize    = 8
	maxLEBBytes = 10 // enough for 64 bits
)

var (
	errTruncated      = errors.New("data ends too soon")
	errLongNumber     = errors.New("LEB128 number is longer than 64 bits")
	errRegisterNumber = errors.New("register number is above 65535")
)

// A cursor reads little-endian values. It keeps its first error and is at its
// end from then on, so a caller may read a whole record and check once.
type cursor struct {
	data []byte
	pos  int
	addr uint64 // of data[0]
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
}

func (c *cursor) done() bool { return c.pos >= len(c.data) }

// here is the address of the next byte.
func (c *cursor) here() uint64 { return c.addr + uint64(c.pos) }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)-c.pos) {
		c.fail(errTruncated)
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.data[start:c.pos:c.pos]
}

// sub takes the next n bytes as a cursor of their own.
func (c *cursor) sub(n uint64) cursor {
	addr := c.here()
	data := c.take(n)
	return cursor{data: data, addr: addr, err: c.err}
}

// block takes bytes that are preceded by their length.
func (c *cursor) block() []byte { return c.take(c.uleb()) }

func (c *cursor) u8() byte {
	if c.done() {
		c.fail(errTruncated)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

func (c *cursor) unsigned(size uint64) uint64 {
	var word [wordSize]byte
	copy(word[:], c.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) signed(size uint64) int64 {
	return signExtend(c.unsigned(size), 8*size)
}

func (c *cursor) uleb() uint64 {
	value, _ := c.leb()
	return value
}

func (c *cursor) sleb() int64 { return signExtend(c.leb()) }

func (c *cursor) leb() (value, bits uint64) {
	for range maxLEBBytes {
		b := c.u8()
		value |= uint64(b&0x7f) << bits
		bits += 7
		if b&0x80 == 0 {
			return value, min(bits, 64)
		}
	}
	c.fail(errLongNumber)
	return 0, 64
}

func signExtend(value, bits uint64) int64 {
	return int64(value<<(64-bits)) >> (64 - bits)
}

func (c *cursor) register() uint16 {
	reg := c.uleb()
	if reg > math.MaxUint16 {
		c.fail(errRegisterNumber)
		return 0
	}
	return uint16(reg)
}

// cstring takes a NUL-terminated string that fits in limit bytes.
func (c *cursor) cstring(limit int) string {
	rest := c.data[c.pos:]
	text, _, found := bytes.Cut(rest[:min(len(rest), limit)], []byte{0})
	if !found {
		c.fail(errors.New("string has no end"))
		return ""
	}
	c.pos += len(text) + 1
	return string(text)
}
