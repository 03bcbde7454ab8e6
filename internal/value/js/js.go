// Package js writes JavaScript values short enough for a backtrace, so that
// they look the same whichever engine holds them.
package js

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/value"
)

const (
	Undefined = "undefined"
	Null      = "null"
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

// BigInt writes a number of up to value.MaxBigIntBits.
func BigInt(n *big.Int) string { return n.String() + "n" }

// LargeBigInt stands for a longer one.
func LargeBigInt(bits int) string { return fmt.Sprintf("<bigint of %d bits>", bits) }

// UnreadSymbol stands for a symbol of whose description only the length was read.
func UnreadSymbol(length int) string { return "Symbol(" + value.UnreadString(length) + ")" }

// Symbol writes a symbol by its description.
func Symbol(description string) string { return "Symbol(" + value.Shorten(description) + ")" }

// Function writes a function by its name.
func Function(name string) string { return "[function " + value.Shorten(name) + "]" }

// Object writes any other object by its class.
func Object(class string) string { return "[object " + value.Shorten(class) + "]" }

// Args lists a call's receiver, unless that is the Text Undefined, and the first of its
// count arguments. One without a name goes by its position.
func Args(this value.Value, count int, argument func(i int) (string, value.Value)) []value.Variable {
	args := make([]value.Variable, 0, 1+min(count, value.MaxArgs))
	if this != value.Text(Undefined) {
		args = append(args, value.Variable{Name: "this", Value: this})
	}
	return value.AppendArgs(args, count, func(i int) (string, value.Value) {
		name, found := argument(i)
		if name == "" {
			name = "arguments[" + strconv.Itoa(i) + "]"
		}
		return name, found
	})
}
