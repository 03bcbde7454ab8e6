package vm

import (
	"errors"

	"github.com/jitbt/jitbt/internal/decode"
)

const (
	// MaxCompressedBytes is the length of the longest compressed integer.
	MaxCompressedBytes = 5
	// A digit under firstHighDigit is the last of its integer.
	firstHighDigit = 192
	bitsPerDigit   = 6
	// firstBiasedJDK began to bias the digits, of which the tables say nothing.
	firstBiasedJDK = 20
)

// A Compressed reads HotSpot's integers of variable length.
type Compressed struct {
	decode.Cursor
	// bias is added to each digit, so that newer JVMs never write a zero byte.
	bias byte
}

// Compressed starts to read integers from data.
func (t *Tables) Compressed(data []byte) Compressed {
	if t.Major >= firstBiasedJDK {
		return Compressed{decode.At(data, 0), 1}
	}
	return Compressed{decode.At(data, 0), 0}
}

// Unsigned reads one integer.
func (c *Compressed) Unsigned() (value uint32) {
	for i, digit := 0, byte(firstHighDigit); i < MaxCompressedBytes && digit >= firstHighDigit; i++ {
		if digit = c.U8(); digit < c.bias || c.Failed() {
			c.Fail(errors.New("a compressed integer has a zero byte"))
			return 0
		}
		value += uint32(digit-c.bias) << (bitsPerDigit * i)
	}
	return value
}

// Signed reads an integer that has its sign in the lowest bit.
func (c *Compressed) Signed() int32 { return Signed(c.Unsigned()) }

// Signed moves the sign of an integer from its lowest bit.
func Signed(value uint32) int32 { return int32(value>>1) ^ -int32(value&1) }

// NextCompressed reads the integer at an address, and moves that past it. It reads no further, as memory may end there.
func (in Reader) NextCompressed(at *addr) uint32 {
	size := 1
	for size < MaxCompressedBytes && in.U8(*at+addr(size-1)) >= firstHighDigit {
		size++
	}
	stream := in.Compressed(in.Bytes(*at, size))
	value := stream.Unsigned()
	in.Fail(stream.Err())
	*at += addr(size)
	return value
}
