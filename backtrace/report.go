package backtrace

import (
	"io"
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// A Report holds the stacks of one process at one moment. It keeps no file
// open, and is safe for concurrent use.
type Report struct {
	report report.Report
	detail report.Detail
}

func newReport(options *Options) *Report {
	if options.Values || options.Locals {
		return &Report{detail: report.Values}
	}
	return new(Report)
}

// A Thread is one thread with its stack.
type Thread struct {
	ID   int
	Name string
	// Stop says why the stack is cut short. It is empty if the stack is complete.
	Stop string
	// Label is what a runtime calls an OS thread. Unlike Name, it is not cut to 15 bytes.
	Label string
	// Reason says what the thread is blocked on, such as "mutex" or "MVar", and Objects holds its addresses.
	Reason  string
	Objects []uint64
	// WaitsFor is the ID of the thread that must act first, such as a lock's owner, or zero unless
	// that is proven. WaitsForGreen says that it is a green thread's.
	WaitsFor      int
	WaitsForGreen bool

	stack  report.Stack
	detail report.Detail
}

// A Frame is one call. What is unknown is left empty.
type Frame struct {
	// PC is shared by all the calls of one machine frame.
	PC       uint64
	Function string
	File     string
	Line     int
	// Column counts from one. JavaScript calls have it.
	Column int
	// Original is where a source map says that the call was written, or nil.
	Original *Position
	// Args holds a script call's arguments.
	Args []Arg
	// Locals holds its other variables, if [Options.Locals] is set.
	Locals []Arg
	// Module is the path of the ELF file that holds PC.
	Module string
	// Runtime names the runtime that made the call. It is empty for native code.
	Runtime string
	// Kind is a script frame's tier, or an Internal frame's type.
	Kind string
	// Internal marks a runtime's own plumbing.
	Internal bool
	// Inlined means that the call has no machine frame apart from its caller's.
	Inlined bool
	// Async means that the call is on no stack, and has no PC. It awaits the result of what the thread is running.
	Async bool
	// Faulted marks the call in which its thread's first [Fault] struck.
	Faulted bool
	// Note says in a few words what is unknown.
	Note string
}

// A Position is a place in the source from which a script was generated.
type Position struct {
	Function, File string
	Line, Column   int
}

// An Arg is a variable, with its value as text for people. See [Options.Values].
type Arg struct{ Name, Value string }

func argsOf(variables []value.Variable) (args []Arg) {
	for _, variable := range variables {
		args = append(args, Arg{variable.Name, variable.Value.String()})
	}
	return args
}

// PID returns the id of the process.
func (r *Report) PID() int { return r.report.PID }

// Signal returns the number of the signal that ended the process, or zero.
func (r *Report) Signal() int {
	if r.report.Signal == nil {
		return 0
	}
	return r.report.Signal.Number
}

// Warnings lists, one sentence each, what may have cost frames or names.
func (r *Report) Warnings() []string { return slices.Clone(r.report.Warnings) }

// A Module is an ELF file that the process had loaded.
type Module struct {
	// Path is as the process knew it.
	Path string
	// BuildID is in hexadecimal, and empty if unknown.
	BuildID string
	// Found means that this machine has the file.
	Found bool
}

// Modules lists the executable and the libraries, in the order of their addresses.
func (r *Report) Modules() []Module {
	modules := make([]Module, len(r.report.Modules))
	for i, module := range r.report.Modules {
		modules[i] = Module(module)
	}
	return modules
}

// Threads lists the OS threads that were read.
func (r *Report) Threads() []Thread {
	threads := make([]Thread, len(r.report.Stacks))
	owners := r.report.Owners()
	for i := range threads {
		threads[i] = r.threadOf(&r.report.Stacks[i], owners)
	}
	return threads
}

// Frames yields the thread's calls, innermost first.
func (t Thread) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		rows, _ := t.stack.Rows(report.Selection{})
		for _, row := range rows {
			frame := frameOf(t.detail.Of(row.Call))
			if frame.PC, frame.Faulted = uint64(row.Frame.PC), row.Faulted(); row.Frame.Module != nil {
				frame.Module = row.Frame.Module.Path
			}
			if !yield(frame) {
				return
			}
		}
	}
}

func frameOf(call *unwind.Call) Frame {
	var original *Position
	if at := call.Original; at != nil {
		original = &Position{at.Function, at.File, at.Line, at.Column}
	}
	return Frame{
		Function: call.Function, File: call.File, Line: call.Line, Column: call.Column, Original: original,
		Args: argsOf(call.Args()), Locals: argsOf(call.ReadLocals()),
		Runtime: call.Runtime, Kind: call.Kind, Internal: call.Internal, Inlined: call.Inlined, Async: call.Async, Note: report.Note(call),
	}
}

// A Format says how to write a report.
type Format struct {
	// ScriptOnly leaves out all but script frames.
	ScriptOnly bool
	// Fold shortens recursions and groups threads with equal stacks, in text.
	Fold bool
	// Colour adds a terminal's colours to text.
	Colour bool
	// Brief makes a Report's text what a person on call reads first: the threads that matter,
	// without a runtime's own frames, and a line for each other thread or pool.
	Brief bool
}

func (r *Report) options(f Format) report.Options {
	return report.Options{Selection: report.Selection{ScriptOnly: f.ScriptOnly}, Detail: r.detail, Headings: true, Fold: f.Fold, Colour: f.Colour, Brief: f.Brief}
}

// WriteText writes the stacks in the layout of gdb's bt, without the warnings.
func (r *Report) WriteText(w io.Writer, format Format) error {
	return report.WriteText(w, &r.report, r.options(format))
}

// WriteJSON writes the report as the document that docs/json.md describes.
func (r *Report) WriteJSON(w io.Writer, format Format) error {
	return report.WriteJSON(w, &r.report, r.options(format))
}
