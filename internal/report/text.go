package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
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
// "<<Exit>>" or "main".
func Title(call *unwind.Call) string {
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
	if call.Note != "" {
		tags = append(tags, call.Note)
	}
	if tags != nil {
		name += " [" + strings.Join(tags, ", ") + "]"
	}
	return Escape(name)
}

// Describe gives a call as a backtrace has it after the address.
func Describe(call *unwind.Call) string {
	var args []string
	for _, arg := range call.Args {
		args = append(args, Escape(arg.Name+"="+arg.Value))
	}
	text := Title(call) + " (" + strings.Join(args, ", ") + ")"
	if call.File != "" {
		text += " at " + Escape(call.File)
		if call.Line > 0 {
			text += ":" + strconv.Itoa(call.Line)
		}
	}
	return text
}

// WriteText writes stacks in the layout of gdb's bt, each under its Label if it has one.
func WriteText(w io.Writer, stacks []Stack, selection Selection) error {
	out := bufio.NewWriter(w)
	for i := range stacks {
		stack := &stacks[i]
		if stack.Label != "" {
			fmt.Fprintf(out, "\nThread %s:\n", Escape(stack.Label))
		}
		rows, more := stack.rows(selection)
		for _, row := range rows {
			fmt.Fprintf(out, "#%-2d 0x%016x in %s", row.number, uint64(row.frame.PC), Describe(row.call))
			if module := row.frame.Module; module != nil && row.call.File == "" && row.call.Runtime == "" {
				fmt.Fprintf(out, " from %s", Escape(module.Path))
			}
			out.WriteByte('\n')
		}
		if more {
			out.WriteString("(More stack frames follow...)\n")
		} else if stack.Stop != "" {
			fmt.Fprintf(out, "Backtrace stopped: %s\n", Escape(stack.Stop))
		}
	}
	return out.Flush()
}
