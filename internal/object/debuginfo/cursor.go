package debuginfo

import (
	"bytes"
	"encoding/binary"
	"math"
)

// A cursor reads forward through a section. After its first overrun it has
// failed for good, and reads zeros.
type cursor struct {
	data   []byte
	pos    uint64
	failed bool
}

func (c *cursor) left() uint64 {
	if c.failed || c.pos > uint64(len(c.data)) {
		return 0
	}
	return uint64(len(c.data)) - c.pos
}

func (c *cursor) more() bool { return c.left() > 0 }

func (c *cursor) bytes(size uint64) []byte {
	if size > c.left() {
		c.failed = true
	}
	if c.failed || size == 0 {
		return nil
	}
	c.pos += size
	return c.data[c.pos-size : c.pos]
}

func (c *cursor) uint(size uint64) (n uint64) {
	switch data := c.bytes(size); len(data) {
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	case 8:
		return binary.LittleEndian.Uint64(data)
	default:
		for i, b := range data {
			n |= uint64(b) << (8 * i)
		}
		return n
	}
}

// leb reads a LEB128 number and tells how many bits it was written in.
func (c *cursor) leb() (n uint64, bits uint) {
	for c.more() {
		b := c.data[c.pos]
		c.pos++
		n |= uint64(b&0x7f) << bits
		bits += 7
		if b < 0x80 {
			return n, bits
		}
	}
	c.failed = true
	return 0, 0
}

func (c *cursor) uleb() uint64 {
	n, _ := c.leb()
	return n
}

func (c *cursor) sleb() int64 {
	n, bits := c.leb()
	unused := 64 - min(bits, 64)
	return int64(n) << unused >> unused
}

func (c *cursor) cstring() []byte {
	if c.more() {
		if text, _, ok := bytes.Cut(c.data[c.pos:], []byte{0}); ok {
			c.pos += uint64(len(text)) + 1
			return text
		}
	}
	c.failed = true
	return nil
}

// maxLengthSize is the most that a record's length takes to write.
const maxLengthSize = 12

// length reads the length that opens a record. Its form also gives the size of
// the offsets within.
func (c *cursor) length() (length, offsetSize uint64) {
	if length = c.uint(4); length == math.MaxUint32 {
		return c.uint(8), 8
	}
	return length, 4
}

// record steps over a record, and returns a cursor confined to it.
func (c *cursor) record() (body cursor, offsetSize uint64) {
	length, offsetSize := c.length()
	return c.take(length), offsetSize
}

// take steps over size bytes, and returns a cursor confined to them.
func (c *cursor) take(size uint64) cursor {
	start := c.pos
	if c.bytes(size) == nil {
		return cursor{failed: true}
	}
	return cursor{data: c.data[:c.pos], pos: start}
}
