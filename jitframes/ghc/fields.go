package ghc

import (
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// fields are the offsets that differ between builds. Those in layout.go do not.
type fields struct {
	layout.Set
	// label is where a label is if the version has one, which its closure type shows.
	whyBlocked, blockInfo, id, idSize, capability, transaction, label layout.Field
	// oldThreads is the list that a collection has moved aside.
	oldThreads layout.Field
}

// init lists the fields. Content cannot tell an id's size, but probes fill the rest.
func (l *fields) init(version string) {
	idSize := 8
	if strings.HasPrefix(version, "8.") {
		idSize = 4
	}
	l.Add(&l.idSize, "sizeof(StgThreadID)", layout.Origin("the version").GivesIf(idSize, version != ""))
	l.Add(&l.whyBlocked, "StgTSO.why_blocked")
	l.Add(&l.blockInfo, "StgTSO.block_info")
	l.Add(&l.id, "StgTSO.id")
	l.Add(&l.capability, "StgTSO.cap")
	l.Add(&l.transaction, "StgTSO.trec")
	l.Add(&l.label, "StgTSO.label")
	l.Add(&l.oldThreads, "generation.old_threads")
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *layout.Set) {
	if r.info.Unsupported != "" {
		return "none, as this build is not supported", nil
	}
	if tsos, _ := r.allTSOs(); len(tsos) > 0 {
		_ = r.probeTSO(tsos[0]) // the list shows what is missing
	}
	return "fixed for stacks, capabilities and tasks; probed for threads, once there is one", &r.fields.Set
}

// probeTSO fills the fields of a TSO by where one names its Capability. All TSOs have the same.
func (r *runtime) probeTSO(tso target.Addr) error {
	l := &r.fields
	// Recent versions give why_blocked a word of its own.
	for _, at := range []struct{ whyBlocked, capability int }{{34, 72}, {40, 80}} {
		if l.capability.Known() {
			break
		}
		var fits bool
		// If the right layout cannot be tried, a wrong one may fit.
		if fault := r.space.Mem.Probe(func() { fits = r.isCapability(r.space.Mem.Reader().Word(tso.Add(int64(at.capability)))) }); fault != nil {
			return fault
		} else if fits {
			l.whyBlocked.Fill(layout.Probe.Gives(at.whyBlocked))
			l.capability.Fill(layout.Probe.Gives(at.capability))
			l.blockInfo.Fill(l.capability.Plus(-4 * word))
			l.id.Fill(l.capability.Plus(-3 * word))
			l.transaction.Fill(l.capability.Plus(word))
			l.label.Fill(l.capability.Plus(2 * word))
		}
	}
	return layout.Require(l.capability)
}

func (r *runtime) isCapability(at target.Addr) bool {
	const capabilityFunctions = 3 // it starts with this many addresses of code
	read := r.space.Mem.Reader()
	for function := range target.Addr(capabilityFunctions) {
		if !r.space.IsCode(read.Word(at + function*word)) {
			return false
		}
	}
	return true
}

// threadID returns zero if there is no TSO at the address.
func (r *runtime) threadID(tso target.Addr) int {
	if !r.hasType(tso, tsoType) {
		return 0
	}
	read := r.space.Mem.Reader()
	return int(read.Uint(r.fields.id.At(read, tso), r.fields.idSize.Get(read)))
}
