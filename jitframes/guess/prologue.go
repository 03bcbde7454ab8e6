package guess

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess/internal/flow"
)

const (
	// prologueSize bounds the instructions that make one frame.
	prologueSize = 64
	// maxPrologueSteps bounds the instructions that are followed to find one site's prologue.
	maxPrologueSteps = 1 << 18
	// maxOtherFunctions may lie between a site and its prologue.
	maxOtherFunctions = 2
)

// A built is the frame that an entry's code has at a site. State is nil if it does not come there.
type built struct {
	*flow.State
	returns bool
}

type reachKey struct{ entry, reach target.Addr }

func (p *prover) builtBy(entry flow.Entry, site flow.Site) built {
	return p.built.Get(p.mem, route{entry, site}, func() (found built) {
		found.State, found.returns = p.code.Built(entry, site)
		return found
	})
}

// prologuesOf yields, nearest first, what may be the prologue of the function that holds site.
func (p *prover) prologuesOf(site flow.Site) iter.Seq[target.Addr] {
	return func(yield func(target.Addr) bool) {
		scan := p.scans.Get(p.mem, site, func() *scan { return &scan{next: site.PC + 1} })
		for i := 0; i < len(scan.found) || p.extend(scan, site); i++ {
			if !yield(scan.found[i]) {
				return
			}
		}
	}
}

// A scan goes back from a site, no further than a proof has needed.
type scan struct {
	found []target.Addr
	// next is where it goes on. others counts the whole functions that it has passed.
	next          target.Addr
	steps, others int
}

// extend finds one more prologue from which a path leads to site.
func (p *prover) extend(scan *scan, site flow.Site) bool {
	first := p.code.Steps
	defer func() { scan.steps += p.code.Steps - first }()
	overLimit := func() bool {
		return scan.others > maxOtherFunctions || scan.steps+p.code.Steps-first > maxPrologueSteps
	}
	if overLimit() {
		return false
	}
	for entry := range p.code.Prologues(scan.next, flow.MaxFunctionSize+scan.next-site.PC) {
		if scan.next = entry; p.isWithinFrame(entry, prologueSize) {
			continue
		}
		built := p.builtBy(flow.Entry{PC: entry}, site)
		if built.returns {
			scan.others++
		}
		if built.State != nil {
			scan.found = append(scan.found, entry)
			return true
		}
		if overLimit() {
			break
		}
	}
	scan.steps += maxPrologueSteps
	return false
}

// isWithinFrame reports whether code up to reach bytes before entry takes some of the stack and then comes to it.
func (p *prover) isWithinFrame(entry, reach target.Addr) bool {
	return p.within.Get(p.mem, reachKey{entry, reach}, func() bool {
		for earlier := range p.code.Prologues(entry, reach) {
			if p.isInCall(earlier) {
				continue
			}
			if state, _ := p.code.Reaches(earlier, flow.Site{PC: entry, Interrupted: true}); state != nil {
				if depth, fixed := state.Depth(); depth > 0 || !fixed {
					return true
				}
			}
		}
		return false
	})
}

// isInCall reports whether the byte at addr is a part of a direct call's distance, and so only reads as a push.
func (p *prover) isInCall(addr target.Addr) bool {
	const distanceSize = 4
	for end := addr + 1; end <= addr+distanceSize && !p.arch.HasLR; end++ {
		if callee, _ := unwind.FollowsCall(p.space, end); callee != 0 {
			return true
		}
	}
	return false
}
