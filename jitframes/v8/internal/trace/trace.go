// Package trace reads the calls in the text of an error's stack.
//
// The text starts with the error's message, which is the program's data and may have
// any lines, even those of another stack. So the calls are taken only from behind it.
package trace

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// A Message is the one that the error has now.
type Message struct {
	Text    string
	IsKnown bool
	// MayShow allows calls that may be lines of an earlier message.
	MayShow bool
}

const callStart = "\n    at "

var (
	errWithheld = errors.New("it cannot be told from an earlier message; --values shows it")
	errUnsure   = errors.New("some of these calls may be lines of an earlier message")
	errForeign  = errors.New("the program has written it in a form of its own")

	place     = lazy.Regexp(`^(.+):(\d{1,9}):(\d{1,9})$`)
	wasmPlace = lazy.Regexp(`^(.+):wasm-function\[\d+\]:0x[0-9a-f]+$`)
	element   = lazy.Regexp(`^index (\d{1,9})$`)
)

// Parse lists the calls, and says why they may not be all, or not just those.
func Parse(text string, message Message) (calls []unwind.Call, err error) {
	rest, isSure := afterMessage(text, message)
	if !isSure && rest != "" {
		if err = errUnsure; !message.MayShow {
			return nil, errWithheld
		}
	}
	// What follows the calls, such as a cause, has been added by the program.
	for strings.HasPrefix(rest, callStart) {
		line, _, _ := strings.Cut(rest[len(callStart):], "\n")
		call, ok := parseCall(line)
		if !ok {
			return calls, errForeign
		}
		calls, rest = append(calls, call), rest[len(callStart)+len(line):]
	}
	return calls, err
}

// afterMessage returns the text from the first call on.
func afterMessage(text string, message Message) (rest string, isSure bool) {
	first := strings.Index(text, callStart)
	if first < 0 {
		return "", true
	} else if !message.IsKnown {
		return text[first:], false
	}
	if _, rest, found := strings.Cut(text, ": "+message.Text+callStart); found {
		return callStart + rest, true
	} else if strings.HasSuffix(text, ": "+message.Text) {
		return "", true
	}
	_, old, hadMessage := strings.Cut(text[:first], ": ")
	if !hadMessage {
		return text[first:], !strings.Contains(text[:first], "\n")
	}
	// Programs often add words around a message, which then shows that the old one had no calls.
	return text[first:], old != "" && strings.Contains(message.Text, old) && !strings.Contains(message.Text, callStart)
}

// parseCall reads "name (place)" or "place".
func parseCall(line string) (call unwind.Call, ok bool) {
	call.Runtime, call.Function = heap.RuntimeName, "<anonymous>"
	line, call.Async = strings.CutPrefix(line, "async ")
	if name, inside, found := strings.Cut(line, " ("); found && strings.HasSuffix(inside, ")") {
		call.Function, line = name, inside[:len(inside)-1]
	}
	if at := strings.LastIndex(line, "), "); at >= 0 && strings.HasPrefix(line, "eval at ") {
		line = line[at+len("), "):]
	}
	if m := wasmPlace().FindStringSubmatch(line); m != nil {
		call.File = m[1]
	} else if m := place().FindStringSubmatch(line); m != nil {
		call.File = m[1]
		call.Line, _ = strconv.Atoi(m[2])
		call.Column, _ = strconv.Atoi(m[3])
		call.OnLongLine = call.Column > unwind.LongLine
	} else if m := element().FindStringSubmatch(line); m != nil {
		call.Scope = unwind.Snapshot{{Name: "index", Value: value.Text(m[1])}}
	} else {
		return call, slices.Contains([]string{"<anonymous>", "native"}, line)
	}
	return call, true
}
