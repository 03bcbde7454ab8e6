package report

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/unwind"
)

// Escape makes text from the target harmless to a terminal.
func Escape(text string) string {
	unsafe := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(strings.TrimSuffix(strconv.Quote(text)[1:], `"`))
}

// Title is what stands for a call's function in a backtrace: "leaf [ion]",
// "<<Exit>>" or "main". The call is one that Detail.Of gave.
func Title(call *unwind.Call) string { return title(call, false) }

// TitleWithColumn is Title for gdb's backtraces, which have no place for a column after the line.
func TitleWithColumn(call *unwind.Call) string { return title(call, call.NeedsColumn()) }

func title(call *unwind.Call, withColumn bool) string {
	name := cmp.Or(call.Function, "??")
	var tags []string
	if call.Internal {
		name = strings.TrimSpace("<<" + call.Kind + ">> " + call.Function)
	} else if call.Kind != "" {
		tags = append(tags, call.Kind)
	}
	if call.Inlined && call.IsScript() {
		tags = append(tags, "inlined")
	}
	if call.Async {
		tags = append(tags, "async")
	}
	if withColumn {
		tags = append(tags, "column "+strconv.Itoa(call.Column))
	}
	if call.Doubts != nil {
		tags = append(tags, Note(call))
	}
	if tags != nil {
		name += " [" + strings.Join(tags, ", ") + "]"
	}
	return Escape(name)
}

// Describe gives a call as a backtrace has it after the address, at the zero Detail.
func Describe(call *unwind.Call) string { return Detail(0).Describe(call) }

// Describe gives a call as a backtrace has it after the address.
func (d Detail) Describe(call *unwind.Call) string { return plain.describe(d.Of(call)) }

// A palette holds the terminal's codes for each part of a line. The zero value adds none.
type palette struct{ address, function, script, argument, file, heading, alarm, faint style }

type style string

var (
	plain palette
	// coloured follows gdb, and makes script frames stand out.
	coloured = palette{address: "34", function: "33", script: "1;35", argument: "36", file: "32", heading: "1", alarm: "31", faint: "2"}
)

func (s style) paint(text string) string {
	if s == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

func (p *palette) describe(call *unwind.Call) string {
	call = call.AsWritten()
	colour := p.function
	if call.IsScript() {
		colour = p.script
	} else if call.Internal {
		colour = p.faint
	}
	var args []string
	for _, arg := range call.Args() {
		text := Escape(arg.Value.String())
		if arg.Name != "" {
			text = p.argument.paint(Escape(arg.Name)) + "=" + text
		}
		args = append(args, text)
	}
	text := colour.paint(Title(call)) + " (" + strings.Join(args, ", ") + ")"
	if call.File != "" {
		text += " at " + p.file.paint(Escape(call.File))
		if call.Line > 0 {
			text += ":" + strconv.Itoa(call.Line)
		}
		if call.NeedsColumn() {
			text += ":" + strconv.Itoa(call.Column)
		}
	}
	return text
}
