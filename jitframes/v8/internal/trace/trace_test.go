package trace

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const calls = "\n    at new Job (/srv/a (copy)/job.js:3:9)\n    at /srv/main.js:7:1\n    at Array.map (<anonymous>)" +
	"\n    at eval (eval at run (/srv/main.js:1:2), <anonymous>:4:5)\n    at add (wasm://wasm/1a2b:wasm-function[3]:0x5f)" +
	"\n    at async Promise.all (index 2)\n    at async serve (file:///srv/b.mjs:20:5)"

const parsed = "new Job /srv/a (copy)/job.js:3:9 false\n<anonymous> /srv/main.js:7:1 false\nArray.map :0:0 false\n" +
	"eval <anonymous>:4:5 false\nadd wasm://wasm/1a2b:0:0 false\nPromise.all :0:0 true\nserve file:///srv/b.mjs:20:5 true\n"

func listed(text string, message Message) (list string, err error) {
	found, err := Parse(text, message)
	for _, call := range found {
		list += fmt.Sprintf("%s %s:%d:%d %v\n", call.Function, call.File, call.Line, call.Column, call.Async)
	}
	return list, err
}

func TestNoMessagePassesForACall(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"secret", ": ", "\n", "\n    at secret (secret.js:1:2)", "\n    at ", "Error"})
	rapid.Check(t, func(t *rapid.T) {
		message := strings.Join(rapid.SliceOf(pieces).Draw(t, "message"), "")
		text := "Error"
		if message != "" {
			text = "Error: " + message
		}
		if got, err := listed(text+calls+"\nCaused by\n    at secret (a.js:1:1)", Message{Text: message, IsKnown: true}); got != parsed || err != nil {
			t.Fatalf("got %v and\n%s", err, got)
		}
		if got, _ := listed(text, Message{Text: message, IsKnown: true}); got != "" {
			t.Fatalf("a stack without calls has\n%s", got)
		}
		if got, _ := listed("Error: "+message+calls, Message{Text: "other", IsKnown: true}); strings.Contains(got, "secret") {
			t.Fatalf("an earlier message shows in\n%s", got)
		}
	})
}

func FuzzErrorStack(f *testing.F) {
	f.Add("Error: a"+calls, "a")
	f.Fuzz(func(t *testing.T, text, message string) {
		if found, _ := Parse(text, Message{message, true, true}); len(found) > strings.Count(text, callStart) {
			t.Fatalf("%d calls", len(found))
		}
	})
}
