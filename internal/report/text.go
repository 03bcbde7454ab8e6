package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
)

type textWriter struct {
	*bufio.Writer
	*palette
	Options
	lines     rowCache
	noRuntime bool
	graph     waitGraph
}

// WriteText writes a report's stacks in the layout of gdb's bt. Warnings are
// left to the caller.
func WriteText(out io.Writer, report *Report, options Options) error {
	w := &textWriter{Writer: bufio.NewWriterSize(out, bufferSize), palette: &plain, Options: options, noRuntime: report.NoRuntime}
	if options.Colour {
		w.palette = &coloured
	}
	w.lines.render, w.graph = w.line, report.waitGraph()
	if options.Headings {
		w.process(report)
	}
	w.cause(report)
	if options.Brief {
		w.brief(report)
		return w.Flush()
	}
	shown := map[*Stack]bool{}
	if w.Headings {
		shown = w.deadlocks()
	}
	var stacks, green []*Stack
	for _, stack := range w.graph.threads {
		switch {
		case shown[stack]:
		case stack.IsGreen():
			green = append(green, stack)
		case !options.Fold, report.Signal != nil && stack == &report.Stacks[0], stack.Fault != nil: // the thread that took the signal stands alone
			w.threads(w.threadHeading(stack), stack)
		default:
			stacks = append(stacks, stack)
		}
	}
	for _, equal := range group(stacks, options) {
		slices.SortFunc(equal, func(a, b *Stack) int { return a.ID - b.ID })
		w.threads(w.threadHeading(equal...), equal[0])
	}
	if report.Green != nil {
		w.green(report.Green, green)
	}
	return w.Flush()
}

func (w *textWriter) process(report *Report) {
	if report.PID != 0 {
		fmt.Fprintln(w, strings.TrimSuffix(fmt.Sprintf("Process %d: %s", report.PID, Escape(w.Detail.command(report))), ": "))
	}
}

// threads writes the stack that all the threads in the heading have.
func (w *textWriter) threads(heading string, stack *Stack) {
	if w.Headings || w.graph.owners[stack] != nil {
		fmt.Fprintf(w, "\n%s\n", w.heading.paint(heading))
	}
	rows, more := stack.Rows(w.Selection)
	if w.Fold {
		parts, hidden := fold(rows)
		for i, count := range hidden {
			w.rows(parts[i])
			fmt.Fprintln(w, w.faint.paint(fmt.Sprintf("    ... %d more frames of this recursion (--full shows them) ...", count)))
		}
		rows = parts[len(hidden)]
	}
	w.rows(rows)
	switch {
	case more:
		fmt.Fprintln(w, "(More stack frames follow...)")
	case stack.Stop != "":
		fmt.Fprintln(w, w.alarm.paint("Backtrace stopped: "+Escape(stack.Stop)))
	case stack.mounted():
		fmt.Fprintf(w, "(%s)\n", framesElsewhere)
	case len(rows) == 0 && w.noRuntime:
		fmt.Fprintln(w, "No script frames: no known runtime was found.")
	case len(rows) == 0:
		fmt.Fprintln(w, "No script frames.")
	}
}

// threadHeading lists threads, with a name after each run of threads that share it.
func (w *textWriter) threadHeading(stacks ...*Stack) string {
	var threads []string
	for i, stack := range stacks {
		text := stack.Label
		if text == "" {
			text = strconv.Itoa(stack.ID)
			if name := stack.shownName(); name != "" && (i+1 == len(stacks) || stacks[i+1].shownName() != name) {
				text += ` "` + name + `"`
			}
		} else if stack.RuntimeName != "" && stack.RuntimeName != stack.Name {
			text += ` "` + stack.RuntimeName + `"`
		}
		threads = append(threads, Escape(text))
	}
	end := ":"
	if wait := w.graph.describe(stacks[0]); wait != "" {
		end = ", " + Escape(wait) + ":"
	}
	if len(threads) == 1 {
		return "Thread " + threads[0] + end
	}
	return fmt.Sprintf("%d threads with the same stack (%s)%s", len(threads), strings.Join(threads, ", "), end)
}

func (w *textWriter) rows(rows []Row) {
	for _, row := range rows {
		number := strconv.AppendInt(append(w.AvailableBuffer(), '#'), int64(row.Number), 10)
		if row.Number == NoNumber {
			number = append(number[:0], "   "...)
		} else if row.Number < 10 {
			number = append(number, ' ')
		}
		w.Write(number)
		w.WriteString(w.lines.text(row))
	}
}

// line is all of a row but its number.
func (w *textWriter) line(row Row) string {
	frame, call := row.Frame, w.Detail.Of(row.Call)
	text := " " + w.describe(call)
	// The calls of a green thread may have no machine frame.
	if (frame.PC != 0 || frame.Via != unwind.ViaRuntime) && !call.Async {
		text = " " + w.address.paint(fmt.Sprintf("0x%016x", uint64(frame.PC))) + " in" + text
	}
	if frame.Module != nil && call.Runtime == "" && (call.File == "" || call.Function == "") {
		text += " from " + w.file.paint(Escape(frame.Module.Path))
		if call.Function == "" {
			text += "+" + frame.offset().String()
		}
	}
	if row.Faulted() {
		text += " " + w.alarm.paint("<- faulted here")
	}
	for _, local := range call.ReadLocals() {
		text += "\n        " + w.argument.paint(Escape(local.Name)) + " = " + Escape(local.Value.String())
	}
	return text + "\n"
}
