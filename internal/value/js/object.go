package js

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jitbt/jitbt/internal/value"
)

// How an opened value looks, whichever engine holds it:
//
//	Point {x = 1, #id = 2, size = <getter>, [Symbol(tag)] = 3}   own properties, enumerable or not; indexes first
//	Array(3) {1, <empty>, 3, extra = true}                       Lookup has its length, as it has a Map's size
//	Array(1000) {[7] = "a"}                                      a sparse one has Entries, keyed by Index
//	Uint8Array(2) {1, 2}, ArrayBuffer(2) {1, 2}, Arguments(1) {1}
//	Map(1) {["a"] = 1}, Set(1) {"a"}
//	TypeError {message = "no"}
//	Number {<value> = 1}, Promise {<state> = fulfilled, <value> = 1}
//	/a+b/g, Date(2020-01-02T03:04:05.000Z)                       a Class without parts
//	[function f]                                                 no Class; Lookup has its properties
//	[object Proxy]                                               the zero Contents
//
// The Class of an object is the name of the constructor that it inherits.

// The names of what an object holds apart from its properties.
const (
	// ValueField is what a box wraps, or the result of a settled promise.
	ValueField = "<value>"
	StateField = "<state>"
)

// The states of a promise.
const (
	Pending   value.Text = "pending"
	Fulfilled value.Text = "fulfilled"
	Rejected  value.Text = "rejected"
)

// MaxPattern is how many characters of a regular expression's pattern are shown.
const MaxPattern = 4096

// Index is a length, or the key of an element of a sparse array.
func Index(n int) value.Value { return value.Text(strconv.Itoa(n)) }

// SymbolKey names the field whose key is a symbol.
func SymbolKey(description string) string { return "[" + Symbol(description) + "]" }

// Regexp writes a regular expression as a literal. more means that the pattern has been cut.
func Regexp(pattern string, more bool, flags string) string {
	if more {
		pattern += "…"
	}
	return "/" + pattern + "/" + flags
}

// Date writes a date from its milliseconds since 1970, with the text of toISOString.
func Date(milliseconds float64) string {
	const latest = 8.64e15
	if !(math.Abs(milliseconds) <= latest) {
		return "Date(invalid)"
	}
	t := time.UnixMilli(int64(milliseconds)).UTC()
	year := fmt.Sprintf("%04d", t.Year())
	if t.Year() < 0 || t.Year() > 9999 {
		year = fmt.Sprintf("%+07d", t.Year())
	}
	return "Date(" + year + t.Format("-01-02T15:04:05.000Z)")
}

// Half converts an element of a Float16Array.
func Half(bits uint16) float64 {
	const fractionBits, maxExponent, bias = 10, 31, 15
	exponent, fraction := int(bits>>fractionBits&maxExponent), float64(bits&(1<<fractionBits-1))
	size := math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent == maxExponent && fraction == 0:
		size = math.Inf(1)
	case exponent == maxExponent:
		return math.NaN()
	}
	return math.Copysign(size, float64(int16(bits)))
}
