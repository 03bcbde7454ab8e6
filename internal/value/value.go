// Package value holds a value of any language, and says how it is shown, so that
// values look alike whichever runtime has them.
package value

import (
	"strconv"
	"strings"
)

// A Value is read from the target only when it is shown, so it holds for one stop.
type Value interface {
	// String gives the value short enough for a backtrace. Unless object.Space.Values
	// is set, a string in it is an UnreadString.
	String() string
}

// Text is a Value that has been read.
type Text string

func (t Text) String() string { return string(t) }

// Lazy is a Value that is read by a function.
type Lazy func() string

func (l Lazy) String() string { return l() }

// A Variable is an argument or a local.
type Variable struct {
	Name  string
	Value Value
}

// What stands in the place of a value that is not shown.
const (
	// OptimizedOut is a value that compiled code did not keep.
	OptimizedOut = "<optimized out>"
	// Uninitialized is a variable that has no value yet, as "this" before super().
	Uninitialized = "<uninitialized>"
	// Unavailable is a value that exists, but cannot be found or read at this stop.
	Unavailable = "<unavailable>"
	// Accessor is a field whose value only its getter could tell.
	Accessor = "<getter>"
	// Hole is an element that an array does not have.
	Hole = "<empty>"
)

// How much is shown, and so how much a runtime need read.
const (
	MaxChars      = 48 // of a string or a name
	MaxBigIntBits = 128
	MaxArgs       = 16
)

// Quote quotes the start of a string. Dots after the quotes say that more follows.
func Quote(start string, more bool) string {
	if more {
		// The cut may have split a character.
		return strconv.Quote(strings.TrimSuffix(start, "\uFFFD")) + "..."
	}
	return strconv.Quote(start)
}

// QuoteBytes is Quote for bytes that are not text.
func QuoteBytes(start string, more bool) string {
	quoted := []byte{'"'}
	for i := range len(start) {
		one := strconv.Quote(start[i : i+1])
		quoted = append(quoted, one[1:len(one)-1]...)
	}
	if more {
		return string(quoted) + `"...`
	}
	return string(quoted) + `"`
}

// UnreadString stands for a string of which only the length was read.
func UnreadString(length int) string { return "<string of length " + strconv.Itoa(length) + ">" }

// Shorten cuts a name to MaxChars.
func Shorten(name string) string { return cut(name, MaxChars) }

func cut(text string, chars int) string {
	for at := range text {
		if chars--; chars < 0 {
			return text[:at] + "..."
		}
	}
	return text
}

// AppendArgs adds the first MaxArgs of count arguments to args, and one more that stands for the rest.
func AppendArgs(args []Variable, count int, argument func(i int) (name string, value Value)) []Variable {
	for i := range min(count, MaxArgs) {
		name, value := argument(i)
		args = append(args, Variable{name, value})
	}
	if count > MaxArgs {
		args = append(args, Variable{"...", &moreArgs{count, argument}})
	}
	return args
}

type moreArgs struct {
	count    int
	argument func(i int) (name string, value Value)
}

func (m *moreArgs) String() string { return "<" + strconv.Itoa(m.count-MaxArgs) + " more>" }

// maxAllArgs is more than any language lets a function declare.
const maxAllArgs = 1 << 16

// WithAllArgs puts in the arguments that AppendArgs has left out.
func WithAllArgs(variables []Variable) (all []Variable) {
	for _, variable := range variables {
		more, ok := variable.Value.(*moreArgs)
		if !ok {
			all = append(all, variable)
			continue
		}
		for i := MaxArgs; i < min(more.count, maxAllArgs); i++ {
			name, value := more.argument(i)
			all = append(all, Variable{name, value})
		}
	}
	return all
}
