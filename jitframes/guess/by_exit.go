package guess

import (
	"bytes"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess/internal/flow"
)

// smallFunctionSize bounds a function that has a small frame.
const smallFunctionSize = 2048

type exitsKey struct {
	flow.Site
	popped int64
	all    bool
}

type entryMatchKey struct {
	flow.Site
	exit *flow.Exit
	// entry is zero for whichever prologue fits.
	entry target.Addr
}

// An entryMatch says which entry's frame an exit takes down. Its zero value says none.
type entryMatch struct {
	entry    target.Addr
	restored target.RegSet
	// size, unless zero, is the frame's at most. It is less if callees have popped their arguments.
	size int64
}

// byExits finds the caller to which the frame's code would return.
//
// With no call on the way, that is certain. But a call may never return, and then
// what follows it is other code, with another frame. So after a call, the frame that
// is taken down must be the very one that was built on the way here. A frame that
// records its own size needs only that nothing but the call leads to the code that reads it.
func (p *prover) byExits(frame *unwind.Frame, popped int64, all bool) (caller, error) {
	exits := p.exitsOf(frame, popped, all)
	if found, err := p.byCertainExits(frame, exits); !errors.Is(err, errUnproven) {
		if err == nil && p.isContradicted(frame, found) {
			return caller{}, errAmbiguous
		}
		return found, err
	}
	for _, exit := range exits {
		found, err := p.evaluate(exit, &frame.Regs)
		if errors.Is(err, errUnproven) {
			continue
		}
		if match := p.matchingEntry(siteOf(frame), exit, found.pc); match.entry != 0 {
			if match.size != 0 && int64(found.sp-frame.SP) > match.size {
				continue // a register that should point into the frame does not
			}
			found.Regs.Forget(p.arch.Preserved &^ match.restored)
			found.evidence, found.entry = "the way to its return takes down the frame that is built", match.entry
			return found, err
		}
		if exit.ReadsSize() && p.onlyCallLeadsTo(siteOf(frame)) {
			found.Regs.Forget(p.arch.Preserved &^ exit.Reloaded())
			found.evidence = "the code after its call reads the frame's size from the frame"
			return found, err
		}
	}
	return caller{}, errUnproven
}

func (p *prover) exitsOf(frame *unwind.Frame, popped int64, all bool) []*flow.Exit {
	site := siteOf(frame)
	if frame.Interrupted {
		return p.code.Exits(site, 0, &frame.Regs, all)
	}
	return p.exits.Get(p.mem, exitsKey{site, popped, all}, func() []*flow.Exit {
		return p.code.Exits(site, max(popped, p.code.Machine.Popped(site.PC)), nil, all)
	})
}

// byCertainExits uses the exits that pass no call, which must agree.
func (p *prover) byCertainExits(frame *unwind.Frame, exits []*flow.Exit) (agreed caller, verdict error) {
	verdict = errUnproven
	for _, exit := range exits {
		if exit.PastCall {
			continue
		}
		switch found, err := p.evaluate(exit, &frame.Regs); {
		case errors.Is(err, errUnproven):
		case errors.Is(verdict, errUnproven):
			agreed, verdict = found, err
		case found.pc != agreed.pc || found.sp != agreed.sp:
			return caller{}, errAmbiguous
		}
	}
	agreed.evidence = "its instructions go on to a return, with no call on the way"
	return agreed, verdict
}

// isContradicted reports whether a proved exit leads to another caller than a certain one does.
// A branch that is never taken may lead to any code, which may return.
func (p *prover) isContradicted(frame *unwind.Frame, certain caller) bool {
	return slices.ContainsFunc(p.exitsOf(frame, 0, true), func(exit *flow.Exit) bool {
		found, err := p.evaluate(exit, &frame.Regs)
		return err == nil && found.sp != certain.sp && p.matchingEntry(siteOf(frame), exit, found.pc).entry != 0
	})
}

// matchingEntry looks for the entry whose frame an exit takes down: where the call before ret led, or a prologue.
func (p *prover) matchingEntry(site flow.Site, exit *flow.Exit, ret target.Addr) entryMatch {
	for _, callee := range p.calleesOf(ret) {
		if match := p.entryMatches.Get(p.mem, entryMatchKey{site, exit, callee}, func() entryMatch {
			return p.matchEntry(exit, callee, p.builtByCallee(callee, site, exit))
		}); match.entry != 0 {
			return match
		}
	}
	if exit.CallsUnframed() {
		return entryMatch{}
	}
	return p.entryMatches.Get(p.mem, entryMatchKey{site, exit, 0}, func() entryMatch {
		for entry := range p.prologuesOf(site) {
			if match := p.matchEntry(exit, entry, p.builtBy(flow.Entry{PC: entry}, site).State); match.isOneFunction(exit) {
				return match
			}
		}
		if start := p.firstCodeBefore(site); start != 0 {
			return p.matchEntry(exit, start, p.builtBy(flow.Entry{PC: start}, site).State)
		}
		return entryMatch{}
	})
}

// firstCodeBefore finds the start of a function that has no prologue and has stopped at a
// trap, if only unused memory lies before it. It returns zero otherwise.
func (p *prover) firstCodeBefore(site flow.Site) target.Addr {
	const alignment, reach = 16, 256
	if !site.Interrupted || !p.code.Machine.MayFollowTrap(site.PC) {
		return 0
	}
	for start := (site.PC - 1) &^ (alignment - 1); site.PC-start < reach; start -= alignment {
		before, _ := p.mem.Bytes(start-alignment, alignment)
		if !p.space.IsGenerated(start-1) || bytes.Equal(before, make([]byte, alignment)) {
			return start
		}
	}
	return 0
}

// isOneFunction reports whether a prologue and an exit lie together. A frame of a word or two
// is built by any stray push and taken down by many functions, so it must lie closer.
func (u entryMatch) isOneFunction(exit *flow.Exit) bool {
	const smallFrame = 3 * target.WordSize
	reach := target.Addr(flow.MaxFunctionSize)
	if u.size != 0 && u.size <= smallFrame {
		reach = smallFunctionSize
	}
	return u.entry != 0 && (exit.Released == 0 || exit.Released-u.entry < reach)
}

func (p *prover) matchEntry(exit *flow.Exit, entry target.Addr, built *flow.State) entryMatch {
	if built == nil {
		return entryMatch{}
	}
	restored, ok := exit.TakesDown(built)
	if !ok {
		return entryMatch{}
	}
	match := entryMatch{entry: entry, restored: restored}
	if depth, fixed := built.Depth(); fixed {
		if match.size = depth; !p.arch.HasLR {
			match.size += target.WordSize
		}
	}
	return match
}

// builtByCallee allows for a native interpreter that jumps to generated code, which
// shares its frame and jumps back.
func (p *prover) builtByCallee(callee target.Addr, site flow.Site, exit *flow.Exit) *flow.State {
	built := p.builtBy(called(callee), site).State
	if built == nil && exit.Native && p.dispatchOf(callee) != nil {
		return p.dispatchOf(callee).State
	}
	return built
}

// onlyCallLeadsTo reports whether the code at a return address is no padding, and no jump
// nearby leads there. Then it is there only because the call returns.
func (p *prover) onlyCallLeadsTo(site flow.Site) bool {
	return !site.Interrupted && p.onlyAfterCall.Get(p.mem, site.PC, func() bool {
		in := p.code.Machine.Decode(site.PC, nil)
		return in.HasResult() && !p.code.MayJumpTo(site.PC, target.PageSize)
	})
}
