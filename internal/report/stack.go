// Package report holds finished stacks, and writes them as text and JSON.
package report

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Report is what was found in one process. What is unknown is left empty.
type Report struct {
	PID     int
	Command string
	// Signal is the one that ended the process. It struck the first stack's thread.
	Signal   *Signal
	Warnings []string
	Modules  []Module
	Stacks   []Stack
	// Others are threads that were not asked for, and have no frames. They name the owners of locks.
	Others []Stack
	// NoRuntime means that no known runtime or descriptor was found in the process.
	NoRuntime bool
	// RuntimeFiles holds the paths of the modules in which runtimes were found.
	RuntimeFiles []string
	// Green is nil unless green threads were asked for.
	Green *Green
}

// A Module is an ELF file that the process had loaded.
type Module struct {
	Path string `json:"path"`
	// BuildID is in hexadecimal.
	BuildID string `json:"build_id,omitempty"`
	// Found means that this machine has the file.
	Found bool `json:"found"`
}

// A Signal is a fatal signal.
type Signal struct {
	Number            int
	Name, Description string
	// Addr is the address that caused a fault, if HasAddr.
	Addr    target.Addr
	HasAddr bool
}

// Options say how to write a report. JSON heeds only the Selection and the Detail.
type Options struct {
	Selection
	Detail Detail
	// Headings introduce the process and each thread.
	Headings bool
	// Fold shortens long recursions, and lists threads with equal stacks together.
	Fold   bool
	Colour bool
	// Brief gives what a person on call reads first. It always has the frames of the thread whose ID is Selected.
	Brief    bool
	Selected int
}

// A Stack is what was found for one thread.
type Stack struct {
	ID   int
	Name string
	// Label is gdb's name for the thread, under gdb.
	Label string
	// RuntimeName is what a runtime calls one of the kernel's threads.
	RuntimeName string
	// Self is what the process knows one of the kernel's threads by.
	Self unwind.Owner
	// Runtime is set for a green thread.
	Runtime string
	// Status is set for a green thread, and for another that a runtime, the Locker, knows to wait.
	Status *unwind.Status
	Locker string
	// InSystemCall means that one of the kernel's threads stands at one, and so most likely sleeps.
	InSystemCall bool
	// Frames that are equal may be shared, also between stacks.
	Frames []*Frame
	// Async is no machine frame. It holds the calls that await what the thread is running, if any do.
	Async *Frame
	// Fault and Error say why the thread is ending the process, if they are not nil.
	Fault *Fault
	Error *unwind.Exception
	// Stop says why the stack is cut short. It is empty if the walk did not fail.
	Stop string
	// More means that the walk was ended early, on request.
	More bool
}

// A Frame is a machine frame with the calls that it stands for, innermost first.
type Frame struct {
	PC     target.Addr
	Via    unwind.Via
	Module *object.Module // nil outside modules
	Calls  []unwind.Call
	// Native frames get their own calls late, from LookupPC, since that needs
	// nothing of the process. Until then Calls is nil, or has an unwind.OwnCall.
	LookupPC target.Addr
	Signal   bool
	// Faulted marks the frame of its stack's Fault.
	Faulted bool
}

// offset returns the pc as the module's file has it, which "jitbt symbolize" takes.
func (f *Frame) offset() target.Addr { return f.PC - f.Module.Bias }

// A Selection says which calls of a stack to write.
type Selection struct {
	// Limit keeps that many of the innermost calls, or of the outermost if it
	// is negative. Zero keeps all.
	Limit      int
	ScriptOnly bool
}

// A Row is one call, with its frame and gdb's number for that.
type Row struct {
	Number int
	Frame  *Frame
	Call   *unwind.Call
}

// CountCalls returns how many calls the frames stand for.
func (s *Stack) CountCalls() (count int) {
	for _, frame := range s.Frames {
		count += len(frame.Calls)
	}
	return count
}

// Rows lists the selected calls, and reports whether outer ones were left out.
func (s *Stack) Rows(selection Selection) (rows []Row, more bool) {
	rows = make([]Row, 0, s.CountCalls())
	number := 0
	for _, frame := range s.Frames {
		for j := range frame.Calls {
			call := &frame.Calls[j]
			if !selection.ScriptOnly || call.IsScript() {
				rows = append(rows, Row{number, frame, call})
			}
			// gdb numbers native inlined calls, but cannot number a runtime's.
			if call.Runtime == "" && call.Inlined {
				number++
			}
		}
		number++
	}
	if s.Async != nil {
		rows = s.withAsync(rows, selection)
	}
	switch limit := selection.Limit; {
	case limit > 0 && limit < len(rows):
		return rows[:limit], true
	case limit < 0 && len(rows)+limit > 0:
		rows = rows[len(rows)+limit:]
	}
	return rows, s.More
}
