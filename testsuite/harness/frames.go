package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
)

type Address uint64

// ParseAddress returns 0, which stands for "not shown", if text is no number.
func ParseAddress(text string) Address {
	n, _ := strconv.ParseUint(text, 0, 64)
	return Address(n)
}

func (a *Address) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 0, 64)
	*a = Address(n)
	return err
}

func (a Address) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// arguments are a call's, as bt has them between its parentheses.
type arguments string

func (a *arguments) UnmarshalJSON(text []byte) error {
	var list []struct{ Name, Value string }
	err := json.Unmarshal(text, &list)
	var shown []string
	for _, arg := range list {
		shown = append(shown, arg.Name+"="+arg.Value)
	}
	*a = arguments(strings.Join(shown, ", "))
	return err
}

// A Frame is one call, from whichever view of the stack.
type Frame struct {
	PC       Address
	Function string
	File     string
	Line     int
	Args     arguments
	Module   string // in JSON only, as is Runtime
	Runtime  string
	Kind     string // a script frame's tier or the name of a runtime's own frame; empty if native
	Internal bool
	Inlined  bool
	Async    bool
	level    int // gdb's number for the machine frame
}

func (f Frame) Native() bool { return f.Kind == "" }
func (f Frame) Script() bool { return !f.Native() && !f.Internal }

func (f Frame) place() string {
	if f.Line == 0 {
		return path.Base(f.File)
	}
	return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
}

// String gives the form that WANT files use.
func (f Frame) String() string {
	f.Function = cmp.Or(f.Function, "??")
	switch {
	case f.Internal:
		return "<<" + f.Kind + ">>"
	case f.Native():
		return f.Function
	case f.Inlined:
		return fmt.Sprintf("%s [%s, inlined] %s", f.Function, f.Kind, f.place())
	}
	return fmt.Sprintf("%s [%s] %s", f.Function, f.Kind, f.place())
}

func ListFrames(frames []Frame) string {
	var text strings.Builder
	for _, f := range frames {
		fmt.Fprintf(&text, "\t%v %v (%s)\n", f.PC, f, f.Args)
	}
	return Abridge(text.String())
}

// A thread is one stack and how it ends.
type thread struct {
	ID       int
	Complete bool
	Stop     string
	Frames   []Frame
	// Async has the callers that are on no stack, and Explained means that a fault or an exception was told of.
	Async     []Frame `json:"-"`
	Explained bool    `json:"-"`
}

var (
	internalLabel = regexp.MustCompile(`^<<(.+)>>(?: \[frames may be missing here\]| \S+)?$`)
	scriptLabel   = regexp.MustCompile(`^(.+) \[([\w-]+)((?:, [^\]]+)?)\]$`)
)

// LabelledFrame reads what gdb shows in the place of a function's name.
func LabelledFrame(label string) Frame {
	if m := internalLabel.FindStringSubmatch(label); m != nil {
		return Frame{Kind: m[1], Internal: true}
	}
	if m := scriptLabel.FindStringSubmatch(label); m != nil {
		return Frame{Function: m[1], Kind: m[2], Inlined: strings.HasPrefix(m[3], ", inlined"), Async: strings.HasPrefix(m[3], ", async")}
	}
	return Frame{Function: label}
}

const signalFrame = "<signal handler called>"

var (
	frameStart = regexp.MustCompile(`^(?:#(\d+) +)?(?:(0x[0-9a-f]+) in )?(.*)$`)
	frameCall  = regexp.MustCompile(`^(.*?) \(((?:"(?:[^"\\]|\\.)*"|.)*?)\)(?: at (.+?)(?::(\d+)(?::\d+)?)?| from .+)?$`)
	// causeLines are what jitbt bt says before the frames.
	causeLines = regexp.MustCompile(`\A(?:First fault: .*\n)?(?:Uncaught in thread .*\n(?:    .*\n)*)?`)
	stopLine   = regexp.MustCompile(`^Backtrace stopped: (.+)$`)
)

// parseBacktrace reads the output of bt or jitbt bt, and fails on any line that
// does not belong in one.
func parseBacktrace(r Reporter, text string) thread {
	var stack thread
	level, cause := 0, causeLines.FindString(text)
	stack.Explained = cause != ""
	for line := range strings.Lines(text[len(cause):]) {
		if line = strings.TrimRight(line, "\n"); stack.Explained {
			line = strings.TrimSuffix(line, " <- faulted here")
		}
		if m := stopLine.FindStringSubmatch(line); m != nil {
			stack.Stop = m[1]
			continue
		}
		start := frameStart.FindStringSubmatch(line)
		number, pc, rest := start[1], start[2], start[3]
		var f Frame
		switch call := frameCall.FindStringSubmatch(rest); {
		case line == "", len(stack.Frames) == 0 && threadHeading.MatchString(line+"\n"):
			continue
		case rest == signalFrame:
			f.Function = rest
		case call == nil || call[1] == "" || stack.Stop != "":
			r.Fatalf("stray line %q in:\n%s", line, Abridge(text))
		default:
			f = LabelledFrame(call[1])
			f.Args, f.File = arguments(call[2]), call[3]
			f.Line, _ = strconv.Atoi(call[4])
		}
		if f.Async && number == "" && pc == "" {
			f.Function = strings.TrimSpace(f.Function)
			stack.Async = append(stack.Async, f)
			continue
		} else if number != "" {
			level, _ = strconv.Atoi(number)
		} else if n := len(stack.Frames); f.Native() && (n == 0 || stack.Frames[n-1].Native()) {
			// Only the calls that a native frame holds can take its number.
			r.Fatalf("stray line %q in:\n%s", line, Abridge(text))
		}
		f.PC, f.level = ParseAddress(pc), level
		stack.Frames = append(stack.Frames, f)
	}
	stack.Complete = stack.Stop == ""
	return stack
}

func (g *Session) Backtrace(command string) thread { return parseBacktrace(g, g.Run(command)) }

func ParseJSON(r Reporter, text string) []thread {
	var report struct {
		Format  int
		Threads []thread
	}
	if err := json.Unmarshal([]byte(text), &report); err != nil || report.Format != 1 || len(report.Threads) == 0 {
		r.Fatalf("not a report of format 1 (%v):\n%s", err, Abridge(text))
	}
	for i, t := range report.Threads {
		report.Threads[i].Frames = Without(t.Frames, func(f Frame) bool { return f.Async })
		report.Threads[i].Async = Without(t.Frames, func(f Frame) bool { return !f.Async })
	}
	return report.Threads
}

var (
	miFrame = regexp.MustCompile(`frame=\{((?:\w+="(?:[^"\\]|\\.)*",?)+)`)
	miField = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*")`)
)

// parseMI reads the answer to -stack-list-frames.
func parseMI(text string) []Frame {
	var frames []Frame
	for _, tuple := range miFrame.FindAllStringSubmatch(text, -1) {
		fields := map[string]string{}
		for _, m := range miField.FindAllStringSubmatch(tuple[1], -1) {
			// gdb escapes only some bytes of a character, and Unquote refuses the rest.
			fields[m[1]] = miEscape.ReplaceAllStringFunc(m[2][1:len(m[2])-1], func(escape string) string {
				text, _ := strconv.Unquote(`"` + escape + `"`)
				return text
			})
		}
		f := LabelledFrame(fields["func"])
		f.PC, f.File = ParseAddress(fields["addr"]), fields["file"]
		f.Line, _ = strconv.Atoi(fields["line"])
		frames = append(frames, f)
	}
	return frames
}

var miEscape = regexp.MustCompile(`\\([0-7]{3}|.)`)
