package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
)

// A selectedCall is one of the calls that gdb's frame stands for. gdb selects only whole
// frames, so which of those calls the user means is kept here, until another frame is selected.
type selectedCall struct {
	thread int
	frame  place
	// index is into callsOf the frame.
	index int
	shownCall
}

var errNoScriptCall = errors.New(`neither the selected frame nor its callers run a script; see "bt"`)

// callsOf lists all that a backtrace shows for gdb's frame. Calls that a broken walk leaves over go with the last.
func (s *session) callsOf(frame place, isLast bool) []shownCall {
	calls, _ := s.calls(frame.Level, frame.PC)
	if calls == nil {
		calls = []shownCall{{Native: true}}
	}
	if isLast {
		calls = append(calls, s.leftOver()...)
	}
	return calls
}

// selectedIndex gives the index of the call that was chosen in gdb's selected frame, or else -1.
func (s *session) selectedIndex(frame place) int {
	if s.selected == nil || s.selected.thread != s.stack.thread.ID || s.selected.frame != frame {
		return -1
	}
	return s.selected.index
}

// followSelection forgets the chosen call once gdb has left its frame. It is not for
// a command that only looks, which "thread apply" may run in another frame.
func (s *session) followSelection() {
	if s.selected == nil {
		return
	}
	if frame, _ := s.host.frame(nil); frame == nil || s.selectedIndex(frame.place) < 0 {
		s.selected = nil
	}
}

// scriptCalls visits the script calls of gdb's frames from one on, towards the callers or else the callees.
func (s *session) scriptCalls(from place, outwards bool, visit func(selectedCall) bool) error {
	// Frames come in ever larger batches, as gdb takes the longer to find one the deeper it is.
	for level, count := from.Level, 16; level >= 0; count *= 2 {
		first := level
		if !outwards {
			first = max(0, level-count+1)
			count = level - first + 1
		}
		// One more tells whether the last is the stack's last.
		frames, err := ask[[]place](s.host, "frames", first, count+1)
		if err != nil || len(frames) == 0 {
			return err
		}
		order := slices.All(frames[:min(count, len(frames))])
		if level = first + count; !outwards {
			order, level = slices.Backward(frames[:min(count, len(frames))]), first-1
		}
		for i, frame := range order {
			calls := s.callsOf(frame, i == len(frames)-1)
			for j := range calls {
				if !outwards {
					j = len(calls) - 1 - j
				}
				if calls[j].call.IsScript() && !visit(selectedCall{s.stack.thread.ID, frame, j, calls[j]}) {
					return nil
				}
			}
		}
	}
	return nil
}

// selectedPlace returns gdb's selected frame, and the index of the call that was chosen in it or else -1.
func (s *session) selectedPlace() (place, int, error) {
	if err := s.openForCommand(); err != nil {
		return place{}, 0, err
	}
	frame, err := s.host.frame(nil)
	if err != nil {
		return place{}, 0, err
	}
	return frame.place, s.selectedIndex(frame.place), nil
}

// currentCall returns the selected script call, or else the innermost from the selected frame on.
func (s *session) currentCall() (found *selectedCall, err error) {
	frame, index, err := s.selectedPlace()
	if err != nil {
		return nil, err
	}
	err = s.scriptCalls(frame, true, func(call selectedCall) bool {
		if call.frame.Level > frame.Level || call.index >= index {
			found = &call
		}
		return found == nil
	})
	if found == nil && err == nil {
		err = errNoScriptCall
	}
	return found, err
}

func (s *session) up(words []string) error   { return s.move(words, 1) }
func (s *session) down(words []string) error { return s.move(words, -1) }

// move goes as far as it can, as gdb's "up" does, and fails only if that is nowhere.
func (s *session) move(words []string, count int) error {
	if len(words) > 0 {
		number, ok := parseNumber(words[0])
		if count *= number; !ok {
			return unexpected(words[0])
		}
	}
	if count == 0 {
		call, err := s.currentCall()
		if err != nil {
			return err
		}
		return s.selectCall(call)
	}
	frame, index, err := s.selectedPlace()
	if err != nil {
		return err
	}
	var found *selectedCall
	outwards, left := count > 0, max(count, -count)
	err = s.scriptCalls(frame, outwards, func(call selectedCall) bool {
		if call.frame.Level == frame.Level {
			if index < 0 && outwards {
				index = call.index // selecting a frame selects its innermost script call
			}
			if outwards && call.index <= index || !outwards && call.index >= index {
				return true
			}
		}
		found = &call
		left--
		return left > 0
	})
	switch {
	case err != nil:
		return err
	case found != nil:
		return s.selectCall(found)
	case outwards:
		return errors.New("there is no script call further up")
	}
	return errors.New("there is no script call further down")
}

func (s *session) selectCall(call *selectedCall) error {
	// An IDE hears of the command, but not of a frame that Python selects.
	if _, err := ask[any](s.host, "execute", fmt.Sprint("select-frame level ", call.frame.Level)); err != nil {
		return err
	}
	s.selected, s.announced, s.listed = call, call.frame, listPosition{}
	err := s.host.write(fmt.Sprintf("#%-2d 0x%016x in %s\n", call.frame.Level, uint64(call.frame.PC), s.detail.Describe(&call.call)))
	s.printSourceLine(&call.call)
	s.pointListAt(&call.call)
	return err
}

// selectInFrame is for an IDE, which has chosen one of the lines that a backtrace has for gdb's selected frame.
func (s *session) selectInFrame(index int) error {
	frame, err := s.host.frame(nil)
	if err == nil {
		s.selected = &selectedCall{thread: s.stack.thread.ID, frame: frame.place, index: index}
	}
	return err
}

// scriptCallerIs is $_script_caller_is. It walks by itself, since a breakpoint's condition may ask often.
func (s *session) scriptCallerIs(name string, depth int) (bool, error) {
	if depth < 0 {
		return false, errors.New("the number of calls must not be negative")
	}
	frame, err := s.host.frame(nil) // has gdb show us the stack, if it has not yet
	if err != nil || s.arch == nil {
		return false, err
	}
	skipped := max(0, s.selectedIndex(frame.place))
	walk := s.stack.walkTo(frame.place, nil)
	if walk == nil {
		return false, fmt.Errorf("frame %d is one that only gdb has, such as a tail call", frame.Level)
	}
	for isSelected, more := true, true; more; more = walk.Next() {
		calls := s.engine().Calls(walk.Frame(), s.stack.merged())
		for _, call := range calls[min(skipped, len(calls)):] {
			if unwind.IsGap(call) {
				return false, nil // how many calls it hides is unknown
			}
			if !call.IsScript() {
				continue
			}
			if !isSelected {
				depth--
			}
			if isSelected = false; depth <= 0 {
				written := s.engine().SourceMaps.Apply([]unwind.Call{call})[0].AsWritten()
				return depth == 0 && (call.Function == name || written.Function == name), nil
			}
		}
		isSelected, skipped = false, 0
	}
	return false, nil
}
