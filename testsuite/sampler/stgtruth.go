package sampler

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A run is an activation as it was at a stop.
type run struct {
	// caller is StgRun's return address.
	caller   target.Addr
	readings [][]target.Addr
	edit     *edit
}

// allReadings adds the stacks that an edit in progress turned out to leave.
func (r run) allReadings() [][]target.Addr {
	if r.edit == nil {
		return r.readings
	}
	return slices.Concat(r.readings, r.edit.result)
}

// runs starts with the innermost.
func (s *stgShadow) runs() (runs []run) {
	for _, a := range slices.Backward(s.activations) {
		r := run{caller: a.call.pc, readings: append(a.readings(), a.former...), edit: a.edit}
		if a.edit != nil && a.edit.name == "threadPaused" {
			// It marks update frames one by one, by changing their return addresses.
			marked := stgStack{frames: slices.Clone(a.frames), older: a.older, sp: a.sp}
			for i, f := range marked.frames {
				if now := s.word(f.slot); s.names[now] == "stg_marked_upd_frame_info" {
					marked.frames[i].pc = now
				}
			}
			r.readings = append(r.readings, marked.readings()...)
		}
		if s.within(stgRun, s.placeOf(a)) {
			r.readings = append(r.readings, nil)
		}
		runs = append(runs, r)
	}
	return runs
}

// placeOf returns the pc that the activation has reached.
func (s *stgShadow) placeOf(a *activation) target.Addr {
	if a.depth < len(s.links) {
		return s.links[a.depth].pc
	}
	return s.pc()
}

// splice puts the Haskell frames among the machine's pcs. Of the readings that
// are allowed it takes the one that agrees longest with what was shown.
func splice(machine []target.Addr, runs []run, shown []target.Addr) (truth []target.Addr) {
	for _, r := range runs {
		at := 1 + slices.Index(machine[1:], r.caller)
		truth, machine = append(truth, machine[:at]...), machine[at+1:]
		agreement := func(pcs []target.Addr) (n int) {
			pcs, rest := append(slices.Clip(pcs), r.caller), shown[min(len(truth), len(shown)):]
			for n < min(len(pcs), len(rest)) && pcs[n] == rest[n] {
				n++
			}
			return n
		}
		best := slices.MaxFunc(r.allReadings(), func(a, b []target.Addr) int { return agreement(a) - agreement(b) })
		truth = append(append(truth, best...), r.caller)
	}
	return append(truth, machine...)
}
