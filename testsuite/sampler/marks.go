package sampler

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// markPrefix is the upper half of a constant whose lower half is the number of its own line.
const markPrefix = 0x2bad

// markOf returns the line of the instruction at pc, if that is an xor with a mark, or else zero.
func markOf(mem *target.Memory, pc target.Addr) int {
	const xorEAX, arithmetic, xorExtension, constantSize = 0x35, 0x81, 6, 4
	here := machine.For(target.AMD64, mem).Decode(pc, nil)
	if here.Control == isa.Invalid {
		return 0
	}
	code := mem.Reader().Bytes(pc, int(here.Next-pc))
	for len(code) > 0 && strings.IndexByte(prefixes, code[0]) >= 0 {
		code = code[1:]
	}
	if len(code) <= constantSize || code[0] != xorEAX && (code[0] != arithmetic || code[1]>>3&7 != xorExtension) {
		return 0
	}
	if constant := binary.LittleEndian.Uint32(code[len(code)-constantSize:]); constant>>16 == markPrefix {
		return int(uint16(constant))
	}
	return 0
}

var definition = regexp.MustCompile(`(?m)^ *(?:function|static \w+) ([\w$]+)\(`)

// checkMark holds the innermost call to the marked line at which the thread is, if it is at one.
func checkMark(calls []unwind.Call, line int) error {
	if line == 0 {
		return nil
	} else if len(calls) == 0 {
		return fmt.Errorf("line %d is running, and no call is shown", line)
	}
	call, owner := calls[0], ""
	source, _ := os.ReadFile(call.File)
	for _, text := range strings.SplitN(string(source), "\n", line+1)[:min(line, strings.Count(string(source), "\n"))] {
		if match := definition.FindStringSubmatch(text); match != nil {
			owner = match[1]
		}
	}
	switch {
	case call.Function == owner && (call.Line == line || call.Line == 0 && call.IsUnsureOf(unwind.Line|unwind.Function)):
		return nil
	case hidesCalls(call) && !strings.HasPrefix(call.Function, "round"): // the workload's launcher
		return nil
	case hidesCalls(call) && strings.HasPrefix(owner, call.Function+"$"):
		next, _, _ := strings.Cut(owner[len(call.Function)+1:], "$")
		if call.Line == 0 || strings.Contains(sourceLine(call), call.Function+"$"+next) {
			return nil
		}
	}
	return fmt.Errorf("%s is at line %d, but %s is shown at line %d", owner, line, call.Function, call.Line)
}

func markedLines(stops []*Stop) int {
	lines := map[int]bool{}
	for _, stop := range stops {
		lines[stop.mark] = true
	}
	delete(lines, 0)
	return len(lines)
}

// Marked counts the stops at marked instructions, but for some lines, and those of them at which jitbt gives the marked line.
func (s Score) Marked(except ...int) (stops, placed int) {
	for _, outcome := range s {
		for _, stop := range outcome {
			if stop.mark == 0 || slices.Contains(except, stop.mark) {
				continue
			}
			if stops++; len(stop.calls) > 0 && stop.calls[0].Line == stop.mark {
				placed++
			}
		}
	}
	return stops, placed
}
