package sampler

import (
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A pyShadow follows a thread's Python calls, and the native frames that run them.
type pyShadow struct {
	*shadow
	loop  *loopCode
	space *object.Space
	// first has the frame that each call of the evaluation loop was given, by the serial of its link.
	first map[int]target.Addr
	// settled is Python's list at the last point where that was whole, and waiting are the stops since.
	settled []pyFrame
	waiting []*pyTruth
	// asked means that the witness has spoken at this instruction, and answer is what it said.
	asked  bool
	answer []pyFrame
}

// runToPythonCall runs to a call, where no store to Python's list is pending. No round can begin
// under the JIT's code, so to make up for that, every other one begins at the call that enters it.
func (s *sampler) runToPythonCall() error {
	if s.JIT && s.loop.jitCall == 0 {
		return s.seekJITCall()
	} else if s.JIT && s.random.IntN(2) == 0 {
		return s.runToCall(s.loop.jitCall)
	}
	const tries = 1000
	for range tries {
		kind := classify(s.bytes(s.pc(), longestInstruction))
		if _, err := s.step(); err != nil || kind == call {
			return err
		}
	}
	return errRoundOver
}

// seekJITCall steps for a while, in search of the call that enters generated code. It begins no round.
func (s *sampler) seekJITCall() error {
	const tries = 4000
	s.refresh()
	generated := s.engine.Space.IsGenerated
	for i := 0; i < tries && s.loop.jitCall == 0; i++ {
		from := s.pc()
		if _, err := s.step(); err != nil {
			return err
		} else if !generated(from) && generated(s.pc()) && classify(s.bytes(from, longestInstruction)) == call {
			s.loop.jitCall = from
		}
	}
	return errRoundOver
}

// begin pairs the loops that are already running with the frames that began one. That is
// counting, so it gives up on the round unless there are as many of each.
func (p *pyShadow) begin() error {
	if p.underGeneratedCode() {
		return errRoundOver // which elfutils cannot cross
	}
	frames, err := p.ask()
	if err != nil {
		return err
	}
	began := slices.DeleteFunc(slices.Clone(frames), func(f pyFrame) bool { return !f.BeganLoop })
	p.first = map[int]target.Addr{}
	pc := p.pc()
	for _, l := range slices.Backward(p.links) {
		if p.loop.contains(pc) && pc != p.loop.entry {
			if len(began) == 0 {
				return errRoundOver
			}
			p.first[l.serial], began = began[0].Addr, began[1:]
		}
		pc = l.pc - 1
	}
	p.noteLoop()
	if p.settled = p.place(frames); len(began) > 0 || p.settled == nil {
		return errRoundOver
	}
	return nil
}

func (p *pyShadow) underGeneratedCode() bool {
	return p.space.IsGenerated(p.pc()) || slices.ContainsFunc(p.links, func(l link) bool { return p.space.IsGenerated(l.pc) })
}

// inLoop reports whether the innermost frame is the evaluation loop's, or generated code's.
func (p *pyShadow) inLoop() bool { return p.first[p.top().serial] != 0 || p.space.IsGenerated(p.pc()) }

func (p *pyShadow) noteLoop() {
	if p.pc() == p.loop.entry {
		p.first[p.top().serial] = target.Addr(p.regs.Rsi)
	}
}

func (p *pyShadow) ask() (frames []pyFrame, err error) {
	if !p.asked {
		p.answer, err = p.askWitness()
	}
	p.asked = true
	return p.answer, err
}

// step runs one instruction, and asks Python nothing.
func (p *pyShadow) step() (called bool, err error) {
	p.asked = false
	if called, err = p.shadow.advance(); err == nil {
		p.noteLoop()
	}
	return called, err
}

// advance runs one instruction. A call, a return or the jump to the next bytecode ends any change
// of the list. Generated code runs many bytecodes with none of those, so it is asked at each step.
func (p *pyShadow) advance() (called bool, err error) {
	kind := classify(p.bytes(p.pc(), longestInstruction))
	if called, err = p.step(); err != nil || kind == plain && !p.space.IsGenerated(p.pc()) {
		return called, err
	}
	frames, err := p.ask()
	if frames = p.place(frames); frames != nil {
		for _, truth := range p.waiting {
			truth.After = frames
		}
		p.settled, p.waiting = frames, nil
	}
	return called, err
}

// settle steps on until the list is whole, and the stops so far have their truth.
func (p *pyShadow) settle() error {
	const tries = 10_000
	p.waiting = append(p.waiting, new(pyTruth))
	for range tries {
		if _, err := p.advance(); err != nil || p.waiting == nil {
			return err
		}
	}
	return errRoundOver
}

// place gives each loop the frames up to the one that it was called with. A loop that is starting
// or ending has none. It returns nil unless the list ends with the outermost loop's.
func (p *pyShadow) place(frames []pyFrame) []pyFrame {
	frames = slices.Clone(frames)
	rest, reachesRoot := frames, false
	for depth, l := range slices.Backward(p.links) {
		if first, isLoop := p.first[l.serial]; isLoop {
			count := 1 + slices.IndexFunc(rest, func(f pyFrame) bool { return f.Addr == first })
			for i := range count {
				rest[i].Depth = depth + 1
			}
			rest, reachesRoot = rest[count:], count > 0
		}
	}
	if !reachesRoot || len(rest) > 0 {
		return nil
	}
	return frames
}

// truth is that of a stop here. Its After is filled in later.
func (p *pyShadow) truth() (*pyTruth, error) {
	now, err := p.ask()
	truth := &pyTruth{Before: p.settled, Now: now, Generated: p.underGeneratedCode() || p.loop.isIn(p.loop.stubs, p.pc())}
	p.waiting = append(p.waiting, truth)
	return truth, err
}
