package js

import (
	"math"
	"math/big"
	"strconv"
)

// A Scalar is the type of a typed array's elements.
type Scalar struct {
	Size int
	Show func(bits uint64) string
}

// Byte is the element of an ArrayBuffer or a DataView.
var Byte = Scalar{1, unsigned}

// Scalars is by the name of the array's constructor.
var Scalars = map[string]Scalar{
	"Uint8Array": Byte, "Uint8ClampedArray": Byte, "Uint16Array": {2, unsigned}, "Uint32Array": {4, unsigned},
	"Int8Array":      {1, func(bits uint64) string { return strconv.Itoa(int(int8(bits))) }},
	"Int16Array":     {2, func(bits uint64) string { return strconv.Itoa(int(int16(bits))) }},
	"Int32Array":     {4, func(bits uint64) string { return strconv.Itoa(int(int32(bits))) }},
	"Float16Array":   {2, func(bits uint64) string { return Number(Half(uint16(bits))) }},
	"Float32Array":   {4, func(bits uint64) string { return Number(float64(math.Float32frombits(uint32(bits)))) }},
	"Float64Array":   {8, func(bits uint64) string { return Number(math.Float64frombits(bits)) }},
	"BigInt64Array":  {8, func(bits uint64) string { return BigInt(big.NewInt(int64(bits))) }},
	"BigUint64Array": {8, func(bits uint64) string { return BigInt(new(big.Int).SetUint64(bits)) }},
}

func unsigned(bits uint64) string { return strconv.FormatUint(bits, 10) }
