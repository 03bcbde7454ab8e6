package hotspot

import (
	"errors"

	"github.com/jitbt/jitbt/internal/decode"
)

const (
	// maxCompressedBytes is the length of the longest compressed integer.
	maxCompressedBytes = 5
	// A digit under firstHighDigit is the last of its integer.
	firstHighDigit = 192
	bitsPerDigit   = 6
	// firstBiasedJDK began to bias the digits, of which the tables say nothing.
	firstBiasedJDK = 20
)

// A compressed reads HotSpot's integers of variable length.
type compressed struct {
	decode.Cursor
	// bias is added to each digit, so that newer JVMs never write a zero byte.
	bias byte
}

func (r *runtime) compressed(data []byte) compressed {
	if r.major >= firstBiasedJDK {
		return compressed{decode.At(data, 0), 1}
	}
	return compressed{decode.At(data, 0), 0}
}

func (c *compressed) unsigned() (value uint32) {
	for i, digit := 0, byte(firstHighDigit); i < maxCompressedBytes && digit >= firstHighDigit; i++ {
		if digit = c.U8(); digit < c.bias || c.Failed() {
			c.Fail(errors.New("a compressed integer has a zero byte"))
			return 0
		}
		value += uint32(digit-c.bias) << (bitsPerDigit * i)
	}
	return value
}

// signed reads an integer that has its sign in the lowest bit.
func (c *compressed) signed() int32 {
	value := c.unsigned()
	return int32(value>>1) ^ -int32(value&1)
}
