package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

// a64MaxSteps bounds the instructions that one search looks at.
const a64MaxSteps = 1 << 14

// An a64Search visits each instruction between two addresses at most once.
type a64Search struct {
	arm64
	low, high target.Addr
	seen      map[target.Addr]bool
}

func (a arm64) search(low, high target.Addr) *a64Search {
	return &a64Search{a, low, high, map[target.Addr]bool{}}
}

// from yields each path with the instruction that it is about to run. Paths with
// fewer calls come first, since what follows a call that never returns is not its sequel.
func (s *a64Search) from(first a64Path) iter.Seq2[*a64Path, a64] {
	return func(yield func(*a64Path, a64) bool) {
		for now, later := []a64Path{first}, []a64Path(nil); len(now)+len(later) > 0; {
			if len(now) == 0 {
				now, later = later, now
			}
			p := now[len(now)-1]
			now = now[:len(now)-1]
			for s.low <= p.pc && p.pc < s.high && !s.seen[p.pc] && len(s.seen) < a64MaxSteps {
				s.seen[p.pc] = true
				in := s.at(p.pc)
				if !yield(&p, in) {
					return
				}
				if in.isBranch() || in.isJump() {
					now = append(now, p)
					now[len(now)-1].pc = in.destination(p.pc)
				}
				p.run(in)
				if p.pc += a64Size; in.isCall() {
					later = append(later, p)
				}
				if in.isCall() || !in.fallsThrough() {
					break
				}
			}
		}
	}
}
