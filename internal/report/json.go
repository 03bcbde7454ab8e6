package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// jsonFormat changes only if a reader of the older format would go wrong.
const jsonFormat = 1

// docs/json.md describes these. A process is followed by "threads", a thread by "frames".
type (
	jsonProcess struct {
		Format    int         `json:"format"`
		PID       int         `json:"pid,omitempty"`
		Command   string      `json:"command,omitempty"`
		Signal    *jsonSignal `json:"signal,omitempty"`
		Fault     *jsonFault  `json:"fault,omitempty"`
		Error     *jsonError  `json:"error,omitempty"`
		Warnings  []string    `json:"warnings,omitempty"`
		Modules   []Module    `json:"modules,omitempty"`
		Deadlocks [][]int     `json:"deadlocks,omitempty"`
	}
	jsonSignal struct {
		Number  int    `json:"number,omitempty"`
		Name    string `json:"name,omitempty"`
		Address string `json:"address,omitempty"`
	}
	jsonThread struct {
		ID    int    `json:"id"`
		Name  string `json:"name,omitempty"`
		Label string `json:"label,omitempty"`
		*jsonStatus
		Complete bool   `json:"complete"`
		Stop     string `json:"stop,omitempty"`
	}
	jsonCall struct {
		PC       string        `json:"pc"`
		Function string        `json:"function,omitempty"`
		File     string        `json:"file,omitempty"`
		Line     int           `json:"line,omitempty"`
		Column   int           `json:"column,omitempty"`
		Original *jsonPosition `json:"original,omitempty"`
		Args     []jsonArg     `json:"args,omitempty"`
		Locals   []jsonArg     `json:"locals,omitempty"`
		Module   string        `json:"module,omitempty"`
		Offset   string        `json:"offset,omitempty"`
		Runtime  string        `json:"runtime,omitempty"`
		Kind     string        `json:"kind,omitempty"`
		Internal bool          `json:"internal,omitempty"`
		Inlined  bool          `json:"inlined,omitempty"`
		Async    bool          `json:"async,omitempty"`
		Faulted  bool          `json:"faulted,omitempty"`
		Note     string        `json:"note,omitempty"`
		Via      string        `json:"via,omitempty"`
	}
	jsonPosition struct {
		Function string `json:"function,omitempty"`
		File     string `json:"file,omitempty"`
		Line     int    `json:"line,omitempty"`
		Column   int    `json:"column,omitempty"`
	}
	jsonArg struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
)

// WriteJSON writes a report as one line of plain ASCII. It goes call by call,
// since the text of a deep stack is many times the size of the stack.
func WriteJSON(w io.Writer, report *Report, options Options) error {
	out := bufio.NewWriterSize(w, bufferSize)
	process := jsonProcess{Format: jsonFormat, PID: report.PID, Command: options.Detail.command(report), Warnings: report.Warnings, Modules: report.Modules}
	process.addCause(report, options.Detail)
	graph := report.waitGraph()
	for _, cycle := range graph.deadlocks() {
		ids := make([]int, len(cycle))
		for i, stack := range cycle {
			ids[i] = stack.ID
		}
		process.Deadlocks = append(process.Deadlocks, ids)
	}
	calls := rowCache{render: func(row Row) string {
		entry := callOf(row.Frame, options.Detail.Of(row.Call))
		entry.Faulted = row.Faulted()
		return JSON(entry)
	}}
	writeThreads := func(owner any, stacks []Stack) {
		openWithList(out, owner, "threads", len(stacks), func(i int) {
			rows, more := stacks[i].Rows(options.Selection)
			openWithList(out, graph.threadOf(&stacks[i], more), "frames", len(rows), func(j int) { out.WriteString(calls.text(rows[j])) })
			out.WriteByte('}')
		})
	}
	writeThreads(process, report.Stacks)
	if green := report.Green; green != nil {
		out.WriteString(`,"green":`)
		writeThreads(jsonGreen{green.Stop == "", green.Stop}, green.Stacks)
		out.WriteByte('}')
	}
	out.WriteString("}\n")
	return out.Flush()
}

// openWithList writes an object that has one more field, a list whose items
// writeItem writes. It leaves the object open.
func openWithList(out *bufio.Writer, object any, field string, count int, writeItem func(int)) {
	fmt.Fprintf(out, "%s,%q:[", strings.TrimSuffix(JSON(object), "}"), field)
	for i := range count {
		if i > 0 {
			out.WriteByte(',')
		}
		writeItem(i)
	}
	out.WriteByte(']')
}

func (g waitGraph) threadOf(stack *Stack, more bool) jsonThread {
	thread := jsonThread{ID: stack.ID, Name: stack.Name, Label: stack.RuntimeName, jsonStatus: g.statusOf(stack), Stop: stack.Stop}
	if more {
		thread.Stop = "more frames follow than were asked for"
	} else if stack.mounted() {
		thread.Stop = framesElsewhere
	}
	thread.Complete = thread.Stop == ""
	return thread
}

func callOf(frame *Frame, call *unwind.Call) jsonCall {
	entry := jsonCall{
		PC: frame.PC.String(), Function: call.Function, File: call.File, Line: call.Line, Column: call.Column,
		Args: jsonVariables(call.Args()), Locals: jsonVariables(call.ReadLocals()),
		Runtime: call.Runtime, Kind: call.Kind, Internal: call.Internal, Inlined: call.Inlined,
		Async: call.Async, Note: Note(call), Via: string(frame.Via),
	}
	if at := call.Original; at != nil {
		entry.Original = &jsonPosition{at.Function, at.File, at.Line, at.Column}
	}
	if frame.Module != nil {
		entry.Module, entry.Offset = frame.Module.Path, frame.offset().String()
	}
	return entry
}

func jsonVariables(variables []value.Variable) (list []jsonArg) {
	for _, variable := range variables {
		list = append(list, jsonArg{variable.Name, variable.Value.String()})
	}
	return list
}

// JSON returns one of our own types as a line of plain ASCII, without the newline.
func JSON(object any) string {
	var text strings.Builder
	encoder := json.NewEncoder(asciiWriter{&text})
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // into memory
	return strings.TrimSpace(text.String())
}

// An asciiWriter escapes what JSON allows raw but a terminal may obey, or gdb's
// host charset may lack. Each write must hold whole characters.
type asciiWriter struct{ io.Writer }

func (w asciiWriter) Write(text []byte) (int, error) {
	isRaw := func(r rune) bool { return r >= unicode.MaxASCII }
	if !bytes.ContainsFunc(text, isRaw) {
		return w.Writer.Write(text)
	}
	var ascii []byte
	for _, r := range string(text) {
		if !isRaw(r) {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	_, err := w.Writer.Write(ascii)
	return len(text), err
}
