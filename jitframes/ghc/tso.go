package ghc

import (
	"errors"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// A tsoLayout holds the offsets in a TSO that differ between versions.
type tsoLayout struct {
	// versions starts every version that has the layout. Content cannot tell an id's size.
	versions string
	idSize   int
	// label is where a label is if the version has one, which its closure type shows.
	whyBlocked, blockInfo, id, capability, transaction, label target.Addr
}

// tsoLayouts are tried in order.
var tsoLayouts = []tsoLayout{
	{versions: "8.", idSize: 4, whyBlocked: 34, blockInfo: 40, id: 48, capability: 72, transaction: 80, label: 88},
	{idSize: 8, whyBlocked: 34, blockInfo: 40, id: 48, capability: 72, transaction: 80, label: 88},
	// Recent versions give why_blocked a word of its own.
	{idSize: 8, whyBlocked: 40, blockInfo: 48, id: 56, capability: 80, transaction: 88, label: 96},
}

// A Capability starts with this many addresses of code.
const capabilityFunctions = 3

// tsoLayoutOf picks the layout by which a TSO names a Capability. All TSOs have the same.
func (r *runtime) tsoLayoutOf(tso target.Addr) (*tsoLayout, error) {
	if r.tsoLayout != nil {
		return r.tsoLayout, nil
	}
	var i int
	fits := func(layout tsoLayout) bool { return r.fitsTSO(&layout, tso) }
	// If the right layout cannot be tried, a wrong one may fit.
	if lost := r.space.Mem.TrackReadFaults(func() { i = slices.IndexFunc(tsoLayouts, fits) }); lost != nil {
		return nil, lost
	}
	if i < 0 {
		return nil, errors.New("the layout of this runtime's threads is unsupported")
	}
	r.tsoLayout = &tsoLayouts[i]
	return r.tsoLayout, nil
}

func (r *runtime) fitsTSO(layout *tsoLayout, tso target.Addr) bool {
	return r.isCapability(r.space.Mem.Reader().Word(tso+layout.capability)) && strings.HasPrefix(r.info.Version, layout.versions)
}

func (r *runtime) isCapability(at target.Addr) bool {
	read := r.space.Mem.Reader()
	for function := range target.Addr(capabilityFunctions) {
		if !r.space.IsCode(read.Word(at + function*word)) {
			return false
		}
	}
	return true
}

// threadID returns zero if there is no TSO at the address.
func (r *runtime) threadID(layout *tsoLayout, tso target.Addr) int {
	if !r.hasType(tso, tsoType) {
		return 0
	}
	return int(r.space.Mem.Reader().Uint(tso+layout.id, layout.idSize))
}
