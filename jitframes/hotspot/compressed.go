package hotspot

const (
	// maxCompressedBytes is the length of the longest compressed integer.
	maxCompressedBytes = 5
	// A digit under firstHighDigit is the last of its integer.
	firstHighDigit = 192
	bitsPerDigit   = 6
	// firstBiasedJDK began to bias the digits, of which the tables say nothing.
	firstBiasedJDK = 20
)

// A compressed reads HotSpot's integers of variable length. After a failure
// every read gives zero, so check bad before believing any result.
type compressed struct {
	data []byte
	// bias is added to each digit, so that newer JVMs never write a zero byte.
	bias byte
	bad  bool
}

func (c *compressed) byte() byte {
	if c.bad = c.bad || len(c.data) == 0; c.bad {
		return 0
	}
	first := c.data[0]
	c.data = c.data[1:]
	return first
}

func (c *compressed) unsigned() (value uint32) {
	for i := range maxCompressedBytes {
		digit := c.byte()
		if c.bad = c.bad || digit < c.bias; c.bad {
			return 0
		}
		value += uint32(digit-c.bias) << (bitsPerDigit * i)
		if digit < firstHighDigit {
			break
		}
	}
	return value
}

// signed reads an integer that has its sign in the lowest bit.
func (c *compressed) signed() int32 {
	value := c.unsigned()
	return int32(value>>1) ^ -int32(value&1)
}

func (r *runtime) compressed(data []byte) compressed {
	if r.major >= firstBiasedJDK {
		return compressed{data: data, bias: 1}
	}
	return compressed{data: data}
}
