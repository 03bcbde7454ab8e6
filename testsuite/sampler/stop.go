package sampler

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// An Outcome says how jitbt's stack compares with the true one.
type Outcome string

const (
	// Right is the whole stack, with no guess.
	Right Outcome = "right"
	// ShortOrGuessed is a stack that is true up to where it says that it is cut short or guessed.
	ShortOrGuessed Outcome = "cut short or guessed"
	Wrong          Outcome = "wrong"
	// Unsettled is a stack with all the known calls, and more within one that was not
	// followed to its end, at return addresses that the runtime is known to write by hand.
	Unsettled Outcome = "unsettled"
)

// A Stop is one sample.
type Stop struct {
	Outcome Outcome
	// Walk is jitbt's answer, and Truth has the true pcs, innermost first.
	Walk  report.Stack
	Truth []target.Addr
	// Misnamed says what is wrong with the names of the script frames.
	Misnamed error
	// File is where Score.Save has put it, if anywhere.
	File string

	snapshot *Snapshot
	// java and spelled are from the Options. trace is the JVM's own account of this stop, if it gave one.
	java           bool
	spelled, trace string
	// handMade has the return addresses that the run saw returned through with no call.
	handMade map[target.Addr]bool

	pc, sp target.Addr
	// open has the calls that the round did not see end.
	links, open []link
	runs        []run
	python      *pyTruth
	// calls are the walk's script frames, as checkNames takes them.
	calls []unwind.Call
	// mark is the source line that the instruction at pc gives as its own, or zero.
	mark int
	// before and after are the code around pc, and stack is the memory from sp up.
	before, after, stack []byte
	// trail has the last pcs before this one.
	trail []target.Addr
}

func (s *Stop) holds(l link) bool {
	offset := l.slot - s.sp
	return l.slot >= s.sp && int(offset)+target.WordSize <= len(s.stack) && target.Addr(binary.LittleEndian.Uint64(s.stack[offset:])) == l.pc
}

// amend adds a frame whose return address was written by hand to the stops
// that were made under it. Its callee began with one of the jumps that seemed
// to be the parent's callee's, so it is optional until such a jump has been seen.
func amend(stops []*Stop, made, parent link) {
	first := len(stops)
	place := func(s *Stop) int {
		return slices.IndexFunc(s.links, func(l link) bool { return l.is(parent) })
	}
	for first > 0 && stops[first-1].holds(made) && place(stops[first-1]) >= 0 {
		first--
	}
	for _, s := range stops[first:] {
		at := place(s)
		made.optional = s.links[at].jumps == stops[first].links[place(stops[first])].jumps
		for at++; at < len(s.links) && s.links[at].slot > made.slot; {
			at++
		}
		if at == len(s.links) || s.links[at].slot != made.slot {
			s.links = slices.Insert(s.links, at, made)
		}
	}
}

// walk has an engine that reads the stop's snapshot give its answer.
func (s *Stop) walk(e *engine.Engine) {
	s.Walk = e.Capture(s.snapshot.Thread(), report.Selection{})
	if e.Space.IsGenerated(s.pc) {
		s.mark = markOf(e.Space.Mem, s.pc)
	}
	if s.calls = scriptCalls(s.Walk); s.java {
		s.calls = spelledMethods(s.calls, s.spelled)
	}
	// Erlang's compiler puts a $ in the names that it makes up.
	s.calls = slices.DeleteFunc(s.calls, func(call unwind.Call) bool { return call.Runtime == "beam" })
	if s.trace != "" {
		s.Misnamed = checkTrace(s.Walk, s.trace)
	}
}

