package ghc

import (
	"errors"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// Offsets in the collector's "generation".
const (
	generationNumber  = 0
	generationThreads = 104
	// generationNext is where survivors go. The oldest generation names itself.
	generationNext = 120
	// The list that a collection has moved aside is the last field but one.
	oldThreadsBeforeEnd = 16

	maxGenerations = 64
)

// generationSizes are those without and with -threaded. Where there are two
// generations, their distance is used instead.
var generationSizes = []target.Addr{232, 384}

// concurrentLists hold the oldest threads while the non-moving collector marks.
var concurrentLists = []string{"nonmoving_threads", "nonmoving_old_threads"}

// threadLists returns the addresses of the lists' heads. The error says why
// some threads may be on none of them.
func (r *runtime) threadLists() (heads []target.Addr, incomplete error) {
	generations, err := r.findGenerations()
	if err != nil {
		return nil, err
	}
	sizes := generationSizes
	if len(generations) > 1 {
		sizes = []target.Addr{generations[1] - generations[0]}
	}
	for _, size := range sizes {
		if !r.fields.oldThreads.Known() && r.headsList(generations[0]+size-oldThreadsBeforeEnd) {
			r.fields.oldThreads.Fill(layout.Probe.Gives(int(size - oldThreadsBeforeEnd)))
		}
	}
	read := r.space.Mem.Reader()
	for _, generation := range generations {
		aside := r.fields.oldThreads.At(read, generation)
		if read.Err() != nil {
			return nil, read.Err()
		}
		heads = append(heads, generation+generationThreads, aside)
		if first, err := r.space.Mem.Word(aside); err == nil && !r.endsList(first) {
			incomplete = errCollecting
		}
	}
	for _, name := range concurrentLists {
		if list, ok := r.module.Lookup(name); ok {
			heads = append(heads, list.Addr)
		}
	}
	return heads, incomplete
}

// findGenerations returns the generations, youngest first.
func (r *runtime) findGenerations() ([]target.Addr, error) {
	// Without symbols, any variable will do that points at them.
	from, to := r.variables()
	if variable, ok := r.module.Lookup("generations"); ok {
		from, to = variable.Addr, variable.Addr+word
	}
	for first := range r.pointersIn(from, to) {
		if generations := r.generationsAt(first); generations != nil {
			return generations, nil
		}
	}
	return nil, errors.New("the heap's generations were not found: the runtime is not running, or its layout is unsupported")
}

// generationsAt returns nil unless an array of generations starts at an address.
func (r *runtime) generationsAt(at target.Addr) (generations []target.Addr) {
	read := r.space.Mem.Reader()
	for number := range uint32(maxGenerations) {
		next := read.Word(at + generationNext)
		if read.U32(at+generationNumber) != number || next < at || read.Err() != nil || !r.headsList(at+generationThreads) {
			break
		}
		if generations = append(generations, at); next == at {
			return generations
		}
		at = next
	}
	return nil
}

func (r *runtime) headsList(head target.Addr) bool {
	first, err := r.space.Mem.Word(head)
	return err == nil && (r.endsList(first) || r.hasType(first, tsoType))
}
