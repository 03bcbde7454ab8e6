package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

func init() { Commands["stepcalls"] = (*Script).stepCalls }

// ShowARMRegisters has gdb show the registers that a call preserves on arm64.
const ShowARMRegisters = "info registers sp x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29"

// A seenCall is a frame as bt shows it, less a native frame's arguments and line.
type seenCall struct {
	PC    Address
	Label string
	Place string
}

var seenCallLine = regexp.MustCompile(`(?m)^#\d+ +(?:(0x\w+) in )?(?:(\w+ \[\w+\] \(.*\)) at (.*)|(\S+) \(.*)$`)

func (g *Session) seenCalls(command string) (calls []seenCall) {
	text := g.Run(command)
	if stack := parseBacktrace(g, text); !stack.Complete {
		g.Fatalf("%s is cut short:\n%s", command, text)
	}
	for _, m := range seenCallLine.FindAllStringSubmatch(text, -1) {
		calls = append(calls, seenCall{PC: ParseAddress(m[1]), Label: m[2] + m[4], Place: m[3]})
		if m[4] == "main" {
			break
		}
	}
	return calls
}

func (s *Script) stepCalls(args []string) {
	s.Usage(len(args) == 1, "stepcalls CALLS")
	g, showRegisters := s.GDB, "info registers rsp rbp rbx r12 r13 r14 r15"
	if strings.Contains(g.Run("show architecture"), "aarch64") {
		showRegisters = ShowARMRegisters
	}
	labels := strings.Split(strings.TrimSpace(s.ReadFile(args[0])), "\n")
	stack := []seenCall{{Label: "main"}}
	atCall := map[int]string{} // the registers of entry frames' callers, by distance from main
	var places []string

	for len(labels) > 0 || len(stack) > 1 {
		next := g.Expect("x/2i $pc", `=> (0x\w+).*:\t(\w+).*\n +(0x\w+)`)
		pc, mnemonic, following := ParseAddress(next[1]), next[2], ParseAddress(next[3])
		for i, command := range []string{"bt", "jitbt bt"} {
			got := g.seenCalls(command)
			if i == 0 {
				stack[0].PC, stack[0].Place = pc, got[0].Place
			}
			if got[0].PC == 0 { // gdb leaves it out at the start of a line
				got[0].PC = pc
			}
			if diff := cmp.Diff(stack, got); diff != "" {
				s.Fatalf("%s at %s (-true +shown):\n%s", command, next[0], diff)
			}
		}
		for depth, want := range atCall {
			g.Run(fmt.Sprint("frame ", len(stack)-depth))
			if diff := cmp.Diff(want, g.registers(showRegisters)); diff != "" {
				s.Fatalf("registers of an entry frame's caller at %s (-true +unwound):\n%s", next[0], diff)
			}
		}
		g.Run("frame 0")
		if stack[0].Place != "" {
			places = append(places, stack[0].Place)
		}

		switch mnemonic {
		case "call", "bl", "blr":
			if len(labels) == 0 {
				s.Fatalf("a call that %s does not list: %s", args[0], next[0])
			}
			if labels[0] == "<<Entry>>" {
				atCall[len(stack)] = g.registers(showRegisters)
			}
			stack[0].PC = following
			stack, labels = slices.Insert(stack, 0, seenCall{Label: labels[0]}), labels[1:]
		case "ret":
			stack = stack[1:]
			delete(atCall, len(stack))
		}
		g.Run("stepi")
	}
	fmt.Fprintln(s.Stdout(), strings.Join(slices.Compact(places), "\n"))
}
