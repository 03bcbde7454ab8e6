package report

import (
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
)

// Note puts a call's doubts into words: "line and inlined calls unknown: no table".
func Note(call *unwind.Call) string {
	var notes []string
	for _, doubt := range call.Doubts {
		notes = append(notes, inWords(doubt))
	}
	return strings.Join(notes, "; ")
}

var partNames = []struct {
	part unwind.Part
	name string
}{
	{unwind.Function, "function"}, {unwind.Name, "name"}, {unwind.RunTimeName, "run-time name"},
	{unwind.File, "file"}, {unwind.Line, "line"}, {unwind.InlinedCalls, "inlined calls"},
	{unwind.InlinedBuiltins, "inlined builtins"}, {unwind.ScriptCalls, "script calls"},
	{unwind.Kind, "kind"}, {unwind.Arguments, "arguments"}, {unwind.Locals, "locals"}, {unwind.Callers, "callers"},
}

func inWords(doubt unwind.Doubt) string {
	if caveat, ok := doubt.Cause.(*unwind.Caveat); ok {
		return caveat.Error()
	}
	var names []string
	for _, known := range partNames {
		if doubt.Part&known.part != 0 {
			names = append(names, known.name)
		}
	}
	text := strings.Join(names, ", ")
	if last := strings.LastIndex(text, ", "); last >= 0 {
		text = text[:last] + " and" + text[last+1:]
	}
	if strings.HasPrefix(text, "inlined") {
		text = "any " + text // or it would read as the tag
	}
	if doubt.Cause == nil {
		return text + " unknown"
	}
	return text + " unknown: " + doubt.Cause.Error()
}
