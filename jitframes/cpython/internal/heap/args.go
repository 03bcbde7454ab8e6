package heap

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/value"
)

const (
	// starFlags, in a code object, say that it takes *args and **kwargs.
	starFlags = 0x4 | 0x8
	// cellKind marks a local that an inner function has captured.
	cellKind = 0x40
	// maxFormals is far above what a function can be written with.
	maxFormals = 1 << 16
)

// formals are the first value.MaxArgs of count.
type formals struct {
	first []formal
	count int
	// unknown means that they cannot be read.
	unknown bool
}

type formal struct {
	name string
	// slot is the local that holds the value, or the cell that does.
	slot   int
	inCell bool
}

// Args lists a frame's arguments as Python keeps them: positional, keyword-only, *args and **kwargs.
func (h *Heap) Args(frame addr, code *Code) []value.Variable {
	all := code.formals.Get(h.Space.Mem, func() formals { return h.readFormals(code.at) })
	if all.unknown {
		return []value.Variable{{Name: "...", Value: value.Text(value.Unavailable)}}
	}
	return value.AppendArgs(nil, all.count, func(i int) (string, value.Value) {
		f := all.first[i]
		return f.name, value.Lazy(func() string { return h.local(frame, f) })
	})
}

func (h *Heap) readFormals(code addr) (all formals) {
	r, l := h.Reader(), &h.Layout.Code
	all.count = r.Int(code, l.Args) + r.Int(code, l.KeywordArgs) + bits.OnesCount(uint(r.Int(code, l.Flags)&starFlags))
	names := r.Field(code, l.LocalNames)
	for i := range min(all.count, value.MaxArgs) {
		all.first = append(all.first, formal{name: r.Name(r.item(names, i)), slot: i})
	}
	if l.LocalKinds.Known() {
		kinds, _ := r.bytes(r.Field(code, l.LocalKinds), len(all.first))
		for i, kind := range kinds {
			all.first[i].inCell = kind&cellKind != 0
		}
	} else if args := r.Field(code, l.CellArgs); args != 0 {
		// The cells follow the locals, and each says which argument has moved into it.
		for cell := range min(r.length(r.Field(code, l.CellNames)), maxFormals) {
			if i := r.Word(args + addr(cell)*wordSize); i < addr(len(all.first)) {
				all.first[i].slot, all.first[i].inCell = r.Int(code, l.LocalCount)+cell, true
			}
		}
	}
	if r.Err() != nil || all.count < 0 || all.count > maxFormals {
		return formals{unknown: true}
	}
	return all
}

// unbound stands for a variable that has been deleted.
const unbound = "<unbound>"

func (h *Heap) local(frame addr, f formal) string {
	r := h.Reader()
	reference := r.Field(frame+addr(f.slot)*wordSize, h.Layout.Frame.Locals)
	if f.inCell && Untag(reference) != 0 {
		reference = r.Field(r.Expect(r.alive(Untag(reference)), "cell"), h.Layout.Value.Cell)
	}
	if r.Err() != nil {
		return value.Unavailable
	}
	return h.Value(reference)
}
