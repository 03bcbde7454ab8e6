// Package jsvalue writes JavaScript values short enough for a backtrace, so that
// they look the same whichever engine holds them.
package jsvalue

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
)

// What stands in the place of a value that is not shown.
const (
	// OptimizedOut is a value that compiled code did not keep.
	OptimizedOut = "<optimized out>"
	// Uninitialized is a variable that has no value yet, as "this" before super().
	Uninitialized = "<uninitialized>"
	// Unavailable is a value that exists, but cannot be found or read at this stop.
	Unavailable = "<unavailable>"
)

const (
	Undefined = "undefined"
	Null      = "null"
)

// How much is shown, and so how much an engine need read.
const (
	MaxChars      = 48 // of a string, in UTF-16 units
	MaxBigIntBits = 128
	MaxArgs       = 16
)

// Number writes a number as the language does, but keeps the sign of zero.
func Number(n float64) string {
	switch size := math.Abs(n); {
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case size >= 1e21 || size > 0 && size < 1e-6:
		return strings.Replace(strconv.FormatFloat(n, 'e', -1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// String quotes the start of a string. Dots after the quotes say that more follows.
func String(start string, more bool) string {
	if more {
		// The cut may have split a surrogate pair.
		return strconv.Quote(strings.TrimSuffix(start, "\uFFFD")) + "..."
	}
	return strconv.Quote(start)
}

// BigInt writes a number of up to MaxBigIntBits.
func BigInt(n *big.Int) string { return n.String() + "n" }

// LargeBigInt stands for a longer one.
func LargeBigInt(bits int) string { return fmt.Sprintf("<bigint of %d bits>", bits) }

// UnreadSymbol stands for a symbol of whose description only the length was read.
func UnreadSymbol(length int) string { return "Symbol(" + unwind.UnreadString(length) + ")" }

// Symbol writes a symbol by its description.
func Symbol(description string) string { return "Symbol(" + shorten(description) + ")" }

// Function writes a function by its name.
func Function(name string) string { return "[function " + shorten(name) + "]" }

// Object writes any other object by its class.
func Object(class string) string { return "[object " + shorten(class) + "]" }

func shorten(name string) string {
	if runes := []rune(name); len(runes) > MaxChars {
		return string(runes[:MaxChars]) + "..."
	}
	return name
}

// Args lists a call's receiver, unless that is undefined, and the first of its
// count arguments. One without a name goes by its position.
func Args(this string, count int, argument func(i int) (name, value string)) []unwind.Arg {
	var args []unwind.Arg
	if this != Undefined {
		args = append(args, unwind.Arg{Name: "this", Value: this})
	}
	for i := range min(count, MaxArgs) {
		name, value := argument(i)
		if name == "" {
			name = "arguments[" + strconv.Itoa(i) + "]"
		}
		args = append(args, unwind.Arg{Name: shorten(name), Value: value})
	}
	if count > MaxArgs {
		args = append(args, unwind.Arg{Name: "...", Value: fmt.Sprintf("<%d more>", count-MaxArgs)})
	}
	return args
}