// judge settles the truth, and compares the walk with it.
func (s *Stop) judge() {
	frames := s.Walk.Frames
	s.Truth = []target.Addr{s.pc}
	for _, l := range slices.Backward(s.links) {
		if next := len(s.Truth); next < len(frames) && l.returnsTo(frames[next].PC) {
			s.Truth = append(s.Truth, frames[next].PC)
		} else if !l.optional {
			s.Truth = append(s.Truth, l.pc)
		}
	}
	var excused bool
	if s.runs != nil {
		var shown []target.Addr
		for _, frame := range frames {
			shown = append(shown, frame.PC)
		}
		s.Truth = splice(s.Truth, s.runs, shown)
	} else if s.python != nil {
		excused, s.Misnamed = s.python.check(s.Walk, len(s.links))
	} else if s.Misnamed == nil {
		if s.Misnamed = checkMark(s.calls, s.mark); s.Misnamed == nil {
			excused, s.Misnamed = checkNames(s.calls, s.Walk.Stop == "")
		}
	}
	agreed, guessed := 0, false
	for ; agreed < min(len(frames), len(s.Truth)) && frames[agreed].PC == s.Truth[agreed]; agreed++ {
		guessed = guessed || frames[agreed].Via == unwind.ViaGuess
	}
	switch whole := agreed == len(frames) && agreed == len(s.Truth); {
	case s.Misnamed != nil && !excused && (!guessed || s.python != nil && agreed == len(frames)), strings.HasPrefix(s.Walk.Stop, "internal error"):
		s.Outcome = Wrong
	case guessed, agreed == len(frames) && s.Walk.Stop != "", whole && excused:
		s.Outcome = ShortOrGuessed
	case whole:
		s.Outcome = Right
	case s.addsOnly():
		s.Outcome = Unsettled
	default:
		s.Outcome = Wrong
	}
}

// addsOnly reports whether the walk is the known calls, but for hand-made
// frames just inside open ones.
func (s *Stop) addsOnly() bool {
	links := s.links
	for _, frame := range s.Walk.Frames[min(1, len(s.Walk.Frames)):] {
		if len(links) == 0 {
			return false
		}
		next := links[len(links)-1]
		if frame.PC == next.pc {
			links = links[:len(links)-1]
		} else if !s.handMade[frame.PC] || !slices.ContainsFunc(s.open, func(l link) bool { return l.is(next) }) {
			return false
		}
	}
	return len(links) == 0 && len(s.Walk.Frames) > len(s.Truth)
}

// String shows the instruction and both stacks, as far as they differ.
func (s *Stop) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s at pc %v, sp %v\n  came by %v\n  code %x | %x\n", s.Outcome, s.pc, s.sp, s.trail, s.before, s.after)
	if s.Walk.Stop != "" {
		fmt.Fprintf(&text, "  stops: %s\n", s.Walk.Stop)
	}
	if s.Misnamed != nil {
		fmt.Fprintf(&text, "  names: %v\n", s.Misnamed)
	}
	const context = 4
	frames, truth := s.Walk.Frames, s.Truth
	shared := 0
	for shared < min(len(frames), len(truth)) && frames[len(frames)-1-shared].PC == truth[len(truth)-1-shared] && s.Misnamed == nil {
		shared++
	}
	hidden := max(0, shared-context)
	for i, frame := range frames[:len(frames)-hidden] {
		fmt.Fprintf(&text, "  jitbt #%d %v (%s)", i, frame.PC, frame.Via)
		for _, c := range frame.Calls {
			fmt.Fprintf(&text, " %s[%s]:%d %s", c.Function, c.Kind, c.Line, report.Note(&c))
		}
		text.WriteByte('\n')
	}
	text.WriteString("  truth")
	links := s.links
	for _, pc := range truth[:len(truth)-hidden] {
		fmt.Fprintf(&text, " %v", pc)
		for at, l := range slices.Backward(links) {
			if l.pc == pc {
				text.WriteString(l.place(s.sp))
				links = links[:at]
				break
			}
		}
	}
	fmt.Fprintf(&text, "\n  and %d more in both\n", hidden)
	if s.File != "" {
		fmt.Fprintf(&text, "%s%s\n", replayAdvice, s.File)
	}
	return text.String()
}

const replayAdvice = "  to replay: go run ./testsuite/sampler/sample -replay "

// Code returns the instructions from the pc on, and their address.
func (s *Stop) Code() ([]byte, target.Addr) { return s.after, s.pc }

func (l link) place(sp target.Addr) string {
	if !l.inSlot() {
		return "@elsewhere"
	}
	return fmt.Sprintf("@sp+%d", l.slot-sp)
}
