package report

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Fault is the first that a thread's signal handlers were called for. Its frame is Faulted.
type Fault struct {
	// Signal has no Number if it is not known which of two it was.
	Signal
	PC target.Addr
}

// NewFault puts a fault into words.
func NewFault(fault *unwind.Fault, pc target.Addr) *Fault {
	signal := Signal{int(fault.Signal), unix.SignalName(fault.Signal), fault.Signal.String(), fault.Addr, fault.HasAddr}
	if fault.Signal == 0 {
		signal.Name, signal.Description = "SIGSEGV or SIGBUS", "a bad write to a mapped file"
	}
	return &Fault{signal, pc}
}

// FaultedStack returns the first thread that has a Fault, or nil.
func (r *Report) FaultedStack() *Stack { return r.find(func(s *Stack) bool { return s.Fault != nil }) }

// ThrowingStack returns the first thread that has an Error, or nil.
func (r *Report) ThrowingStack() *Stack { return r.find(func(s *Stack) bool { return s.Error != nil }) }

func (r *Report) find(has func(*Stack) bool) *Stack {
	for i := range r.Stacks {
		if has(&r.Stacks[i]) {
			return &r.Stacks[i]
		}
	}
	return nil
}

// Faulted reports whether the row is the innermost call of the frame that faulted.
func (r Row) Faulted() bool { return r.Frame.Faulted && r.Call == &r.Frame.Calls[0] }

// withAsync puts the async callers after the last script call, where the runtime's own traces have them.
func (s *Stack) withAsync(rows []Row, selection Selection) []Row {
	at := len(rows)
	for at > 0 && !rows[at-1].Call.IsScript() {
		at--
	}
	if at == 0 {
		at = len(rows)
	}
	all := append(make([]Row, 0, len(rows)+len(s.Async.Calls)), rows[:at]...)
	for i := range s.Async.Calls {
		if call := &s.Async.Calls[i]; !selection.ScriptOnly || call.IsScript() || call.Doubts != nil {
			all = append(all, Row{NoNumber, s.Async, call})
		}
	}
	return append(all, rows[at:]...)
}

// NoNumber is the Number of a row that has no machine frame.
const NoNumber = -1

// Exception returns one as it is to be shown.
func (d Detail) Exception(thrown *unwind.Exception) unwind.Exception {
	shown := *thrown
	for _, text := range []*string{&shown.Message, &shown.Value} {
		if *text != "" && d >= ArgumentNames {
			*text = omitted
		}
	}
	return shown
}

func (s *Signal) String() string {
	if s.HasAddr {
		return fmt.Sprintf("%s, %s, at address %v", s.Name, s.Description, s.Addr)
	}
	return s.Name + ", " + s.Description
}

// cause says why the process ended, or is about to.
func (w *textWriter) cause(report *Report) {
	if stack := report.FaultedStack(); stack != nil {
		fmt.Fprintln(w, w.alarm.paint(fmt.Sprintf("First fault: %v, in thread %d", &stack.Fault.Signal, stack.ID)))
	}
	if report.Signal != nil && w.Headings {
		fmt.Fprintln(w, w.alarm.paint(fmt.Sprintf("Terminated by signal %v", report.Signal)))
	}
	stack := report.ThrowingStack()
	if stack == nil {
		return
	}
	thrown := w.Detail.Exception(stack.Error)
	text := cmp.Or(strings.TrimSuffix(thrown.Class+": "+thrown.Message, ": "), thrown.Value, "exception")
	fmt.Fprintln(w, w.alarm.paint(Escape(fmt.Sprintf("Uncaught in thread %d: %s", stack.ID, text))))
	for i := range thrown.Calls {
		fmt.Fprintln(w, "    "+w.describe(w.Detail.Of(&thrown.Calls[i])))
	}
	if thrown.Note != "" {
		fmt.Fprintf(w, "    (%s)\n", Escape(thrown.Note))
	}
}

type (
	jsonFault struct {
		*jsonSignal
		Thread int    `json:"thread"`
		PC     string `json:"pc"`
	}
	jsonError struct {
		Thread  int        `json:"thread"`
		Runtime string     `json:"runtime"`
		Class   string     `json:"class,omitempty"`
		Message string     `json:"message,omitempty"`
		Value   string     `json:"value,omitempty"`
		Note    string     `json:"note,omitempty"`
		Frames  []jsonCall `json:"frames,omitempty"`
	}
)

func signalOf(signal *Signal) *jsonSignal {
	if signal == nil {
		return nil
	}
	entry := &jsonSignal{Number: signal.Number, Name: signal.Name}
	if signal.HasAddr {
		entry.Address = signal.Addr.String()
	}
	return entry
}

func (p *jsonProcess) addCause(report *Report, detail Detail) {
	p.Signal = signalOf(report.Signal)
	if stack := report.FaultedStack(); stack != nil {
		p.Fault = &jsonFault{signalOf(&stack.Fault.Signal), stack.ID, stack.Fault.PC.String()}
	}
	if stack := report.ThrowingStack(); stack != nil {
		thrown := detail.Exception(stack.Error)
		p.Error = &jsonError{stack.ID, thrown.Runtime, thrown.Class, thrown.Message, thrown.Value, thrown.Note, nil}
		for i := range thrown.Calls {
			p.Error.Frames = append(p.Error.Frames, callOf(new(Frame), detail.Of(&thrown.Calls[i])))
		}
	}
}
